/* text.h: a job document in each of its formats. All but the page are safe to show on a terminal.
 * Ask tw_allocation_failed afterwards whether the output is whole.
 */
#ifndef TW_VIEWS_TEXT_H
#define TW_VIEWS_TEXT_H

#include <stdio.h>

#include "base/json.h"

/* How `run` ends: one line for a clean job, else at most 15. The first starts "typewatch: ", and
 * the last points to `typewatch report` if that would find the job. */
void tw_text_write_closing(FILE *out, json_object *job, bool is_stored);

/* One screenful on how the job is doing. */
void tw_text_write_status(FILE *out, json_object *job);

/* Everything, with whole stacks. */
void tw_text_write_report(FILE *out, json_object *job);

/* A table of the "jobs" array of a listing. */
void tw_text_write_jobs(FILE *out, json_object *jobs);

/* An object as JSON, with a line for each field and each row of a list. */
void tw_text_write_json(FILE *out, json_object *object);

/* `--format profile`, from the document's `profile`. */
void tw_profile_write(FILE *out, const json_object *document);

enum tw_weight {
    TW_WEIGHT_LIVE, /* the default */
    TW_WEIGHT_CREATED,
    TW_WEIGHT_TIME,
};

/* `--format folded`, from an uncut document. */
void tw_profile_write_folded(FILE *out, const json_object *document, enum tw_weight weight);

/* The dashboard and one job document as a single file that needs no server. Give it an uncut
 * document. */
void tw_html_write(FILE *out, json_object *document);

#endif
