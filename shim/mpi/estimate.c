#include "shim/mpi/estimate.h"

#include <sys/param.h>

#include "shim/common/hash.h"
#include "shim/core/sizes.h"
#include "shim/mpi/arguments.h"
#include "shim/mpi/predefined.h"

enum {
    SAMPLES = 32,    /* pairs of neighbouring blocks */
    REMEMBERED = 8,  /* of a struct's member types */
    FEW_BLOCKS = 16, /* MPICH's list of so many is too small to be worth a look */
    LOOP_ELEMENTS = 2,
};

/* MPICH keeps a type's arguments, a list of its blocks unless they are evenly spaced, and a
 * reference to each inner type. Open MPI keeps the same arguments and references, and a description
 * with a copy of the inner type's for each run of adjacent blocks. */
struct costs {
    /* datatype, communicator, window, file, group, info, op, errhandler, keyval, request */
    uint32_t each[TW_KIND_COUNT];
    uint32_t array;   /* a subarray or darray */
    uint32_t hints;   /* an info that the library has filled */
    uint32_t block;   /* in MPICH's list */
    uint32_t element; /* in Open MPI's description */
};

static const struct costs
    mpich_4 = {{640, 4500, 8000, 13000, 70, 150, 25, 25, 105, 280}, 1500, 1000, 12, 0},
    mpich_5 = {{640, 10000, 13000, 48000, 50, 150, 40, 40, 105, 530}, 1500, 1100, 12, 0},
    open_mpi = {{640, 9000, 24000, 31000, 130, 350, 1500, 150, 110, 770}, 900, 400, 0, 72};

/* The other libraries that the shim knows are derived from MPICH 3 or 4. */
static const struct costs *costs_here(void)
{
    if (tw_mpi.is_open_mpi)
        return &open_mpi;
    return tw_mpi.mpich_release >= 5 ? &mpich_5 : &mpich_4;
}

static bool is_darray(enum tw_call call)
{
    return call == TW_CALL_Type_create_darray || call == TW_CALL_Type_create_darray_c;
}

static bool is_array_type(enum tw_call call)
{
    return call == TW_CALL_Type_create_subarray || call == TW_CALL_Type_create_subarray_c ||
           is_darray(call);
}

uint32_t tw_estimate_each(enum tw_call call)
{
    const struct costs *costs = costs_here();
    const struct tw_call_info *row = &tw_calls[call];
    /* A constructor of groups is given a group; a getter only adds a reference. */
    if (!row->creates || row->kind == TW_KIND_REQUEST ||
        (row->role == TW_ROLE_RETAIN && row->signature[0] != 't'))
        return 0;
    if (call == TW_CALL_Type_get_contents || call == TW_CALL_Type_get_contents_c)
        return tw_mpi.is_open_mpi ? costs->each[row->kind] : 0;
    if (row->kind == TW_KIND_INFO && call != TW_CALL_Info_create && call != TW_CALL_Info_dup)
        return costs->hints;
    return is_array_type(call) ? costs->array : costs->each[row->kind];
}

uint8_t tw_estimate_request_units(void)
{
    return (costs_here()->each[TW_KIND_REQUEST] + TW_WIRE_SIZE_UNIT / 2) / TW_WIRE_SIZE_UNIT;
}

/* A block of vectors needs a loop, and one of contiguous types does not. */
uint8_t tw_estimate_elements_each(enum tw_call call)
{
    return strstr(tw_calls[call].name, "vector") ? LOOP_ELEMENTS : 1;
}

/* A constructor that lists blocks: its arguments are the count, the lengths or one length, the
 * displacements, and the types or one type. */
struct blocks {
    const char *signature;
    const uintptr_t *arguments;
    int64_t count;
    bool is_in_bytes; /* the displacements; else they are in extents of the type */
};

/* These are unsigned, since a program's numbers may overflow. */
static uint64_t length_of(const struct blocks *blocks, int64_t index)
{
    char letter = blocks->signature[1];
    return tw_argument_is_array(letter) ? tw_argument_element(letter, blocks->arguments[1], index)
                                        : tw_argument_number(letter, blocks->arguments[1]);
}

static uint64_t place_of(const struct blocks *blocks, int64_t index)
{
    return tw_argument_element(blocks->signature[2], blocks->arguments[2], index);
}

static uintptr_t type_of(const struct blocks *blocks, int64_t index)
{
    return blocks->signature[3] == 'T'
               ? tw_mpi_handle_at(TW_KIND_DATATYPE, blocks->arguments[3], index)
               : tw_mpi_handle(TW_KIND_DATATYPE, blocks->arguments[3]);
}

/* The first of a pair of blocks: each in turn if they are few, else in no regular pattern. */
static int64_t sample(const struct blocks *blocks, int64_t number)
{
    uint64_t pairs = blocks->count - 1;
    return pairs <= SAMPLES ? number : (int64_t)(((number + 1) * TW_SCRAMBLE >> 24) % pairs);
}

static bool are_evenly_spaced(const struct blocks *blocks)
{
    for (int64_t i = 0; i < MIN(blocks->count - 1, SAMPLES); i++) {
        int64_t at = sample(blocks, i) + 1;
        uint64_t first = place_of(blocks, 0), stride = place_of(blocks, 1) - first;
        if (place_of(blocks, at) != first + at * stride ||
            length_of(blocks, at) != length_of(blocks, 0))
            return false;
    }
    return true;
}

