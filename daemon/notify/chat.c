/* Slack knows no backslash escapes, so what Markdown would change goes in a code span, which all of
 * these services leave alone. deploy/prometheus/alertmanager.yml does the same in a template. */
#include "notify/chat.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* Mattermost would show an entity inside a code span as it is written, so these end a word. */
#define BETWEEN_WORDS " &<>"

static const char *const replacements[128] = {
    ['&'] = "&amp;", ['<'] = "&lt;",
    ['>'] = "&gt;",  ['@'] = "@\xe2\x80\x8b", /* a space of no width parts it from the name */
    ['`'] = "'",                              /* Slack has no way to escape one */
};

/* write_output and halo.c:94 are safe. Other colons may make an emoji or a link. */
static bool has_markup(const char *word, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        unsigned char before = i > 0 ? word[i - 1] : 0, after = i + 1 < length ? word[i + 1] : 0;
        if (strchr("*~[]\\|$#", word[i]) ||
            (word[i] == '_' && !(isalnum(before) && isalnum(after))) ||
            (word[i] == ':' && after &&
             (!isdigit(after) || memchr(word + i + 1, ':', length - i - 1))))
            return true;
    }
    return false;
}

static void write_for_slack(FILE *out, const char *line)
{
    while (*line) {
        size_t length = strchr(BETWEEN_WORDS, *line) ? 1 : strcspn(line, BETWEEN_WORDS);
        const char *quote = has_markup(line, length) ? "`" : "";
        fputs(quote, out);
        for (; length > 0; length--, line++) {
            unsigned char byte = *line;
            if (byte < 128 && replacements[byte])
                fputs(replacements[byte], out);
            else
                fputc(byte, out);
        }
        fputs(quote, out);
    }
}

/* Discord knows no entities, and takes 2,000 characters, which one span around the line fits in. */
static void write_for_discord(FILE *out, const char *line)
{
    fputc('`', out);
    for (; *line; line++)
        fputc(*line == '`' ? *replacements['`'] : *line, out);
    fputc('`', out);
}

static void set_line(json_object *message, const char *key, void (*write)(FILE *, const char *),
                     const char *line)
{
    struct tw_buffer buffer;
    if (tw_buffer_open(&buffer))
        write(buffer.out, line);
    tw_json_set_string(message, key, tw_buffer_close(&buffer));
    free(buffer.text);
}

json_object *tw_chat_message(const json_object *alert)
{
    bool failed_earlier = tw_allocation_begin();
    const char *line = tw_json_text(alert, "text");
    json_object *message = tw_json_copy(alert);
    tw_json_set_string(message, "plain_text", line);
    set_line(message, "text", write_for_slack, line);
    set_line(message, "content", write_for_discord, line);
    tw_json_set(tw_json_set(message, "allowed_mentions", tw_json_object()), "parse",
                tw_json_array());
    if (!tw_allocation_end(failed_earlier))
        return message;
    json_object_put(message);
    return NULL;
}
