#include "symbols/origin.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "shim/common/calls.h"

/* Each table is a list of shell patterns. */
/* clang-format off */
static const char *const binding_names[] = {
    "libmpifort*", "libmpichfort*", "libmpi_mpifh*", "libmpi_usempi*", "libmpicxx*",
    "libmpichcxx*", "libmpi_cxx*", "libtypewatch*.so*", NULL};

static const char *const runtime_names[] = {
    "libc.so*", "libc-[0-9]*", "libpthread[.-]*", "libdl[.-]*", "ld-linux*", "ld-[0-9]*",
    "ld64.so*", "ld-musl*", "linux-vdso*", "lib[alt]san.so*", "libclang_rt.*", NULL};

static const char *const interpreter_names[] = {
    "python", "python[0-9]*", "platform-python*", "libpython[0-9]*", NULL};

static const char *const library_names[] = {
    "libhdf5*", "libnetcdf*", "libpnetcdf*", "libadios*", "libpio[cf]*", "libcgns*", "libpetsc*",
    "libslepc*", "libscalapack*", "libblacs*", "libmkl_*", "libsci_*", "libelpa*", "libslate*",
    "libHYPRE*", "lib[sdcz]mumps*", "libmumps*", "libsuperlu*", "libparmetis*", "libptscotch*",
    "libfftw3*", "libp4est*", "libtrilinos*", "libtpetra*", "libteuchos*", "libzoltan*",
    "libboost_*", "libcaf_*", "libga.so*", "libarmci*", "libdarshan*", "libscorep*", "libmpiP*",
    "libstdc++*", "libc++*", "libgfortran*", "libgomp*", "libomp.*", "libiomp*", "libffi*", NULL};

static const char *const library_places[] = {
    "/lib/*", "/lib64/*", "/usr/lib/*", "/usr/lib64/*", "*/site-packages/*", "*/dist-packages/*",
    "*/lib/python[0-9]*/*", "*/lib64/python[0-9]*/*", NULL};

static const char *const installed_places[] = {
    "/usr/local/*", "/opt/*", "/nix/store/*", "/gnu/store/*", "/cvmfs/*", "/sw/*", "/apps/*",
    "/software/*", "*/opt/spack/*", "*/easybuild/*", "*conda*/lib/*", "*/miniforge*/lib/*", NULL};

static const char *const library_sources[] = {
    "/usr/include/*", "/usr/local/include/*", "/usr/lib/*", "/usr/lib64/*", "*/include/c++/*",
    "*/sysroot/usr/include/*", "*/lib/gcc/*", "*/lib/clang/*", "*/include/boost/*",
    "*/opt/spack/*/include/*", "*/site-packages/*", "*/dist-packages/*", "*/src/H5*.c",
    "*/petsc*/src/*/impls/*", "*/petsc*/src/*/interface/*", "*/petsc*/src/*/utils/*",
    "*/BLACS/SRC/*", "*/PBLAS/SRC/*", "*/scalapack*/SRC/*", NULL};

static const char *const library_functions[] = {
    "std::*", "__gnu_cxx::*", "boost::*", "H5[A-Z_]*", "ncmpi_*", "ncmpio_*", "hypre_*", "HYPRE_*",
    NULL};

static const char *const sure_petsc[] = {"Petsc[A-Z]*", NULL};
static const char *const likely_petsc[] = {
    "Vec[A-Z]*", "Mat[A-Z]*", "DM[A-Z]*", "IS[A-Z]*", "KSP[A-Z]*", "PC[A-Z]*", "SNES[A-Z]*",
    "TS[A-Z]*", "Tao[A-Z]*", NULL};

static const char *const sure_scalapack[] = {
    "BI_[A-Z]*", "PB_C*", "Cblacs_*", "C[isdcz]g*2d", "C[isdcz]tr*2d", "[isdcz]g????2d",
    "[isdcz]ge??2d", "[isdcz]ga??2d", "[isdcz]tr??2d", "[isdcz]g???2d_", "[isdcz]tr??2d_", NULL};
static const char *const likely_scalapack[] = {
    "p[sdcz][gpsthdou][ebotyrn][a-z][a-z0-9]*", "p[sdcz]la[a-z][a-z]*", "p[sdcz]amax*",
    "p[sdcz]swap*", "p[sdcz]copy*", "p[sdcz]axpy*", "p[sdcz]nrm2*", "p[sdcz]ger", "p[sdcz]ger_",
    NULL};
/* clang-format on */

