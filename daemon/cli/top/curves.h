/* curves.h: live counts over time, as columns to draw. What was not measured is NAN. */
#ifndef TW_CLI_TOP_CURVES_H
#define TW_CLI_TOP_CURVES_H

#include "base/json.h"

/* The most of `kind` that were live in each of `count` even stretches of the job. */
void tw_curve_of_kind(const json_object *job, const json_object *kind, double *values, int count);

/* The same from a site's `trend`. */
void tw_curve_of_site(const json_object *job, const json_object *site, double *values, int count);

/* Turns the values into shares of the largest, and returns that. */
double tw_curve_scale(double *values, int count);

#endif
