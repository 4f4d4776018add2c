/* fill_memory types|malloc: takes memory ten times a second, until a file "stop" exists: by leaking
 * a large datatype, or by malloc alone. It gives the latter back if a file "release" exists. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCKS = 20000,
    CHUNK = 1 << 20,
    MOST_STEPS = 900
};

static void leak_type(void)
{
    static int lengths[BLOCKS], places[BLOCKS];
    for (int i = 0; i < BLOCKS; i++) {
        lengths[i] = 1 + i % 3;
        places[i] = 5 * i;
    }
    MPI_Datatype type;
    MPI_Type_indexed(BLOCKS, lengths, places, MPI_DOUBLE, &type); /* the large leak */
    MPI_Type_commit(&type);
}

int main(int argc, char **argv)
{
    static char *chunks[MOST_STEPS];
    MPI_Datatype kept;
    MPI_Init(&argc, &argv);
    MPI_Type_contiguous(2, MPI_INT, &kept);
    for (int step = 0, count = 0; step < MOST_STEPS && access("stop", F_OK) != 0; step++) {
        if (strcmp(argv[1], "types") == 0)
            leak_type();
        else if (access("release", F_OK) == 0)
            while (count > 0)
                free(chunks[--count]);
        else if ((chunks[count] = malloc(CHUNK)))
            memset(chunks[count++], 1, CHUNK);
        usleep(100000);
    }
    MPI_Type_free(&kept);
    MPI_Finalize();
    return 0;
}
