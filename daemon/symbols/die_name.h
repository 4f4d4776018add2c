/* die_name.h: what the source calls the function of a DWARF entry, inlined or not. */
#ifndef TW_SYMBOLS_DIE_NAME_H
#define TW_SYMBOLS_DIE_NAME_H

#include <elfutils/libdw.h>

char *tw_die_name(Dwarf_Die *function); /* malloc'd; NULL if it has none */

#endif
