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
    TW_TABS,
    TW_TABLE_RANK_SITES = TW_TABS, /* it takes the place of the ranks while one is chosen */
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
    bool is_fitted; /* it is set to the left, and as wide as that; if that is 0, it is left out */
    bool is_kind;   /* a table does without it while its job has only one kind in view */
    bool is_launch; /* only a job of several has it; it is as wide as its widest cell */
};

struct tw_order {
    const char *name;
    double (*score)(const json_object *row); /* the highest comes first */
    const char *field;                       /* or text, in natural order: n2 before n10 */
};

/* What the tables are made from. Any of it may be NULL. */
struct tw_table_source {
    const json_object *job, *listing;
    const char *only;           /* a kind */
    const json_object *rank;    /* the row of the one that is chosen */
    const json_object *answers; /* about that rank, as tw_text_rank_sites takes them */
};

struct tw_table {
    const char *title;
    const char *list; /* its name in the job document's `cut` */
    json_object *(*rows)(const struct tw_table_source *source); /* a new array */
    const char *if_empty;
    const struct tw_column *columns; /* up to one without a title */
    const struct tw_order *orders;   /* up to one without a name */
    /* Tells a row from the others, so that the selection can follow it. */
    struct tw_phrase (*key)(const json_object *row);
    /* Writes lines about one row; may be NULL. */
    void (*describe)(FILE *out, const struct tw_table_source *source, const json_object *row,
                     bool in_full);
    const char *on_enter; /* what that key does, in a word; NULL if nothing */
};

extern const struct tw_table tw_tables[TW_TABLES];

#endif
