#include "cli/doctor/diagnosis.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/doctor/probe.h"
#include "client/locate.h"
#include "symbols/origin.h"

/* mpi4py may choose its MPI as it is imported, so only the process itself can tell. */
static const char list_python_libraries[] =
    "import sys\n"
    "sys.path = [place for place in sys.path if place]\n"
    "import mpi4py\n"
    "mpi4py.rc.initialize = False\n"
    "from mpi4py import MPI\n"
    "for path in {line[line.find('/'):-1] for line in open('/proc/self/maps') if '.so' in line}:\n"
    "    print(path)\n";

static bool is_python(const char *path)
{
    return tw_origin_of_object(path, 0) == TW_ORIGIN_INTERPRETER;
}

static void check_python(struct tw_diagnosis *diagnosis, const char *interpreter)
{
    struct tw_list lines = {0};
    const char *argv[] = {interpreter, "-c", list_python_libraries, NULL};
    diagnosis->topic = "python";
    if (!tw_probe_command(argv, &lines)) {
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM,
                    "install mpi4py there, or name the Python that the job uses; calls made "
                    "through ctypes.CDLL(libmpi) cannot be seen",
                    "%s cannot import mpi4py: %s", interpreter, tw_probe_complaint(&lines));
    } else {
        tw_diagnose(diagnosis, TW_GRADE_OK, NULL, "%s has mpi4py", interpreter);
        diagnosis->topic = "mpi";
        if (!tw_doctor_check_mpi(diagnosis, &lines))
            tw_diagnose(diagnosis, TW_GRADE_PROBLEM, "build mpi4py with a shared MPI library",
                        "mpi4py loads no shared MPI library");
    }
    tw_list_clear(&lines, free);
}

/* Reads the "#!" line. Returns false if there is none; `python` is "" unless it names a Python. */
static bool read_interpreter(const char *path, char python[PATH_MAX])
{
    char line[PATH_MAX] = "";
    FILE *script = fopen(path, "re");
    bool is_script = script && fgets(line, sizeof line, script) && strncmp(line, "#!", 2) == 0;
    if (script)
        fclose(script);
    python[0] = '\0';
    for (char *word = is_script ? strtok(line + 2, " \t\r\n") : NULL; word && !python[0];
         word = strtok(NULL, " \t\r\n"))
        if (is_python(word))
            snprintf(python, PATH_MAX, "%s", word);
    return is_script;
}

static void check_script(struct tw_diagnosis *diagnosis, const char *path)
{
    char python[PATH_MAX];
    bool is_script = read_interpreter(path, python);
    if (python[0] || fnmatch("*.py", path, 0) == 0) {
        tw_diagnose(diagnosis, TW_GRADE_OK, NULL, "%s, a Python script", path);
        check_python(diagnosis, python[0] ? python : "python3");
    } else if (is_script) {
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM,
                    "name the program that it starts, and see that it leaves LD_PRELOAD as it is",
                    "%s is a script, which cannot be checked", path);
    } else {
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM, "name the executable, or a Python script",
                    "%s is not a program", path);
    }
}

void tw_doctor_check_program(struct tw_diagnosis *diagnosis, const char *name)
{
    char path[PATH_MAX];
    struct stat status;
    diagnosis->topic = "program";
    struct tw_elf_file *file = tw_locate_program(name, path) ? tw_elf_file_open(path) : NULL;
    if (!file && errno != ENOEXEC) {
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM, "give the path of a file that you can read",
                    "%s: %s", name, strerror(errno));
    } else if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM, "name the executable", "%s is not a file", path);
    } else if (is_python(path)) {
        check_python(diagnosis, path);
    } else if (file) {
        tw_diagnose(diagnosis, TW_GRADE_OK, NULL, "%s", path);
        tw_doctor_check_binary(diagnosis, file, path);
    } else {
        check_script(diagnosis, path);
    }
    tw_elf_file_close(file);
}
