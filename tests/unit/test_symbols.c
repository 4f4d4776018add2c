/* The symbol service, on copies of this very program, which also plays its children. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "symbols/elf_file.h"
#include "symbols/protocol.h"
#include "symbols/symbols.h"

#define MISCHIEF "TW_TEST_MISCHIEF"

static struct tw_symbols *symbols;
static struct tw_stack stack;
static struct tw_wire_module module;
static char path[64], *program;
static size_t program_size;
static uint64_t offset;
static uint32_t line;

static int take_bias(struct dl_phdr_info *object, size_t size, void *bias)
{
    (void)size;
    *(uint64_t *)bias = object->dlpi_addr;
    return 1;
}

__attribute__((noinline)) static void note_caller(uint32_t caller_line)
{
    uint64_t bias = 0;
    dl_iterate_phdr(take_bias, &bias);
    offset = (uintptr_t)__builtin_return_address(0) - bias;
    line = caller_line;
}

static int read_self(void **state)
{
    (void)state;
    note_caller(__LINE__);
    program = tw_file_read("/proc/self/exe", SIZE_MAX / 2, &program_size, NULL);
    return program ? 0 : -1;
}

static int forget_self(void **state)
{
    (void)state;
    free(program);
    return 0;
}

static void restart(const char *child, double timeout)
{
    tw_symbols_destroy(symbols);
    symbols = tw_symbols_create(child, timeout, NULL);
    assert_non_null(symbols);
}

static int set_up(void **state)
{
    (void)state;
    snprintf(path, sizeof path, "/tmp/tw-symbols-XXXXXX");
    int fd = mkstemp(path);
    assert_int_equal(tw_file_write_all(fd, program, program_size), 0);
    struct tw_elf_file *file = tw_elf_file_adopt(fd);
    const void *id;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    module = (struct tw_wire_module){.flags = TW_MODULE_MAIN,
                                     .build_id_size = tw_elf_file_build_id(file, &id),
                                     .inode = file->status.st_ino,
                                     .loaded_ns = now.tv_sec * UINT64_C(1000000000) + now.tv_nsec};
    memcpy(module.build_id, id, module.build_id_size);
    tw_elf_file_close(file);
    restart(NULL, TW_SYMBOLS_TIMEOUT);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    tw_symbols_destroy(symbols);
    symbols = NULL;
    tw_stack_clear(&stack);
    unsetenv(MISCHIEF);
    unlink(path);
    return 0;
}

static struct tw_raw_frame frame_in(const char *file, uid_t owner, int fd)
{
    return (struct tw_raw_frame){.object = tw_symbols_add_object(symbols, owner, &module, file, fd),
                                 .offset = offset};
}

static void resolve(const struct tw_raw_frame *frames, size_t count)
{
    tw_stack_clear(&stack);
    assert_int_equal(tw_symbols_resolve(symbols, frames, count, &stack), 0);
}

static void expect_frame(struct tw_raw_frame frame, bool is_known)
{
    resolve(&frame, 1);
    assert_int_equal(stack.depth, 1);
    assert_int_equal(stack.frames[0].offset, offset);
    assert_int_equal(stack.frames[0].line, is_known ? line : 0);
    assert_string_equal(stack.frames[0].function ? stack.frames[0].function : "",
                        is_known ? "read_self" : "");
}

static void finds_the_line(void **state)
{
    (void)state;
    expect_frame(frame_in(path, geteuid(), -1), true);
    assert_string_equal(tw_text_basename(stack.frames[0].file), "test_symbols.c");
    assert_string_equal(stack.frames[0].object, path);
    assert_true(stack.frames[0].user);
}

static void a_descriptor_outlives_the_path(void **state)
{
    (void)state;
    struct tw_raw_frame frame = frame_in(path, geteuid(), open(path, O_RDONLY | O_CLOEXEC));
    unlink(path);
    expect_frame(frame, true);
}

static void another_users_path_is_not_opened(void **state)
{
    (void)state;
    expect_frame(frame_in(path, geteuid(), -1), true);
    expect_frame(frame_in(path, geteuid() + 1, -1), false);
    expect_frame(frame_in(path, geteuid() + 1, open(path, O_RDONLY | O_CLOEXEC)), true);
}

static void another_build_gives_no_line(void **state)
{
    (void)state;
    expect_frame(frame_in(path, geteuid(), -1), true);
    module.build_id[0] ^= 1;
    expect_frame(frame_in(path, geteuid(), open(path, O_RDONLY | O_CLOEXEC)), false);
}

static void erase_build_id(void)
{
    char *id = memmem(program, program_size, module.build_id, module.build_id_size);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    /* The note's type and its owner, "GNU", come just before. */
    assert_int_equal(pwrite(fd, "\0\0\0\0", 4, id - program - 8), 4);
    close(fd);
    module.build_id_size = 0;
}

