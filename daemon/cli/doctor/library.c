#include "cli/doctor/diagnosis.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/doctor/probe.h"
#include "client/locate.h"
#include "shim/common/abi.h"

enum {
    VERSION_SIZE = 16384 /* more than any MPI_MAX_LIBRARY_VERSION_STRING */
};

static bool defines(const struct tw_elf_file *file, unsigned table, const char *wanted)
{
    struct tw_elf_symbols symbols = tw_elf_file_symbols(file, table);
    GElf_Sym symbol;
    for (const char *name; (name = tw_elf_symbols_next(&symbols, &symbol));)
        if (strcmp(name, wanted) == 0)
            return true;
    return false;
}

/* A static link keeps only the routines that are called, and the shim defines the watched ones. */
bool tw_doctor_holds_mpi(const struct tw_elf_file *file)
{
    static const char *const signs[] = {"PMPI_Comm_rank", "PMPI_Comm_size", "PMPI_Init",
                                        "PMPI_Init_thread", "PMPI_Session_init"};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (defines(file, SHT_DYNSYM, signs[i]) || defines(file, SHT_SYMTAB, signs[i]))
            return true;
    return false;
}

static bool is_mpi_library(const char *path)
{
    struct tw_elf_file *file = tw_elf_file_open(path);
    bool found = defines(file, SHT_DYNSYM, "PMPI_Comm_rank");
    tw_elf_file_close(file);
    return found;
}

static const char *const families[] = {[TW_ABI_UNKNOWN] = "",
                                       [TW_ABI_MPICH] = "MPICH",
                                       [TW_ABI_OPEN_MPI] = "Open MPI",
                                       [TW_ABI_STANDARD] = "standard"};

static void *loaded; /* in the probe's process only */

static void *find_in_loaded(const char *name)
{
    return dlsym(loaded, name);
}

/* Prints the family, then the version, which may be asked for before MPI_Init. */
static int introduce(const void *path)
{
    static char version[VERSION_SIZE];
    if (!(loaded = dlopen(path, RTLD_LAZY | RTLD_LOCAL))) {
        puts(dlerror());
        return 1;
    }
    int (*get_version)(char *, int *) = find_in_loaded("PMPI_Get_library_version");
    if (get_version)
        get_version(version, &(int){0});
    version[strcspn(version, "\n")] = '\0';
    puts(families[tw_abi_identify(find_in_loaded, version)]);
    version[strcspn(version, ",")] = '\0';
    for (const char *word = strtok(version, " \t"); word; word = strtok(NULL, " \t"))
        printf("%s ", word);
    putchar('\n');
    return 0;
}

/* Under the other family's launcher every process runs alone, as rank 0 of 1. */
static void check_launcher(struct tw_diagnosis *diagnosis, const char *family)
{
    char found[PATH_MAX];
    if (!tw_locate_program("mpiexec", found))
        return;
    const char *owner = families[tw_locate_launcher_family(found)];
    diagnosis->topic = "launcher";
    if (owner[0] && strcmp(family, families[TW_ABI_STANDARD]) != 0 && strcmp(owner, family) != 0)
        tw_diagnose(diagnosis, TW_GRADE_NOTE, "use the mpiexec that came with the program's MPI",
                    "%s is %s's: under it each process would run alone, as rank 0", found, owner);
}

static void check_library(struct tw_diagnosis *diagnosis, const char *path)
{
    struct tw_list lines = {0};
    diagnosis->topic = "mpi";
    if (!tw_probe_call(introduce, path, &lines) || lines.count < 2) {
        tw_diagnose(diagnosis, TW_GRADE_NOTE, "try it where the job runs, with its modules loaded",
                    "%s does not say which MPI it is: %s", path, tw_probe_complaint(&lines));
    } else {
        const char *family = lines.items[lines.count - 2], *version = lines.items[lines.count - 1];
        if (family[0]) {
            tw_diagnose(diagnosis, TW_GRADE_OK, NULL, "%s(%s ABI) in %s", version, family, path);
            check_launcher(diagnosis, family);
        } else {
            tw_diagnose(diagnosis, TW_GRADE_PROBLEM,
                        "build with MPICH, Open MPI or the MPI 5 standard ABI",
                        "%sin %s is unknown to the shim, which only forwards", version, path);
        }
    }
    tw_list_clear(&lines, free);
}

bool tw_doctor_check_mpi(struct tw_diagnosis *diagnosis, const struct tw_list *libraries)
{
    const char *first = NULL;
    for (size_t i = 0; i < libraries->count; i++) {
        const char *path = libraries->items[i];
        if (!is_mpi_library(path))
            continue;
        if (!first) {
            check_library(diagnosis, first = path);
            continue;
        }
        diagnosis->topic = "mpi";
        tw_diagnose(diagnosis, TW_GRADE_NOTE, "build the program and its libraries with one MPI",
                    "a second MPI is loaded, and only the first is watched: %s", path);
    }
    return first != NULL;
}
