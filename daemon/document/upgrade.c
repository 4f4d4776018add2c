#include "document/document.h"

#include "document/frame_words.h"
#include "document/host_rows.h"
#include "document/vocabulary.h"

enum {
    NEW_SITE_FIELDS = 7
};

/* The ranks that grow and hold something of the site's are the nearest that can be had. */
static void add_growing_ranks(json_object *site, const json_object *ranks)
{
    struct tw_ranges growing = {0};
    for (size_t i = 0; tw_json_bool(site, "growing") && i < tw_json_length(ranks); i++) {
        int32_t rank = tw_rank_number_of(tw_json_at(ranks, i));
        if (tw_json_bool(tw_json_at(ranks, i), "growing") && tw_row_has_rank(site, rank))
            tw_ranges_add(&growing, rank, rank);
    }
    if (growing.count == 0 && tw_json_bool(site, "growing"))
        tw_ranges_add_text(&growing, tw_json_string(site, "rank_ranges"));
    tw_json_set(site, "growing_ranks", tw_ranges_json(&growing));
    tw_ranges_clear(&growing);
}

static void upgrade_host(json_object *host)
{
    tw_json_set_int(tw_json_set(host, "live", tw_json_object()), tw_kinds[TW_KIND_DATATYPE].name,
                    tw_json_count(host, "live"));
    /* It had one part, whose id is empty. */
    if (!tw_json_get(host, "parts"))
        tw_json_append(tw_json_set(host, "parts", tw_json_array()), tw_json_new_string(""));
}

/* For what was not measured then. */
static void set_null(json_object *owner, const char *const keys[])
{
    for (; *keys; keys++)
        tw_json_set(owner, *keys, NULL);
}

void tw_document_upgrade(json_object *document)
{
    const json_object *findings = tw_json_get(document, "findings"),
                      *sites = tw_json_get(document, "sites");
    const json_object *hosts = tw_json_get(document, "hosts"),
                      *alerts = tw_json_get(document, "alerts");
    int64_t misuses = tw_json_int(document, "finding_count");
    if (tw_json_get(document, "misuse_count"))
        return;
    for (size_t i = 0; i < tw_json_length(findings); i++)
        if (tw_json_bool(tw_json_at(findings, i), "ignored"))
            misuses -= tw_json_int(tw_json_at(findings, i), "count");
    tw_json_set_int(document, "misuse_count", misuses);
    tw_json_set(document, "handles", tw_json_copy(tw_json_get(document, "handles")));
    tw_json_set(document, "watched", tw_kinds_to_json(tw_watched_of(document)));
    tw_json_set(document, "limits", tw_json_array());
    tw_json_set(document, "signals", tw_json_array());
    tw_json_set(document, "outages", tw_json_array());
    tw_json_set(document, "launches", tw_json_array());
    tw_json_set_int(document, "launch_count", 0);
    tw_json_set_int(document, "program_count", 0);
    set_null(document, (const char *[]){"bytes", "datatype_bytes", "ignored_bytes", "time_limit",
                                        "trends_from", NULL});
    for (size_t i = 0; i < tw_json_length(tw_json_get(document, "ranks")); i++)
        set_null(tw_json_at(tw_json_get(document, "ranks"), i),
                 (const char *[]){"bytes", "ignored_bytes", "launch_id", "top_sites", NULL});
    for (size_t i = 0; i < tw_json_length(sites); i++) {
        json_object *site = tw_json_at(sites, i);
        tw_json_make_room(site, NEW_SITE_FIELDS);
        add_growing_ranks(site, tw_json_get(document, "ranks"));
        set_null(site,
                 (const char *[]){"bytes", "most_left", "judged", "launch", "top_ranks", NULL});
        tw_json_set_via(site, tw_json_get(site, "stack"));
    }
    for (size_t i = 0; i < tw_json_length(findings); i++)
        tw_json_set(tw_json_at(findings, i), "launch", NULL);
    for (size_t i = 0; i < tw_json_length(alerts); i++) {
        json_object *alert = tw_json_at(alerts, i);
        tw_json_set_via(alert, tw_json_get(alert, "stack"));
        tw_json_set_string(alert, "level", "warning");
        set_null(alert, (const char *[]){"bytes", "resource", "seconds_left", NULL});
        tw_json_set(alert, "frame", json_object_get(tw_text_lead(tw_json_get(alert, "stack"))));
    }
    for (size_t i = 0; i < tw_json_length(hosts); i++)
        upgrade_host(tw_json_at(hosts, i));
    tw_hosts_set_growth(document);
}
