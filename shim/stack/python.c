#include "shim/stack/python.h"

#include <pthread.h>
#include <string.h>

#include "shim/host/work_stack.h"
#include "shim/loader/scope.h"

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
    void (*hold)(void *);
    void (*drop)(void *);
    bool complete;
} python;

enum attribute {
    F_CODE,
    F_BACK,
    CO_NAME,
    CO_FILENAME,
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
    python.hold = need("Py_IncRef");
    python.drop = need("Py_DecRef");
}

uintptr_t tw_python_code(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    void *code = tw_loader_global_symbol("PyEval_GetFrame");
    if (code)
        pthread_once(&once, resolve);
    return code && python.complete ? (uintptr_t)code : 0;
}

static const char *text_of(void *code, void *name)
{
    void *string = code ? python.attribute(code, name) : NULL;
    const char *text = string ? python.utf8(string) : NULL;
    python.drop(string);
    return text ? text : "?";
}

static void *caller_of(void *frame, void *const names[ATTRIBUTES])
{
    if (python.caller_of)
        return python.caller_of(frame);
    /* The outermost frame's f_back is None, which has no f_code. */
    void *caller = python.attribute(frame, names[F_BACK]);
    void *code = caller ? python.attribute(caller, names[F_CODE]) : NULL;
    python.drop(code ? code : caller);
    return code ? caller : NULL;
}

static void walk(struct tw_script *script, void *const names[ATTRIBUTES])
{
    void *frame = python.current_frame();
    python.hold(frame);
    while (frame && script->depth < TW_WIRE_MAX_FRAMES) {
        void *code =
            python.code_of ? python.code_of(frame) : python.attribute(frame, names[F_CODE]);
        int line = python.line_of(frame);
        script->frames[script->depth++] = (struct tw_script_frame){
            text_of(code, names[CO_NAME]), text_of(code, names[CO_FILENAME]), line > 0 ? line : 0};
        python.drop(code);
        void *caller = caller_of(frame, names);
        python.drop(frame);
        frame = caller;
    }
    script->truncated = frame != NULL;
    python.drop(frame);
}

void tw_python_capture(struct tw_script *script)
{
    static const char *const spellings[] = {"f_code", "f_back", "co_name", "co_filename"};
    script->depth = 0;
    script->truncated = false;
    /* PyGILState_Check would say yes wherever subinterpreters have switched its check off. */
    void *running = python.is_initialized() ? python.running_thread() : NULL;
    if (!running || running != python.this_thread())
        return;
    void *type, *value, *traceback, *names[ATTRIBUTES] = {0};
    python.fetch_error(&type, &value, &traceback);
    /* In 3.11, asking for a frame can start a collection, which would run the program's code. */
    bool was_collecting = python.start_collecting && python.stop_collecting();
    /* Not kept between calls: a program may end its interpreter and start another. */
    bool named = true;
    for (size_t i = python.code_of && python.caller_of ? CO_NAME : 0; i < ATTRIBUTES; i++)
        named &= (names[i] = python.intern(spellings[i])) != NULL;
    if (named)
        walk(script, names);
    for (size_t i = 0; i < ATTRIBUTES; i++)
        python.drop(names[i]);
    if (was_collecting)
        python.start_collecting();
    python.restore_error(type, value, traceback);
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

void tw_python_capture_unlocked(struct tw_script *script)
{
    int state = python.lock();
    tw_python_capture(script);
    python.unlock(state);
}
