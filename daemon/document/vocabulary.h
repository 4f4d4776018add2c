/* vocabulary.h: the job document's words for the model's enums and figures, in both directions. */
#ifndef TW_DOCUMENT_VOCABULARY_H
#define TW_DOCUMENT_VOCABULARY_H

#include "base/json.h"
#include "model/job.h"

/* By enum tw_state and enum tw_finding_type, for tw_word_index. */
extern const char *const tw_state_names[], *const tw_finding_names[];

bool tw_gaps_spare_counts(uint32_t gaps); /* whether a job with these is complete */

/* Sets `complete`, `incomplete_reasons` and `notes` from a job's gaps. */
void tw_gaps_to_document(const struct tw_job *job, json_object *document);
void tw_gaps_from_document(struct tw_job *job, const json_object *document);

/* The same for the gaps of one kind, in its block. */
void tw_kind_gaps_to_block(enum tw_kind kind, uint32_t gaps, json_object *block);
uint32_t tw_kind_gaps_from_block(enum tw_kind kind, const json_object *block);

int tw_kind_named(const char *name); /* by its name or plural; -1 for any other, and for NULL */
json_object *tw_kinds_to_json(uint32_t kinds);
uint32_t tw_kinds_of(const json_object *names);

/* The set of kinds that a job watched. It is empty until a rank has been seen. */
uint32_t tw_watched_of(const json_object *document);

/* The id by which the scheduler shows the batch job, or "". */
const char *tw_job_batch_id(const json_object *job);

/* These pass over a sentence that is there already, and all once the list is long. */
void tw_sentences_add(json_object *list, const char *sentence);
void tw_sentences_add_all(json_object *list, const json_object *sentences);
void tw_document_add_reason(json_object *document, const char *reason);
void tw_document_add_note(json_object *document, const char *note);

/* Between a list of char * and an array. The caller clears the list, and frees its items. */
json_object *tw_words_to_json(const struct tw_list *words);
struct tw_list tw_words_of(const json_object *array);

/* A row's `judged`. */
void tw_json_set_judged(json_object *row, enum tw_judged judged);
enum tw_judged tw_judged_of(const json_object *row);

json_object *tw_counts_to_json(struct tw_counts counts);
struct tw_counts tw_counts_of(const json_object *owner);

void tw_json_set_seconds_left(json_object *owner, double seconds); /* INFINITY: null */

json_object *tw_sample_to_json(const struct tw_sample *sample);
struct tw_sample tw_sample_of(const json_object *entry);

/* Of a block, a rank, a site or a finding. */
struct tw_trend tw_trend_of(const json_object *row);
struct tw_figures tw_figures_of(const json_object *row);

/* tw_figures_harm for any row. A finding's is by its count, and an alert that fires is urgent. */
double tw_row_harm(const json_object *row);

/* The same for a site, where sites of several kinds are compared. */
double tw_site_harm(const json_object *site);

/* tw_figures_are_in_use, unless the final judgement has doubts. */
bool tw_site_is_in_use(const json_object *site);

/* A document's figures for one kind of handle. Those of datatypes are at its top level. */
struct tw_block {
    const char *handle;
    json_object *json;
};

/* Returns the block at `index`, counting from 0; its `json` is NULL past the last. */
struct tw_block tw_block_at(const json_object *document, size_t index);
json_object *tw_block_of(const json_object *document, enum tw_kind kind); /* NULL if not seen */

const json_object *tw_block_site(const json_object *block, const char *id); /* NULL if not listed */

/* Of a site, or of a row that names one; else NULL. */
const char *tw_row_site_id(const json_object *row);

int32_t tw_rank_number_of(const json_object *row); /* -1 if unknown */

/* Whether the row's `rank_ranges` name this rank. */
bool tw_row_has_rank(const json_object *row, int32_t rank);

/* The ranks that leak at a site, or else the row's `rank_ranges`. */
const char *tw_row_blamed_ranks(const json_object *row);

json_object *tw_ranges_json(const struct tw_ranges *ranges);

#endif
