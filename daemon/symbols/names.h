/* names.h: functions' and files' names as the source has them. */
#ifndef TW_SYMBOLS_NAMES_H
#define TW_SYMBOLS_NAMES_H

#include <stdbool.h>

/* Each returns malloc'd text, or NULL without memory. */

/* Undoes what a compiler made of a name: C++, Fortran and Cython mangling, and the suffixes of
 * clones. A closing underscore is taken for Fortran's only if `fortran` is set. */
char *tw_name_from_symbol(const char *symbol, bool fortran);

/* "petsc4py.PETSc.DMDA.create". Also NULL if the symbol is not one of Cython's functions. */
char *tw_name_from_cython(const char *symbol);

/* Keeps the qualified name of a C++ function. Drops its result, parameters and qualifiers, and
 * long template arguments: "grid::Halo<double, 3>::exchange", "main::{lambda}". */
char *tw_name_shorten(const char *demangled);

/* `file`, under `directory` (which may be NULL) if it is relative, without "." and ".." parts. */
char *tw_name_join_path(const char *directory, const char *file);

#endif
