#include "shim/capture.h"

#include <string.h>
#include <sys/auxv.h>

#include "shim/common/hash.h"
#include "shim/core/memo.h"
#include "shim/host/memory.h"
#include "shim/host/work_stack.h"
#include "shim/loader/scope.h"
#include "shim/mpi/estimate.h"
#include "shim/mpi/example.h"
#include "shim/stack/modules.h"
#include "shim/trace/trace.h"

enum {
    /* In the stack cache each call has two keys, the second for callbacks. This follows them. */
    NESTING_KEY = 2 * TW_CALL_COUNT,
    SCRIPT_ROW_BITS = 12,
};

_Static_assert(sizeof(struct tw_script) <= TW_WORK_STACK_BYTES, "a script fits the buffer lent");

struct request {
    enum tw_call call;
    const uintptr_t *arguments;
    struct tw_caller caller;
    enum tw_moment moment;
    const struct tw_script *script; /* with `script_key`, for learn_script */
    uint64_t script_key;
    struct tw_site *learnt;
};

struct native_stack {
    struct tw_backtrace backtrace;
    struct tw_wire_frame frames[TW_WIRE_MAX_FRAMES];
    size_t depth;
    size_t interpreter_at; /* the frames before Python's first; SIZE_MAX without Python */
};

/* What the cache holds for the library's own calls, and under NESTING_KEY. */
static struct tw_site in_library, nested, outermost;

struct tw_site tw_site_to_come;

/* The sites of the Python stacks that were seen lately. Only a process that runs Python maps it. */
static _Atomic(struct tw_memo_row *) scripts;

static uint64_t mix(uint64_t key, uint64_t word)
{
    key = (key ^ word) * TW_SCRAMBLE;
    return (key ^ key >> 29) * UINT64_C(0xbf58476d1ce4e5b9) + 1;
}

static uint64_t mix_text(uint64_t key, const char *text)
{
    size_t length = strlen(text);
    uint64_t word;
    for (key = mix(key, length); length >= sizeof word; length -= sizeof word) {
        memcpy(&word, text, sizeof word);
        key = mix(key, word);
        text += sizeof word;
    }
    for (word = 0; length > 0; length--)
        word = word << 8 | (unsigned char)*text++;
    return mix(key, word);
}

static uint64_t key_of(enum tw_call call, const struct tw_wire_frame *frames, size_t depth)
{
    uint64_t key = mix(0, call);
    for (size_t i = 0; i < depth; i++)
        key = mix(mix(key, frames[i].module), frames[i].offset);
    return key;
}

/* If the MPI library made the call, how many frames it takes to tell; else 0. */
static size_t library_depth(enum tw_call call, const struct tw_backtrace *backtrace)
{
    /* The library's calls by public name pass through a tool that was preloaded before us. */
    uintptr_t first_definition = (uintptr_t)tw_loader_global_symbol(tw_calls[call].name);
    for (size_t i = 0; i < backtrace->depth; i++) {
        struct tw_module module = tw_module_at(backtrace->addresses[i] - 1);
        if (module.flags & TW_MODULE_MPI)
            return i + 1;
        if (module.flags & TW_MODULE_MAIN || !tw_module_holds(&module, first_definition))
            break;
    }
    return 0;
}

static void find_modules(struct native_stack *stack)
{
    uintptr_t interpreter = tw_python_code();
    struct tw_module module = {0};
    stack->depth = 0;
    stack->interpreter_at = SIZE_MAX;
    for (size_t i = 0; i < stack->backtrace.depth; i++) {
        uintptr_t address = stack->backtrace.addresses[i];
        if (!tw_module_holds(&module, address - 1))
            module = tw_module_at(address - 1);
        if (stack->interpreter_at == SIZE_MAX && tw_module_holds(&module, interpreter))
            stack->interpreter_at = stack->depth;
        if (address && !module.is_shim)
            stack->frames[stack->depth++] =
                (struct tw_wire_frame){.module = module.id, .offset = address - module.bias};
    }
}