static void without_a_build_id_a_file_written_since_gives_no_line(void **state)
{
    (void)state;
    erase_build_id();
    module.loaded_ns -= UINT64_C(60000000000);
    expect_frame(frame_in(path, geteuid(), -1), false);
    module.loaded_ns = UINT64_MAX;
    expect_frame(frame_in(path, geteuid(), -1), true);
    module.inode++;
    expect_frame(frame_in(path, geteuid(), -1), false);
}

static void what_is_no_program_gives_offsets(void **state)
{
    (void)state;
    assert_int_equal(truncate(path, 100), 0);
    expect_frame(frame_in(path, geteuid(), -1), false);
    assert_int_equal(unlink(path) + mkfifo(path, 0600), 0);
    module.inode++;
    expect_frame(frame_in(path, geteuid(), -1), false);
    expect_frame(frame_in("/gone/\xff", geteuid(), -1), false);
    assert_string_equal(stack.frames[0].object, "/gone/?");
}

static void a_failing_child_costs_only_the_names(void **state)
{
    static const char *const kinds[] = {"die", "babble", "hang"};
    (void)state;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        tw_symbols_destroy(symbols);
        symbols = NULL;
        setenv(MISCHIEF, kinds[i], 1);
        restart(NULL, 0.1);
        expect_frame(frame_in(path, geteuid(), -1), false);
    }
    restart("/gone", 0.05);
    expect_frame(frame_in(path, geteuid(), -1), false);
}

static void python_frames_replace_the_interpreters(void **state)
{
    (void)state;
    module.flags = 0;
    const struct tw_raw_frame frames[] = {
        {.function = "Create", .file = "/e/site-packages/mpi4py/util/dtlib.py", .line = 1},
        {.function = "plan", .file = "/e/site-packages/fft/plan.py", .line = 2},
        {.function = "<module>", .file = "model.py", .line = 3},
        {.function = "_run", .file = "<frozen runpy>", .line = 4},
        frame_in("/gone/libmpifort.so.12", geteuid(), -1),
        frame_in(path, geteuid(), -1),
        frame_in("/gone/libpython3.13.so", geteuid(), -1),
        frame_in("/gone/libc.so.6", geteuid(), -1),
    };
    resolve(frames, sizeof frames / sizeof *frames);
    assert_int_equal(stack.depth, 3);
    assert_string_equal(stack.frames[0].function, "read_self");
    assert_string_equal(stack.frames[1].function, "plan");
    assert_true(!stack.frames[1].user && stack.frames[2].user);
}

static void every_request_is_answered_once(void **state)
{
    enum {
        REQUESTS = 2000
    };
    int answers[REQUESTS] = {0};
    (void)state;
    for (size_t i = 0; i < REQUESTS; i++) {
        struct tw_raw_frame frame = frame_in(i % 3 ? path : "/gone", geteuid(), -1);
        frame.offset += i % 50;
        assert_int_equal(tw_symbols_request(symbols, &frame, 1, &answers[i]), 0);
        tw_symbols_release_object(symbols, frame.object);
    }
    for (size_t collected = 0; collected < REQUESTS;) {
        assert_int_equal(poll(&(struct pollfd){tw_symbols_fd(symbols), POLLIN, 0}, 1, 90000), 1);
        for (void *ticket; tw_symbols_next(symbols, &ticket, &stack); collected++) {
            assert_int_equal(++*(int *)ticket, 1);
            tw_stack_clear(&stack);
        }
    }
}

static int play_child(const char *mischief)
{
    struct tw_query query;
    if (!mischief)
        return tw_service_run(STDIN_FILENO, NULL) != 0;
    send(STDIN_FILENO, "{}", 2, 0);
    recv(STDIN_FILENO, &query, sizeof query, 0);
    if (strcmp(mischief, "babble") == 0)
        send(STDIN_FILENO, "{[", 2, 0);
    if (strcmp(mischief, "die") != 0)
        recv(STDIN_FILENO, &query, sizeof query, 0);
    return 1;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "symbolize") == 0)
        return play_child(getenv(MISCHIEF));
    const struct CMUnitTest tests[] = {
        TEST(finds_the_line),
        TEST(a_descriptor_outlives_the_path),
        TEST(another_users_path_is_not_opened),
        TEST(another_build_gives_no_line),
        TEST(without_a_build_id_a_file_written_since_gives_no_line),
        TEST(what_is_no_program_gives_offsets),
        TEST(a_failing_child_costs_only_the_names),
        TEST(python_frames_replace_the_interpreters),
        TEST(every_request_is_answered_once),
    };
    return cmocka_run_group_tests(tests, read_self, forget_self);
}
