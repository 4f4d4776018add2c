#include "shim/loader/bypass.h"

#include "shim/common/calls.h"
#include "shim/core/journal.h"
#include "shim/loader/mpi_objects.h"
#include "shim/loader/optional.h"
#include "shim/mpi/library.h"
#include "shim/rank.h"
#include "shim/stack/modules.h"

enum {
    MAX_UNDECIDED = 16
};

/* How an object's watched calls are bound. Zeroed, they all come to the shim. */
struct binding {
    uint32_t direct_kinds; /* of the calls that go straight to `library` */
    uintptr_t library;
    bool is_undecided; /* it is bound lazily, and has not made all of its calls yet */
};

/* Only inside a visit, and true while the loader's counts are these. */
static struct {
    _Atomic uint64_t changes;
    _Atomic(const struct link_map *) undecided[MAX_UNDECIDED];
    atomic_size_t undecided_count; /* past the array's size, all objects are looked at each time */
} seen;

struct search {
    const void *root;  /* NULL to look at every object */
    uintptr_t library; /* that a plugin calls directly */
};

/* Open MPI's bindings make these through functions of its own. Fortran's names have suffixes. */
static const struct {
    enum tw_kind kind;
    const char *prefix;
} unseen_constructors[] = {
    {TW_KIND_KEYVAL, "mpi_comm_create_keyval"},
    {TW_KIND_KEYVAL, "mpi_type_create_keyval"},
    {TW_KIND_KEYVAL, "mpi_win_create_keyval"},
    {TW_KIND_KEYVAL, "mpi_keyval_create"},
    {TW_KIND_KEYVAL, "_ZN3MPI4Comm16do_create_keyval"},
    {TW_KIND_KEYVAL, "_ZN3MPI8Datatype16do_create_keyval"},
    {TW_KIND_KEYVAL, "_ZN3MPI3Win16do_create_keyval"},
    {TW_KIND_ERRHANDLER, "mpi_comm_create_errhandler"},
    {TW_KIND_ERRHANDLER, "mpi_win_create_errhandler"},
    {TW_KIND_ERRHANDLER, "mpi_file_create_errhandler"},
    {TW_KIND_ERRHANDLER, "mpi_session_create_errhandler"},
    {TW_KIND_ERRHANDLER, "mpi_errhandler_create"},
    {TW_KIND_ERRHANDLER, "_ZN3MPI4Comm17Create_errhandler"},
    {TW_KIND_ERRHANDLER, "_ZN3MPI3Win17Create_errhandler"},
    {TW_KIND_ERRHANDLER, "_ZN3MPI4File17Create_errhandler"},
};

static uint32_t unseen_kinds_of(const struct link_map *object)
{
    uint32_t kinds = 0;
    if (tw_mpi.abi != TW_ABI_OPEN_MPI ||
        !(tw_object_imports(object, "mpi_") || tw_object_imports(object, "_ZN3MPI")))
        return 0;
    for (size_t i = 0; i < sizeof unseen_constructors / sizeof *unseen_constructors; i++)
        if (tw_object_imports(object, unseen_constructors[i].prefix))
            kinds |= TW_KIND_BIT(unseen_constructors[i].kind);
    return kinds;
}

static bool is_caller(const struct link_map *object)
{
    return (tw_object_imports(object, "MPI_") || tw_object_imports(object, "PMPI_")) &&
           !tw_mpi_library_of(object) && !tw_module_is_mpi_plugin(object->l_name);
}

static struct binding binding_of(const struct link_map *object)
{
    struct binding binding = {0};
    if (!is_caller(object))
        return binding;
    for (struct tw_slot slot = {0}; tw_object_next_mpi_slot(object, &slot);) {
        int call = tw_call_find(slot.name + (slot.name[0] == 'P'));
        bool is_of_requests = tw_optional_name_is_of_requests(slot.name);
        if (!is_of_requests && (call < 0 || tw_calls[call].is_optional))
            continue;
        const struct link_map *bound_to = tw_slot_bound_to(&slot);
        uintptr_t library = bound_to == object ? 0 : tw_mpi_library_of(bound_to);
        if (tw_loader_is_own(bound_to) && !binding.direct_kinds)
            return (struct binding){0};
        binding.is_undecided |= !bound_to || bound_to == object;
        if (library) {
            binding.direct_kinds |=
                TW_KIND_BIT(is_of_requests ? TW_KIND_REQUEST : tw_calls[call].kind);
            binding.library = library;
        }
    }
    /* What was loaded with the executable is sure to find the shim first. */
    binding.is_undecided &= !tw_scope_is_global(object) || tw_scope_root(object);
    return binding;
}

bool tw_bypass_is_watched_caller(const struct link_map *object)
{
    return is_caller(object) && !binding_of(object).direct_kinds;
}

/* Returns whether the object must be looked at again. */
static bool look_at(const struct link_map *object, struct search *search)
{
    const uint32_t datatypes = TW_KIND_BIT(TW_KIND_DATATYPE);
    struct binding binding = binding_of(object);
    if (binding.library)
        search->library = binding.library;
    if (tw_rank_mode != TW_RANK_COUNTING)
        return binding.is_undecided;
    tw_journal_note_kind_gaps(unseen_kinds_of(object), TW_KIND_GAP_BINDING);
    tw_journal_note_kind_gaps(binding.direct_kinds & ~datatypes, TW_KIND_GAP_BYPASSED);
    if (binding.direct_kinds & datatypes && tw_journal_watches(TW_KIND_DATATYPE)) {
        /* The user knows the plugin by the name that dlopen was given. */
        const struct link_map *root = tw_scope_root(object);
        tw_module_report_bypass((root ? root : object)->l_name);
        return false;
    }
    return binding.is_undecided;
}

static void look_under_root(void *data)
{
    struct search *search = data;
    if (search->root && (search->root == tw_loader_first() || !tw_loader_has(search->root)))
        return;
    for (const struct link_map *object = tw_loader_first(); object; object = object->l_next)
        if (!search->root || tw_scope_includes(search->root, object))
            look_at(object, search);
}

static void look_at_changes(void *search)
{
    struct tw_loader_counts counts = tw_loader_visit(NULL, NULL);
    uint64_t changes = counts.added + counts.removed;
    size_t count = seen.undecided_count, kept = 0;
    bool is_known = atomic_exchange(&seen.changes, changes) == changes && count <= MAX_UNDECIDED;
    const struct link_map *next = tw_loader_first();
    for (size_t i = 0; is_known ? i < count : next != NULL; i++) {
        const struct link_map *object = is_known ? seen.undecided[i] : next;
        next = object->l_next;
        if (look_at(object, search) && kept++ < MAX_UNDECIDED)
            seen.undecided[kept - 1] = object;
    }
    seen.undecided_count = kept;
}

/* A plugin may be the only part of its process that uses MPI, and then has started no rank. */
void tw_bypass_check(void *handle)
{
    struct search search = {.root = handle};
    if (tw_rank_mode == TW_RANK_UNSTARTED && tw_mpi_any_library()) {
        tw_loader_visit(look_under_root, &search);
        tw_rank_meet_late(search.library);
    }
    if (tw_rank_mode == TW_RANK_COUNTING)
        tw_loader_visit(handle ? look_under_root : look_at_changes, &search);
}

static void report_library(void *library)
{
    const struct link_map *object = tw_object_at(*(uintptr_t *)library);
    if (object)
        tw_module_report_bypass(object->l_name);
}

void tw_bypass_note(uintptr_t library)
{
    if (tw_rank_mode == TW_RANK_COUNTING && !tw_lock_is_mine())
        tw_loader_visit(report_library, &library);
}
