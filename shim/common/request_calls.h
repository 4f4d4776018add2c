/* request_calls.h: the routines that the library for requests wraps. Those that make a request are
 * rows of calls.h, and put it where their last argument points. */
#ifndef TW_COMMON_REQUEST_CALLS_H
#define TW_COMMON_REQUEST_CALLS_H

/* clang-format off */
/* One row; two, with the large-count form; or three, with Open MPI 4's name as well. */
#define TW_ONLY(X, number, name, arity) X(number, name, arity)
#define TW_AND_LARGE(X, number, name, arity) X(number, name, arity) X((number) + 1, name##_c, arity)
#define TW_AND_OLDER(X, number, name, arity) \
    TW_AND_LARGE(X, number, MPI_##name, arity) X((number) + 2, MPIX_##name, arity)

/* X takes the number, the name and the arity. */
#define TW_REQUEST_CALLS(X) \
    TW_AND_LARGE(X, 130, MPI_Isend,                      7) \
    TW_AND_LARGE(X, 132, MPI_Ibsend,                     7) \
    TW_AND_LARGE(X, 134, MPI_Issend,                     7) \
    TW_AND_LARGE(X, 136, MPI_Irsend,                     7) \
    TW_AND_LARGE(X, 138, MPI_Irecv,                      7) \
    TW_AND_LARGE(X, 140, MPI_Imrecv,                     5) \
    TW_AND_LARGE(X, 142, MPI_Isendrecv,                 12) \
    TW_AND_LARGE(X, 144, MPI_Isendrecv_replace,          9) \
    TW_AND_LARGE(X, 146, MPI_Send_init,                  7) \
    TW_AND_LARGE(X, 148, MPI_Bsend_init,                 7) \
    TW_AND_LARGE(X, 150, MPI_Ssend_init,                 7) \
    TW_AND_LARGE(X, 152, MPI_Rsend_init,                 7) \
    TW_AND_LARGE(X, 154, MPI_Recv_init,                  7) \
    TW_AND_LARGE(X, 156, MPI_Ibcast,                     6) \
    TW_AND_LARGE(X, 158, MPI_Igather,                    9) \
    TW_AND_LARGE(X, 160, MPI_Igatherv,                  10) \
    TW_AND_LARGE(X, 162, MPI_Iscatter,                   9) \
    TW_AND_LARGE(X, 164, MPI_Iscatterv,                 10) \
    TW_AND_LARGE(X, 166, MPI_Iallgather,                 8) \
    TW_AND_LARGE(X, 168, MPI_Iallgatherv,                9) \
    TW_AND_LARGE(X, 170, MPI_Ialltoall,                  8) \
    TW_AND_LARGE(X, 172, MPI_Ialltoallv,                10) \
    TW_AND_LARGE(X, 174, MPI_Ialltoallw,                10) \
    TW_AND_LARGE(X, 176, MPI_Ireduce,                    8) \
    TW_AND_LARGE(X, 178, MPI_Iallreduce,                 7) \
    TW_AND_LARGE(X, 180, MPI_Ireduce_scatter,            7) \
    TW_AND_LARGE(X, 182, MPI_Ireduce_scatter_block,      7) \
    TW_AND_LARGE(X, 184, MPI_Iscan,                      7) \
    TW_AND_LARGE(X, 186, MPI_Iexscan,                    7) \
    TW_AND_LARGE(X, 188, MPI_Ineighbor_allgather,        8) \
    TW_AND_LARGE(X, 190, MPI_Ineighbor_allgatherv,       9) \
    TW_AND_LARGE(X, 192, MPI_Ineighbor_alltoall,         8) \
    TW_AND_LARGE(X, 194, MPI_Ineighbor_alltoallv,       10) \
    TW_AND_LARGE(X, 196, MPI_Ineighbor_alltoallw,       10) \
    TW_AND_LARGE(X, 198, MPI_Rput,                       9) \
    TW_AND_LARGE(X, 200, MPI_Rget,                       9) \
    TW_AND_LARGE(X, 202, MPI_Raccumulate,               10) \
    TW_AND_LARGE(X, 204, MPI_Rget_accumulate,           13) \
    TW_AND_LARGE(X, 206, MPI_File_iread,                 5) \
    TW_AND_LARGE(X, 208, MPI_File_iread_all,             5) \
    TW_AND_LARGE(X, 210, MPI_File_iread_at,              6) \
    TW_AND_LARGE(X, 212, MPI_File_iread_at_all,          6) \
    TW_AND_LARGE(X, 214, MPI_File_iread_shared,          5) \
    TW_AND_LARGE(X, 216, MPI_File_iwrite,                5) \
    TW_AND_LARGE(X, 218, MPI_File_iwrite_all,            5) \
    TW_AND_LARGE(X, 220, MPI_File_iwrite_at,             6) \
    TW_AND_LARGE(X, 222, MPI_File_iwrite_at_all,         6) \
    TW_AND_LARGE(X, 224, MPI_File_iwrite_shared,         5) \
    TW_AND_OLDER(X, 226, Bcast_init,                     7) \
    TW_AND_OLDER(X, 229, Gather_init,                   10) \
    TW_AND_OLDER(X, 232, Gatherv_init,                  11) \
    TW_AND_OLDER(X, 235, Scatter_init,                  10) \
    TW_AND_OLDER(X, 238, Scatterv_init,                 11) \
    TW_AND_OLDER(X, 241, Allgather_init,                 9) \
    TW_AND_OLDER(X, 244, Allgatherv_init,               10) \
    TW_AND_OLDER(X, 247, Alltoall_init,                  9) \
    TW_AND_OLDER(X, 250, Alltoallv_init,                11) \
    TW_AND_OLDER(X, 253, Alltoallw_init,                11) \
    TW_AND_OLDER(X, 256, Reduce_init,                    9) \
    TW_AND_OLDER(X, 259, Allreduce_init,                 8) \
    TW_AND_OLDER(X, 262, Reduce_scatter_init,            8) \
    TW_AND_OLDER(X, 265, Reduce_scatter_block_init,      8) \
    TW_AND_OLDER(X, 268, Scan_init,                      8) \
    TW_AND_OLDER(X, 271, Exscan_init,                    8) \
    TW_AND_OLDER(X, 274, Neighbor_allgather_init,        9) \
    TW_AND_OLDER(X, 277, Neighbor_allgatherv_init,      10) \
    TW_AND_OLDER(X, 280, Neighbor_alltoall_init,         9) \
    TW_AND_OLDER(X, 283, Neighbor_alltoallv_init,       11) \
    TW_AND_OLDER(X, 286, Neighbor_alltoallw_init,       11) \
    TW_ONLY(X, 289, MPI_Ibarrier,                   2) \
    TW_ONLY(X, 290, MPI_Barrier_init,               3) \
    TW_ONLY(X, 291, MPI_Psend_init,                 9) \
    TW_ONLY(X, 292, MPI_Precv_init,                 9) \
    TW_ONLY(X, 293, MPI_Buffer_iflush,              1) \
    TW_ONLY(X, 294, MPI_Comm_iflush_buffer,         2) \
    TW_ONLY(X, 295, MPI_Session_iflush_buffer,      2) \
    TW_ONLY(X, 296, MPI_Grequest_start,             5) \
    TW_ONLY(X, 297, MPIX_Barrier_init,              3) \
    TW_ONLY(X, 298, MPIX_Grequest_start,            7) \
    TW_ONLY(X, 299, MPIX_Grequest_class_allocate,   3) \
    TW_ONLY(X, 300, MPIX_Comm_iagree,               3) \
    TW_AND_LARGE(X, 301, MPIX_Stream_isend,              9) \
    TW_AND_LARGE(X, 303, MPIX_Stream_irecv,              9) \
    TW_AND_LARGE(X, 305, MPIX_Isend_enqueue,             7) \
    TW_AND_LARGE(X, 307, MPIX_Irecv_enqueue,             7) \
    TW_ONLY(X, 309, MPIX_Win_get_notify_request,    4)

/* The routines that may free or replace a request. ONE is given a pointer to it, and MANY a count
 * and an array. Both take the name. */
#define TW_REQUEST_USES(ONE, MANY) \
    ONE(MPI_Wait) ONE(MPI_Test) ONE(MPI_Request_free) ONE(MPI_Start) \
    ONE(MPIX_Wait_enqueue) \
    MANY(MPI_Waitall) MANY(MPI_Waitany) MANY(MPI_Waitsome) \
    MANY(MPI_Testall) MANY(MPI_Testany) MANY(MPI_Testsome) \
    MANY(MPI_Startall) MANY(MPIX_Waitall_enqueue)
/* clang-format on */

#endif
