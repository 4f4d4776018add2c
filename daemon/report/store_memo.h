/* store_memo.h: parses each stack once, however many nodes' documents repeat it. Stacks are most of
 * a document's text, and parsing is most of a merge's time. The documents share their stacks, so
 * they stay on one thread. All zeros is an empty memo. */
#ifndef TW_REPORT_STORE_MEMO_H
#define TW_REPORT_STORE_MEMO_H

#include "base/json.h"

struct tw_memo {
    json_object *numbers; /* a stack's text -> its place in `stacks` */
    json_object *stacks;
    size_t bytes;
};

/* Gives what tw_json_parse does. `memo` may be NULL. */
json_object *tw_memo_parse(struct tw_memo *memo, const char *text, size_t size,
                           struct tw_error *error);

void tw_memo_clear(struct tw_memo *memo);

#endif
