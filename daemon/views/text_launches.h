/* text_launches.h: a job of several launches, such as a test suite, in words. For a job of one
 * launch these add nothing, write nothing and return "". */
#ifndef TW_VIEWS_TEXT_LAUNCHES_H
#define TW_VIEWS_TEXT_LAUNCHES_H

#include <stdio.h>

#include "document/launch_rows.h"

/* "12 in all, 2 leaked, 1 too short to tell" */
struct tw_phrase tw_text_launch_tally(const json_object *job);

/* A titled table of the `limit` worst, and how the rest fared. */
void tw_text_write_launches(FILE *out, const json_object *job, size_t limit);

/* These give each row a "blamed": the launches that did the worst that was done there. Where some
 * leaked, those that only kept a few are left out. */
void tw_text_blame_sites(const json_object *job, json_object *sites);
void tw_text_blame_findings(const json_object *job, json_object *findings);
void tw_text_add_blamed(json_object *sum, const json_object *row); /* to a row of several */

/* "leaked in 'halo', 'io' and 3 more", for the end of a line; and "halo +4" in `width` bytes. */
struct tw_phrase tw_text_blamed(const json_object *row);
struct tw_phrase tw_text_blamed_briefly(const json_object *row, size_t width);

/* The same on lines of its own, with whole names and far more of them. */
void tw_text_write_blamed(FILE *out, int indent, const json_object *row);

/* Gives each rank the name of its "launch", and a "launch_order" that is highest for the first. */
void tw_text_name_ranks(const json_object *job, json_object *ranks);

/* The names of tests often differ only at their ends, so a long one loses its middle. */
struct tw_phrase tw_text_short_name(const char *name, size_t width);

#endif
