/* Which launches a site, a finding or a rank is of. */
#include <float.h>
#include <string.h>
#include <sys/param.h>

#include "document/launch_rows.h"
#include "views/text_launches.h"
#include "views/text_parts.h"

enum {
    LEAST_NAME_WIDTH = 8,
    MARKS_WIDTH = 4, /* of a name's quotes and comma */
    NAMES_WIDTH = 60,
    LINE_WIDTH = 80,
    MOST_NAMES = 100,
    FEW_NAMES = 3, /* of launches that only left handles */
};

/* A new object with an array for each site's id: what launches left there, each with its "name". */
static json_object *leftovers_by_site(const json_object *job)
{
    const json_object *launches = tw_json_get(job, "launches");
    json_object *by_site = tw_json_object();
    for (size_t i = 0; i < tw_json_length(launches); i++) {
        const json_object *launch = tw_json_at(launches, i), *sites = tw_json_get(launch, "sites");
        for (size_t k = 0; k < tw_json_length(sites); k++) {
            const char *id = tw_json_text(tw_json_at(sites, k), "id");
            json_object *list = tw_json_get(by_site, id);
            list = list ? list : tw_json_set(by_site, id, tw_json_array());
            tw_json_set_string(tw_json_append(list, tw_json_copy(tw_json_at(sites, k))), "name",
                               tw_json_text(launch, "name"));
        }
    }
    return by_site;
}

/* Returns the row's list of launches. With `leads`, the row's own `launch` is the first: it is the
 * one that the headline names, and may still run or have been cut from the job's list. */
static json_object *begin_blame(json_object *row, const json_object *job, const char *verb,
                                bool leads)
{
    json_object *blamed = tw_json_set(row, "blamed", tw_json_object());
    json_object *launches = tw_json_set(blamed, "launches", tw_json_array());
    tw_json_set_string(blamed, "verb", verb);
    tw_json_set_bool(blamed, "is_whole", !tw_json_get(tw_json_get(job, "cut"), "launches"));
    if (leads && tw_json_string(row, "launch")) {
        json_object *first = tw_json_append(launches, tw_json_object());
        tw_json_set_string(first, "name", tw_json_string(row, "launch"));
        tw_json_set_bool(first, "leads", true);
    }
    return launches;
}

static void blame_site(json_object *site, const json_object *job, const json_object *leftovers)
{
    static const char *const leak_verbs[] = {[TW_JUDGED_NO_LEAK] = "leaking in",
                                             [TW_JUDGED_TOO_SHORT] = "leaking in",
                                             [TW_JUDGED_HOARD] = "hoarded in",
                                             [TW_JUDGED_LEAK] = "leaked in"};
    enum tw_judged judged = tw_judged_of(site);
    bool leaks = tw_json_bool(site, "growing") || judged >= TW_JUDGED_HOARD;
    enum tw_judged least = leaks ? TW_JUDGED_HOARD : judged;
    /* The launch that left most need not be one that was too short, unless those have been cut. */
    bool has_doubts = false;
    for (size_t i = 0; i < tw_json_length(leftovers); i++)
        has_doubts |= tw_judged_of(tw_json_at(leftovers, i)) == TW_JUDGED_TOO_SHORT;
    json_object *launches = begin_blame(site, job, leaks ? leak_verbs[judged] : "left by",
                                        leaks || (!has_doubts && tw_json_count(site, "live") > 0));
    for (size_t i = 0; i < tw_json_length(leftovers); i++) {
        json_object *leftover = tw_json_at(leftovers, i);
        if (least ? tw_judged_of(leftover) >= least : tw_json_int(leftover, "live") > 0)
            tw_json_append(launches, json_object_get(leftover));
    }
}

