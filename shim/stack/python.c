#include "shim/stack/python.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "shim/loader/scope.h"
#include "shim/stack/python_digest.h"

/* All of it is in CPython 3.6 and later, but for those marked. */
static struct {
    int (*is_initialized)(void);
    void *(*running_thread)(void);
    void *(*this_thread)(void);
    void *(*first_interpreter)(void);
    void *(*first_thread)(void *);
    void *(*next_thread)(void *);
    int (*lock)(void);
    void (*unlock)(int);
    void *(*pending_error)(void);
    void (*fetch_error)(void **, void **, void **);
    void (*restore_error)(void *, void *, void *);
    void *(*current_frame)(void);
    int (*line_of)(void *);
    void *(*code_of)(void *);      /* 3.9 */
    void *(*caller_of)(void *);    /* 3.9 */
    int (*stop_collecting)(void);  /* 3.10 */
    int (*start_collecting)(void); /* 3.10 */
    void *(*attribute)(void *, void *);
    void *(*intern)(const char *);
    const char *(*utf8)(void *);
    intptr_t (*hash)(void *);
    void *(*type_of)(void *);
    int (*line_at)(void *, int);
    void (*hold)(void *);
    void (*drop)(void *);
    const char *(*version)(void);
    const void *code_type, *string_type, *bytes_type, *none;
    bool complete;
} python;

enum attribute {
    F_CODE = TW_CODE_TEXTS, /* the texts of a code object come first */
    F_BACK,
    ATTRIBUTES
};

static void *need(const char *name)
{
    void *symbol = tw_loader_global_symbol(name);
    python.complete &= symbol != NULL;
    return symbol;
}

static void resolve(void)
{
    python.complete = true;
    python.is_initialized = need("Py_IsInitialized");
    if (!(python.running_thread = tw_loader_global_symbol("PyThreadState_GetUnchecked")))
        python.running_thread = need("_PyThreadState_UncheckedGet");
    python.this_thread = need("PyGILState_GetThisThreadState");
    python.first_interpreter = need("PyInterpreterState_Head");
    python.first_thread = need("PyInterpreterState_ThreadHead");
    python.next_thread = need("PyThreadState_Next");
    python.lock = need("PyGILState_Ensure");
    python.unlock = need("PyGILState_Release");
    python.pending_error = need("PyErr_Occurred");
    python.fetch_error = need("PyErr_Fetch");
    python.restore_error = need("PyErr_Restore");
    python.current_frame = need("PyEval_GetFrame");
    python.line_of = need("PyFrame_GetLineNumber");
    python.code_of = tw_loader_global_symbol("PyFrame_GetCode");
    python.caller_of = tw_loader_global_symbol("PyFrame_GetBack");
    python.stop_collecting = tw_loader_global_symbol("PyGC_Disable");
    python.start_collecting = tw_loader_global_symbol("PyGC_Enable");
    python.attribute = need("PyObject_GetAttr");
    python.intern = need("PyUnicode_InternFromString");
    python.utf8 = need("PyUnicode_AsUTF8");
    python.hash = need("PyObject_Hash");
    python.type_of = need("PyObject_Type");
    python.line_at = need("PyCode_Addr2Line");
    python.hold = need("Py_IncRef");
    python.drop = need("Py_DecRef");
    python.version = need("Py_GetVersion");
    python.code_type = need("PyCode_Type");
    python.string_type = need("PyUnicode_Type");
    python.bytes_type = need("PyBytes_Type");
    python.none = need("_Py_NoneStruct");
}

static atomic_bool is_present;

uintptr_t tw_python_code(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    void *code = tw_loader_global_symbol("PyEval_GetFrame");
    if (code)
        pthread_once(&once, resolve);
    is_present = code != NULL;
    return code && python.complete ? (uintptr_t)code : 0;
}

bool tw_python_is_present(void)
{
    return atomic_load_explicit(&is_present, memory_order_relaxed);
}

/* A subclass would hash itself by the program's own code, and not keep the result. */
static bool hash_text(void *text, const void *plain_type, uint64_t *hash)
{
    void *type = text ? python.type_of(text) : NULL;
    python.drop(type);
    if (type == plain_type)
        *hash = python.hash(text);
    return type == plain_type;
}

/* With `facts`, it also hashes the texts of the frame's code, as a digest needs. Returns whether it
 * has. */
static bool describe(void *frame, void *const names[ATTRIBUTES], struct tw_script_frame *shown,
                     struct tw_python_frame *facts)
{
    void *code = python.code_of ? python.code_of(frame) : python.attribute(frame, names[F_CODE]);
    const char *texts[TW_CODE_TEXTS] = {0};
    bool is_hashed = code && facts;
    if (is_hashed)
        *facts = (struct tw_python_frame){(uintptr_t)frame, (uintptr_t)code,
                                          .first_line = python.line_at(code, -1)};
    for (size_t i = 0; code && i < (is_hashed ? TW_CODE_TEXTS : TW_CODE_LINES); i++) {
        void *text = python.attribute(code, names[i]);
        bool is_string = i != TW_CODE_LINES;
        texts[i] = text && is_string ? python.utf8(text) : NULL;
        is_hashed = is_hashed && hash_text(text, is_string ? python.string_type : python.bytes_type,
                                           &facts->hashes[i]);
        python.drop(text);
    }
    python.drop(code);
    int line = python.line_of(frame);
    *shown = (struct tw_script_frame){texts[TW_CODE_NAME] ? texts[TW_CODE_NAME] : "?",
                                      texts[TW_CODE_FILE] ? texts[TW_CODE_FILE] : "?",
                                      line > 0 ? line : 0};
    return is_hashed;
}

