/* python_digest.h: a number that tells a thread's Python stack from all others, read straight from
 * CPython's structures at a few nanoseconds a frame. Only for a thread that holds Python's lock.
 *
 * A frame's function, file and line follow from its instruction, and from its code's name, file,
 * table of lines and first line. Strings keep their hashes, so the digest covers all of that. It
 * therefore stays right when other code gets the address of freed code, or the interpreter starts
 * again, and the shim need hold on to no object. */
#ifndef TW_STACK_PYTHON_DIGEST_H
#define TW_STACK_PYTHON_DIGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum tw_code_text {
    TW_CODE_FILE,
    TW_CODE_NAME,
    TW_CODE_LINES,
    TW_CODE_TEXTS
};

/* The interpreter and its innermost frames, as CPython's own functions describe them. */
struct tw_python_sample {
    const void *thread, *code_type;
    int minor_version;
    size_t depth; /* at least 1 */
    struct tw_python_frame {
        uintptr_t object, code;
        uint64_t hashes[TW_CODE_TEXTS];
        int32_t first_line;
    } frames[2];
};

/* True for one caller in the process, who must then call tw_python_digest_prepare. */
bool tw_python_digest_wants_sample(void);

/* Turns digests on, if this version's structures are known and agree with the sample. */
void tw_python_digest_prepare(struct tw_python_sample *sample);

/* Whether a sample has been asked for, and has not turned them on. */
bool tw_python_digest_is_off(void);

/* 0 if digests are off. It tells stacks apart only once their code's texts have been hashed. */
uint64_t tw_python_digest(const void *thread);

#endif
