"""The MPIs that ./environments installs from conda-forge."""
import os
from pathlib import Path

from harness import ROOT, Mpi, mpich_headers

PREFIXES = Path(os.environ.get("TYPEWATCH_CONDA", ROOT / "build-conda")).resolve()


def tool(environment, name):
    return str(PREFIXES / environment / "bin" / name)


def wrapper(environment, name, variable, compiler):
    """conda-forge's wrappers ask for its own compilers, and some set no run path."""
    return ("env", f"{variable}={compiler}", tool(environment, name),
            f"-Wl,-rpath,{PREFIXES / environment / 'lib'}")


def mpich(environment, fortran, abi=""):
    return Mpi(environment + abi, wrapper(environment, f"mpicc{abi}", "MPICH_CC", "gcc"),
               wrapper(environment, f"mpicxx{abi}", "MPICH_CXX", "g++"),
               wrapper(environment, "mpifort", "MPICH_FC", fortran),
               (tool(environment, "mpiexec"),))


def openmpi(environment):
    return Mpi(environment, wrapper(environment, "mpicc", "OMPI_CC", "gcc"),
               wrapper(environment, "mpicxx", "OMPI_CXX", "g++"),
               wrapper(environment, "mpifort", "OMPI_FC", "gfortran"),
               (tool(environment, "mpiexec"), "--oversubscribe", "--allow-run-as-root"))


def intel():
    """conda-forge has only its libraries. MPICH's headers fit them, but not its Fortran modules."""
    lib = PREFIXES / "intel" / "lib"
    flags = (*mpich_headers(), "-DMPICH_SKIP_MPICXX", f"-L{lib}", f"-Wl,-rpath,{lib}",
             "-Wl,--no-as-needed", "-lmpi")
    return Mpi("intel", ("gcc", *flags), ("g++", *flags), ("gfortran", *flags, "-lmpifort"),
               (tool("intel", "mpiexec"),))


NEW_GFORTRAN = tool("mpich5", "gfortran")
MPICH_4 = mpich("mpich4", NEW_GFORTRAN)
MPICH_5 = mpich("mpich5", NEW_GFORTRAN)
FENICS = mpich("fenics", None)
STANDARD_ABI = mpich("mpich5", None, "_abi")  # it has no Fortran
INTEL = intel()
MVAPICH = mpich("mvapich", NEW_GFORTRAN)
OPENMPI_5 = openmpi("openmpi5")
FREE_THREADED = openmpi("free-threaded")
WITH_MEMRAY = mpich("memray", None)


def python(mpi):
    return tool(mpi.name, "python")
