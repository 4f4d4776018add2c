/* alert_lines.h: the alerts that `run` has heard of at one time, on stderr. */
#ifndef TW_CLI_RUN_ALERT_LINES_H
#define TW_CLI_RUN_ALERT_LINES_H

#include "base/json.h"

/* Prints an array of alerts, in order but for critical ones, which come first and in full. Where
 * one rule fires or resolves for many kinds, the worst gets its line, and the others share one
 * more. */
void tw_alert_lines_print(const json_object *alerts);

#endif