void tw_text_blame_sites(const json_object *job, json_object *sites)
{
    json_object *by_site = tw_job_has_launches(job) ? leftovers_by_site(job) : NULL;
    for (size_t i = 0; by_site && i < tw_json_length(sites); i++) {
        json_object *site = tw_json_at(sites, i);
        blame_site(site, job, tw_json_get(by_site, tw_json_text(site, "id")));
    }
    json_object_put(by_site);
}

void tw_text_blame_findings(const json_object *job, json_object *findings)
{
    if (!tw_job_has_launches(job))
        return;
    json_object *by_site = leftovers_by_site(job), *counts = tw_json_object();
    for (size_t i = 0; i < tw_json_length(findings); i++) {
        const char *id = tw_json_text(tw_json_at(findings, i), "site_id");
        tw_json_set_int(counts, id, tw_json_int(counts, id) + 1);
    }
    for (size_t i = 0; i < tw_json_length(findings); i++) {
        json_object *finding = tw_json_at(findings, i),
                    *launches = begin_blame(finding, job, "in", true);
        const char *id = tw_json_text(finding, "site_id");
        /* A launch counts its misuses by site, which does not tell one site's findings apart. */
        const json_object *leftovers =
            tw_json_int(counts, id) > 1 ? NULL : tw_json_get(by_site, id);
        for (size_t k = 0; k < tw_json_length(leftovers); k++)
            if (tw_json_int(tw_json_at(leftovers, k), "misuses") > 0)
                tw_json_append(launches, json_object_get(tw_json_at(leftovers, k)));
    }
    json_object_put(counts);
    json_object_put(by_site);
}

void tw_text_add_blamed(json_object *sum, const json_object *row)
{
    const json_object *more = tw_json_get(row, "blamed"), *launches = tw_json_get(more, "launches");
    if (more && !tw_json_get(sum, "blamed"))
        tw_json_set(tw_json_set(sum, "blamed", tw_json_copy(more)), "launches", tw_json_array());
    for (size_t i = 0; i < tw_json_length(launches); i++)
        tw_json_append(tw_json_get(tw_json_get(sum, "blamed"), "launches"),
                       json_object_get(tw_json_at(launches, i)));
}

void tw_text_name_ranks(const json_object *job, json_object *ranks)
{
    if (!tw_job_has_launches(job))
        return;
    const json_object *launches = tw_json_get(job, "launches");
    json_object *places = tw_json_object();
    for (size_t i = 0; i < tw_json_length(launches); i++)
        tw_json_set_int(places, tw_json_text(tw_json_at(launches, i), "id"), (int64_t)i);
    for (size_t i = 0; i < tw_json_length(ranks); i++) {
        json_object *rank = tw_json_at(ranks, i);
        const char *id = tw_json_text(rank, "launch_id");
        size_t place =
            tw_json_get(places, id) ? (size_t)tw_json_int(places, id) : tw_json_length(launches);
        const char *name = tw_json_string(tw_json_at(launches, place), "name");
        /* The id of a launch that was cut still tells its ranks from the others. */
        tw_json_set_string(rank, "launch", name ? name : id);
        tw_json_set_int(rank, "launch_order", -(int64_t)place);
    }
    json_object_put(places);
}

struct tw_phrase tw_text_short_name(const char *name, size_t width)
{
    size_t length = strlen(name), room = MAX(width, LEAST_NAME_WIDTH) - strlen("...");
    if (length <= room + strlen("..."))
        return tw_text_phrase("%s", name);
    size_t head = room / 2;
    const char *tail = name + length - (room - head);
    while (head > 0 && (name[head] & 0xc0) == 0x80)
        head--;
    while ((*tail & 0xc0) == 0x80)
        tail++;
    return tw_text_phrase("%.*s...%s", (int)head, name, tail);
}

static double harm_of(const json_object *leftover)
{
    return tw_json_bool(leftover, "leads") ? DBL_MAX : tw_leftover_row_harm(leftover);
}

