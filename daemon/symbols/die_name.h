/* die_name.h: what the source calls the function of a DWARF entry, inlined or not. */
#ifndef TW_SYMBOLS_DIE_NAME_H
#define TW_SYMBOLS_DIE_NAME_H

#include <elfutils/libdw.h>
#include <stdbool.h>

char *tw_die_name(Dwarf_Die *function); /* malloc'd; NULL if it has none */

/* Whether it is a Fortran main program. C's main is known by its symbol. */
bool tw_die_is_main(Dwarf_Die *function);

#endif
