#include "gate/entry.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "base/json_deferred.h"
#include "base/phrase.h"
#include "base/words.h"
#include "document/frame_words.h"
#include "shim/common/calls.h"

enum {
    NAME_WIDTH = 200
};

/* Compilers spell template arguments in different ways. An operator's signs are no brackets. */
static struct tw_phrase without_template_arguments(const char *function)
{
    char kept[sizeof(struct tw_phrase)] = "";
    const char *sign = strstr(function, "operator");
    size_t length = 0, depth = 0;
    for (const char *at = function; *at && length + 1 < sizeof kept; at++) {
        depth += *at == '<' && at > function && (depth > 0 || !sign || at < sign);
        if (depth == 0)
            kept[length++] = *at;
        depth -= depth > 0 && *at == '>';
    }
    return tw_text_phrase("%s", kept);
}

/* "" for a frame that comes and goes with the compiler or the version of Python. */
static struct tw_phrase name_of(const json_object *frame)
{
    static const char *const passing[] = {"_start", "<listcomp>", "<dictcomp>", "<setcomp>", NULL};
    const char *function = tw_json_text(frame, "function");
    const char *object = tw_text_basename(tw_json_text(frame, "object"));
    if (tw_word_index(function, passing) >= 0)
        return (struct tw_phrase){""};
    if (strcmp(function, "<module>") == 0)
        return tw_text_phrase("%s", tw_text_basename(tw_json_text(frame, "file")));
    if (*function)
        return without_template_arguments(function);
    /* A library's version follows the first dot. */
    return tw_text_phrase("[%.*s]", (int)strcspn(object, "."), *object ? object : "unknown");
}

/* Replaces what would mean something else in a file. */
static struct tw_phrase as_one_word(const char *name)
{
    struct tw_phrase word = tw_text_clip(name, NAME_WIDTH);
    for (char *at = word.text; *at; at++) {
        bool is_sign = *at == '#' || (*at == '-' && at > word.text && at[-1] == '<');
        memset(at, '_', is_sign ? 1 : tw_blank_length(at));
    }
    return word;
}

/* Other libraries' frames change with their versions, and with the MPI. Only a stack that has none
 * of the user's goes by its innermost library. */
static bool is_named(const json_object *frame, const json_object *lead)
{
    return tw_json_bool(lead, "user")
               ? tw_json_bool(frame, "user")
               : strcmp(tw_json_text(frame, "object"), tw_json_text(lead, "object")) == 0;
}

static void write_stack(FILE *out, const json_object *row)
{
    json_object *frames = tw_json_open(tw_json_get(row, "stack")), *lead = tw_text_lead(frames);
    struct tw_phrase last = {""};
    size_t written = 0, at = 0;
    for (; at < tw_json_length(frames) && written + 1 < TW_ENTRY_FRAMES_MAX; at++) {
        struct tw_phrase name = as_one_word(name_of(tw_json_at(frames, at)).text);
        /* The depth of a recursion may depend on the input, or on the number of ranks. */
        if (!is_named(tw_json_at(frames, at), lead) || !*name.text ||
            strcmp(name.text, last.text) == 0)
            continue;
        fprintf(out, "%s%s", written++ ? TW_ENTRY_ARROW : "", name.text);
        last = name;
    }
    if (written == 0)
        fputs(tw_json_bool(row, "overflow") ? "[overflow]" : "[unknown]", out);
    else if (at < tw_json_length(frames) || tw_json_bool(row, "truncated"))
        fputs(TW_ENTRY_ARROW TW_ENTRY_WILDCARD, out);
    json_object_put(frames);
}

struct tw_entry tw_entry_of_row(enum tw_kind kind, const json_object *row)
{
    struct tw_buffer stack;
    if (tw_buffer_open(&stack))
        write_stack(stack.out, row);
    return (struct tw_entry){.kind = kind,
                             .call = tw_entry_call(kind, tw_json_text(row, "call")),
                             .stack = tw_buffer_close(&stack)};
}

int tw_entry_call(enum tw_kind kind, const char *name)
{
    /* A binding calls the large-count form only where the MPI has it. */
    size_t length = strlen(name);
    if (length > strlen("_c") && strcasecmp(name + length - strlen("_c"), "_c") == 0)
        length -= strlen("_c");
    for (int call = 0; call < TW_CALL_COUNT; call++)
        if (tw_calls[call].kind == kind && strncasecmp(tw_calls[call].name, name, length) == 0 &&
            !tw_calls[call].name[length])
            return call;
    return -1;
}

