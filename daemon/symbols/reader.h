/* reader.h: the daemon's side of protocol.h: one child, which reads files for one user. Nothing
 * here waits for the child. */
#ifndef TW_SYMBOLS_READER_H
#define TW_SYMBOLS_READER_H

#include "symbols/object.h"
#include "symbols/place.h"

enum tw_reader_state {
    TW_READER_ABSENT,
    TW_READER_STARTING,
    TW_READER_IDLE,
    TW_READER_BUSY,
};

struct tw_reader {
    enum tw_reader_state state;
    double since; /* it came into that state */
    uid_t owner;
    pid_t pid;
    int socket;
    struct tw_object *object; /* what it is busy with */
    uint64_t offset;
};

int tw_reader_start(struct tw_reader *reader, const char *program, uid_t owner);
int tw_reader_ask(struct tw_reader *reader, struct tw_object *object, uint64_t offset);

/* Call when the socket is readable. Returns the answer, which is empty for the greeting, and
 * leaves the reader idle; or NULL if the child is gone or talks nonsense. */
struct tw_place *tw_reader_receive(struct tw_reader *reader);

void tw_reader_kill(struct tw_reader *reader); /* the caller reaps it */

#endif
