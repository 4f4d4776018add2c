#include "symbols/reader.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/process.h"

static void enter(struct tw_reader *reader, enum tw_reader_state state)
{
    reader->state = state;
    reader->since = tw_clock_now();
}

int tw_reader_start(struct tw_reader *reader, const char *program, uid_t owner)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    pid_t pid;
    /* The child may hang for good, so it gets none of the pipes that someone could be waiting on.
     */
    int failure = tw_process_spawn(&pid, program, (char *[]){"typewatch", "symbolize", NULL},
                                   environ, ends[1], -1, false);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        errno = failure;
        return -1;
    }
    *reader = (struct tw_reader){.owner = owner, .pid = pid, .socket = ends[0]};
    enter(reader, TW_READER_STARTING);
    return 0;
}

int tw_reader_ask(struct tw_reader *reader, struct tw_object *object, uint64_t offset)
{
    struct tw_query query;
    memset(&query, 0, sizeof query);
    query.serial = object->serial;
    query.offset = offset;
    query.module = object->module;
    query.may_open_paths = object->owner == geteuid();
    query.names_only =
        object->origin == TW_ORIGIN_RUNTIME || object->origin == TW_ORIGIN_INTERPRETER;
    snprintf(query.path, sizeof query.path, "%s", object->path);
    if (tw_descriptor_send(reader->socket, &query, sizeof query, object->parked) != 0)
        return -1;
    reader->object = object;
    reader->offset = offset;
    enter(reader, TW_READER_BUSY);
    return 0;
}

struct tw_place *tw_reader_receive(struct tw_reader *reader)
{
    char *text = malloc(TW_SYMBOLS_MAX_ANSWER);
    ssize_t size = text ? recv(reader->socket, text, TW_SYMBOLS_MAX_ANSWER, MSG_DONTWAIT) : -1;
    json_object *json = size > 0 ? tw_json_parse(text, size, NULL) : NULL;
    struct tw_place *place = json ? tw_place_from_json(json) : NULL;
    json_object_put(json);
    free(text);
    if (place)
        enter(reader, TW_READER_IDLE);
    return place;
}

void tw_reader_kill(struct tw_reader *reader)
{
    kill(reader->pid, SIGKILL);
    close(reader->socket);
    enter(reader, TW_READER_ABSENT);
}
