#include <stdio.h>

#include "cli/command.h"
#include "cli/doctor/diagnosis.h"

/* No check can find these: the program makes up its mind as it runs. */
#define UNSEEN_CALLS                                                                               \
    "Calls made through ctypes.CDLL(libmpi), or dlsym on its handle, cannot be seen."

static int run(struct tw_arguments arguments)
{
    struct tw_diagnosis diagnosis = {0};
    tw_doctor_check_setup(&diagnosis);
    if (arguments.count > 0)
        tw_doctor_check_program(&diagnosis, arguments.operands[0]);

    if (diagnosis.problems)
        printf("\n%u %s found.\n", diagnosis.problems,
               diagnosis.problems == 1 ? "problem" : "problems");
    else if (arguments.count > 0)
        puts("\nNo problem found. If a job is still unseen, check on one of its nodes, and see\n"
             "that the launcher passes LD_PRELOAD on to the ranks.\n" UNSEEN_CALLS);
    else
        puts("\nNo problem found. 'typewatch doctor PROGRAM' checks a program too.\n" UNSEEN_CALLS);
    return diagnosis.problems ? TW_EXIT_FAILURE : 0;
}

const struct tw_command tw_doctor_command = {
    .name = "doctor",
    .operands = "[PROGRAM]",
    .summary = "Find out why a job is not seen, or has no source lines",
    .details = "It checks the shim, the settings, the socket and the daemon; then PROGRAM's\n"
               "linking, MPI and debug data. PROGRAM is an executable, a plugin, a Python script\n"
               "or a Python interpreter. It is not run, but its MPI library is loaded and asked\n"
               "for its version. The exit status is 1 if there is a problem.\n\n"
               "Examples:\n"
               "  typewatch doctor ./ocean\n"
               "  srun -n 1 typewatch doctor python3\n",
    .max_operands = 1,
    .run = run,
};