/* A new array of text, with each name once and the worst first. */
static json_object *names_of(const json_object *blamed)
{
    struct tw_list sorted = tw_text_sort_rows(tw_json_get(blamed, "launches"), harm_of);
    json_object *names = tw_json_array(), *seen = tw_json_object();
    for (size_t i = 0; i < sorted.count; i++) {
        const char *name = tw_json_text(sorted.items[i], "name");
        if (!tw_json_get(seen, name))
            tw_json_append(names, tw_json_new_string(name));
        tw_json_set_bool(seen, name, true);
    }
    json_object_put(seen);
    tw_list_clear(&sorted, NULL);
    return names;
}

/* Takes over `names`. Returns the first `most` in quotes, and then how many more there are. */
static json_object *quote_names(const json_object *blamed, json_object *names, size_t most,
                                size_t width)
{
    json_object *items = tw_json_array();
    for (size_t i = 0; i < most && i < tw_json_length(names); i++) {
        struct tw_phrase name = tw_text_short_name(tw_json_string_at(names, i), width);
        tw_json_append(items, tw_json_new_string(tw_text_phrase("'%s'", name.text).text));
    }
    if (tw_json_length(names) > most) {
        struct tw_phrase more =
            tw_text_phrase("%s%s more", tw_json_bool(blamed, "is_whole") ? "" : "at least ",
                           tw_format_count((int64_t)(tw_json_length(names) - most)).text);
        tw_json_append(items, tw_json_new_string(more.text));
    }
    json_object_put(names);
    return items;
}

struct tw_phrase tw_text_blamed(const json_object *row)
{
    const json_object *blamed = tw_json_get(row, "blamed");
    json_object *names = names_of(blamed);
    size_t fit = 0, used = 0;
    for (const char *name; (name = tw_json_string_at(names, fit)); fit++)
        if ((used += strlen(name) + MARKS_WIDTH) > NAMES_WIDTH)
            break;
    struct tw_phrase list = tw_text_series(quote_names(blamed, names, MAX(1, fit), NAMES_WIDTH));
    return *list.text ? tw_text_phrase("%s %s", tw_json_text(blamed, "verb"), list.text) : list;
}

void tw_text_write_blamed(FILE *out, int indent, const json_object *row)
{
    const json_object *blamed = tw_json_get(row, "blamed");
    bool is_trouble =
        tw_json_bool(row, "growing") || tw_judged_of(row) || tw_json_get(row, "count");
    json_object *items =
        quote_names(blamed, names_of(blamed), is_trouble ? MOST_NAMES : FEW_NAMES, SIZE_MAX);
    size_t count = tw_json_length(items);
    struct tw_phrase line = tw_text_phrase("%s", tw_json_text(blamed, "verb"));
    for (size_t i = 0; i < count; i++) {
        struct tw_phrase item =
            tw_text_phrase("%s%s%s", i > 0 && i + 1 == count ? "and " : "",
                           tw_json_string_at(items, i), i + 2 < count ? "," : "");
        if (i > 0 && strlen(line.text) + strlen(item.text) >= LINE_WIDTH) {
            tw_text_line(out, "%*s%s", indent, "", line.text);
            line = tw_text_phrase(" ");
        }
        line = tw_text_phrase("%s %s", line.text, item.text);
    }
    if (count > 0)
        tw_text_line(out, "%*s%s", indent, "", line.text);
    json_object_put(items);
}

struct tw_phrase tw_text_blamed_briefly(const json_object *row, size_t width)
{
    json_object *names = names_of(tw_json_get(row, "blamed"));
    size_t count = tw_json_length(names);
    struct tw_phrase more = count > 1 ? tw_text_phrase(" +%zu", count - 1) : (struct tw_phrase){""};
    struct tw_phrase first =
        tw_text_short_name(count > 0 ? tw_json_string_at(names, 0) : "", width - strlen(more.text));
    json_object_put(names);
    return tw_text_phrase("%s%s", first.text, more.text);
}
