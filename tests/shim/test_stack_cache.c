/* The stack cache against the plain unwinder, and that against the compiler's, on random stacks of
 * every kind of frame. */
#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <search.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

#include "random.h"
#include "shim/core/journal.h"
#include "shim/hello.h"
#include "shim/stack/cache.h"
#include "shim/stack/frame_rule.h"
#include "shim/stack/modules.h"

#include <cmocka.h>

#define FRAME static __attribute__((noinline)) void
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>
#include <sys/prctl.h>
#define VECTOR svfloat64_t /* its size is known only at run time, and so is its frame's */
#else
#define VECTOR double
#endif

enum kind {
    PLAIN,
    LARGE,
    VARYING,
    VECTORS,
    VECTORS_VARYING,
    ALIGNED,
    ALIGNED_VARYING,
    THROUGH_LIBC,
    SIGNALLED,
    RELAYED,
};

struct stack {
    unsigned key;
    struct tw_backtrace backtrace;
    uint32_t modules[TW_WIRE_MAX_FRAMES];
    struct stack *earlier;
};

struct run {
    uint64_t seed;
    uint64_t route;    /* the seed of the present stack's shape */
    unsigned levels;   /* still to descend */
    enum kind highest; /* of the kinds to choose from */
    unsigned hits, misses, wrong;
    struct stack *stored;
    int (*relay)(void (*)(void *), void *);
};

static _Thread_local struct run *running;

FRAME descend(void *data);

static bool same(const struct stack *a, const struct stack *b)
{
    size_t depth = a->backtrace.depth;
    return a->key == b->key && depth == b->backtrace.depth &&
           !memcmp(a->backtrace.addresses, b->backtrace.addresses, depth * sizeof(uintptr_t)) &&
           !memcmp(a->modules, b->modules, depth * sizeof *a->modules);
}

struct comparison {
    const struct tw_backtrace *backtrace;
    size_t alike;
};

static _Unwind_Reason_Code compare_frame(struct _Unwind_Context *context, void *data)
{
    struct comparison *comparison = data;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    if (comparison->alike == comparison->backtrace->depth)
        return _URC_END_OF_STACK;
    if (address + interrupted == comparison->backtrace->addresses[comparison->alike])
        comparison->alike++;
    else if (comparison->alike > 0)
        return _URC_END_OF_STACK;
    return _URC_NO_REASON;
}

/* Whether it is the stack that the compiler's unwinder finds, and goes as far as it can. */
static bool is_right(const struct tw_backtrace *backtrace)
{
    struct comparison comparison = {backtrace, 0};
    struct tw_frame_rule last;
    _Unwind_Backtrace(compare_frame, &comparison);
    return comparison.alike == backtrace->depth &&
           (!TW_HAS_UNWINDER || backtrace->end == TW_STACK_TOO_DEEP ||
            (tw_frame_rule_at(backtrace->addresses[backtrace->depth - 1], &last) &&
             last.caller[TW_RETURN_ADDRESS].base == TW_NO_REGISTER));
}

FRAME look_up(struct run *run, struct tw_caller caller)
{
    struct stack now = {.key = random_below(&run->route, 3), .earlier = run->stored};
    unsigned epoch = tw_stack_cache_epoch();
    tw_unwind(caller, &now.backtrace);
    for (size_t i = 0; i < now.backtrace.depth; i++)
        now.modules[i] = tw_module_at(now.backtrace.addresses[i] - 1).id;
    const struct stack *found = tw_stack_cache_find(now.key, caller.frame);
    if (found) {
        run->hits++;
        run->wrong += !same(found, &now);
        return;
    }
    run->misses++;
    run->wrong += !is_right(&now.backtrace);
    if (!(run->stored = malloc(sizeof now)))
        abort();
    *run->stored = now;
    tw_stack_cache_add(now.key, caller, now.backtrace.addresses, now.backtrace.depth, epoch,
                       run->stored);
}

