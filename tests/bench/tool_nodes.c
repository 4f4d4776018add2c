/* tool_nodes TEMPLATE STATE_DIR COUNT: stores one node's document as that of COUNT nodes, with the
 * code that daemons store theirs with. */
#include <stdio.h>
#include <stdlib.h>

#include "../unit/profile_of.h"
#include "store/file.h"
#include "store/store.h"

static void place_rows(json_object *document, const char *list, const char *host, const char *ranks)
{
    for (size_t i = 0; i < tw_json_length(tw_json_get(document, list)); i++) {
        json_object *row = tw_json_at(tw_json_get(document, list), i);
        if (tw_json_get(row, "host"))
            tw_json_set_string(row, "host", host);
        if (tw_json_get(row, "rank_ranges"))
            tw_json_set_string(row, "rank_ranges", ranks);
    }
}

static void place(json_object *document, long node)
{
    static const char *const lists[] = {"hosts", "ranks", "sites", "findings", "alerts", NULL};
    json_object *rows = tw_json_get(document, "ranks");
    long count = (long)tw_json_length(rows), first = node * count;
    char host[32], ranks[64];
    snprintf(host, sizeof host, "n%ld", node + 1);
    snprintf(ranks, sizeof ranks, "%ld-%ld", first, first + count - 1);
    tw_json_set_string(document, "rank_ranges", ranks);
    for (const char *const *list = lists; *list; list++)
        place_rows(document, *list, host, ranks);
    for (long i = 0; i < count; i++)
        tw_json_set_int(tw_json_at(rows, i), "rank", first + i);
}

int main(int argc, char **argv)
{
    struct tw_error error = {"usage: tool_nodes TEMPLATE STATE_DIR COUNT"};
    json_object *document = argc == 4 ? tw_report_read(argv[1], &error) : NULL;
    struct tw_store *store = document ? tw_store_create(argv[2], 30) : NULL;
    int result = store ? 0 : -1;
    if (store)
        tw_json_set(document, "profile", profile_of(document));
    for (long node = 0; result == 0 && node < strtol(argv[3], NULL, 10); node++) {
        place(document, node);
        result = tw_store_write(store, &(struct tw_part){0}, document, &error);
    }
    if (result != 0)
        tw_log("%s", error.text);
    tw_store_destroy(store);
    json_object_put(document);
    return result == 0 ? 0 : 1;
}
