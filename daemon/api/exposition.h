/* exposition.h: lines of Prometheus's text format. */
#ifndef TW_API_EXPOSITION_H
#define TW_API_EXPOSITION_H

#include <stdio.h>

struct tw_metric_row {
    const char *name, *help;
    double value;
};

/* Comes once, before all samples of that name. A name that ends in _total is a counter's. */
void tw_exposition_family(FILE *out, const char *name, const char *help);

/* `labels` is NULL, or TW_LABELS with names and values in turn. A value may be any text or NULL. */
void tw_exposition_sample(FILE *out, const char *name, const char *const labels[], double value);
#define TW_LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

#endif
