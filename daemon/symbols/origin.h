/* origin.h: whose code is it? Told from names alone, so that nothing here waits for a file. */
#ifndef TW_SYMBOLS_ORIGIN_H
#define TW_SYMBOLS_ORIGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "shim/common/wire.h"

enum tw_origin {
    TW_ORIGIN_USER,
    TW_ORIGIN_VERSIONED, /* libfoo.so.3 in no special place: the user's if it has debug data */
    TW_ORIGIN_INSTALLED, /* under /opt and the like: the user's if installed with the program */
    TW_ORIGIN_LIBRARY,
    TW_ORIGIN_RUNTIME, /* the C library and the loader */
    TW_ORIGIN_INTERPRETER,
    TW_ORIGIN_MPI4PY,
    TW_ORIGIN_MPI, /* or another binding */
};

enum tw_mark {
    TW_MARK_MAIN = 1 << 0,    /* the main program */
    TW_MARK_WRAPPER = 1 << 1, /* named as a watched routine, in any language */
    TW_MARK_LIBRARY = 1 << 2, /* surely a library's, in whatever object it was compiled into */

    /* A static library's functions are known by a name that only it would use (SURE), and its
     * plainer names (LIKELY) count in a stack that has one of those. */
    TW_MARK_SURE_PETSC = 1 << 3,
    TW_MARK_LIKELY_PETSC = TW_MARK_SURE_PETSC << 1,
    TW_MARK_SURE_SCALAPACK = 1 << 5,
    TW_MARK_LIKELY_SCALAPACK = TW_MARK_SURE_SCALAPACK << 1,

    TW_MARK_GLUE = 1 << 7, /* Cython's own helpers, which are in no source of anyone's */
};

enum tw_origin tw_origin_of_object(const char *path, unsigned module_flags);
enum tw_origin tw_origin_of_script(const char *file); /* USER, LIBRARY, INTERPRETER or MPI4PY */

/* Whether a script is one that pip wrote to start a package. `file` may be NULL. */
bool tw_origin_is_launcher(const char *file);

/* The length of ".../site-packages/NAME/" at the start of `file`, or 0. */
size_t tw_origin_package_length(const char *file);

/* Whether PREFIX/bin/program and PREFIX/lib/library share a prefix that is theirs alone. */
bool tw_origin_installed_together(const char *program, const char *library);

/* MPI_Type_free, pmpi_type_free_f08_, MPI::Datatype::Free and their kin. */
bool tw_origin_is_wrapper(const char *function);

/* Every mark but TW_MARK_MAIN. Either name may be NULL. */
uint32_t tw_origin_marks(const char *function, const char *file);

/* Whether a frame with `marks` is a library's, in a stack whose frames have `stack_marks`. */
bool tw_origin_marks_library(uint32_t marks, uint32_t stack_marks);

#endif
