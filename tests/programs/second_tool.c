/* A PMPI tool that prints how many calls it saw. It goes through a temporary, makes vectors by
 * another constructor, and keeps a type of its own while it runs. */
#include <mpi.h>
#include <stdio.h>

static int made, committed, freed;
static MPI_Datatype own;

int MPI_Init(int *argc, char ***argv)
{
    int result = PMPI_Init(argc, argv);
    PMPI_Type_contiguous(5, MPI_CHAR, &own);
    return result;
}

int MPI_Type_contiguous(int count, MPI_Datatype old, MPI_Datatype *type)
{
    MPI_Datatype temporary;
    int result = PMPI_Type_contiguous(count, old, &temporary);
    *type = temporary;
    made++;
    return result;
}

int MPI_Type_vector(int count, int length, int stride, MPI_Datatype old, MPI_Datatype *type)
{
    MPI_Aint lower, extent;
    PMPI_Type_get_extent(old, &lower, &extent);
    int result = PMPI_Type_create_hvector(count, length, stride * extent, old, type);
    made++;
    return result;
}

/* MPI-IO calls this one by its public name. */
int MPI_Type_create_resized(MPI_Datatype old, MPI_Aint lower, MPI_Aint extent, MPI_Datatype *type)
{
    volatile int result = PMPI_Type_create_resized(old, lower, extent, type);
    return result;
}

int MPI_Type_commit(MPI_Datatype *type)
{
    committed++;
    return PMPI_Type_commit(type);
}

int MPI_Type_free(MPI_Datatype *type)
{
    MPI_Datatype temporary = *type;
    int result = PMPI_Type_free(&temporary);
    *type = temporary;
    freed++;
    return result;
}

int MPI_Finalize(void)
{
    printf("the tool saw %d made, %d committed, %d freed\n", made, committed, freed);
    PMPI_Type_free(&own);
    return PMPI_Finalize();
}
