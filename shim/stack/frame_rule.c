#include "shim/stack/frame_rule.h"

#include <stddef.h>
#include <string.h>

/* From the DWARF standard, section 6.4, and the x86-64 psABI. */
enum {
    RBP = 6,
    RSP = 7,
    OP_DEREF = 0x06,
    OP_BREG_RBP = 0x76,
};

enum instruction {
    NOP = 0x00,
    ADVANCE_LOC1 = 0x02,
    ADVANCE_LOC2 = 0x03,
    ADVANCE_LOC4 = 0x04,
    OFFSET_EXTENDED = 0x05,
    RESTORE_EXTENDED = 0x06,
    UNDEFINED = 0x07,
    SAME_VALUE = 0x08,
    REGISTER = 0x09,
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE = 0x0b,
    DEF_CFA = 0x0c,
    DEF_CFA_REGISTER = 0x0d,
    DEF_CFA_OFFSET = 0x0e,
    DEF_CFA_EXPRESSION = 0x0f,
    EXPRESSION = 0x10,
    OFFSET_EXTENDED_SF = 0x11,
    GNU_ARGS_SIZE = 0x2e,
    /* These three carry an operand in their low six bits. */
    ADVANCE_LOC = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
};

enum {
    MAX_REMEMBERED = 8
};

struct machine {
    const uint8_t *at;
    uintptr_t location;
    int64_t code_factor, data_factor;
    struct tw_frame_rule rule, remembered[MAX_REMEMBERED];
    size_t remembered_count;
};

/* The unwinder's own look-up, which no header declares. */
struct table_bases {
    void *text, *data, *function;
};
const void *_Unwind_Find_FDE(void *address, struct table_bases *bases);

static int64_t read_leb(const uint8_t **at, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;
    do {
        byte = *(*at)++;
        value |= shift < 64 ? (uint64_t)(byte & 0x7f) << shift : 0;
        shift += 7;
    } while (byte & 0x80);
    return (int64_t)(is_signed && byte & 0x40 && shift < 64 ? value | ~UINT64_C(0) << shift
                                                            : value);
}

static uint32_t read_fixed(const uint8_t **at, size_t size)
{
    uint32_t value = 0;
    memcpy(&value, *at, size);
    *at += size;
    return value;
}

static void set_saved(struct machine *machine, int64_t reg, enum tw_saved_fp where, int64_t offset)
{
    if (reg == RBP) {
        machine->rule.fp = where;
        machine->rule.fp_offset = offset * machine->data_factor;
    }
}

static void set_top_register(struct machine *machine, int64_t reg)
{
    machine->rule.top = reg == RSP ? TW_TOP_FROM_SP : reg == RBP ? TW_TOP_FROM_FP : TW_TOP_UNKNOWN;
}

static void set_top_expression(struct machine *machine)
{
    int64_t length = read_leb(&machine->at, false);
    const uint8_t *at = machine->at;
    machine->at += length;
    machine->rule.top = TW_TOP_UNKNOWN;
    if (length < 3 || *at++ != OP_BREG_RBP)
        return;
    machine->rule.top_offset = read_leb(&at, true);
    if (at + 1 == machine->at && *at == OP_DEREF)
        machine->rule.top = TW_TOP_THROUGH_FP;
}

static void set_saved_expression(struct machine *machine)
{
    int64_t reg = read_leb(&machine->at, false), length = read_leb(&machine->at, false);
    bool at_fp = length == 2 && machine->at[0] == OP_BREG_RBP && machine->at[1] == 0;
    set_saved(machine, reg, at_fp ? TW_FP_AT_FP : TW_FP_UNKNOWN, 0);
    machine->at += length;
}

