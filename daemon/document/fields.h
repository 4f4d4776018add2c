/* fields.h: every field of the job document, with how it is merged over nodes, cut and checked. A
 * merge writes only the fields of these tables, so a field cannot be left without a rule. */
#ifndef TW_DOCUMENT_FIELDS_H
#define TW_DOCUMENT_FIELDS_H

#include "base/json.h"
#include "model/figures.h"

enum tw_merge_rule {
    TW_MERGE_FIRST = 1, /* the first that is not null */
    TW_MERGE_KEY,       /* the same, and rows whose keys are equal are one row */
    TW_MERGE_SUM,       /* of numbers, or of each number in an object or an array */
    TW_MERGE_MOST,      /* of numbers or times; true if any is */
    TW_MERGE_LEAST,     /* of times; true if all are */
    TW_MERGE_TREND,     /* by tw_trend_add */
    TW_MERGE_RANKS,     /* the union of sets of ranks */
    TW_MERGE_WORDS,     /* the union of lists of text */
    TW_MERGE_JOIN,      /* lists, one after the other */
    TW_MERGE_TOP,       /* lists, of which the first TW_TOP_COUNT rows in their order stay */
    TW_MERGE_ROWS,      /* lists, whose rows are merged by their keys */
    TW_MERGE_BLOCKS,    /* objects, whose members are merged by their names */
    TW_MERGE_STEPS,     /* a site's counts at even steps in time */
    TW_MERGE_SERIES,
    TW_MERGE_PROFILE,
    TW_MERGE_ANEW, /* not merged, but worked out from the merged job */
};

/* What a file must have, since it would be misread otherwise. A list must also hold objects. */
enum tw_check {
    TW_CHECK_TEXT = 1,
    TW_CHECK_TIME, /* or null */
    TW_CHECK_COUNTS,
    TW_CHECK_LIST, /* or nothing */
};

enum tw_extent {
    TW_EXTENT_HEAD,       /* of the lists, only what the headline needs */
    TW_EXTENT_CUT,        /* as the API gives it */
    TW_EXTENT_FEW_NODES,  /* a node's summary; a live view reads all of them, */
    TW_EXTENT_MANY_NODES, /* so the more nodes a job has, the less each may say */
    TW_EXTENT_WHOLE,
};

#define TW_NO_LIST (-1)

/* A table of these ends with {0}. */
struct tw_field {
    const char *name;
    enum tw_merge_rule merge;
    enum tw_check check;
    const struct tw_field *members;           /* of its rows or blocks */
    int (*order)(const void *, const void *); /* of its rows, as for qsort */
    const int *kept; /* its length at each extent short of whole, or TW_NO_LIST; NULL: never cut */
    /* If set, only those nodes take part for whose object this is highest. */
    double (*precedence)(const json_object *owner);
    double (*harm)(const json_object *row); /* by which its rows are cut; NULL: tw_row_harm */
};

extern const struct tw_field tw_job_fields[], tw_site_fields[], tw_finding_fields[],
    tw_launch_fields[];

/* The same for rows that mean the same, on any node. */
uint64_t tw_row_key(const struct tw_field *fields, const json_object *row);

/* The name of the first field that fails its check, or NULL. */
const char *tw_fields_find_damage(const struct tw_field *fields, const json_object *object);

/* How many rows the field `name` keeps, or TW_NO_LIST. */
int64_t tw_field_kept(const struct tw_field *fields, const char *name, enum tw_extent extent);

/* Which of a list's rows stay when it is cut to `limit`: a malloc'd flag for each, or NULL. A
 * summary keeps the worst rows. Any other extent keeps the first, and then the worst one and a few
 * that grow or hold many bytes, since those may have few handles and be on any rank. */
bool *tw_cut_choose(const double *harms, size_t count, size_t limit, enum tw_extent extent);

#endif
