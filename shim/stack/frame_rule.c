#include "shim/stack/frame_rule.h"

#include <signal.h>
#include <stddef.h>
#include <string.h>

#include "shim/common/hash.h"
#include "shim/core/lock.h"
#include "shim/host/reader.h"
#include "shim/stack/cache.h"
#include "shim/stack/expression.h"
#include "shim/stack/modules.h"

/* From the DWARF standard, section 6.4, and the Linux Standard Base's chapter on .eh_frame. */
enum {
    FOUR_BYTES = 0x03,
    FOUR_BYTES_FROM_INDEX = 0x3b,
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
    DEF_CFA_SF = 0x12,
    DEF_CFA_OFFSET_SF = 0x13,
    VAL_OFFSET = 0x14,
    VAL_OFFSET_SF = 0x15,
    VAL_EXPRESSION = 0x16,
    AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c,
    AARCH64_NEGATE_RA_STATE = 0x2d,
    GNU_ARGS_SIZE = 0x2e,
    /* These three carry an operand in their low six bits. */
    ADVANCE_LOC = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
};

enum {
    MAX_REMEMBERED = 8,
    RECENT_BITS = 8,
};

/* .eh_frame_hdr, in the one form that linkers write. Offsets are from its start. */
struct index {
    uint8_t version, frames_encoding, count_encoding, entry_encoding;
    int32_t frames;
    uint32_t count;
    struct {
        int32_t function, table;
    } entries[];
};

struct machine {
    const uint8_t *at;
    uintptr_t location;
    int64_t code_factor, data_factor;
    struct tw_frame_rule *rule, initial, remembered[MAX_REMEMBERED];
    size_t remembered_count;
};

/* Under tw_lock. A stack that the stack cache cannot hold is unwound at every call. */
static struct recent {
    uintptr_t return_address;
    unsigned epoch; /* the stack cache's */
    struct tw_frame_rule rule;
} recent[1 << RECENT_BITS];

static const struct tw_value_rule unknown = {.base = TW_NO_REGISTER};

static uint8_t base_of(uint64_t number)
{
    return number < TW_REGISTERS ? number : TW_NO_REGISTER;
}

static void set_caller(struct machine *machine, uint64_t number, struct tw_value_rule value)
{
    if (number < TW_REGISTERS)
        machine->rule->caller[number] = value;
}

static void restore_caller(struct machine *machine, uint64_t number)
{
    if (number < TW_REGISTERS)
        machine->rule->caller[number] = machine->initial.caller[number];
}

static struct tw_value_rule read_from_top(struct machine *machine, bool is_stored, bool is_signed)
{
    return (struct tw_value_rule){TW_FRAME_TOP, is_stored,
                                  tw_read_leb(&machine->at, is_signed) * machine->data_factor};
}

static struct tw_value_rule read_expression(struct machine *machine, bool is_stored)
{
    struct tw_value_rule value = tw_read_expression(&machine->at, &machine->rule->is_scalable);
    if (value.base == TW_NO_REGISTER || (value.is_stored && is_stored))
        return unknown;
    value.is_stored |= is_stored;
    return value;
}

