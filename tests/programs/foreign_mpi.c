/* With -DLIBRARY, an MPI that typewatch has never heard of. Without, a program that uses it. */
#include <errno.h>
#include <stdio.h>

struct handle {
    char name[3];
};

int MPI_Init(int *argc, char ***argv);
int MPI_Type_contiguous(int count, const char *old, struct handle *type);
int MPI_Finalize(void);

#ifdef LIBRARY
int PMPI_Get_library_version(char *version, int *length)
{
    *length = sprintf(version, "Foreign MPI 1.0");
    return 0;
}

int MPI_Init(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    return 0;
}

int MPI_Type_contiguous(int count, const char *old, struct handle *type)
{
    snprintf(type->name, sizeof type->name, "%d%s", count, old);
    return 42;
}

int MPI_Finalize(void)
{
    return 0;
}
#else
int main(int argc, char **argv)
{
    struct handle type;
    errno = EDOM;
    MPI_Init(&argc, &argv);
    int result = MPI_Type_contiguous(7, "x", &type);
    MPI_Finalize();
    printf("%s %d %s\n", type.name, result, errno == EDOM ? "kept" : "lost");
    return 0;
}
#endif
