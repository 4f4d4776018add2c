#include "document/frame_words.h"

#include <string.h>
#include <sys/param.h>

#include "base/json_deferred.h"
#include "base/words.h"
#include "shim/common/calls.h"

enum {
    FUNCTION_WIDTH = 60,
    /* The first callers tell two paths through one helper apart, so they may overrun the line. */
    FIRST_FRAMES = 3,
    OVERRUN = 60,
};

/* The first of the user's frames at or after `from`, or else `from`. */
static size_t users_frame(const json_object *stack, size_t from)
{
    for (size_t i = from; i < tw_json_length(stack); i++)
        if (tw_json_bool(tw_json_at(stack, i), "user"))
            return i;
    return from;
}

json_object *tw_text_lead(const json_object *stack)
{
    return tw_json_at(stack, users_frame(stack, 0));
}

bool tw_stacks_share_users_part(const json_object *one_stack, const json_object *other_stack)
{
    json_object *one = tw_json_open(one_stack), *other = tw_json_open(other_stack);
    size_t at = users_frame(one, 0), other_at = users_frame(other, 0);
    bool is_same = tw_json_length(one) - at == tw_json_length(other) - other_at;
    for (; is_same && at < tw_json_length(one); at++, other_at++)
        is_same = json_object_equal(tw_json_at(one, at), tw_json_at(other, other_at));
    json_object_put(one);
    json_object_put(other);
    return is_same;
}

/* A long C++ name loses its template and function arguments before it loses its end. */
static struct tw_phrase short_function(const char *name)
{
    if (strlen(name) <= FUNCTION_WIDTH || strstr(name, "operator"))
        return tw_text_clip(name, FUNCTION_WIDTH);
    char kept[2 * FUNCTION_WIDTH] = "";
    size_t length = 0, depth = 0;
    for (; *name && length + 1 < sizeof kept; name++) {
        depth -= depth > 0 && (*name == '>' || *name == ')');
        if (depth == 0)
            kept[length++] = *name;
        depth += *name == '<' || *name == '(';
    }
    return tw_text_clip(kept, FUNCTION_WIDTH);
}

static struct tw_phrase source_of(const json_object *frame, bool whole_paths, bool with_offset)
{
    const char *file = tw_json_text(frame, "file"), *object = tw_json_text(frame, "object");
    const char *path = *file ? file : object, *offset = tw_json_text(frame, "offset");
    long long line = tw_json_int(frame, "line");
    if (!whole_paths || strlen(path) > sizeof(struct tw_phrase) - 32)
        path = tw_text_basename(path);
    if (*file && line > 0)
        return tw_text_phrase("%s:%lld", path, line);
    if (!*file && *offset && with_offset)
        return tw_text_phrase("%s%s%s", path, *path ? "+" : "", offset);
    return tw_text_phrase("%s", path);
}

struct tw_phrase tw_text_frame(const json_object *frame)
{
    const char *function = tw_json_text(frame, "function");
    struct tw_phrase source = source_of(frame, false, !*function || tw_json_bool(frame, "user"));
    if (*function && *source.text)
        return tw_text_phrase("%s (%s)", short_function(function).text, source.text);
    if (*function)
        return short_function(function);
    return *source.text ? source : tw_text_phrase("an unknown place");
}

const char *tw_text_frame_function(const json_object *frame)
{
    return *tw_json_text(frame, "function") ? tw_json_text(frame, "function") : "?";
}

struct tw_phrase tw_text_frame_source(const json_object *frame)
{
    return source_of(frame, true, true);
}

/* The Python package that a file is in, or "". */
static struct tw_phrase package_of(const char *path)
{
    const char *name = strstr(path, "-packages/");
    name = name ? name + strlen("-packages/") : "";
    return tw_text_phrase("%.*s", (int)strcspn(name, "/."), name);
}

/* "" for a language's own runtime, which only passes calls on. A library that was linked into the
 * user's file goes by its function. */