static struct tw_site *add_site(uint64_t key, const struct request *request,
                                const struct native_stack *stack, const struct tw_script *script)
{
    char example[TW_WIRE_MAX_NAME];
    bool is_too_deep = stack->backtrace.end == TW_STACK_TOO_DEEP;
    tw_example_write(request->call, request->arguments, example);
    return tw_site_add(key, &(struct tw_site_description){
                                .call = request->call,
                                .bytes_each = tw_estimate_each(request->call),
                                .elements_each = tw_estimate_elements_each(request->call),
                                .units_each = tw_estimate_request_units(),
                                .truncated = !script && is_too_deep,
                                .example = example,
                                .frames = stack->frames,
                                .depth = script ? stack->interpreter_at : stack->depth,
                                .script = script});
}

static struct tw_site *site_of(const struct request *request, struct native_stack *stack)
{
    find_modules(stack);
    uint64_t key = key_of(request->call, stack->frames, stack->depth);
    struct tw_site *site = tw_site_find(key);
    if (!site && stack->interpreter_at != SIZE_MAX)
        site =
            tw_site_add_scripted(key, key_of(request->call, stack->frames, stack->interpreter_at),
                                 tw_python_is_mpi4py(request->caller.return_address));
    return site ? site : add_site(key, request, stack, NULL);
}

/* How many frames tell this stack from all others. The C library's call of main has only one way
 * to be reached, from the program's entry point, so the two frames beyond it need no checking. */
static size_t telling_depth(const struct tw_backtrace *backtrace)
{
    const size_t entry_size = 64, depth = backtrace->depth;
    const uintptr_t *end = backtrace->addresses + depth;
    if (depth < 4 || end[-1] - getauxval(AT_ENTRY) > entry_size)
        return depth;
    struct tw_module runtime = tw_module_at(end[-2] - 1);
    return !(runtime.flags & TW_MODULE_MAIN) && tw_module_holds(&runtime, end[-3] - 1) ? depth - 2
                                                                                       : depth;
}

static unsigned cache_key(const struct request *request)
{
    return request->call + (request->moment == TW_IN_CALLBACK ? TW_CALL_COUNT : 0);
}

/* Returns the cache's epoch, for remember(). */
static unsigned unwind(const struct request *request, struct tw_backtrace *backtrace)
{
    tw_modules_sweep();
    unsigned epoch = tw_stack_cache_epoch();
    tw_unwind(request->caller, backtrace);
    return epoch;
}

/* `depth` is how many frames decided what was learnt; 0 if it took the whole stack. */
static void remember(unsigned key, const struct request *request,
                     const struct tw_backtrace *backtrace, size_t depth, unsigned epoch)
{
    if (depth || backtrace->end != TW_STACK_UNREADABLE)
        tw_stack_cache_add(key, request->caller, backtrace->addresses,
                           depth ? depth : telling_depth(backtrace), epoch, request->learnt);
}

static void learn_stack(void *data)
{
    struct request *request = data;
    struct native_stack stack;
    tw_trace_start();
    unsigned epoch = unwind(request, &stack.backtrace);
    size_t depth =
        request->moment == TW_IN_CALLBACK ? 0 : library_depth(request->call, &stack.backtrace);
    request->learnt = depth ? &in_library : site_of(request, &stack);
    remember(cache_key(request), request, &stack.backtrace, depth, epoch);
}

static void learn_script(void *data)
{
    struct request *request = data;
    struct native_stack stack;
    unwind(request, &stack.backtrace);
    find_modules(&stack);
    bool scripted = request->script->depth > 0 && stack.interpreter_at != SIZE_MAX;
    request->learnt =
        add_site(request->script_key, request, &stack, scripted ? request->script : NULL);
}

__attribute__((noinline)) struct tw_site *tw_capture_known_script(struct tw_site *native)
{
    uint64_t digest = tw_python_present_digest();
    struct tw_memo_row *rows = atomic_load_explicit(&scripts, memory_order_acquire);
    uintptr_t site =
        digest && rows ? tw_memo_find(rows, SCRIPT_ROW_BITS, mix(native->script_key, digest)) : 0;
    return site ? (struct tw_site *)site : native;
}

