/* Writes a column of a data set from each rank. HDF5 makes and frees every datatype. */
#include <hdf5.h>
#include <mpi.h>

static int write_column(hid_t set, hsize_t column)
{
    int values[4] = {0};
    hsize_t start[2] = {0, column}, count[2] = {4, 1};
    hid_t memory = H5Screate_simple(2, count, NULL), disk = H5Dget_space(set);
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Sselect_hyperslab(disk, H5S_SELECT_SET, start, NULL, count, NULL);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    return H5Dwrite(set, H5T_NATIVE_INT, memory, disk, transfer, values) < 0; /* WRITE */
}

int main(int argc, char **argv)
{
    int rank;
    hsize_t shape[2] = {4, 2};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), space = H5Screate_simple(2, shape, NULL);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    hid_t file = H5Fcreate("columns.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t set = H5Dcreate2(file, "x", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    int failed = write_column(set, rank);
    H5Dclose(set);
    H5Fclose(file);
    MPI_Finalize();
    return failed;
}