static struct tw_phrase library_of(const json_object *frame, const json_object *caller)
{
    static const char *const runtimes[] = {"libstdc++",  "libc++",   "libgfortran", "libgomp",
                                           "libomp",     "libiomp5", "libffi",      "libc",
                                           "libpthread", "_ctypes",  NULL};
    const char *object = tw_json_text(frame, "object"), *function = tw_json_text(frame, "function");
    struct tw_phrase name = package_of(*object ? object : tw_json_text(frame, "file"));
    if (*name.text || !*object)
        return name;
    if (tw_json_is(caller, "object", object))
        return strncmp(function, "std::", 5) == 0 || strncmp(function, "__", 2) == 0
                   ? name
                   : short_function(function);
    object = tw_text_basename(object);
    name = tw_text_phrase("%.*s", (int)MIN(strcspn(object, ".-"), FUNCTION_WIDTH), object);
    return tw_word_index(name.text, runtimes) < 0 ? name : (struct tw_phrase){""};
}

struct tw_phrase tw_text_via(const json_object *stack)
{
    /* Most stacks begin in the user's code, and the rest of those need not be built. */
    json_object *frames = tw_json_open_first(stack, 1);
    if (!tw_json_bool(tw_json_at(frames, 0), "user")) {
        json_object_put(frames);
        frames = tw_json_open(stack);
    }
    size_t lead = users_frame(frames, 0);
    struct tw_phrase name = {""};
    for (size_t i = lead; !*name.text && i-- > 0;)
        name = library_of(tw_json_at(frames, i), tw_json_at(frames, lead));
    json_object_put(frames);
    return name;
}

void tw_json_set_via(json_object *row, const json_object *stack)
{
    struct tw_phrase via = tw_text_via(stack);
    tw_json_set(row, "via", *via.text ? tw_json_new_clean(via.text, SIZE_MAX) : NULL);
}

struct tw_phrase tw_text_frame_via(const json_object *frame, const char *via)
{
    return tw_text_phrase("%s%s%s", tw_text_frame(frame).text, *via ? " via " : "", via);
}

static struct tw_phrase chain_of(const json_object *stack, size_t first, size_t width)
{
    static const char more[] = " <- ...";
    size_t depth = tw_json_length(stack), next = MAX(first, users_frame(stack, 0));
    struct tw_phrase chain = tw_text_frame_via(tw_json_at(stack, next++), tw_text_via(stack).text);
    width = width < sizeof chain.text - OVERRUN ? width : sizeof chain.text - OVERRUN - 1;
    for (size_t shown = 1; next < depth; next++, shown++) {
        /* A library between two of the user's, as under std::vector, would crowd out the caller. */
        size_t skipped = users_frame(stack, next) - next;
        next += skipped;
        struct tw_phrase frame = tw_text_phrase("%s%s", skipped ? "... <- " : "",
                                                tw_text_frame(tw_json_at(stack, next)).text);
        size_t length = strlen(chain.text) + strlen(" <- ") + strlen(frame.text);
        if (length + (next + 1 < depth ? strlen(more) : 0) >
            width + (shown < FIRST_FRAMES ? OVERRUN : 0))
            return tw_text_phrase("%s%s", chain.text, more);
        chain = tw_text_phrase("%s <- %s", chain.text, frame.text);
    }
    return chain;
}

struct tw_phrase tw_text_stack(const json_object *stack, size_t first, size_t width)
{
    json_object *frames = tw_json_open(stack);
    struct tw_phrase chain = chain_of(frames, first, width);
    json_object_put(frames);
    return chain;
}

bool tw_call_has_no_line(const char *call)
{
    return strcmp(call, tw_calls[TW_CALL_UNPLACED].name) == 0;
}

struct tw_phrase tw_text_line_of(const char *call, const json_object *frame, const char *via)
{
    if (frame)
        return tw_text_frame_via(frame, via);
    return tw_text_phrase("%s", tw_call_has_no_line(call) ? TW_UNKNOWN_LINE : "");
}

struct tw_phrase tw_text_origin(const char *call, const json_object *stack, size_t first,
                                size_t width)
{
    if (tw_call_has_no_line(call))
        return tw_text_phrase(TW_UNKNOWN_LINE);
    return tw_text_stack(stack, first, width);
}
