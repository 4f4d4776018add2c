/* library.h: which MPI a program uses, and whether the shim knows it. */
#ifndef TW_CLI_DOCTOR_LIBRARY_H
#define TW_CLI_DOCTOR_LIBRARY_H

#include "base/list.h"
#include "cli/doctor/diagnosis.h"
#include "symbols/elf_file.h"

/* Whether the MPI library is in this file, be that a library or a program. */
bool tw_doctor_holds_mpi(const struct tw_elf_file *file);

/* `libraries` are the paths of all that the program loads. Returns false, and says nothing, if
 * none of them is MPI. */
bool tw_doctor_check_mpi(struct tw_diagnosis *diagnosis, const struct tw_list *libraries);

#endif