/* Returns false at an instruction that it does not know. */
static bool execute(struct machine *machine)
{
    const uint8_t **at = &machine->at;
    struct tw_value_rule *top = &machine->rule->top;
    uint8_t byte = *(*at)++, operand = byte & 0x3f;
    int64_t number;
    switch (byte & 0xc0 ? byte & 0xc0 : byte) {
    case NOP:
    case AARCH64_NEGATE_RA_STATE_WITH_PC:
    case AARCH64_NEGATE_RA_STATE: /* every return address is stripped of its signature */
        return true;
    case ADVANCE_LOC:
        machine->location += operand * machine->code_factor;
        return true;
    case ADVANCE_LOC1:
    case ADVANCE_LOC2:
    case ADVANCE_LOC4:
        machine->location += tw_read_fixed(at, 1U << (byte - ADVANCE_LOC1)) * machine->code_factor;
        return true;
    case OFFSET:
        set_caller(machine, operand, read_from_top(machine, true, false));
        return true;
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
    case VAL_OFFSET:
    case VAL_OFFSET_SF:
        number = tw_read_leb(at, false);
        set_caller(machine, number,
                   read_from_top(machine, byte < VAL_OFFSET,
                                 byte == OFFSET_EXTENDED_SF || byte == VAL_OFFSET_SF));
        return true;
    case RESTORE:
        restore_caller(machine, operand);
        return true;
    case RESTORE_EXTENDED:
        restore_caller(machine, tw_read_leb(at, false));
        return true;
    case UNDEFINED:
        set_caller(machine, tw_read_leb(at, false), unknown);
        return true;
    case SAME_VALUE:
    case REGISTER:
        number = tw_read_leb(at, false);
        set_caller(machine, number,
                   (struct tw_value_rule){
                       .base = base_of(byte == REGISTER ? tw_read_leb(at, false) : number)});
        return true;
    case EXPRESSION:
    case VAL_EXPRESSION:
        number = tw_read_leb(at, false);
        set_caller(machine, number, read_expression(machine, byte == EXPRESSION));
        return true;
    case REMEMBER_STATE:
        if (machine->remembered_count == MAX_REMEMBERED)
            return false;
        machine->remembered[machine->remembered_count++] = *machine->rule;
        return true;
    case RESTORE_STATE:
        if (machine->remembered_count == 0)
            return false;
        *machine->rule = machine->remembered[--machine->remembered_count];
        return true;
    case DEF_CFA:
    case DEF_CFA_SF:
        *top = (struct tw_value_rule){.base = base_of(tw_read_leb(at, false))};
        /* fallthrough */
    case DEF_CFA_OFFSET:
    case DEF_CFA_OFFSET_SF:
        top->offset = byte == DEF_CFA || byte == DEF_CFA_OFFSET
                          ? tw_read_leb(at, false)
                          : tw_read_leb(at, true) * machine->data_factor;
        return true;
    case DEF_CFA_REGISTER:
        *top = (struct tw_value_rule){base_of(tw_read_leb(at, false)), false, top->offset};
        return true;
    case DEF_CFA_EXPRESSION:
        *top = read_expression(machine, false);
        return true;
    case GNU_ARGS_SIZE:
        tw_read_leb(at, false);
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
static size_t read_common_head(struct machine *machine, bool *has_extras)
{
    const uint8_t **at = &machine->at;
    uint8_t version = *(*at)++;
    const char *letters = (const char *)*at;
    *has_extras = *letters == 'z';
    if ((version != 1 && version != 3) || (*letters && !*has_extras))
        return 0;
    *at += strlen(letters) + 1;
    machine->code_factor = tw_read_leb(at, false);
    machine->data_factor = tw_read_leb(at, true);
    if (*(*at)++ != TW_RETURN_COLUMN)
        return 0;
    int64_t length = *has_extras ? tw_read_leb(at, false) : 0;
    const uint8_t *data = *at;
    *at += length;
    size_t address_size = sizeof(void *);
    for (letters += *has_extras; *letters; letters++) {
        if (*letters == 'S')
            machine->rule->is_signal = true;
        else if (*letters == 'R')
            address_size = encoded_size(*data++);
        else if (*letters == 'P' && encoded_size(*data))
            data += 1 + encoded_size(*data);
        else if (*letters == 'L')
            data++;
        else if (*letters != 'B' && *letters != 'G') /* aarch64's marks, which have no data */
            return 0;
    }
    return address_size;
}

static const uint8_t *read_end(const uint8_t **at)
{
    uint32_t length = tw_read_fixed(at, 4);
    return length == UINT32_MAX ? NULL : *at + length;
}

/* The table of the last function that starts at or before an address, or NULL. */
static const uint8_t *find_table(uintptr_t address, uintptr_t *function)
{
    const struct index *index = tw_module_at(address).unwind_index;
    if (!index || index->version != 1 || encoded_size(index->frames_encoding) != 4 ||
        index->count_encoding != FOUR_BYTES || index->entry_encoding != FOUR_BYTES_FROM_INDEX)
        return NULL;
    size_t low = 0;
    for (size_t high = index->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if ((uintptr_t)index + index->entries[middle].function <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return NULL;
    *function = (uintptr_t)index + index->entries[low - 1].function;
    return (const uint8_t *)index + index->entries[low - 1].table;
}

static void reset(struct tw_frame_rule *rule)
{
    rule->top = unknown;
    rule->is_signal = rule->is_scalable = false;
    for (size_t number = 0; number < TW_REGISTERS; number++)
        rule->caller[number] = (struct tw_value_rule){.base = number};
    rule->caller[TW_STACK_POINTER].base = TW_FRAME_TOP;
}

static bool read_tables(uintptr_t return_address, struct tw_frame_rule *rule)
{
    struct machine machine;
    const uint8_t *own = find_table(return_address - 1, &machine.location);
    const uint8_t *own_end = own ? read_end(&own) : NULL;
    if (!own_end)
        return false;
    reset(machine.rule = rule);
    machine.initial = *rule;
    machine.remembered_count = 0;
    machine.at = own;
    machine.at -= tw_read_fixed(&own, 4);
    const uint8_t *common_end = read_end(&machine.at);
    machine.at += 4; /* its id */
    bool has_extras = false;
    size_t address_size = common_end ? read_common_head(&machine, &has_extras) : 0;
    own += address_size;
    if (address_size == 0 ||
        return_address - machine.location > tw_read_fixed(&own, address_size) ||
        !run(&machine, common_end, return_address))
        return false;
    machine.initial = *rule;
    int64_t extra = has_extras ? tw_read_leb(&own, false) : 0;
    machine.at = own + extra;
    if (!run(&machine, own_end, return_address))
        return false;
    /* The call has overwritten the caller's link register. */
    struct tw_value_rule returns_to = rule->caller[TW_RETURN_COLUMN];
    rule->caller[TW_RETURN_COLUMN] = unknown;
    rule->caller[TW_RETURN_ADDRESS] = returns_to;
    return true;
}

#ifdef __aarch64__
/* The code that a signal handler returns into has no tables since Linux 5.8, and incomplete ones
 * before that. So it is known by its instructions: mov x8, SYS_rt_sigreturn; svc 0. */
static bool read_signal_frame(uintptr_t return_address, struct tw_frame_rule *rule)
{
    static const uint32_t code[] = {0xd2801168, 0xd4000001};
    /* x0 to x30, sp and pc are saved in the order of their numbers. */
    const size_t saved = sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs);
    if (!tw_is_readable(return_address, sizeof code) ||
        memcmp((const void *)return_address, code, sizeof code) != 0)
        return false;
    *rule = (struct tw_frame_rule){.is_signal = true};
    for (size_t number = 0; number < TW_REGISTERS; number++)
        rule->caller[number] =
            (struct tw_value_rule){TW_STACK_POINTER, true, saved + number * sizeof(uint64_t)};
    rule->top = rule->caller[TW_STACK_POINTER];
    return true;
}
#else
#define read_signal_frame(return_address, rule) false
#endif

bool tw_frame_rule_at(uintptr_t return_address, struct tw_frame_rule *rule)
{
    struct recent *entry = &recent[return_address * TW_SCRAMBLE >> (64 - RECENT_BITS)];
    unsigned epoch = tw_stack_cache_epoch();
    tw_lock();
    bool is_known =
        return_address && entry->return_address == return_address && entry->epoch == epoch;
    if (is_known)
        *rule = entry->rule;
    tw_unlock();
    if (is_known || !(read_signal_frame(return_address, rule) || read_tables(return_address, rule)))
        return is_known;
    if (rule->is_scalable)
        return true;
    tw_lock();
    *entry = (struct recent){return_address, epoch, *rule};
    tw_unlock();
    return true;
}
