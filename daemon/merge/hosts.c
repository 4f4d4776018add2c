#include "merge/hosts.h"

#include <stdio.h>
#include <string.h>

#include "merge/rows.h"

/* A row from before there were parts has one, whose id is empty. */
static size_t part_count(const json_object *row)
{
    size_t count = tw_json_length(tw_json_get(row, "parts"));
    return count ? count : 1;
}

static const char *part_at(const json_object *row, size_t index)
{
    const char *id = tw_json_string_at(tw_json_get(row, "parts"), index);
    return id ? id : "";
}

/* Only checks, unless `enters`. */
static int visit_parts(json_object *sources, const json_object *hosts, const char *name,
                       bool enters, struct tw_error *error)
{
    for (size_t i = 0; i == 0 || i < tw_json_length(hosts); i++) {
        const json_object *row = tw_json_at(hosts, i);
        for (size_t k = 0; k < part_count(row); k++) {
            char key[512];
            snprintf(key, sizeof key, "%.100s %s", part_at(row, k), tw_json_text(row, "host"));
            if (enters)
                tw_json_set_string(sources, key, name);
            else if (tw_json_string(sources, key))
                return tw_fail(error, "%s and %s both hold the counts of node %s; leave one out",
                               tw_json_string(sources, key), name, tw_json_text(row, "host"));
        }
    }
    return 0;
}

int tw_hosts_admit(json_object *sources, const json_object *document, const char *name,
                   struct tw_error *error)
{
    const json_object *hosts = tw_json_get(document, "hosts");
    if (visit_parts(sources, hosts, name, false, error) != 0)
        return -1;
    return visit_parts(sources, hosts, name, true, error);
}

static void add_parts(json_object *parts, const json_object *row)
{
    for (size_t i = 0; i < part_count(row); i++)
        tw_json_append(parts, json_object_new_string(part_at(row, i)));
}

static void add_row(json_object *into, const json_object *from)
{
    /* The row has the state, and the daemon, of the part whose counts are least sure. */
    static const char *const states[] = {"finished", "died", "running", "lost", NULL};
    if (tw_field_keep_prevailing(into, from, "state", states))
        tw_field_replace(into, from, "daemon_pid");
    tw_field_keep_time(into, from, "updated", true);
    tw_field_add_members(into, from, "counts");
    struct tw_ranges ranks = {0};
    tw_ranges_add_text(&ranks, tw_json_string(into, "rank_ranges"));
    tw_ranges_add_text(&ranks, tw_json_string(from, "rank_ranges"));
    tw_field_set_ranges(into, "rank_ranges", &ranks);
    tw_ranges_clear(&ranks);
    json_object *parts = json_object_new_array();
    add_parts(parts, into);
    add_parts(parts, from);
    tw_json_set(into, "parts", parts);
}

/* Each daemon numbers its alerts from 1, and an id must be unique for its host. */
static void tell_alerts_apart(json_object *alerts, const char *host)
{
    json_object *uses = json_object_new_object();
    for (size_t i = 0; i < tw_json_length(alerts); i++) {
        json_object *alert = tw_json_at(alerts, i);
        char id[64];
        if (!tw_json_is(alert, "host", host))
            continue;
        snprintf(id, sizeof id, "%s", tw_json_text(alert, "id"));
        while (tw_json_get(uses, id) && strlen(id) + 1 < sizeof id)
            memcpy(id + strlen(id), "+", 2);
        tw_json_set_bool(uses, id, true);
        tw_json_set_string(alert, "id", id);
    }
    json_object_put(uses);
}

static int compare_hosts(const void *left, const void *right)
{
    return strverscmp(tw_json_text(*(json_object *const *)left, "host"),
                      tw_json_text(*(json_object *const *)right, "host"));
}

void tw_hosts_combine(json_object *job)
{
    json_object *hosts = tw_json_get(job, "hosts");
    if (tw_json_length(hosts) < 2)
        return;
    json_object_array_sort(hosts, compare_hosts);
    for (size_t i = tw_json_length(hosts) - 1; i > 0; i--) {
        json_object *before = tw_json_at(hosts, i - 1), *row = tw_json_at(hosts, i);
        if (tw_json_is(before, "host", tw_json_text(row, "host"))) {
            add_row(before, row);
            tell_alerts_apart(tw_json_get(job, "alerts"), tw_json_text(before, "host"));
            json_object_array_del_idx(hosts, i, 1);
        }
    }
}
