/* libdw's own searches by address need .debug_aranges, which clang omits, and overlook functions in
 * Fortran modules, namespaces and local classes. Hence the two indexes here. */
#include "symbols/lines.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <stdlib.h>

#include "base/list.h"
#include "symbols/debug_file.h"
#include "symbols/die_name.h"
#include "symbols/names.h"
#include "symbols/origin.h"
#include "symbols/spans.h"

enum {
    MAX_NESTING = 256
};

struct unit {
    Dwarf_Die die;  /* has the line table */
    Dwarf_Die tree; /* has the functions: another entry after -gsplit-dwarf */
    bool indexed;
    struct tw_spans functions; /* the values are offsets of entries */
};

struct tw_lines {
    Dwarf *dwarf, *supplement;
    struct tw_elf_file *supplement_file;
    bool may_open_paths;
    struct tw_list units;
    struct tw_spans spans; /* the values are indexes of units */
};

static void add_ranges(struct tw_spans *spans, Dwarf_Die *die, uint64_t value)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start > 1) /* linkers move the functions that they discard to 0 or 1 */
            tw_spans_add(spans, start, end, value);
}

static void index_units(struct tw_lines *lines)
{
    Dwarf_Die die;
    for (Dwarf_CU *cu = NULL;
         dwarf_get_units(lines->dwarf, cu, &cu, NULL, NULL, &die, NULL) == 0;) {
        struct unit *unit = tw_list_add(&lines->units, sizeof *unit);
        if (!unit)
            break;
        unit->die = unit->tree = die;
        add_ranges(&lines->spans, &die, lines->units.count - 1);
    }
    tw_spans_sort(&lines->spans);
}

/* Left alone, libdw would open whatever path the data gives for its supplement. */
static bool attach_supplement(struct tw_lines *lines)
{
    const char *name;
    const void *id;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(lines->dwarf, &name, &id);
    if (size == 0 || lines->may_open_paths)
        return true;
    if (size > 0 && (lines->supplement_file = tw_debug_file_supplement(name, id, size)))
        lines->supplement = dwarf_begin_elf(lines->supplement_file->elf, DWARF_C_READ, NULL);
    if (lines->supplement)
        dwarf_setalt(lines->dwarf, lines->supplement);
    return lines->supplement != NULL;
}

struct tw_lines *tw_lines_open(const struct tw_elf_file *file, bool may_open_paths)
{
    struct tw_lines *lines = calloc(1, sizeof *lines);
    if (!lines)
        return NULL;
    lines->may_open_paths = may_open_paths;
    lines->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (!lines->dwarf || !attach_supplement(lines)) {
        tw_lines_close(lines);
        return NULL;
    }
    index_units(lines);
    return lines;
}

static void destroy_unit(void *item)
{
    struct unit *unit = item;
    tw_spans_clear(&unit->functions);
    free(unit);
}

void tw_lines_close(struct tw_lines *lines)
{
    if (!lines)
        return;
    tw_list_clear(&lines->units, destroy_unit);
    tw_spans_clear(&lines->spans);
    dwarf_end(lines->dwarf);
    dwarf_end(lines->supplement);
    tw_elf_file_close(lines->supplement_file);
    free(lines);
}

static void index_functions(struct tw_spans *functions, Dwarf_Die *parent, int nesting)
{
    Dwarf_Die die;
    if (nesting == MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        if (dwarf_tag(&die) == DW_TAG_subprogram)
            add_ranges(functions, &die, dwarf_dieoffset(&die));
        index_functions(functions, &die, nesting + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static void index_unit(const struct tw_lines *lines, struct unit *unit)
{
    uint8_t type;
    Dwarf_Die split;
    if (lines->may_open_paths &&
        dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
        type == DW_UT_skeleton && split.addr)
        unit->tree = split;
    index_functions(&unit->functions, &unit->tree, 0);
    tw_spans_sort(&unit->functions);
    unit->indexed = true;
}

/* Finds the call, inlined straight into `scope`, that holds the address. */
static bool find_inlined(Dwarf_Die *scope, uint64_t address, int nesting, Dwarf_Die *found)
{
    Dwarf_Die die;
    if (nesting == MAX_NESTING || dwarf_child(scope, &die) != 0)
        return false;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, address) > 0) {
            *found = die;
            return true;
        }
        if ((tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block) &&
            find_inlined(&die, address, nesting + 1, found))
            return true;
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

/* The function that holds the address, then each call inlined there, outermost first. */
static size_t find_scopes(struct unit *unit, uint64_t address, Dwarf_Die scopes[MAX_NESTING])
{
    const struct tw_span *function = tw_spans_find(&unit->functions, address);
    if (!function || !dwarf_offdie(dwarf_cu_getdwarf(unit->tree.cu), function->value, &scopes[0]))
        return 0;
    size_t count = 1;
    while (count < MAX_NESTING && find_inlined(&scopes[count - 1], address, 0, &scopes[count]))
        count++;
    return count;
}

struct position {
    const char *file;
    int line;
};

static struct position position_of_address(struct unit *unit, uint64_t address)
{
    struct position position = {0};
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    if (row && dwarf_lineno(row, &position.line) == 0)
        position.file = dwarf_linesrc(row, NULL, NULL);
    return position;
}

static struct position position_of_call(struct unit *unit, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(&unit->die, &files, NULL) != 0)
        return (struct position){0};
    return (struct position){dwarf_filesrc(files, file, NULL, NULL), (int)line};
}

static void add_frame(struct tw_place *place, struct unit *unit, const char *function,
                      struct position position, bool is_main)
{
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
    char *file = position.file ? tw_name_join_path(directory, position.file) : NULL;
    tw_place_add(place, function, file, position.line > 0 ? position.line : 0,
                 tw_origin_marks(function, file) | (is_main ? TW_MARK_MAIN : 0));
    free(file);
}

void tw_lines_find(struct tw_lines *lines, uint64_t address, const char *symbol,
                   struct tw_place *place)
{
    const struct tw_span *span = tw_spans_find(&lines->spans, address);
    if (!span)
        return;
    struct unit *unit = lines->units.items[span->value];
    if (!unit->indexed)
        index_unit(lines, unit);
    Dwarf_Die scopes[MAX_NESTING];
    size_t count = find_scopes(unit, address, scopes);
    struct position position = position_of_address(unit, address);
    if (count == 0 && position.file)
        add_frame(place, unit, symbol, position, false);
    while (count--) {
        char *name = tw_die_name(&scopes[count]);
        /* This marks a Fortran main program. C's main is known by its symbol. */
        bool is_main = dwarf_hasattr_integrate(&scopes[count], DW_AT_main_subprogram);
        add_frame(place, unit, name || count ? name : symbol, position, is_main);
        free(name);
        position = position_of_call(unit, &scopes[count]);
    }
}
