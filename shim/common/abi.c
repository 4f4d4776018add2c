#include "shim/common/abi.h"

#include <string.h>

enum tw_abi tw_abi_identify(void *(*find)(const char *name), const char *version)
{
    static const char *const mpich_family[] = {"MPICH", "MVAPICH", "Intel(R) MPI",
                                               "ParaStation MPI", "HPE HMPT"};
    if (!find("PMPI_Get_library_version") || !find("PMPI_Type_get_envelope"))
        return TW_ABI_UNKNOWN;
    /* MPICH 5's own ABI has this routine too, and answers -1. */
    int (*get_abi_version)(int *, int *) = find("PMPI_Abi_get_version");
    int major = -1, minor = -1;
    if (get_abi_version && get_abi_version(&major, &minor) == 0 && major >= 1)
        return major == 1 ? TW_ABI_STANDARD : TW_ABI_UNKNOWN;
    if (find("ompi_mpi_datatype_null"))
        return TW_ABI_OPEN_MPI;
    for (size_t i = 0; i < sizeof mpich_family / sizeof *mpich_family; i++)
        if (strstr(version, mpich_family[i]))
            return TW_ABI_MPICH;
    return TW_ABI_UNKNOWN;
}
