/* tables.h: what each of top's tables lists, and how it can be sorted. */
#ifndef TW_CLI_TOP_TABLES_H
#define TW_CLI_TOP_TABLES_H

#include <stdio.h>

#include "base/json.h"
#include "base/phrase.h"

enum tw_table_name {
    TW_TABLE_SITES,
    TW_TABLE_RANKS,
    TW_TABLE_FINDINGS,
    TW_TABLE_NODES,
    TW_TABLE_JOBS,
    TW_TABLES
};

enum {
    TW_KIND_COLUMNS = 13,   /* "communicators" */
    TW_LAUNCH_COLUMNS = 20, /* at most */
};

struct tw_column {
    const char *title;
    int width;                                        /* 0 for what is left of the line */
    int least_screen;                                 /* a narrower screen does without it */
    struct tw_phrase (*cell)(const json_object *row); /* or one of these two */
    const char *field;                                /* holds text */
    const char *count;                                /* a field of the row, or of its "counts" */
    bool is_number; /* it is set to the right, and as wide as its widest cell */
    bool is_kind;   /* a table does without it while its job has only one kind in view */
    bool is_launch; /* only a job of several has it; it is as wide as its widest cell */
};

struct tw_order {
    const char *name;
    double (*score)(const json_object *row); /* the highest comes first */
};

struct tw_table {
    const char *title;
    const char *list; /* its name in the job document's `cut` */
    /* A new array, from the job or from the listing of jobs. `only` is a kind, or NULL for all. */
    json_object *(*rows)(const json_object *owner, const char *only);
    const char *if_empty;
    const struct tw_column *columns; /* up to one without a title */
    const struct tw_order *orders;   /* up to one without a name */
    /* Tells a row from the others, so that the selection can follow it. */
    struct tw_phrase (*key)(const json_object *row);
    /* Writes lines about one row; may be NULL. */
    void (*describe)(FILE *out, const json_object *row, bool in_full);
};

extern const struct tw_table tw_tables[TW_TABLES];

#endif
