/* How a site's live handles divide among its ranks. */
#include <stdlib.h>

#include "base/json_deferred.h"
#include "model/ranges.h"
#include "views/text_parts.h"

enum {
    MOST_GROUPS = 3,
    UNKNOWN = -1,
};

/* Ranks are sampled at different moments, so those that do the same rarely hold exactly as many. */
static bool is_about(double less, int64_t more)
{
    return less >= 0.9 * (double)more;
}

static int64_t share_at(const json_object *site, int32_t rank)
{
    json_object *top = tw_json_open(tw_json_get(site, "top_ranks"));
    int64_t own = 0, rest = tw_json_count(site, "live"), last = 0;
    for (size_t i = 0; i < tw_json_length(top); i++) {
        last = tw_json_int(tw_json_at(top, i), "live");
        own += tw_rank_number_of(tw_json_at(top, i)) == rank ? last : 0;
        rest -= last;
    }
    int64_t listed = (int64_t)tw_json_length(top);
    json_object_put(top);
    if (rest <= 0 || !tw_row_has_rank(site, rank))
        return own;
    /* In a job of several launches, a process that is not listed may have the same number. */
    if (tw_json_get(site, "blamed"))
        return UNKNOWN;
    int64_t unlisted = tw_ranges_count_text(tw_json_string(site, "rank_ranges")) - listed;
    return own > 0 ? own : (double)rest == (double)unlisted * (double)last ? last : UNKNOWN;
}

static int64_t share_of(const json_object *entry, int32_t rank)
{
    const json_object *sites = tw_json_get(entry, "sites");
    int64_t sum = sites ? 0 : share_at(entry, rank);
    for (size_t i = 0; sum != UNKNOWN && i < tw_json_length(sites); i++) {
        int64_t share = share_at(tw_json_at(sites, i), rank);
        sum = share == UNKNOWN ? UNKNOWN : sum + share;
    }
    return sum;
}

static double live_of(const json_object *share)
{
    return tw_json_double(share, "live");
}

static void add_shares(json_object *shares, struct tw_ranges *seen, const json_object *entry,
                       const json_object *site)
{
    json_object *top = tw_json_open(tw_json_get(site, "top_ranks"));
    for (size_t i = 0; i < tw_json_length(top); i++) {
        int32_t rank = tw_rank_number_of(tw_json_at(top, i));
        int64_t live = rank < 0 || tw_ranges_have(seen, rank) ? 0 : share_of(entry, rank);
        tw_ranges_add(seen, rank, rank);
        if (live > 0)
            tw_json_set_int(tw_json_append(shares, tw_json_copy(tw_json_at(top, i))), "live", live);
    }
    json_object_put(top);
}

/* A new array of {rank, live} for the ranks whose share is known, most first. */
static json_object *shares_of(const json_object *entry)
{
    const json_object *sites = tw_json_get(entry, "sites");
    json_object *shares = tw_json_array();
    struct tw_ranges seen = {0};
    add_shares(shares, &seen, entry, entry);
    for (size_t i = 0; i < tw_json_length(sites); i++)
        add_shares(shares, &seen, entry, tw_json_at(sites, i));
    tw_ranges_clear(&seen);
    return tw_text_sorted(shares, live_of);
}

/* Shares that follow each other and are about the same. */
struct group {
    int64_t size, most, least, sum;
    struct tw_phrase ranks;
};

static struct group group_from(const json_object *shares, size_t first)
{
    struct group group = {.most = tw_json_int(tw_json_at(shares, first), "live")};
    struct tw_ranges ranks = {0};
    for (const json_object *share; (share = tw_json_at(shares, first + (size_t)group.size)) &&
                                   is_about(live_of(share), group.most);
         group.size++) {
        group.least = tw_json_int(share, "live");
        group.sum += group.least;
        tw_ranges_add(&ranks, tw_rank_number_of(share), tw_rank_number_of(share));
    }
    char *text = tw_ranges_format(&ranks);
    group.ranks = tw_text_ranks(text);
    free(text);
    tw_ranges_clear(&ranks);
    return group;
}

static struct tw_phrase words_for(struct group group)
{
    struct tw_phrase from = tw_text_phrase("%s to ", tw_format_count(group.least).text);
    return tw_text_phrase("%s%s%s on %s", group.least < group.most ? from.text : "",
                          tw_format_count(group.most).text, group.size > 1 ? " each" : "",
                          group.ranks.text);
}

struct tw_phrase tw_text_division(const json_object *site)
{
    json_object *shares = tw_json_bool(site, "partial") ? NULL : shares_of(site);
    int64_t live = tw_json_count(site, "live");
    int64_t holders = tw_ranges_count_text(tw_json_string(site, "rank_ranges"));
    struct tw_phrase words = {""};
    struct group group = group_from(shares, 0);
    for (size_t named = 0, groups = 0; group.size > 0 && groups < MOST_GROUPS; groups++) {
        bool stands_for_rest =
            group.size >= holders ||
            (named + (size_t)group.size == tw_json_length(shares) &&
             is_about((double)(live - group.sum) / (double)(holders - group.size), group.most));
        if (stands_for_rest && (groups == 0 || group.size < holders))
            break;
        tw_text_append(&words, words_for(group).text);
        live -= group.sum;
        holders -= group.size;
        named += (size_t)group.size;
        group = group_from(shares, named);
    }
    json_object_put(shares);
    if (!*words.text || live <= 0 || holders <= 0)
        return words;
    bool is_even = holders > 1 && (double)live == (double)holders * (double)group.most;
    return tw_text_phrase("%s, %s%s on %s", words.text,
                          tw_format_count(is_even ? group.most : live).text, is_even ? " each" : "",
                          tw_text_plural(holders, "other rank").text);
}
