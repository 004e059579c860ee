/* SPDX-License-Identifier: BSD-3-Clause */
/* A short visit to each part of the library, with every error fatal. It allocates nothing itself.
 * The argument is a file to write.
 */
#include "test/support/check.h"

#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { LONG = 100000 };

static int rank, size, next, before;
static int out[2 * LONG], in[2 * LONG];

static MPI_Datatype every_other(int count)
{
    MPI_Datatype one, spaced, type;
    MPI_Type_create_struct(1, (int[]){1}, (MPI_Aint[]){0}, (MPI_Datatype[]){MPI_INT}, &one);
    MPI_Type_create_resized(one, 0, 2 * sizeof(int), &spaced);
    MPI_Type_contiguous(count, spaced, &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&one);
    MPI_Type_free(&spaced);
    return type;
}

static void send_messages(MPI_Comm comm, int count)
{
    MPI_Datatype type = every_other(count);
    MPI_Request requests[2];
    MPI_Isend(out, 1, type, next, 0, comm, &requests[0]);
    MPI_Probe(before, 0, comm, MPI_STATUS_IGNORE);
    MPI_Recv_init(in, count, MPI_INT, before, 0, comm, &requests[1]);
    MPI_Start(&requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK_EQ(in[count - 1], before);
    MPI_Request_free(&requests[1]);
    MPI_Type_free(&type);
}

static void meet(MPI_Comm comm, int count)
{
    MPI_Request request;
    MPI_Allreduce(out, in, count, MPI_INT, MPI_SUM, comm);
    CHECK_EQ(in[count - 1], size * (size - 1) / 2);
    MPI_Ialltoall(out, count / size, MPI_INT, in, count / size, MPI_INT, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQ(in[count - 1], size - 1);
}

static MPI_Comm make_communicator(MPI_Info info)
{
    MPI_Comm split, made, ring, copy;
    MPI_Group all, same;
    int key;
    MPI_Comm_split(WORLD, 0, rank, &split);
    MPI_Comm_group(split, &all);
    MPI_Group_range_incl(all, 1, (int[][3]){{0, size - 1, 1}}, &same);
    MPI_Comm_create(split, same, &made);
    MPI_Cart_create(made, 1, &size, (int[]){1}, 0, &ring);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(ring, key, &rank);
    MPI_Comm_dup_with_info(ring, info, &copy);
    MPI_Comm_set_name(copy, "copy");
    MPI_Comm_free_keyval(&key);
    MPI_Group_free(&all);
    MPI_Group_free(&same);
    MPI_Comm_free(&split);
    MPI_Comm_free(&made);
    MPI_Comm_free(&ring);
    return copy;
}

static void use_window(MPI_Comm comm, MPI_Info info)
{
    MPI_Datatype type = every_other(2);
    MPI_Win win;
    int *memory;
    MPI_Win_allocate(4 * sizeof(int), sizeof(int), info, comm, &memory, &win);
    MPI_Win_fence(0, win);
    MPI_Put(out, 2, MPI_INT, next, 0, 1, type, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK_EQ(memory[2], before);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
    MPI_Fetch_and_op(out, in, MPI_INT, next, 0, MPI_SUM, win);
    MPI_Win_unlock(next, win);
    CHECK_EQ(in[0], rank);
    MPI_Win_free(&win);
    MPI_Type_free(&type);
}

static void use_file(MPI_Comm comm, MPI_Info info, const char *path)
{
    MPI_Datatype type = every_other(4);
    MPI_File file;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(comm, path, MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file);
    MPI_File_set_view(file, rank * (MPI_Offset)sizeof(int), MPI_INT, type, "native", info);
    MPI_File_write_all(file, out, 4, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at_all(file, 0, in, 4, MPI_INT, MPI_STATUS_IGNORE);
    CHECK_EQ(in[3], rank);
    MPI_File_close(&file);
    MPI_Type_free(&type);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rank = rank_in(WORLD);
    size = size_of(WORLD);
    next = (rank + 1) % size;
    before = (rank + size - 1) % size;
    for (int i = 0; i < 2 * LONG; i++)
        out[i] = rank;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "colour", "blue");
    MPI_Comm comm = make_communicator(info);
    for (int count = 2; count <= LONG; count *= LONG / 2) {
        send_messages(comm, count);
        meet(comm, count);
    }
    use_window(comm, info);
    use_file(comm, info, argv[1]);
    MPI_Comm_free(&comm);
    MPI_Info_free(&info);
    MPI_Finalize();
    return write(STDOUT_FILENO, "done\n", 5) < 0;
}