/* These two stand where wrappers would. They share their keys and their callers. */
FRAME probe(struct run *run)
{
    look_up(run, TW_CALLER);
    KEEP(run);
}

FRAME large_probe(struct run *run)
{
    char untouched[200];
    KEEP(untouched);
    look_up(run, TW_CALLER);
    KEEP(untouched);
}

FRAME large(struct run *run)
{
    char untouched[70000]; /* more than one instruction can take off the stack pointer */
    KEEP(untouched);
    descend(run);
    KEEP(untouched);
}

/* Its size differs each time, and it is left full of earlier stacks' return addresses. */
FRAME varying(struct run *run)
{
    char *untouched = alloca(1 + 16 * random_below(&run->seed, 40));
    KEEP(untouched);
    descend(run);
    KEEP(untouched);
}

FRAME vectors(struct run *run)
{
    VECTOR untouched;
    KEEP(&untouched);
    descend(run);
    KEEP(&untouched);
}

FRAME vectors_varying(struct run *run)
{
    VECTOR fixed;
    char untouched[1 + 16 * random_below(&run->seed, 40)];
    KEEP(&fixed);
    KEEP(untouched);
    descend(run);
    KEEP(&fixed);
}

FRAME aligned(struct run *run)
{
    _Alignas(128) char untouched[128];
    KEEP(untouched);
    descend(run);
    KEEP(untouched);
}

FRAME aligned_varying(struct run *run)
{
    _Alignas(64) char fixed[64];
    char *untouched = alloca(1 + 16 * random_below(&run->seed, 40));
    KEEP(fixed);
    KEEP(untouched);
    descend(run);
    KEEP(fixed);
}

static int compare_once(const void *run, const void *element)
{
    (void)element;
    descend((void *)run);
    return 0;
}

static void on_signal(int number)
{
    (void)number;
    descend(running); // NOLINT(bugprone-signal-handler): descend() is the only source
}

FRAME descend(void *data)
{
    struct run *run = data;
    if (run->levels == 0) {
        void (*volatile wrapper)(struct run *) = random_below(&run->route, 2) ? probe : large_probe;
        wrapper(run);
        KEEP(run);
        return;
    }
    run->levels--;
    switch ((enum kind)random_below(&run->route, run->highest + 1)) {
    case PLAIN:
        descend(run);
        break;
    case LARGE:
        large(run);
        break;
    case VARYING:
        varying(run);
        break;
    case VECTORS:
        vectors(run);
        break;
    case VECTORS_VARYING:
        vectors_varying(run);
        break;
    case ALIGNED:
        aligned(run);
        break;
    case ALIGNED_VARYING:
        aligned_varying(run);
        break;
    case THROUGH_LIBC:
        lfind(run, "", &(size_t){1}, 1, compare_once);
        break;
    case SIGNALLED:
        /* This interrupts a leaf, which on aarch64 has its return address in a register. */
        syscall(SYS_tgkill, getpid(), syscall(SYS_gettid), SIGUSR1);
        break;
    case RELAYED:
        run->relay(descend, run);
        break;
    }
    KEEP(run);
}

/* Mostly in order, as programs go, so that the cache's guess is right about as often as wrong. */
FRAME walk(struct run *run, unsigned routes, unsigned most_levels, unsigned walks)
{
    running = run;
    for (unsigned i = 0, route = 0; i < walks; i++) {
        route =
            random_below(&run->seed, 3) ? (route + 1) % routes : random_below(&run->seed, routes);
        run->route = route * UINT64_C(0x9e3779b97f4a7c15);
        run->levels = random_below(&run->route, most_levels);
        descend(run);
    }
}

static void finish(struct run *run, unsigned most_misses)
{
    tw_stack_cache_invalidate();
    for (struct stack *stack; (stack = run->stored); free(stack))
        run->stored = stack->earlier;
    assert_int_equal(run->wrong, 0);
    if (TW_HAS_UNWINDER)
        assert_in_range(run->misses, 1, most_misses);
}