static void remember_script(uint64_t key, const struct tw_site *site)
{
    const size_t size = sizeof(struct tw_memo_row) << SCRIPT_ROW_BITS;
    struct tw_memo_row *rows = scripts, *fresh = rows ? NULL : tw_map(size);
    if (fresh && !atomic_compare_exchange_strong(&scripts, &rows, fresh))
        tw_unmap(fresh, size);
    if (scripts)
        tw_memo_add(scripts, SCRIPT_ROW_BITS, key, (uintptr_t)site);
}

/* The site of frames that have just been read. */
static struct tw_site *site_of_script(const struct tw_site *native, struct request *request,
                                      const struct tw_script *script)
{
    uint64_t key = mix(script->depth ? native->script_key : native->key, TW_WIRE_SCRIPT);
    for (const struct tw_script_frame *frame = script->frames;
         frame < script->frames + script->depth; frame++)
        key = mix_text(mix_text(mix(key, frame->line), frame->function), frame->file);
    request->script = script;
    request->script_key = key;
    if (!(request->learnt = tw_site_find(key)))
        tw_work_stack_run(learn_script, request);
    if (script->digest)
        remember_script(mix(native->script_key, script->digest), request->learnt);
    return request->learnt;
}

/* One native stack serves many Python lines, so these are looked at in every call. If they
 * `were_sought` by the fast path, only taking Python's lock can make them known. */
static __attribute__((noinline)) struct tw_site *
script_site(struct tw_site *native, struct request *request, bool were_sought)
{
    static const struct tw_script no_frames;
    enum tw_python_lock lock =
        native->is_mpi4py ? tw_python_lock_state() : TW_PYTHON_LOCK_NOT_NEEDED;
    /* Another thread may hold the lock while it waits for a rank that waits for this call. No
     * datatype call is collective. */
    bool may_wait = lock == TW_PYTHON_LOCK_FREE || request->moment == TW_AFTER_CALL ||
                    tw_calls[request->call].kind == TW_KIND_DATATYPE;
    if (lock == TW_PYTHON_LOCK_SHARED && !may_wait && request->moment == TW_BEFORE_OR_AFTER_CALL)
        return &tw_site_to_come;
    int saved_errno = errno;
    bool takes_lock = lock != TW_PYTHON_LOCK_NOT_NEEDED && may_wait;
    int state = takes_lock ? tw_python_lock() : 0;
    struct tw_site *site = were_sought && !takes_lock ? native : tw_capture_known_script(native);
    struct tw_script *buffer = site == native ? tw_work_stack_borrow() : NULL;
    if (buffer)
        tw_python_capture(buffer);
    if (takes_lock)
        tw_python_unlock(state);
    if (site == native)
        site = site_of_script(native, request, buffer ? buffer : &no_frames);
    if (buffer)
        tw_work_stack_return(buffer);
    errno = saved_errno;
    return site;
}

struct tw_site *tw_capture(struct tw_site *cached, enum tw_call call, const uintptr_t *arguments,
                           struct tw_caller caller, enum tw_moment moment)
{
    struct request request = {
        .call = call, .arguments = arguments, .caller = caller, .moment = moment};
    struct tw_site *site = cached ? cached : tw_stack_cache_find(cache_key(&request), caller.frame);
    if (!site) {
        tw_work_stack_run(learn_stack, &request);
        site = request.learnt;
    }
    if (site == &in_library)
        return NULL;
    return site->total ? site : script_site(site, &request, cached != NULL);
}

static void learn_nesting(void *data)
{
    struct request *request = data;
    struct tw_backtrace backtrace;
    unsigned epoch = unwind(request, &backtrace);
    size_t depth = 0;
    for (size_t i = 0; i < backtrace.depth && !depth; i++)
        depth = tw_module_at(backtrace.addresses[i] - 1).is_shim ? i + 1 : 0;
    /* A tool that was built without unwind tables hides the wrapper that called it. */
    request->learnt = depth || backtrace.end == TW_STACK_NO_TABLES ? &nested : &outermost;
    remember(NESTING_KEY, request, &backtrace, depth, epoch);
}

bool tw_capture_is_nested(struct tw_caller caller)
{
    struct request request = {.caller = caller,
                              .learnt = tw_stack_cache_find(NESTING_KEY, caller.frame)};
    if (!request.learnt)
        tw_work_stack_run(learn_nesting, &request);
    return request.learnt == &nested;
}
