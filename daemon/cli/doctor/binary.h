/* binary.h: checks a compiled program: how it is linked, its MPI and its debug data. */
#ifndef TW_CLI_DOCTOR_BINARY_H
#define TW_CLI_DOCTOR_BINARY_H

#include "cli/doctor/diagnosis.h"
#include "symbols/elf_file.h"

void tw_doctor_check_binary(struct tw_diagnosis *diagnosis, const struct tw_elf_file *file,
                            const char *path);

#endif
