/* diagnosis.h: the doctor's checks, and their answers: one a line on stdout, each fault with its
 * remedy. */
#ifndef TW_CLI_DOCTOR_DIAGNOSIS_H
#define TW_CLI_DOCTOR_DIAGNOSIS_H

#include "base/list.h"
#include "symbols/elf_file.h"

enum tw_grade {
    TW_GRADE_OK,
    TW_GRADE_NOTE,    /* the job is seen, but less well than it could be */
    TW_GRADE_PROBLEM, /* the job is not seen, or not kept */
};

struct tw_diagnosis {
    const char *topic; /* of the lines that follow */
    unsigned problems;
};

/* `remedy` may be NULL. The text may quote anything: it is made harmless for a terminal. */
void tw_diagnose(struct tw_diagnosis *diagnosis, enum tw_grade grade, const char *remedy,
                 const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Checks what every job needs: the shim, the settings, the socket and the daemon. */
void tw_doctor_check_setup(struct tw_diagnosis *diagnosis);

/* Checks whether a program can be watched. It never runs the program. `name` is an executable, a
 * plugin, a Python script or a Python interpreter. */
void tw_doctor_check_program(struct tw_diagnosis *diagnosis, const char *name);

/* Checks a compiled program: how it is linked, its MPI and its debug data. */
void tw_doctor_check_binary(struct tw_diagnosis *diagnosis, const struct tw_elf_file *file,
                            const char *path);

/* Whether the MPI library is in this file, be that a library or a program. */
bool tw_doctor_holds_mpi(const struct tw_elf_file *file);

/* `libraries` are the paths of all that the program loads. Returns false, and says nothing, if
 * none of them is MPI. */
bool tw_doctor_check_mpi(struct tw_diagnosis *diagnosis, const struct tw_list *libraries);

#endif