static bool matches(const char *text, const char *const patterns[])
{
    for (; text && *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

enum tw_origin tw_origin_of_object(const char *path, unsigned module_flags)
{
    const char *name = tw_text_basename(path);
    if (matches(name, interpreter_names))
        return TW_ORIGIN_INTERPRETER;
    if (module_flags & TW_MODULE_MAIN)
        return TW_ORIGIN_USER;
    if (module_flags & TW_MODULE_MPI || matches(name, binding_names))
        return TW_ORIGIN_MPI;
    if (strstr(path, "/mpi4py/MPI."))
        return TW_ORIGIN_MPI4PY;
    if (matches(name, runtime_names))
        return TW_ORIGIN_RUNTIME;
    if (matches(name, library_names) || matches(path, library_places))
        return TW_ORIGIN_LIBRARY;
    if (matches(path, installed_places))
        return TW_ORIGIN_INSTALLED;
    return strstr(name, ".so.") ? TW_ORIGIN_VERSIONED : TW_ORIGIN_USER;
}

/* Every Python frame of every rank comes by here, hence no patterns. */
enum tw_origin tw_origin_of_script(const char *file)
{
    if (strncmp(file, "<frozen ", strlen("<frozen ")) == 0)
        return TW_ORIGIN_INTERPRETER;
    if (strstr(file, "-packages/mpi4py/") || strncmp(file, "src/mpi4py/", 11) == 0)
        return TW_ORIGIN_MPI4PY;
    bool installed = strstr(file, "/site-packages/") || strstr(file, "/dist-packages/") ||
                     strstr(file, "/lib/python3") || strstr(file, "/lib64/python3");
    return installed ? TW_ORIGIN_LIBRARY : TW_ORIGIN_USER;
}

bool tw_origin_is_launcher(const char *file)
{
    const char *name = file ? tw_text_basename(file) : NULL;
    return name && name - file >= 4 && strncmp(name - 4, "bin/", 4) == 0 && !strchr(name, '.');
}

size_t tw_origin_package_length(const char *file)
{
    const char *place = strstr(file, "-packages/");
    if (!place)
        return 0;
    const char *name = place + strlen("-packages/"), *end = strchr(name, '/');
    return end ? (size_t)(end + 1 - file) : strlen(file);
}

bool tw_origin_installed_together(const char *program, const char *library)
{
    static const char *const shared[] = {"/usr/local/bin/*", "/opt/bin/*", "*conda*",
                                         "*/miniforge*", NULL};
    const char *name = tw_text_basename(program);
    size_t prefix = name - program;
    if (prefix >= strlen("/bin/") && strncmp(name - strlen("/bin/"), "/bin/", 5) == 0)
        prefix -= strlen("bin/");
    return prefix > 1 && strncmp(program, library, prefix) == 0 && !matches(program, shared);
}

bool tw_origin_is_wrapper(const char *function)
{
    static const char *const classes[] = {"MPI::Datatype::*",
                                          "MPI::File::*",
                                          "MPI::Comm::*",
                                          "MPI::*comm::*",
                                          "MPI::Win::*",
                                          "MPI::Group::*",
                                          "MPI::Info::*",
                                          "MPI::Op::*",
                                          "MPI::Errhandler::*",
                                          "MPI::*request::*",
                                          NULL};
    static const char *const suffixes[] = {"", "_", "__", "_f", "_f08*", "_c_f08*", NULL};
    function += *function == 'P' || *function == 'p';
    if (strncasecmp(function, "MPI", 3) != 0)
        return false;
    for (size_t i = 0; i < TW_CALL_COUNT; i++) {
        size_t length = strlen(tw_calls[i].name);
        if (strncasecmp(function, tw_calls[i].name, length) == 0 &&
            matches(function + length, suffixes))
            return true;
    }
    return matches(function, classes);
}

uint32_t tw_origin_marks(const char *function, const char *file)
{
    uint32_t marks = function && tw_origin_is_wrapper(function) ? TW_MARK_WRAPPER : 0;
    if (function && strncmp(function, "__Pyx_", strlen("__Pyx_")) == 0)
        marks |= TW_MARK_GLUE;
    if (matches(file, library_sources) || matches(function, library_functions))
        marks |= TW_MARK_LIBRARY;
    /* Users name their own functions after PETSc's, so a known file outweighs a likely name. */
    if (matches(function, sure_petsc))
        marks |= file ? TW_MARK_SURE_PETSC : TW_MARK_SURE_PETSC | TW_MARK_LIBRARY;
    else if (matches(function, sure_scalapack))
        marks |= TW_MARK_SURE_SCALAPACK | TW_MARK_LIBRARY;
    else if (!file && matches(function, likely_petsc))
        marks |= TW_MARK_LIKELY_PETSC;
    else if (!file && matches(function, likely_scalapack))
        marks |= TW_MARK_LIKELY_SCALAPACK;
    return marks;
}

bool tw_origin_marks_library(uint32_t marks, uint32_t stack_marks)
{
    uint32_t likely = (stack_marks & (TW_MARK_SURE_PETSC | TW_MARK_SURE_SCALAPACK)) << 1;
    return marks & (TW_MARK_LIBRARY | likely);
}
