/* setup.h: checks what every job needs: the shim, the settings, the socket and the daemon. */
#ifndef TW_CLI_DOCTOR_SETUP_H
#define TW_CLI_DOCTOR_SETUP_H

#include "cli/doctor/diagnosis.h"

void tw_doctor_check_setup(struct tw_diagnosis *diagnosis);

#endif
