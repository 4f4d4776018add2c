/* vocabulary.h: the job document's words for the model's enums, in both directions. */
#ifndef TW_DOCUMENT_VOCABULARY_H
#define TW_DOCUMENT_VOCABULARY_H

#include "base/json.h"
#include "model/job.h"

#define TW_HANDLE_NAME "datatype"

const char *tw_state_name(enum tw_state state);
enum tw_state tw_state_from_name(const char *name); /* TW_LOST for any other word */

const char *tw_finding_name(enum tw_finding_kind kind);
enum tw_finding_kind tw_finding_from_name(const char *name);

/* Sets `complete`, `incomplete_reasons` and `notes` from a job's gaps. */
void tw_gaps_to_document(const struct tw_job *job, json_object *document);
void tw_gaps_from_document(struct tw_job *job, const json_object *document);

void tw_document_add_reason(json_object *document, const char *reason);
void tw_document_add_note(json_object *document, const char *note);

json_object *tw_counts_to_json(struct tw_counts counts);
struct tw_counts tw_counts_of(const json_object *owner);

/* Sets `key` to the ranges' text, and clears them. */
void tw_ranges_to_json(json_object *object, const char *key, struct tw_ranges ranges);

#endif
