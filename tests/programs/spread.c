/* spread: makes datatypes and infos at up to 512 sites each, until a file "stop" exists.
 *
 * Every rank follows the lines that are added to the file "orders": RANK KIND SITE NUMBER VERB.
 *   keep   makes NUMBER at once
 *   leak   makes NUMBER twenty times a second, in place of the rank's last such order */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct order {
    char kind[16], verb[8];
    int rank, site, number;
};

static void make(const struct order *order)
{
    MPI_Datatype type;
    MPI_Info info;
    for (int i = 0; i < order->number; i++)
        if (strcmp(order->kind, "info") == 0)
            MPI_Info_create(&info);
        else
            MPI_Type_contiguous(2, MPI_INT, &type);
}

/* Each bit of the site's number chooses a line, so each site has a stack of its own. */
static void descend(const struct order *order, int bit)
{
    if (bit == 512)
        make(order);
    else if (order->site & bit)
        descend(order, 2 * bit);
    else
        descend(order, bit + bit);
}

int main(int argc, char **argv)
{
    struct order order, leak = {0};
    char line[80];
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    FILE *orders = fopen("orders", "a+");
    for (; access("stop", F_OK) != 0; usleep(50000)) {
        for (clearerr(orders); fgets(line, sizeof line, orders);) {
            sscanf(line, "%d %15s %d %d %7s", &order.rank, order.kind, &order.site, &order.number,
                   order.verb);
            if (order.rank == rank && strcmp(order.verb, "leak") == 0)
                leak = order;
            else if (order.rank == rank)
                descend(&order, 1);
        }
        descend(&leak, 1);
    }
    return MPI_Finalize();
}
