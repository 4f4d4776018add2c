/* quantity.h: numbers, sizes and durations as people type them, in any letter case and spacing.
 * What could be read in two ways is refused, and the error says how to write it. */
#ifndef TW_BASE_QUANTITY_H
#define TW_BASE_QUANTITY_H

#include <stdbool.h>

#include "base/error.h"

/* The parsers read a whole text. The scanners read from *cursor and leave it after their part. */

/* 10000, 10,000, 10_000, 10k, 1.5M, 1e4 */
int tw_number_parse(const char *text, double *number, struct tw_error *error);
int tw_number_scan(const char **cursor, double *number, struct tw_error *error);

/* 1G, 1.5 GiB, 500MB, 4096. K, M, G and T are powers of 1,024 like KiB, as they are for Slurm; KB
 * is 1,000. `has_unit` tells whether one was given. */
int tw_size_scan(const char **cursor, double *bytes, bool *has_unit, struct tw_error *error);

/* 30s, 5 min, 1.5 hours, 1h30m, 2d. A number without a unit is refused, except 0. */
int tw_duration_parse(const char *text, double *seconds, struct tw_error *error);
int tw_duration_scan(const char **cursor, double *seconds, struct tw_error *error);

/* A unit of time alone, such as "min". Returns its seconds, or 0 and leaves *cursor as it was. */
double tw_time_unit_scan(const char **cursor);

#endif
