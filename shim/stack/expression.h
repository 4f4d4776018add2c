/* expression.h: the numbers and the DWARF expressions in unwind tables. */
#ifndef TW_STACK_EXPRESSION_H
#define TW_STACK_EXPRESSION_H

#include <stddef.h>

#include "shim/stack/frame_rule.h"

/* Each of these moves `at` past what it reads. */
int64_t tw_read_leb(const uint8_t **at, bool is_signed);
uint64_t tw_read_fixed(const uint8_t **at, size_t size);

/* An expression with its length. Realigned frames, signal frames and SVE frames need no more than
 * a register plus a constant, and one load; any other has the base TW_NO_REGISTER. Sets
 * `is_scalable` if the constant holds only for this thread's length of SVE vectors. */
struct tw_value_rule tw_read_expression(const uint8_t **at, bool *is_scalable);

#endif
