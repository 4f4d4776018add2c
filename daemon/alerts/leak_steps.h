/* leak_steps.h: finds a rise that comes in regular steps, as at each output or restart, on one
 * curve. A step is a run of ticks at which the count rises. */
#ifndef TW_ALERTS_LEAK_STEPS_H
#define TW_ALERTS_LEAK_STEPS_H

#include <stdbool.h>
#include <stdint.h>

/* Zeroed but for `level` and `last_low`, it has seen no step. */
struct tw_leak_steps {
    int64_t level;    /* the lowest since the count last rose */
    int64_t last_low; /* of the last tick */
    int64_t before;   /* the level before the present step */
    int64_t second;   /* and before the second: the first may include the program's set-up */
    int64_t record;   /* the highest level before any step */
    int64_t first_size;
    double first_began, second_began, began, last_rose;
    unsigned count; /* of regular steps in a row, with the present one */
};

enum tw_leak_step {
    TW_STEP_NONE,
    TW_STEP_BEGINS,
    TW_STEP_IS_ODD, /* one begins that does not fit those before it */
    TW_STEP_GOES_ON,
};

/* `low` was reached at time `at`, which is NAN if the news came late. */
enum tw_leak_step tw_leak_steps_observe(struct tw_leak_steps *steps, int64_t low, double at,
                                        double now);

/* Whether the present step is at least the third, and is well under way. */
bool tw_leak_steps_are_regular(const struct tw_leak_steps *steps);

/* These two are means, and need three steps. */
double tw_leak_steps_period(const struct tw_leak_steps *steps);
double tw_leak_steps_size(const struct tw_leak_steps *steps);

#endif
