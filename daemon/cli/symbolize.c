#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/command.h"
#include "symbols/protocol.h"

/* Damaged debug data can crash this process or make it grow. Neither may cost the job anything. */
static void become_expendable(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        tw_file_write_all(fd, "1000", 4);
        close(fd);
    }
}

static int run(struct tw_arguments arguments)
{
    (void)arguments;
    prctl(PR_SET_NAME, "typewatch-sym"); /* else `top` would show "exe" */
    become_expendable();
    struct tw_error error;
    if (tw_service_run(STDIN_FILENO, &error) == 0)
        return 0;
    return TW_COMMAND_FAIL(TW_EXIT_FAILURE, "%s", error.text);
}

const struct tw_command tw_symbolize_command = {
    .name = "symbolize",
    .details = "Reads symbols and debug data for the typewatch process that started it.\n",
    .run = run,
};
