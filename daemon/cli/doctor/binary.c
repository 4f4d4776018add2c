#include "cli/doctor/diagnosis.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "cli/doctor/probe.h"
#include "symbols/debug_file.h"

static bool is_for_same_processor(const struct tw_elf_file *a, const struct tw_elf_file *b)
{
    GElf_Ehdr first, second;
    return gelf_getehdr(a->elf, &first) && gelf_getehdr(b->elf, &second) &&
           first.e_machine == second.e_machine && gelf_getclass(a->elf) == gelf_getclass(b->elf);
}

static bool gains_privileges(const struct tw_elf_file *file)
{
    const struct stat *status = &file->status;
    return (status->st_mode & S_ISUID && status->st_uid != getuid()) ||
           (status->st_mode & S_ISGID && status->st_gid != getgid()) ||
           (getuid() != 0 && fgetxattr(file->fd, "security.capability", NULL, 0) > 0);
}

/* Returns whether the shim can come between the program and MPI. */
static bool check_linking(struct tw_diagnosis *diagnosis, const struct tw_elf_file *file,
                          const struct tw_elf_file *self)
{
    static const char relink[] = "link with the shared MPI library: no -static, no libmpi*.a";
    unsigned before = diagnosis->problems;
    diagnosis->topic = "linking";
    if (!is_for_same_processor(file, self))
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM, "build and run typewatch where the program runs",
                    "it is for another kind of processor than this typewatch");
    else if (!tw_elf_file_needs(file, "*"))
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM, relink,
                    "it is statically linked, so no shim can be loaded into it");
    else if (tw_elf_file_loader(file) && tw_doctor_holds_mpi(file))
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM, relink,
                    "MPI is statically linked into it, so its calls never reach the shim");
    else if (gains_privileges(file))
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM, "run a plain copy of it",
                    "it is set-uid, set-gid or has capabilities, so LD_PRELOAD is ignored");
    else
        tw_diagnose(diagnosis, TW_GRADE_OK, NULL, "dynamic");
    return diagnosis->problems == before;
}

/* Reads a line of the loader's list: "\tNAME => PATH (ADDRESS)" or "\tNAME => not found". */
static void take_library(struct tw_diagnosis *diagnosis, char *line, struct tw_list *libraries)
{
    static const char arrow[] = " => ";
    char *name = line + strspn(line, "\t"), *path = strstr(name, arrow);
    if (path) {
        *path = '\0';
        path += strlen(arrow);
    } else {
        path = name;
    }
    char *address = strrchr(path, '(');
    if (strcmp(path, "not found") == 0) {
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM,
                    "load the modules that it was built with, or set LD_LIBRARY_PATH",
                    "it needs %s, which is not found", name);
    } else if (address && address > path) {
        address[-1] = '\0';
        tw_list_append(libraries, path);
    }
    if (strncmp(name, "libasan.so", strlen("libasan.so")) == 0)
        tw_diagnose(diagnosis, TW_GRADE_NOTE,
                    "use 'typewatch run', or set ASAN_OPTIONS=verify_asan_link_order=0",
                    "it has AddressSanitizer, which refuses to start under plain LD_PRELOAD");
}

/* As ldd does, but always with the system's loader, whichever the program names. */
static void check_libraries(struct tw_diagnosis *diagnosis, const char *path, const char *loader)
{
    struct tw_list lines = {0}, libraries = {0};
    unsigned before = diagnosis->problems;
    const char *argv[] = {"env",  "-u", "LD_PRELOAD", "LD_TRACE_LOADED_OBJECTS=1",
                          loader, path, NULL};
    if (!tw_probe_command(argv, &lines))
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM, "check that it starts without typewatch",
                    "the loader refuses it: %s", tw_probe_complaint(&lines));
    for (size_t i = 0; i < lines.count; i++)
        take_library(diagnosis, lines.items[i], &libraries);
    if (!tw_doctor_check_mpi(diagnosis, &libraries) && diagnosis->problems == before) {
        diagnosis->topic = "mpi";
        tw_diagnose(
            diagnosis, TW_GRADE_PROBLEM,
            "name the program that it starts or the plugin that it loads; or link MPI shared",
            "it links no shared MPI library: it may be a launcher, hold MPI statically, or call it "
            "through dlsym or ctypes.CDLL, which cannot be seen");
    }
    tw_list_clear(&libraries, NULL);
    tw_list_clear(&lines, free);
}

static void check_debug_data(struct tw_diagnosis *diagnosis, const struct tw_elf_file *file,
                             const char *path)
{
    diagnosis->topic = "debug data";
    if (tw_elf_file_has_debug_data(file)) {
        tw_diagnose(diagnosis, TW_GRADE_OK, NULL, "in the program");
        return;
    }
    struct tw_elf_file *separate = tw_debug_file_find(file, path, true);
    if (separate)
        tw_diagnose(diagnosis, TW_GRADE_OK, NULL, "in a separate file");
    else if (tw_elf_file_symbols(file, SHT_SYMTAB).data)
        tw_diagnose(diagnosis, TW_GRADE_NOTE, "compile with -g; any -O level will do",
                    "none: stacks will show functions and offsets, but no lines");
    else
        tw_diagnose(diagnosis, TW_GRADE_NOTE, "compile with -g, and do not strip it",
                    "none, and no symbols: stacks will show only offsets");
    tw_elf_file_close(separate);
}

void tw_doctor_check_binary(struct tw_diagnosis *diagnosis, const struct tw_elf_file *file,
                            const char *path)
{
    char real[PATH_MAX];
    path = realpath(path, real) ? real : path; /* $ORIGIN and debug links go by where it leads */
    struct tw_elf_file *self = tw_elf_file_open("/proc/self/exe");
    const char *loader = self ? tw_elf_file_loader(self) : NULL;
    if (!loader)
        tw_diagnose(diagnosis, TW_GRADE_NOTE, "mount /proc, and make typewatch's file readable",
                    "its libraries were not checked: the system's loader is unknown");
    else if (check_linking(diagnosis, file, self))
        check_libraries(diagnosis, path, loader);
    check_debug_data(diagnosis, file, path);
    tw_elf_file_close(self);
}
