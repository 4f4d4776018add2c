#include "shim/capture.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

#include "shim/example.h"
#include "shim/rank.h"
#include "shim/stack/modules.h"

_Static_assert(2 * TW_CALL_COUNT <= TW_STACK_CACHE_KEYS, "each call has two keys in the cache");

struct request {
    enum tw_call call;
    const uintptr_t *arguments;
    struct tw_caller caller;
    bool callback;
};

struct native_stack {
    struct tw_backtrace backtrace;
    struct tw_wire_frame frames[TW_WIRE_MAX_FRAMES];
    size_t depth;
    size_t interpreter_at; /* the frames before Python's first; SIZE_MAX without Python */
};

/* What the cache holds for the library's own calls. */
static struct tw_site in_library;

static uint64_t mix(uint64_t key, uint64_t word)
{
    key = (key ^ word) * UINT64_C(0x9e3779b97f4a7c15);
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
    uintptr_t first_definition = (uintptr_t)dlsym(RTLD_DEFAULT, tw_calls[call].name);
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
        if (!module.is_shim)
            stack->frames[stack->depth++] =
                (struct tw_wire_frame){.module = module.id, .offset = address - module.bias};
    }
}

static struct tw_site *add_site(uint64_t key, const struct request *request,
                                const struct native_stack *stack, const struct tw_script *script)
{
    char example[TW_WIRE_MAX_NAME];
    tw_example_write(request->call, request->arguments, example);
    return tw_site_add(
        key, &(struct tw_site_description){.call = request->call,
                                           .truncated = !script && stack->backtrace.truncated,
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
            tw_site_add_scripted(key, key_of(request->call, stack->frames, stack->interpreter_at));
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
    return request->call + (request->callback ? TW_CALL_COUNT : 0);
}

static __attribute__((noinline)) struct tw_site *learn_stack(const struct request *request)
{
    struct tw_visit visit = tw_visit_begin();
    struct native_stack stack;
    tw_rank_begin_trace();
    tw_modules_sweep();
    unsigned epoch = tw_stack_cache_epoch();
    tw_unwind(request->caller, &stack.backtrace);
    size_t depth = request->callback ? 0 : library_depth(request->call, &stack.backtrace);
    struct tw_site *site = depth ? &in_library : site_of(request, &stack);
    tw_stack_cache_add(cache_key(request), request->caller, stack.backtrace.addresses,
                       depth ? depth : telling_depth(&stack.backtrace), epoch, site);
    tw_visit_end(visit);
    return site;
}

static __attribute__((noinline)) struct tw_site *
learn_script(uint64_t key, const struct request *request, const struct tw_script *script)
{
    struct tw_visit visit = tw_visit_begin();
    struct native_stack stack;
    tw_unwind(request->caller, &stack.backtrace);
    find_modules(&stack);
    bool scripted = script->depth > 0 && stack.interpreter_at != SIZE_MAX;
    struct tw_site *site = add_site(key, request, &stack, scripted ? script : NULL);
    tw_visit_end(visit);
    return site;
}

/* One native stack serves many Python lines, so these are read at every call. */
static __attribute__((noinline)) struct tw_site *script_site(const struct tw_site *native,
                                                             const struct request *request)
{
    int saved_errno = errno;
    struct tw_script script;
    if (request->call == TW_CALL_File_get_view)
        tw_python_capture_unlocked(&script, request->caller.return_address);
    else
        tw_python_capture(&script);
    uint64_t key = mix(script.depth ? native->script_key : native->key, TW_WIRE_SCRIPT);
    for (const struct tw_script_frame *frame = script.frames; frame < script.frames + script.depth;
         frame++)
        key = mix_text(mix_text(mix(key, frame->line), frame->function), frame->file);
    struct tw_site *site = tw_site_find(key);
    errno = saved_errno;
    return site ? site : learn_script(key, request, &script);
}

static struct tw_site *resolve(struct tw_site *cached, const struct request *request)
{
    struct tw_site *site =
        cached ? cached : tw_stack_cache_find(cache_key(request), request->caller.frame);
    if (!site)
        site = learn_stack(request);
    if (site == &in_library)
        return NULL;
    return site->total ? site : script_site(site, request);
}

struct tw_site *tw_capture(struct tw_site *cached, enum tw_call call, const uintptr_t *arguments,
                           struct tw_caller caller)
{
    return resolve(cached, &(struct request){call, arguments, caller, false});
}

struct tw_site *tw_capture_callback(enum tw_call call, const uintptr_t *arguments,
                                    struct tw_caller caller)
{
    return resolve(NULL, &(struct request){call, arguments, caller, true});
}