static const char *call_name(const struct tw_entry *entry)
{
    return entry->call == TW_ENTRY_ANY_CALL ? TW_ENTRY_WILDCARD : tw_calls[entry->call].name;
}

int tw_entry_compare(const struct tw_entry *a, const struct tw_entry *b)
{
    int order = strcmp(tw_kinds[a->kind].name, tw_kinds[b->kind].name);
    order = order ? order : strcmp(call_name(a), call_name(b));
    order = order ? order : strcmp(a->stack, b->stack);
    return order ? order : (int)a->type - (int)b->type;
}

static const char *next_frame(const char *frame)
{
    frame += strcspn(frame, " ");
    return *frame ? frame + strlen(TW_ENTRY_ARROW) : frame;
}

static bool is_same_frame(const char *a, const char *b)
{
    size_t length = strcspn(a, " ");
    return length == strcspn(b, " ") && strncmp(a, b, length) == 0;
}

static size_t count_frames(const char *stack, bool wildcards)
{
    size_t count = 0;
    for (; *stack; stack = next_frame(stack))
        count += is_same_frame(stack, TW_ENTRY_WILDCARD) == wildcards;
    return count;
}

bool tw_entry_has_wildcard(const struct tw_entry *entry)
{
    return entry->call == TW_ENTRY_ANY_CALL || count_frames(entry->stack, true) > 0;
}

size_t tw_entry_named_parts(const struct tw_entry *entry)
{
    return (entry->call != TW_ENTRY_ANY_CALL) + count_frames(entry->stack, false);
}

/* After a mismatch it is enough to let the last wildcard take one more frame. */
static bool stack_matches(const char *pattern, const char *stack)
{
    const char *after_wildcard = NULL, *taken_to = NULL;
    while (*stack || *pattern) {
        if (is_same_frame(pattern, TW_ENTRY_WILDCARD)) {
            after_wildcard = pattern = next_frame(pattern);
            taken_to = stack;
        } else if (is_same_frame(pattern, stack)) {
            pattern = next_frame(pattern);
            stack = next_frame(stack);
        } else if (after_wildcard && *taken_to) {
            pattern = after_wildcard;
            stack = taken_to = next_frame(taken_to);
        } else {
            return false;
        }
    }
    return true;
}

bool tw_entry_matches(const struct tw_entry *pattern, const struct tw_entry *site)
{
    return pattern->kind == site->kind && pattern->type == site->type &&
           (pattern->call == TW_ENTRY_ANY_CALL || pattern->call == site->call) &&
           stack_matches(pattern->stack, site->stack);
}

static bool is_part_of(const char *part, const char *whole)
{
    for (; *whole; whole = next_frame(whole))
        part = is_same_frame(part, whole) ? next_frame(part) : part;
    return !*part;
}

bool tw_entry_resembles(const struct tw_entry *a, const struct tw_entry *b)
{
    return a->kind == b->kind && a->type == b->type && a->call == b->call &&
           (is_part_of(a->stack, b->stack) || is_part_of(b->stack, a->stack));
}

int64_t tw_entry_allowance(const struct tw_entry *entry, int64_t ranks)
{
    int64_t scaled;
    return __builtin_mul_overflow(entry->per_peer, ranks, &scaled) ? TW_ENTRY_ANY_COUNT
                                                                   : MAX(entry->count, scaled);
}

void tw_entry_write(FILE *out, const struct tw_entry *entry)
{
    struct tw_phrase amount = entry->type == TW_ENTRY_HOARD        ? tw_text_phrase("hoard")
                              : entry->type == TW_ENTRY_MISUSE     ? tw_text_phrase("misuse")
                              : entry->count == TW_ENTRY_ANY_COUNT ? tw_text_phrase("any")
                              : entry->per_peer > 0
                                  ? tw_text_phrase("%lld*ranks", (long long)entry->per_peer)
                                  : tw_text_phrase("%lld", (long long)entry->count);
    fprintf(out, "%s %s %s %s", tw_kinds[entry->kind].name, amount.text, call_name(entry),
            entry->stack);
}
