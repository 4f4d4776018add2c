/* Makes its datatype calls on stacks that end in rubbish, come and go, or are left by longjmp. The
 * argument names the scene. Every scene leaks its types at the line marked LEAK. */
#define _GNU_SOURCE
#include <mpi.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define FRAME static __attribute__((noinline)) void

enum {
    STACK = 256 * 1024,
    GUARD = 1024 * 1024,
    ROUNDS = 200, /* enough for a site to take the quickest path */
};

static jmp_buf back;
static int lengths[2] = {1, 1}, made;
static volatile int on_coroutine;
static uintptr_t real_return_address;

FRAME leak(void)
{
    static const int places[2] = {0, 4};
    MPI_Datatype type;
    made += MPI_Type_indexed(2, lengths, places, MPI_INT, &type) == MPI_SUCCESS; /* LEAK */
}

FRAME body(void)
{
    if (!on_coroutine)
        real_return_address = (uintptr_t)__builtin_return_address(0);
    leak();
    if (on_coroutine)
        longjmp(back, 1);
}

/* Whoever believes that body() returns here looks for the next frame far above. */
FRAME large_frame(void)
{
    volatile char room[100000];
    room[0] = 0;
    body();
    room[1] = room[0];
}

/* Above it lies memory that cannot be read. */
static char *map_stack(void)
{
    char *stack = mmap(NULL, STACK + GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack, STACK, PROT_READ | PROT_WRITE);
    return stack;
}

#ifdef __x86_64__
#define JUMP "mov %0, %%rsp; push %1; mov %2, %%rbp; jmp *%3"
#define OPERANDS(stack, dummy, fp, code) "D"(stack), "S"(dummy), "d"(fp), "c"(code)
#elif defined __aarch64__
#define JUMP "mov sp, %0; mov x30, %1; mov x29, %2; br %3"
#define OPERANDS(stack, dummy, fp, code) "r"(stack), "r"(dummy), "r"(fp), "r"(code) : "x30"
#endif

#ifdef JUMP
/* As small coroutine libraries do, with rubbish for a frame pointer too. */
FRAME start_by_hand(uintptr_t dummy, uintptr_t frame_pointer)
{
    char *stack = map_stack();
    on_coroutine = 1;
    if (!setjmp(back))
        __asm__ volatile(JUMP : : OPERANDS(stack + STACK, dummy, frame_pointer, body));
    on_coroutine = 0;
    munmap(stack, STACK + GUARD);
}

static void try_dummies(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        large_frame();
        const uintptr_t dummies[] = {0,
                                     1,
                                     4096,
                                     UINTPTR_MAX,
                                     0xdeaddeaddeaddead,
                                     (uintptr_t)&made,
                                     (uintptr_t)large_frame,
                                     real_return_address};
        const uintptr_t frame_pointers[] = {0, 8, UINTPTR_MAX - 7, (uintptr_t)&round};
        start_by_hand(dummies[round % 8], frame_pointers[round / 8 % 4]);
    }
}
#else
static void try_dummies(void)
{
    for (int round = 0; round < 2 * ROUNDS; round++)
        large_frame();
}
#endif

static void run_on(char *stack, void (*work)(void))
{
    ucontext_t caller, task;
    getcontext(&task);
    task.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
    task.uc_link = &caller;
    makecontext(&task, work, 0);
    swapcontext(&caller, &task);
}

FRAME task(void)
{
    leak(); /* IN TASK */
    on_coroutine = 0;
}

static void run_tasks(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        char *stack = map_stack();
        run_on(stack, task);
        munmap(stack, STACK + GUARD);
    }
}

static void jump_out(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    longjmp(back, 1);
}

FRAME fail(void)
{
    lengths[1] = -1;
    if (!setjmp(back))
        leak();
    lengths[1] = 1;
}

/* The second try has the very arguments of the call that never returned, and a lower stack. */
static void fail_and_retry(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(jump_out, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    for (int round = 0; round < ROUNDS / 2; round++) {
        char *low =
            mmap(NULL, 2 * STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        run_on(low + STACK, fail);
        munmap(low + STACK, STACK);
        run_on(low, task);
        munmap(low, STACK);
        fail();
        large_frame();
    }
}

static void on_signal(int number)
{
    (void)number;
    leak(); // NOLINT(bugprone-signal-handler): raise() is the only source
    on_coroutine = 0;
}

FRAME take_signals(void)
{
    sigaltstack(&(stack_t){.ss_sp = map_stack(), .ss_size = STACK}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    for (int round = 0; round < ROUNDS; round++)
        raise(SIGUSR1); /* RAISED */
}

/* The count is far too large, but MPI stops at the negative length before the array ends. */
static void give_a_wild_count(void)
{
    int *end = (int *)(map_stack() + STACK);
    MPI_Datatype type;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    end[-1] = -1;
    puts(MPI_Type_indexed(100000, end - 2, end - 2, MPI_INT, &type) ? "refused" : "made");
    for (int round = 0; round < ROUNDS; round++)
        leak();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"dummies", try_dummies},
                  {"tasks", run_tasks},
                  {"retry", fail_and_retry},
                  {"signals", take_signals},
                  {"count", give_a_wild_count}};
    MPI_Init(&argc, &argv);
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    printf("made %d\n", made);
    return MPI_Finalize();
}
