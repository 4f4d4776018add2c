#include <curses.h>
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/top/draw.h"
#include "cli/top/poller.h"
#include "cli/top/screen.h"
#include "client/source.h"
#include "views/text.h"

enum {
    REDRAW_MILLISECONDS = 1000 /* ages move on, even while no poll returns */
};

/* Returns false to quit. */
static bool obey_keys(struct tw_top_state *state)
{
    for (int key; (key = getch()) != ERR;)
        if (!tw_top_press(state, key))
            return false;
    return true;
}

static void interact(struct tw_poller *poller)
{
    struct tw_top_state state = {0};
    struct pollfd sources[] = {{.fd = STDIN_FILENO, .events = POLLIN},
                               {.fd = tw_poller_fd(poller), .events = POLLIN}};
    while (!(sources[0].revents & ~POLLIN) && obey_keys(&state)) {
        struct tw_poll_result result;
        if (tw_poller_take(poller, &result))
            tw_top_update(&state, &result);
        tw_top_draw(&state);
        struct tw_poll_order order = tw_top_order(&state);
        tw_poller_ask(poller, &order);
        poll(sources, 2, REDRAW_MILLISECONDS);
    }
    tw_top_clear(&state);
}

/* Takes over `source`. */
static int watch(struct tw_source *source, const char *job)
{
    struct tw_poller *poller = tw_poller_start(source, job);
    int cause = errno;
    if (poller) {
        interact(poller);
        tw_poller_stop(poller);
    }
    tw_screen_close();
    return poller ? 0
                  : TW_COMMAND_FAIL(TW_EXIT_FAILURE, "cannot start a thread: %s", strerror(cause));
}

static int run(struct tw_arguments arguments)
{
    /* A mistyped JOB gets an error, not an empty screen; a first job is waited for. */
    bool named = arguments.count > 0 && strcmp(arguments.operands[0], "latest") != 0;
    json_object *document = named ? tw_source_fetch(arguments.operands, 1, TW_DETAIL_LIVE) : NULL;
    if (named && !document)
        return TW_EXIT_FAILURE;
    struct tw_error error = {"no memory left"};
    struct tw_source *source = tw_source_open(&error);
    if (source && tw_screen_open() == 0) {
        json_object_put(document);
        return watch(source, named ? arguments.operands[0] : "");
    }
    if (source && !named)
        document = tw_source_load(source, NULL, 0, TW_DETAIL_LIVE, &error);
    tw_source_close(source);
    if (!document)
        return TW_COMMAND_FAIL(TW_EXIT_FAILURE, "%s", error.text);
    tw_text_write_status(stdout, document);
    json_object_put(document);
    return 0;
}

const struct tw_command tw_top_command = {
    .name = "top",
    .operands = "[JOB]",
    .summary = "Watch a job live in the terminal",
    .details =
        "Without JOB it shows the worst running job, or else the latest. Once that has ended\n"
        "it moves on to the next, unless you have selected something.\n"
        "Press ? for the keys and q to quit. Piped, it prints what 'status' does.\n\n"
        "Examples:\n"
        "  typewatch top\n"
        "  ssh -t n1 typewatch top 7f3a9c\n",
    .max_operands = 1,
    .run = run,
};
