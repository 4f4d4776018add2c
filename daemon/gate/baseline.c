#include "gate/baseline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/phrase.h"
#include "base/quantity.h"
#include "base/words.h"
#include "model/kind_words.h"

#define BOM "\xef\xbb\xbf"
#define EXAMPLE "as in 'datatype 2 MPI_Type_vector make_column <- main'"
#define REMEDY "'typewatch report --format baseline' writes one"

enum {
    QUOTE_WIDTH = 80
};

/* The text up to the next blank or `sign`, which may be NULL. */
static struct tw_phrase take_token(const char **cursor, const char *sign)
{
    const char *start = tw_skip_blanks(*cursor), *end = start;
    while (*end && !tw_blank_length(end) && !(sign && strncmp(end, sign, strlen(sign)) == 0))
        end++;
    *cursor = end;
    return tw_text_phrase("%.*s", (int)(end - start), start);
}

static struct tw_phrase quote(const char *text)
{
    return *text ? tw_text_phrase("'%s'", tw_text_clip(text, QUOTE_WIDTH).text)
                 : tw_text_phrase("the line's end");
}

static int parse_version(const char *rest, struct tw_error *error)
{
    char *end;
    long version = strtol(tw_skip_blanks(rest), &end, 10);
    if (version < 1 || *tw_skip_blanks(end))
        return tw_fail(error, "expected '" TW_BASELINE_MARK " %d'", TW_BASELINE_FORMAT);
    if (version > TW_BASELINE_FORMAT)
        return tw_fail(error,
                       "this baseline has format %ld, and this typewatch reads format %d; install "
                       "a newer one",
                       version, TW_BASELINE_FORMAT);
    return 0;
}

static int parse_amount(const char **cursor, struct tw_entry *entry, struct tw_error *error)
{
    static const char *const words[] = {
        [TW_ENTRY_LEFT] = "any", [TW_ENTRY_HOARD] = "hoard", [TW_ENTRY_MISUSE] = "misuse", NULL};
    struct tw_phrase token = take_token(cursor, "*");
    int type = tw_word_index(token.text, words);
    double number;
    if (type >= 0) {
        entry->type = type;
        entry->count = TW_ENTRY_ANY_COUNT;
        return 0;
    }
    if (tw_number_parse(token.text, &number, NULL) != 0 || number < 0 || number > 0x1p53 ||
        number != floor(number))
        return tw_fail(error,
                       "expected a whole number, any, hoard or misuse in place of %s, " EXAMPLE,
                       quote(token.text).text);
    bool scales = tw_take_sign(cursor, "*");
    if (scales && !tw_take_word(cursor, "ranks"))
        return tw_fail(error, "only 'ranks' may follow the *, as in 2*ranks");
    *(scales ? &entry->per_peer : &entry->count) = (int64_t)number;
    return 0;
}

static int parse_stack(const char *cursor, FILE *out, struct tw_error *error)
{
    for (int frames = 0; frames == 0 || tw_take_sign(&cursor, "<-"); frames++) {
        struct tw_phrase name = take_token(&cursor, "<-");
        if (!*name.text)
            return tw_fail(error, "a function's name or ... is missing, " EXAMPLE);
        if (frames == TW_ENTRY_FRAMES_MAX)
            return tw_fail(error, "the stack has more than %d frames; end it with <- ...",
                           TW_ENTRY_FRAMES_MAX);
        fprintf(out, "%s%s", frames ? TW_ENTRY_ARROW : "", name.text);
    }
    cursor = tw_skip_blanks(cursor);
    return *cursor ? tw_fail(error,
                             "expected <- or # before %s; a stack has only the names of "
                             "functions, " EXAMPLE,
                             quote(cursor).text)
                   : 0;
}

static int parse_entry(const char *cursor, struct tw_entry *entry, struct tw_error *error)
{
    struct tw_phrase word = take_token(&cursor, NULL);
    int kind = tw_kind_find(word.text, strlen(word.text));
    if (kind < 0)
        return tw_fail(error, "%s is not a kind of handle; start an entry with one of %s",
                       quote(word.text).text, tw_kinds_words(TW_ALL_KINDS, ", ").text);
    entry->kind = kind;
    if (parse_amount(&cursor, entry, error) != 0)
        return -1;
    word = take_token(&cursor, NULL);
    entry->call = tw_entry_call(kind, word.text);
    if (entry->call < 0 && strcmp(word.text, TW_ENTRY_WILDCARD) != 0)
        return tw_fail(error, "expected an MPI call for %s, or ..., in place of %s, " EXAMPLE,
                       tw_kinds[kind].plural, quote(word.text).text);
    struct tw_buffer stack;
    int result = tw_buffer_open(&stack) ? parse_stack(cursor, stack.out, error) : 0;
    entry->stack = tw_buffer_close(&stack);
    return entry->stack ? result : tw_fail(error, "no memory left");
}

