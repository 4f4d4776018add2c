// A global object owns a type and frees it in its destructor, which runs after MPI_Finalize.
#include <mpi.h>

class RecordLayout
{
  public:
    void build()
    {
        MPI_Type_contiguous(5, MPI_DOUBLE, &type_); // LEAK
        MPI_Type_commit(&type_);
    }
    MPI_Datatype get() const
    {
        return type_;
    }
    ~RecordLayout()
    {
        if (type_ != MPI_DATATYPE_NULL)
            MPI_Type_free(&type_); // MISUSE
    }

  private:
    MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

static RecordLayout layout;

int main(int argc, char **argv)
{
    double record[5] = {};
    MPI_Init(&argc, &argv);
    layout.build();
    MPI_Bcast(record, 1, layout.get(), 0, MPI_COMM_WORLD);
    MPI_Finalize();
}