static void *caller_of(void *frame, void *const names[ATTRIBUTES])
{
    if (python.caller_of)
        return python.caller_of(frame);
    void *caller = python.attribute(frame, names[F_BACK]);
    if (caller != python.none)
        return caller;
    python.drop(caller);
    return NULL;
}

static int minor_version(void)
{
    const char *version = python.version();
    return strncmp(version, "3.", 2) == 0 ? (int)strtol(version + 2, NULL, 10) : 0;
}

static void walk(struct tw_script *script, void *thread, void *const names[ATTRIBUTES])
{
    struct tw_python_sample sample = {.thread = thread, .code_type = python.code_type};
    bool is_hashed = !tw_python_digest_is_off();
    void *frame = python.current_frame();
    python.hold(frame);
    while (frame && script->depth < TW_WIRE_MAX_FRAMES) {
        struct tw_python_frame facts;
        is_hashed =
            describe(frame, names, &script->frames[script->depth++], is_hashed ? &facts : NULL);
        if (is_hashed && sample.depth < sizeof sample.frames / sizeof *sample.frames)
            sample.frames[sample.depth++] = facts;
        void *caller = caller_of(frame, names);
        python.drop(frame);
        frame = caller;
    }
    script->truncated = frame != NULL;
    python.drop(frame);
    /* Without memory for a frame's object, the walk has ended early. */
    if (!is_hashed || !script->depth || python.pending_error())
        return;
    if (tw_python_digest_wants_sample()) {
        sample.minor_version = minor_version();
        tw_python_digest_prepare(&sample);
    }
    script->digest = tw_python_digest(thread);
}

/* This thread's state if it holds the lock, or NULL. PyGILState_Check would say yes wherever
 * subinterpreters have switched its check off. */
static void *locked_thread(void)
{
    void *running = python.is_initialized() ? python.running_thread() : NULL;
    return running && running == python.this_thread() ? running : NULL;
}

void tw_python_capture(struct tw_script *script)
{
    /* The table of lines got its new name in 3.10. */
    const char *const spellings[] = {
        [TW_CODE_FILE] = "co_filename",
        [TW_CODE_NAME] = "co_name",
        [TW_CODE_LINES] = python.start_collecting ? "co_linetable" : "co_lnotab",
        [F_CODE] = "f_code",
        [F_BACK] = "f_back",
    };
    script->depth = script->digest = 0;
    script->truncated = false;
    void *thread = locked_thread();
    if (!thread)
        return;
    void *type, *value, *traceback, *names[ATTRIBUTES] = {0};
    python.fetch_error(&type, &value, &traceback);
    /* In 3.11, asking for a frame can start a collection, which would run the program's code. */
    bool was_collecting = python.start_collecting && python.stop_collecting();
    /* Not kept between calls: a program may end its interpreter and start another. */
    bool named = true;
    for (size_t i = 0; i < (python.code_of && python.caller_of ? F_CODE : ATTRIBUTES); i++)
        named &= (names[i] = python.intern(spellings[i])) != NULL;
    if (named)
        walk(script, thread, names);
    for (size_t i = 0; i < ATTRIBUTES; i++)
        python.drop(names[i]);
    if (was_collecting)
        python.start_collecting();
    python.restore_error(type, value, traceback);
}

uint64_t tw_python_present_digest(void)
{
    void *thread = locked_thread();
    return thread ? tw_python_digest(thread) : 0;
}

struct caller {
    uintptr_t return_address;
    bool is_mpi4py;
};

static void name_caller(void *data)
{
    struct caller *caller = data;
    const struct link_map *object = tw_object_at(caller->return_address);
    caller->is_mpi4py = object && strstr(object->l_name, "/mpi4py/MPI.");
}

bool tw_python_is_mpi4py(const void *return_address)
{
    struct caller caller = {.return_address = (uintptr_t)return_address};
    tw_loader_visit(name_caller, &caller);
    return caller.is_mpi4py;
}

enum tw_python_lock tw_python_lock_state(void)
{
    void *own = python.is_initialized() ? python.this_thread() : NULL;
    if (!own || own == python.running_thread())
        return TW_PYTHON_LOCK_NOT_NEEDED;
    bool is_alone =
        python.first_thread(python.first_interpreter()) == own && !python.next_thread(own);
    return is_alone ? TW_PYTHON_LOCK_FREE : TW_PYTHON_LOCK_SHARED;
}

int tw_python_lock(void)
{
    return python.lock();
}

void tw_python_unlock(int state)
{
    python.unlock(state);
}
