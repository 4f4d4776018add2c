/* launcher_flags.h: amends a launcher's command line, where a flag of the user's would keep `run`'s
 * variables from the ranks. The program's own arguments are never read or changed. */
#ifndef TW_CLI_RUN_LAUNCHER_FLAGS_H
#define TW_CLI_RUN_LAUNCHER_FLAGS_H

#include <stdbool.h>

/* `names` ends with NULL; those that are not set are passed over. `is_held_back` says that Hydra
 * has been told by other means to pass on no variable. Returns `words`, or a copy that lasts until
 * the process ends. */
char **tw_launcher_flags_amend(char **words, const char *const names[], bool is_held_back);

/* A value for srun's --export that also has `names`, malloc'd. NULL if `exports` will do. */
char *tw_launcher_flags_exports(const char *exports, const char *const names[]);

#endif
