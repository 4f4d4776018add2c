#include "shim/stack/expression.h"

#include <string.h>
#include <sys/prctl.h>

/* From the DWARF standard, section 7.7.1. */
enum operation {
    DEREF = 0x06,
    CONST1U = 0x08, /* then signed and unsigned in turn, of 1, 2, 4 and 8 bytes */
    CONST8S = 0x0f,
    CONSTU = 0x10,
    CONSTS = 0x11,
    MINUS = 0x1c,
    MUL = 0x1e,
    PLUS = 0x22,
    PLUS_UCONST = 0x23,
    LIT0 = 0x30,
    LIT31 = 0x4f,
    BREG0 = 0x70,
    BREG31 = 0x8f,
    BREGX = 0x92,
};

enum {
    VECTOR_GRANULES = 46,          /* aarch64's register for the 8-byte parts of an SVE vector */
    CONSTANT = TW_NO_REGISTER + 1, /* in place of a base */
    MAX_TERMS = 4,
};

static const struct tw_value_rule unknown = {.base = TW_NO_REGISTER};

int64_t tw_read_leb(const uint8_t **at, bool is_signed)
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

uint64_t tw_read_fixed(const uint8_t **at, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, *at, size);
    *at += size;
    return value;
}

static struct tw_value_rule constant(int64_t value)
{
    return (struct tw_value_rule){.base = CONSTANT, .offset = value};
}

static struct tw_value_rule read_register(const uint8_t **at, uint64_t number, bool *is_scalable)
{
    int64_t offset = tw_read_leb(at, true);
    if (number < TW_REGISTERS)
        return (struct tw_value_rule){.base = number, .offset = offset};
    int vector = number == VECTOR_GRANULES ? prctl(PR_SVE_GET_VL, 0L, 0L, 0L, 0L) : -1;
    if (vector < 0)
        return unknown;
    *is_scalable = true;
    return constant((vector & PR_SVE_VL_LEN_MASK) / 8 + offset);
}

/* What an operation pushes, if it is one that takes nothing off the stack. */
static struct tw_value_rule read_term(const uint8_t **at, uint8_t operation, bool *is_scalable)
{
    if (operation >= LIT0 && operation <= LIT31)
        return constant(operation - LIT0);
    if (operation == CONSTU || operation == CONSTS)
        return constant(tw_read_leb(at, operation == CONSTS));
    if (operation >= CONST1U && operation <= CONST8S) {
        size_t size = (size_t)1 << (operation - CONST1U) / 2;
        uint64_t sign = (uint64_t)(operation & 1) << (8 * size - 1);
        return constant((int64_t)((tw_read_fixed(at, size) ^ sign) - sign));
    }
    if (operation >= BREG0 && operation <= BREG31)
        return read_register(at, operation - BREG0, is_scalable);
    return operation == BREGX ? read_register(at, tw_read_leb(at, false), is_scalable) : unknown;
}

static struct tw_value_rule combine(struct tw_value_rule left, uint8_t operation,
                                    struct tw_value_rule right)
{
    uint64_t a = left.offset, b = right.offset;
    if (operation == PLUS && left.base == CONSTANT)
        return (struct tw_value_rule){.base = right.base, .offset = (int64_t)(a + b)};
    if (right.base != CONSTANT || (operation == MUL && left.base != CONSTANT))
        return unknown;
    left.offset = (int64_t)(operation == MUL ? a * b : operation == PLUS ? a + b : a - b);
    return left;
}

struct tw_value_rule tw_read_expression(const uint8_t **at, bool *is_scalable)
{
    /* The expression for a register begins with the frame's top on its stack. */
    struct tw_value_rule terms[MAX_TERMS] = {{.base = TW_FRAME_TOP}}, *last = terms;
    int64_t length = tw_read_leb(at, false);
    const uint8_t *next = *at, *end = *at += length;
    while (next < end && last->base != TW_NO_REGISTER && !last->is_stored) {
        uint8_t operation = *next++;
        if (operation == DEREF) {
            last->is_stored = true;
        } else if (operation == PLUS_UCONST) {
            *last = combine(*last, PLUS, constant(tw_read_leb(&next, false)));
        } else if ((operation == PLUS || operation == MINUS || operation == MUL) && last > terms) {
            last--;
            *last = combine(last[0], operation, last[1]);
        } else if (last < terms + MAX_TERMS - 1) {
            *++last = read_term(&next, operation, is_scalable);
        } else {
            return unknown;
        }
    }
    return next == end && last->base < TW_NO_REGISTER ? *last : unknown;
}
