/* SPDX-License-Identifier: BSD-3-Clause */
/* Bad arguments and sizes that do not match give errors, and the communicator stays usable. */
// run: ranks=2,3 coll_base_busy_after=0|1000000
#include "forms.h"

enum { LONG = 50000, GUARD = -7 };

static MPI_Comm comm;
static int rank, size, out[LONG], in[LONG + 1];

static void check_error(int code, int error_class, const char *words)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    CHECK_CLASS(code, error_class);
    MPI_Error_string(code, text, &length);
    if (!strstr(text, words))
        check_failed(__FILE__, __LINE__, text);
}

static void bad_arguments(enum form form)
{
    int counts[] = {1, -2, 1}, displs[] = {0, 1, 2};
    MPI_Datatype uncommitted;
    MPI_Type_contiguous(2, MPI_INT, &uncommitted);
    check_error(RUN_IN_FORM(form, Bcast, bcast, in, -1, MPI_INT, 0, comm), MPI_ERR_COUNT,
                "count is -1");
    check_error(RUN_IN_FORM(form, Bcast, bcast, in, 1, MPI_INT, 9, comm), MPI_ERR_ROOT,
                "root is 9");
    check_error(RUN_IN_FORM(form, Bcast, bcast, in, 1, MPI_INT, MPI_ROOT, comm), MPI_ERR_ROOT,
                "root");
    check_error(RUN_IN_FORM(form, Bcast, bcast, NULL, 1, MPI_INT, 0, comm), MPI_ERR_BUFFER,
                "buffer is a null");
    check_error(RUN_IN_FORM(form, Allgather, allgather, out, 1, uncommitted, in, 2, MPI_INT, comm),
                MPI_ERR_TYPE, "sendtype is not committed");
    check_error(
        RUN_IN_FORM(form, Alltoall, alltoall, out, 1, MPI_INT, in, 1, MPI_DATATYPE_NULL, comm),
        MPI_ERR_TYPE, "recvtype");
    check_error(RUN_IN_FORM(form, Allgatherv, allgatherv, out, 1, MPI_INT, in, counts, displs,
                            MPI_INT, comm),
                MPI_ERR_COUNT, "recvcounts[1] is -2");
    check_error(
        RUN_IN_FORM(form, Allgatherv, allgatherv, out, 1, MPI_INT, in, NULL, displs, MPI_INT, comm),
        MPI_ERR_ARG, "recvcounts is a null");
    check_error(
        RUN_IN_FORM(form, Reduce_scatter, reduce_scatter, out, in, counts, MPI_INT, MPI_SUM, comm),
        MPI_ERR_COUNT, "recvcounts[1] is -2");
    check_error(RUN_IN_FORM(form, Allreduce, allreduce, out, in, 1, MPI_INT, MPI_OP_NULL, comm),
                MPI_ERR_OP, "op is");
    check_error(RUN_IN_FORM(form, Scan, scan, out, in, 1, MPI_FLOAT, MPI_BAND, comm), MPI_ERR_OP,
                "MPI_BAND");
    check_error(RUN_IN_FORM(form, Allreduce, allreduce, in, in, 1, MPI_INT, MPI_SUM, comm),
                MPI_ERR_BUFFER, "MPI_IN_PLACE");
    check_error(
        RUN_IN_FORM(form, Allreduce, allreduce, out, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, comm),
        MPI_ERR_BUFFER, "recvbuf is MPI_IN_PLACE");
    check_error(RUN_IN_FORM(form, Neighbor_alltoall, neighbor_alltoall, out, 1, MPI_INT, in, 1,
                            MPI_INT, comm),
                MPI_ERR_TOPOLOGY, "no topology");
    MPI_Type_free(&uncommitted);
}

/* Only the root can see that its buffers are the same. The others' call goes with its next one. */
static void refused_and_repeated(enum form form)
{
    int sum = 0;
    if (rank == 0)
        CHECK_CLASS(RUN_IN_FORM(form, Reduce, reduce, in, in, 1, MPI_INT, MPI_SUM, 0, comm),
                    MPI_ERR_BUFFER);
    CHECK_EQ(RUN_IN_FORM(form, Reduce, reduce, &size, &sum, 1, MPI_INT, MPI_SUM, 0, comm), 0);
    CHECK_EQ(sum, rank ? 0 : size * size);
}

/* The last rank has room for one element less or more than the root sends. */
static void uneven_bcast(enum form form, int count, int extra)
{
    int room = rank == size - 1 ? count + extra : count;
    in[room] = GUARD;
    int code = RUN_IN_FORM(form, Bcast, bcast, in, room, MPI_INT, 0, comm);
    if (room == count)
        CHECK_EQ(code, MPI_SUCCESS);
    else
        check_error(code, extra < 0 ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT, "bytes");
    CHECK_EQ(in[room], GUARD);
}

/* The last rank sends more than the root has room for. */
static void overfull(enum form form, int count)
{
    int sent = rank == size - 1 ? count + 1 : count, want = rank ? MPI_SUCCESS : MPI_ERR_TRUNCATE;
    in[(size_t)size * count] = GUARD;
    CHECK_CLASS(RUN_IN_FORM(form, Gather, gather, out, sent, MPI_INT, in, count, MPI_INT, 0, comm),
                want);
    CHECK_EQ(in[(size_t)size * count], GUARD);
    in[count] = GUARD;
    CHECK_CLASS(RUN_IN_FORM(form, Reduce, reduce, out, in, sent, MPI_INT, MPI_SUM, 0, comm), want);
    CHECK_EQ(in[count], GUARD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    comm = busy_comm();
    rank = rank_in(comm);
    size = size_of(comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    for (enum form form = 0; form < FORMS; form++) {
        bad_arguments(form);
        refused_and_repeated(form);
        for (int extra = -1; extra <= 1; extra += 2) {
            uneven_bcast(form, extra < 0 ? 2 : 1, extra);
            uneven_bcast(form, 3, extra);
            uneven_bcast(form, 8192, extra);
            uneven_bcast(form, LONG - 1, extra);
        }
        overfull(form, 1);
        overfull(form, 2);
        overfull(form, 200);
        int sum = 0;
        CHECK_EQ(RUN_IN_FORM(form, Allreduce, allreduce, &rank, &sum, 1, MPI_INT, MPI_SUM, comm),
                 0);
        CHECK_EQ(sum, size * (size - 1) / 2);
    }
    MPI_Comm_free(&comm);
    return MPI_Finalize();
}