static void each_stack_is_unwound_once_whatever_its_frames(void **state)
{
    (void)state;
    for (enum kind highest = PLAIN; highest <= THROUGH_LIBC; highest++) {
        struct run run = {.seed = highest, .highest = highest};
        walk(&run, 200, 8, 3000);
        finish(&run, 200);
    }
}

static void recursion_past_the_deepest_stack_is_cut_alike(void **state)
{
    struct run run = {.seed = 7, .highest = ALIGNED_VARYING};
    (void)state;
    walk(&run, 30, 2 * TW_WIRE_MAX_FRAMES, 300);
    assert_true(run.stored && run.stored->backtrace.depth > 1);
    finish(&run, 30);
}

static void signal_frames_are_never_mistaken(void **state)
{
    struct run run = {.seed = 8, .highest = SIGNALLED};
    (void)state;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_NODEFER}, NULL);
    walk(&run, 100, 6, 2000);
    assert_true(run.misses > 100);
    finish(&run, 1200);
}

static void *walk_in_thread(void *run)
{
    walk(run, 100, 8, 1500);
    return NULL;
}

static void threads_each_have_their_own(void **state)
{
    pthread_t threads[4];
    struct run runs[4];
    (void)state;
    for (unsigned i = 0; i < 4; i++) {
        runs[i] = (struct run){.seed = 10 + i, .highest = THROUGH_LIBC};
        assert_int_equal(pthread_create(&threads[i], NULL, walk_in_thread, &runs[i]), 0);
    }
    for (unsigned i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    for (unsigned i = 0; i < 4; i++)
        finish(&runs[i], 100);
}

#ifdef __ARM_FEATURE_SVE
static void *walk_with_vectors_of(void *bytes)
{
    struct run *run = calloc(1, sizeof *run);
    run->highest = VECTORS_VARYING;
    if (prctl(PR_SVE_SET_VL, bytes) == (intptr_t)bytes)
        walk(run, 100, 8, 1000);
    return run;
}

static void threads_may_have_vectors_of_different_lengths(void **state)
{
    void *runs[2];
    (void)state;
    for (uintptr_t i = 0; i < 2; i++) {
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, walk_with_vectors_of, (void *)(16 + 16 * i)),
                         0);
        pthread_join(thread, &runs[i]);
    }
    for (size_t i = 0; i < 2; free(runs[i++]))
        finish(runs[i], 100);
}
#endif

static void a_library_in_the_place_of_an_unloaded_one_is_told_apart(void **state)
{
    struct run run = {.seed = 20, .highest = RELAYED};
    const char *const paths[] = {RELAYS "small.so", RELAYS "twin.so", RELAYS "large.so"};
    uint32_t ids[3] = {0};
    (void)state;
    for (unsigned round = 0; round < 10; round++) {
        void *plugin = dlopen(paths[round % 3], RTLD_NOW);
        assert_non_null(plugin);
        run.relay = dlsym(plugin, "relay");
        walk(&run, 40, 5, 200);
        uint32_t id = tw_module_at((uintptr_t)run.relay).id;
        if (round >= 3)
            assert_int_equal(id, ids[round % 3]);
        ids[round % 3] = id;
        dlclose(plugin);
        tw_modules_sweep();
    }
    assert_int_not_equal(ids[0], ids[1]);
    finish(&run, 1200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_stack_is_unwound_once_whatever_its_frames),
        cmocka_unit_test(recursion_past_the_deepest_stack_is_cut_alike),
        cmocka_unit_test(signal_frames_are_never_mistaken),
        cmocka_unit_test(threads_each_have_their_own),
#ifdef __ARM_FEATURE_SVE
        cmocka_unit_test(threads_may_have_vectors_of_different_lengths),
#endif
        cmocka_unit_test(a_library_in_the_place_of_an_unloaded_one_is_told_apart),
    };
    if (tw_journal_open() != 0)
        return 1;
    tw_hello_publish("");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