/* Returns false at an instruction that it does not know. */
static bool execute(struct machine *machine)
{
    const uint8_t **at = &machine->at;
    uint8_t byte = *(*at)++, operand = byte & 0x3f;
    int64_t reg;
    switch (byte & 0xc0 ? byte & 0xc0 : byte) {
    case NOP:
        return true;
    case ADVANCE_LOC:
        machine->location += operand * machine->code_factor;
        return true;
    case ADVANCE_LOC1:
    case ADVANCE_LOC2:
    case ADVANCE_LOC4:
        machine->location += read_fixed(at, 1U << (byte - ADVANCE_LOC1)) * machine->code_factor;
        return true;
    case OFFSET:
        set_saved(machine, operand, TW_FP_BELOW_TOP, read_leb(at, false));
        return true;
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
        reg = read_leb(at, false);
        set_saved(machine, reg, TW_FP_BELOW_TOP, read_leb(at, byte == OFFSET_EXTENDED_SF));
        return true;
    case RESTORE:
        set_saved(machine, operand, TW_FP_UNTOUCHED, 0);
        return true;
    case RESTORE_EXTENDED:
    case SAME_VALUE:
    case UNDEFINED:
        set_saved(machine, read_leb(at, false), byte == UNDEFINED ? TW_FP_UNKNOWN : TW_FP_UNTOUCHED,
                  0);
        return true;
    case REGISTER:
        set_saved(machine, read_leb(at, false), TW_FP_UNKNOWN, 0);
        read_leb(at, false);
        return true;
    case EXPRESSION:
        set_saved_expression(machine);
        return true;
    case REMEMBER_STATE:
        if (machine->remembered_count == MAX_REMEMBERED)
            return false;
        machine->remembered[machine->remembered_count++] = machine->rule;
        return true;
    case RESTORE_STATE:
        if (machine->remembered_count == 0)
            return false;
        machine->rule = machine->remembered[--machine->remembered_count];
        return true;
    case DEF_CFA:
        set_top_register(machine, read_leb(at, false));
        machine->rule.top_offset = read_leb(at, false);
        return true;
    case DEF_CFA_REGISTER:
        set_top_register(machine, read_leb(at, false));
        return true;
    case DEF_CFA_OFFSET:
        machine->rule.top_offset = read_leb(at, false);
        return true;
    case DEF_CFA_EXPRESSION:
        set_top_expression(machine);
        return true;
    case GNU_ARGS_SIZE:
        read_leb(at, false);
        return true;
    default:
        return false;
    }
}

static bool run(struct machine *machine, const uint8_t *end, uintptr_t until)
{
    while (machine->at < end && machine->location < until)
        if (!execute(machine))
            return false;
    return true;
}

/* Of a pointer in the tables; 0 for the forms of varying size. */
static size_t encoded_size(uint8_t encoding)
{
    static const uint8_t sizes[8] = {8, 0, 2, 4, 8};
    return sizes[encoding & 7];
}

/* Reads the head of a common entry. Returns the size of its functions' addresses, or 0. */
static size_t read_common_head(struct machine *machine)
{
    const uint8_t **at = &machine->at;
    uint8_t version = *(*at)++;
    const char *letters = (const char *)*at;
    if (version != 1 || *letters != 'z')
        return 0;
    *at += strlen(letters) + 1;
    machine->code_factor = read_leb(at, false);
    machine->data_factor = read_leb(at, true);
    (*at)++; /* the column of the return address */
    int64_t length = read_leb(at, false);
    const uint8_t *data = *at;
    *at += length;
    size_t address_size = sizeof(void *);
    while (*++letters) {
        uint8_t encoding = *data++;
        if (*letters == 'R')
            address_size = encoded_size(encoding);
        else if (*letters == 'P' && encoded_size(encoding))
            data += encoded_size(encoding);
        else if (*letters != 'L')
            return 0; /* a signal frame, for one */
    }
    return address_size;
}

static const uint8_t *read_end(const uint8_t **at)
{
    uint32_t length = read_fixed(at, 4);
    return length == UINT32_MAX ? NULL : *at + length;
}

struct tw_frame_rule tw_frame_rule_at(uintptr_t return_address)
{
    const struct tw_frame_rule unknown = {.top = TW_TOP_UNKNOWN};
    struct table_bases bases;
    const uint8_t *own = _Unwind_Find_FDE((void *)(return_address - 1), &bases);
    const uint8_t *own_end = own ? read_end(&own) : NULL;
    if (!own_end)
        return unknown;
    struct machine machine = {.at = own, .location = (uintptr_t)bases.function};
    machine.at -= read_fixed(&own, 4);
    const uint8_t *common_end = read_end(&machine.at);
    machine.at += 4; /* its id */
    size_t address_size = common_end ? read_common_head(&machine) : 0;
    if (address_size == 0 || !run(&machine, common_end, return_address))
        return unknown;
    machine.at = own + 2 * address_size;
    int64_t extra = read_leb(&machine.at, false);
    machine.at += extra;
    return run(&machine, own_end, return_address) ? machine.rule : unknown;
}
