/* program.h: checks whether a program can be watched. It never runs the program. */
#ifndef TW_CLI_DOCTOR_PROGRAM_H
#define TW_CLI_DOCTOR_PROGRAM_H

#include "cli/doctor/diagnosis.h"

/* `name` is an executable, a plugin, a Python script or a Python interpreter. */
void tw_doctor_check_program(struct tw_diagnosis *diagnosis, const char *name);

#endif
