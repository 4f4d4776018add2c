/* signal_lines.h: tells the user, once for each time, that the ranks have had their signal. */
#ifndef TW_CLI_RUN_SIGNAL_LINES_H
#define TW_CLI_RUN_SIGNAL_LINES_H

#include "base/json.h"

/* Set `since`, and zero the rest. */
struct tw_signal_lines {
    double since;      /* older signals went to an earlier job that had this id */
    json_object *told; /* by id: whether the line said that all ranks were reached */
};

/* Reads the job's `signals`. Unless it `is_last`, a line waits a while for all ranks to confirm. */
void tw_signal_lines_print(struct tw_signal_lines *lines, const json_object *job, bool is_last);

void tw_signal_lines_clear(struct tw_signal_lines *lines);

#endif
