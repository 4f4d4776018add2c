/* Ticks and judges a leaking job once a virtual second for 30 days, and prints the bytes in use on
 * the heap after each day. */
#include <malloc.h>
#include <stdio.h>

#include "alerts/judge.h"
#include "model/rank.h"
#include "model/site.h"

#if !__GLIBC_PREREQ(2, 33)
#define mallinfo2 mallinfo
#endif

enum {
    RANKS = 2,
    SITES = 3,
    DAY = 86400,
    DAYS = 30,
    START = 1700000000,
};

static void add_rank(struct tw_job *job, uint32_t pid)
{
    struct tw_rank *rank = tw_rank_add(job, pid, 1, 1, START);
    for (uint32_t line = 1; line <= SITES; line++) {
        struct tw_stack stack = {0};
        tw_stack_push(&stack, &(struct tw_frame){.function = "f", .file = "f.c", .line = line});
        tw_tally_place(tw_rank_add_tally(rank, TW_CALL_Type_vector),
                       tw_site_obtain(job, TW_CALL_Type_vector, &stack));
    }
}

/* The first site leaks, and the others rise and fall. */
static void report(struct tw_rank *rank, int64_t second)
{
    for (int64_t i = 0; i < SITES; i++) {
        int64_t live = i == 0 ? second : second % (7 * i);
        struct tw_counts counts = {10 * second, 10 * second, 10 * second - live};
        tw_tally_set(rank->tallies.items[i], (struct tw_usage){.counts = counts}, live, live);
    }
    tw_rank_close_batch(rank);
}

int main(void)
{
    struct tw_job *job = tw_job_create("month", 0, "user", "host", START);
    struct tw_judge *judge = tw_judge_create(job, NULL, NULL);
    for (uint32_t pid = 1; pid <= RANKS; pid++)
        add_rank(job, pid);
    for (int second = 1; second <= DAYS * DAY; second++) {
        for (size_t i = 0; i < RANKS; i++)
            report(job->ranks.items[i], second);
        tw_job_tick(job, START + second);
        tw_judge_tick(judge, START + second);
        if (second % DAY == 0)
            printf("%zu\n", (size_t)mallinfo2().uordblks + (size_t)mallinfo2().hblkhd);
    }
    tw_judge_destroy(judge);
    tw_job_destroy(job);
    return 0;
}
