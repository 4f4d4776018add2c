/* launcher_env.h: makes MPI launchers carry `run`'s variables to the ranks on other nodes. */
#ifndef TW_CLI_RUN_LAUNCHER_ENV_H
#define TW_CLI_RUN_LAUNCHER_ENV_H

/* `names` ends with NULL; those that are not set are passed over. Call this last before starting
 * COMMAND (`*argv`), while the process has one thread. It adds launcher settings to the
 * environment, so it reaches a launcher inside a script too, and may point `*argv` to an amended
 * copy that lasts until the process ends. Returns NULL, or a sentence on a setting
 * that it could not overcome, for a job whose ranks are then not seen. */
const char *tw_launcher_env_export(const char *const names[], char ***argv);

#endif