/* The share of the blocks that do not continue the one before. */
static double share_of_runs(const struct blocks *blocks)
{
    int64_t samples = MIN(blocks->count - 1, SAMPLES), breaks = 0;
    uintptr_t measured = 0;
    intptr_t lower_bound, extent = 1;
    for (int64_t i = 0; i < samples; i++) {
        int64_t at = sample(blocks, i);
        uintptr_t type = type_of(blocks, at);
        bool is_alike = type == type_of(blocks, at + 1);
        if (is_alike && blocks->is_in_bytes && type != measured && tw_mpi.get_extent &&
            !tw_handle_fault(TW_KIND_DATATYPE, type))
            tw_mpi.get_extent(measured = type, &lower_bound, &extent);
        breaks += !is_alike ||
                  place_of(blocks, at) + length_of(blocks, at) * extent != place_of(blocks, at + 1);
    }
    return samples > 0 ? (1 + (double)breaks / samples * (blocks->count - 1)) / blocks->count : 1;
}

/* The elements for one block of this type. */
static uint64_t add_member(struct tw_size *size, uintptr_t type)
{
    uint64_t elements = tw_size_add_inner(size, type);
    return elements > LOOP_ELEMENTS ? elements + 1 : MAX(1, elements);
}

/* The elements for all of the blocks, were none of them adjacent. */
static double add_members(struct tw_size *size, const struct blocks *blocks)
{
    if (blocks->signature[3] != 'T')
        return (double)blocks->count * add_member(size, type_of(blocks, 0));
    uintptr_t types[REMEMBERED] = {0};
    uint64_t elements[REMEMBERED] = {0}, sum = 0;
    for (int64_t i = 0; i < blocks->count; i++) {
        uintptr_t type = type_of(blocks, i);
        size_t at = (type * TW_SCRAMBLE >> 32) % REMEMBERED;
        if (types[at] != type)
            elements[at] = add_member(size, types[at] = type);
        sum += elements[at];
    }
    return (double)sum;
}

static bool counts_in_extents(enum tw_call call)
{
    return call == TW_CALL_Type_indexed || call == TW_CALL_Type_create_indexed_block ||
           call == TW_CALL_Type_indexed_c || call == TW_CALL_Type_create_indexed_block_c;
}

/* Returns the type's elements. */
static double add_blocks(struct tw_size *size, enum tw_call call, const uintptr_t *arguments)
{
    const struct blocks blocks = {tw_calls[call].signature, arguments,
                                  tw_arguments_length(call, arguments), !counts_in_extents(call)};
    if (blocks.count <= 0)
        return 0;
    for (const char *letter = blocks.signature; *letter; letter++)
        if (tw_argument_is_array(*letter))
            size->bytes += blocks.count * tw_argument_element_size(TW_KIND_DATATYPE, *letter);
    double elements = add_members(size, &blocks);
    if (tw_mpi.is_open_mpi)
        return elements * share_of_runs(&blocks);
    if (blocks.count <= FEW_BLOCKS || blocks.signature[3] == 'T' || !are_evenly_spaced(&blocks))
        size->bytes += blocks.count * costs_here()->block;
    return 0;
}

/* The same for a constructor that repeats one type in a pattern. */
static double add_pattern(struct tw_size *size, enum tw_call call, const uintptr_t *arguments)
{
    const char *signature = tw_calls[call].signature;
    uintptr_t old = tw_mpi_handle(TW_KIND_DATATYPE, arguments[strchr(signature, 't') - signature]);
    double elements = tw_size_add_inner(size, old);
    if (is_array_type(call)) {
        double loops = (tw_arguments_length(call, arguments) - 1.0) * (is_darray(call) ? 2 : 1);
        return MAX(1, elements) + LOOP_ELEMENTS * loops;
    }
    if (elements == 0 && tw_predefined_name(TW_KIND_DATATYPE, old))
        atomic_store_explicit(&size->site->plain_type, (uint32_t)old, memory_order_relaxed);
    return elements > 1 && signature[0] != 't' ? elements + LOOP_ELEMENTS : elements;
}

/* A type's first element is part of what each holds. */
static void add_elements(struct tw_size *size, double elements)
{
    if (!tw_mpi.is_open_mpi || elements <= 1)
        return;
    size->elements = elements < UINT32_MAX ? (uint32_t)elements : UINT32_MAX;
    size->bytes += (uint64_t)(size->elements - 1) * costs_here()->element;
}

__attribute__((noinline)) void tw_estimate_created(enum tw_call call, struct tw_site *site,
                                                   uintptr_t handle, const uintptr_t *arguments)
{
    struct tw_size size = {.site = site};
    int saved_errno = errno;
    if (site->kind == TW_KIND_WINDOW)
        size.bytes = MAX(0, (intptr_t)arguments[0]);
    else if (tw_argument_is_array(tw_calls[call].signature[2]) && !is_array_type(call))
        add_elements(&size, add_blocks(&size, call, arguments));
    else
        add_elements(&size, add_pattern(&size, call, arguments));
    tw_size_assign(&size, handle);
    errno = saved_errno;
}

/* Open MPI hands out a copy, and MPICH a reference that may be the last. */
void tw_estimate_result(struct tw_site *site, const struct tw_result *result)
{
    struct tw_size size = {.site = site};
    if (tw_mpi.is_open_mpi) {
        uint32_t known = result->outer ? tw_size_inner_elements(result->outer, result->count) : 0;
        int64_t listed = MAX(result->envelope.integers / 2, result->envelope.addresses);
        add_elements(&size, known ? known : (double)listed);
    } else if (result->outer) {
        size.bytes = result->was_held ? 0 : costs_here()->each[TW_KIND_DATATYPE];
        tw_size_add_reference(&size, result->outer, result->handle);
    }
    tw_size_assign(&size, result->handle);
}