/* Files may be joined with cat, so the version and a byte-order mark may come again. */
static int parse_line(struct tw_baseline *baseline, const char *line, int number, bool *has_version,
                      struct tw_error *error)
{
    line = tw_skip_blanks(line + (strncmp(line, BOM, strlen(BOM)) == 0 ? strlen(BOM) : 0));
    if (!*line)
        return 0;
    if (tw_take_word(&line, TW_BASELINE_MARK)) {
        *has_version = true;
        return parse_version(line, error);
    }
    if (!*has_version)
        return tw_fail(error, "a baseline starts with '" TW_BASELINE_MARK " %d'; " REMEDY,
                       TW_BASELINE_FORMAT);
    struct tw_entry *entry = tw_list_add(&baseline->entries, sizeof *entry);
    if (!entry)
        return tw_fail(error, "no memory left");
    entry->line = number;
    return parse_entry(line, entry, error);
}

static int parse_lines(struct tw_baseline *baseline, char *rest, struct tw_error *error)
{
    struct tw_error cause;
    bool has_version = false;
    for (int number = 1; *rest; number++) {
        char *line = rest, *end = line + strcspn(line, "\r\n");
        rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        line[strcspn(line, "#\r\n")] = '\0';
        if (parse_line(baseline, line, number, &has_version, &cause) != 0)
            return tw_fail(error, "%s:%d: %s", baseline->path, number, cause.text);
    }
    return has_version ? 0
                       : tw_fail(error, "%s:1: this baseline is empty; " REMEDY, baseline->path);
}

static void destroy_entry(void *entry)
{
    free(((struct tw_entry *)entry)->stack);
    free(entry);
}

static int by_name(const void *left, const void *right)
{
    return tw_entry_compare(*(void *const *)left, *(void *const *)right);
}

/* Of equal entries, the largest count holds. */
static int index_entries(struct tw_baseline *baseline, struct tw_error *error)
{
    struct tw_list *entries = &baseline->entries;
    size_t kept = 0;
    tw_list_sort(entries, by_name);
    for (size_t i = 0; i < entries->count; i++) {
        struct tw_entry *entry = entries->items[i], *last = kept ? entries->items[kept - 1] : NULL;
        if (!last || tw_entry_compare(last, entry) != 0) {
            entries->items[kept++] = entry;
            continue;
        }
        last->line = entry->count > last->count ? entry->line : last->line;
        last->count = MAX(last->count, entry->count);
        last->per_peer = MAX(last->per_peer, entry->per_peer);
        destroy_entry(entry);
    }
    entries->count = kept;
    for (size_t i = 0; i < kept; i++)
        if (tw_entry_has_wildcard(entries->items[i]) &&
            tw_list_append(&baseline->wildcards, entries->items[i]) != 0)
            return tw_fail(error, "no memory left");
    return 0;
}

struct tw_baseline *tw_baseline_parse(const char *path, const char *text, size_t size,
                                      struct tw_error *error)
{
    struct tw_baseline *baseline = calloc(1, sizeof *baseline);
    char *lines = strdup(text);
    int result = -1;
    if (!baseline || !lines || !(baseline->path = strdup(path)))
        tw_fail(error, "no memory left");
    else if (strlen(text) != size)
        tw_fail(error, "%s:1: this is UTF-16 or not text at all; save it as UTF-8", path);
    else if (parse_lines(baseline, lines, error) == 0)
        result = index_entries(baseline, error);
    free(lines);
    if (result == 0)
        return baseline;
    tw_baseline_destroy(baseline);
    return NULL;
}

struct tw_baseline *tw_baseline_read(const char *path, struct tw_error *error)
{
    size_t size;
    struct tw_error cause;
    char *text = tw_file_read(path, TW_BASELINE_MAX_BYTES, &size, &cause);
    if (!text)
        tw_fail(error, "%s; give --baseline a file from 'typewatch report --format baseline'",
                cause.text);
    struct tw_baseline *baseline = text ? tw_baseline_parse(path, text, size, error) : NULL;
    free(text);
    return baseline;
}

void tw_baseline_destroy(struct tw_baseline *baseline)
{
    if (!baseline)
        return;
    tw_list_clear(&baseline->wildcards, NULL);
    tw_list_clear(&baseline->entries, destroy_entry);
    free(baseline->path);
    free(baseline);
}

const struct tw_entry *tw_baseline_find(const struct tw_baseline *baseline,
                                        const struct tw_entry *site)
{
    const struct tw_list *entries = &baseline->entries;
    void *const *own = entries->count ? bsearch(&site, entries->items, entries->count,
                                                sizeof *entries->items, by_name)
                                      : NULL;
    if (own)
        return *own;
    const struct tw_entry *best = NULL;
    for (size_t i = 0; i < baseline->wildcards.count; i++) {
        const struct tw_entry *entry = baseline->wildcards.items[i];
        if (!tw_entry_matches(entry, site))
            continue;
        int order = best ? tw_descending((double)tw_entry_named_parts(entry),
                                         (double)tw_entry_named_parts(best))
                         : -1;
        if (order < 0 || (order == 0 && entry->line < best->line))
            best = entry;
    }
    return best;
}
