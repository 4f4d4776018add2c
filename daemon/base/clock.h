/* clock.h: time in seconds since 1970, on a clock that never jumps. It is set from the wall clock
 * when first read; text times follow the wall clock if that is stepped later. Any thread. */
#ifndef TW_BASE_CLOCK_H
#define TW_BASE_CLOCK_H

#include <stdint.h>

#include "base/text.h"

double tw_clock_now(void);

/* Places a CLOCK_MONOTONIC reading from this node. */
double tw_clock_from_monotonic(uint64_t nanoseconds);

/* How far the wall clock has been stepped ahead of tw_clock_now: for times that come from, or go
 * to, another machine or program. */
double tw_clock_lead(void);

/* 2026-01-05T10:00:00Z */
struct tw_formatted tw_clock_format(double time);

/* The reverse; 0 if `text` is NULL or no such time. */
double tw_clock_parse(const char *text);

/* The CPU time that the calling thread has used. */
double tw_clock_thread_seconds(void);

void tw_clock_sleep(double seconds);

#endif
