#include "symbols/die_name.h"

#include <dwarf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "symbols/names.h"

enum {
    MAX_REFERENCES = 16,
    MAX_SCOPES = 64,
};

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static char *demangled_name(Dwarf_Die *function)
{
    const char *symbol = string_of(function, DW_AT_linkage_name);
    if (!symbol)
        symbol = string_of(function, DW_AT_MIPS_linkage_name);
    return symbol && strncmp(symbol, "_Z", 2) == 0 ? tw_name_from_symbol(symbol, false) : NULL;
}

/* The entry that stands inside the function's class or namespace. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    for (int i = 0; i < MAX_REFERENCES; i++)
        if (!(dwarf_attr(&die, DW_AT_abstract_origin, &attribute) ||
              dwarf_attr(&die, DW_AT_specification, &attribute)) ||
            !dwarf_formref_die(&attribute, &die))
            break;
    return die;
}

/* The entries around `die`, outermost first. Offsets lead straight down to it, where libdw's own
 * search would read the whole unit. */
static size_t scopes_around(Dwarf_Die *die, Dwarf_Die scopes[MAX_SCOPES])
{
    Dwarf_Off target = dwarf_dieoffset(die);
    Dwarf_Die scope, next;
    size_t count = 0;
    if (!dwarf_diecu(die, &scope, NULL, NULL))
        return 0;
    while (count < MAX_SCOPES && dwarf_child(&scope, &scope) == 0) {
        while (dwarf_siblingof(&scope, &next) == 0 && dwarf_dieoffset(&next) <= target)
            scope = next;
        if (dwarf_dieoffset(&scope) >= target)
            break;
        scopes[count++] = scope;
    }
    return count;
}

static bool is_cxx(Dwarf_Die *die)
{
    Dwarf_Die unit;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static void put_scope(FILE *out, Dwarf_Die *scope, const char *function)
{
    int tag = dwarf_tag(scope);
    bool is_class =
        tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
    const char *name = dwarf_diename(scope);
    if (is_class && (!name || *name == '<') && strncmp(function, "operator()", 10) == 0)
        fputs("{lambda}::", out);
    else if (name && (is_class || tag == DW_TAG_namespace || tag == DW_TAG_subprogram))
        fprintf(out, "%s::", name);
}

/* gcc records no mangled name for what is local to a file, such as a lambda. */
static char *qualified_name(Dwarf_Die *declaration, const char *name)
{
    struct tw_buffer text;
    FILE *out = tw_buffer_open(&text);
    if (!out)
        return NULL;
    Dwarf_Die scopes[MAX_SCOPES];
    for (size_t i = 0, count = scopes_around(declaration, scopes); i < count; i++)
        put_scope(out, &scopes[i], name);
    fputs(name, out);
    char *result = tw_buffer_close(&text) ? tw_name_shorten(text.text) : NULL;
    free(text.text);
    return result;
}

/* gcc makes a function of each OpenMP region, named after the symbol of the one around it. */
static bool is_parallel_region(Dwarf_Die *function)
{
    const char *name = dwarf_diename(function);
    return name && strstr(name, "._omp_fn.");
}

/* Only the entry around it knows that a Fortran program's name is not MAIN__. */
static Dwarf_Die host_of(Dwarf_Die *region)
{
    Dwarf_Die host = *region, declaration = declaration_of(*region), scopes[MAX_SCOPES];
    for (size_t i = scopes_around(&declaration, scopes); i-- > 0 && is_parallel_region(&host);)
        if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram && dwarf_diename(&scopes[i]))
            host = scopes[i];
    return host;
}

char *tw_die_name(Dwarf_Die *function)
{
    Dwarf_Die named = is_parallel_region(function) ? host_of(function) : *function;
    char *demangled = demangled_name(&named);
    const char *name = dwarf_diename(&named);
    if (demangled || !name)
        return demangled;
    if ((demangled = tw_name_from_cython(name)))
        return demangled;
    Dwarf_Die declaration = declaration_of(named);
    if (is_parallel_region(&named))
        return tw_name_from_symbol(name, !is_cxx(&declaration));
    return is_cxx(&declaration) ? qualified_name(&declaration, name) : strdup(name);
}
