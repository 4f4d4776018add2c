/* plan.h: what one `typewatch run` is to do, settled before COMMAND starts. */
#ifndef TW_CLI_RUN_PLAN_H
#define TW_CLI_RUN_PLAN_H

#include "cli/run/signal_flag.h"
#include "config/settings.h"
#include "gate/gate.h"
#include "shim/common/launcher.h"
#include "shim/common/paths.h"

struct tw_plan {
    /* From the flags. */
    const char *name, *report, *trace, *watch; /* may be NULL */
    struct tw_list signal_flags;
    bool quiet;
    char **command;
    struct tw_settings settings;

    struct tw_baseline *baseline;        /* may be NULL */
    const struct tw_list *typed_ignores; /* those from flags; a file's are for all jobs */
    uint32_t watched;                    /* a set of kinds */
    struct tw_signal_flag signal;
    char id[TW_JOB_ID_MAX + 1];
    bool id_is_new;
    char *info; /* TYPEWATCH_JOB_INFO */
    struct tw_launch launch;
    bool inside; /* a launcher started one `run` for each rank */
    bool leads;  /* this one prints, notifies, reports and judges */

    /* From tw_plan_export. */
    char **amended_command;
    const char *obstacle; /* what may keep the shim from other nodes' ranks; may be NULL */
};

/* Fills in the second part. Fails on what the user must correct. */
int tw_plan_settle(struct tw_plan *plan, const struct tw_settings_flags *flags,
                   struct tw_error *error);

/* Sets the variables that make COMMAND's processes report to this job.
 * What cannot be had costs a warning. `may_spawn` lets the ranks start daemons. */
void tw_plan_export(struct tw_plan *plan, bool may_spawn);

static inline struct tw_gate tw_plan_gate(const struct tw_plan *plan)
{
    return (struct tw_gate){&plan->settings.fail_if, plan->baseline};
}

void tw_plan_clear(struct tw_plan *plan);

#endif
