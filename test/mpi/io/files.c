/* SPDX-License-Identifier: BSD-3-Clause */
/* File pointers, representations, atomic mode, large offsets and faults. */
// run: ranks=1,4
#include "test/support/check.h"

#include <dirent.h>
#include <unistd.h>

static char directory[] = "/tmp/starling-files-XXXXXX", name[64];
static int rank, ranks;

static MPI_File create(void)
{
    MPI_File file;
    CHECK(!MPI_File_open(MPI_COMM_WORLD, name,
                         MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                         MPI_INFO_NULL, &file));
    return file;
}

static int count_files(void)
{
    int count = -2;
    DIR *listing = opendir(directory);
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

static void shared_pointer(void)
{
    enum { EACH = 50 };
    MPI_File file = create();
    MPI_Offset position;
    int value, sum = 0, pair[] = {rank, rank};
    MPI_File_set_view(file, 8, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    CHECK(!MPI_File_write_ordered(file, pair, 2, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 0; i < EACH; i++)
        CHECK(!MPI_File_write_shared(file, &(int){rank + 1}, 1, MPI_INT, MPI_STATUS_IGNORE));
    MPI_File_sync(file);
    MPI_File_get_position_shared(file, &position);
    CHECK_EQ(position, (2 + EACH) * ranks);
    CHECK_EQ(count_files(), 1);

    MPI_File_read_at(file, 2 * rank + 1, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    CHECK_EQ(value, rank);
    MPI_File_seek_shared(file, (MPI_Offset)-EACH * ranks, MPI_SEEK_END);
    for (int i = 0; i < EACH; i++, sum += value)
        MPI_File_read_shared(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ(sum, EACH * ranks * (ranks + 1) / 2);
    MPI_File_close(&file);
}

/* A long has 4 bytes there, and the view's stride shrinks with it. */
static void external32(void)
{
    MPI_File file = create();
    MPI_Datatype column;
    MPI_Offset byte;
    long values[2] = {0x01020300 + rank, -2}, back[2];
    unsigned char bytes[4];
    MPI_Type_vector(2, 1, ranks, MPI_LONG, &column);
    MPI_Type_commit(&column);
    MPI_File_set_view(file, 4L * rank, MPI_LONG, column, "external32", MPI_INFO_NULL);
    MPI_Type_free(&column);
    MPI_File_get_byte_offset(file, 1, &byte);
    CHECK_EQ(byte, 4 * (ranks + rank));
    CHECK(!MPI_File_write_all(file, values, 2, MPI_LONG, MPI_STATUS_IGNORE));
    CHECK(!MPI_File_read_at(file, 0, back, 2, MPI_LONG, MPI_STATUS_IGNORE));
    CHECK(!memcmp(values, back, sizeof back));

    MPI_Status status; /* the file ends inside this element */
    long three[3] = {0, 0, 7};
    int count;
    MPI_Type_contiguous(3, MPI_LONG, &column);
    MPI_Type_commit(&column);
    MPI_File_read_at(file, 1, three, 1, column, &status);
    MPI_Get_elements(&status, column, &count);
    MPI_Type_free(&column);
    CHECK(count >= 1 && count < 3 && three[0] == -2 && three[2] == 7);
    MPI_File_set_view(file, 4L * rank, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    MPI_File_read(file, bytes, 4, MPI_BYTE, MPI_STATUS_IGNORE);
    CHECK(bytes[0] == 1 && bytes[1] == 2 && bytes[2] == 3 && bytes[3] == rank);
    MPI_File_close(&file);
}

static int widen(void *ints, MPI_Datatype type, int count, void *chars, MPI_Offset at, void *state)
{
    for (int i = 0; i < count; i++)
        ((int *)ints)[at + i] = ((unsigned char *)chars)[i];
    return MPI_SUCCESS;
}

static int narrow(void *ints, MPI_Datatype type, int count, void *chars, MPI_Offset at, void *state)
{
    for (int i = 0; i < count; i++)
        ((char *)chars)[i] = (char)((int *)ints)[at + i];
    return MPI_SUCCESS;
}

static int one_byte(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    *extent = 1;
    return MPI_SUCCESS;
}

static void own_representation(void)
{
    MPI_File file = create();
    MPI_Offset size;
    int value;
    CHECK(!MPI_Register_datarep("tiny", widen, narrow, one_byte, NULL));
    CHECK_CLASS(MPI_Register_datarep("tiny", widen, narrow, one_byte, NULL), MPI_ERR_DUP_DATAREP);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "tiny", MPI_INFO_NULL);
    MPI_File_write_at_all(file, rank, &(int){40 + rank}, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_get_size(file, &size);
    MPI_File_read_at(file, ranks - 1, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(size == ranks && value == 39 + ranks);
    MPI_File_close(&file);
}

/* All write the same scattered bytes, far into the file, and never see a mixture. */
static void atomic_mode(void)
{
    enum { COUNT = 200 };
    MPI_File file = create();
    MPI_Datatype scattered;
    int values[COUNT];
    MPI_Type_vector(COUNT, 1, 3, MPI_INT, &scattered);
    MPI_Type_commit(&scattered);
    MPI_File_set_view(file, 5LL << 30, MPI_INT, scattered, "native", MPI_INFO_NULL);
    MPI_Type_free(&scattered);
    MPI_File_set_atomicity(file, 1);
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < COUNT; i++)
            values[i] = round * ranks + rank;
        CHECK(!MPI_File_write_at(file, 0, values, COUNT, MPI_INT, MPI_STATUS_IGNORE));
        CHECK(!MPI_File_read_at(file, 0, values, COUNT, MPI_INT, MPI_STATUS_IGNORE));
        for (int i = 0; i < COUNT; i++)
            CHECK_EQ(values[i], values[0]);
    }
    MPI_File_close(&file);
}

static void faults(void)
{
    MPI_File file = create(), other;
    MPI_Comm all = MPI_COMM_WORLD;
    int mode = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY;
    CHECK_CLASS(MPI_File_open(all, name, mode, MPI_INFO_NULL, &other), MPI_ERR_FILE_EXISTS);
    CHECK_CLASS(MPI_File_open(all, name, MPI_MODE_CREATE, MPI_INFO_NULL, &other), MPI_ERR_AMODE);
    CHECK_CLASS(MPI_File_open(all, "/no/such/file", MPI_MODE_RDONLY, MPI_INFO_NULL, &other),
                MPI_ERR_NO_SUCH_FILE);
    CHECK_CLASS(MPI_File_write_at_all(file, rank ? 0 : -1, &mode, 1, MPI_INT, MPI_STATUS_IGNORE),
                rank ? MPI_SUCCESS : MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "morse", MPI_INFO_NULL),
                MPI_ERR_UNSUPPORTED_DATAREP);
    MPI_Datatype twice;
    MPI_Type_indexed(2, (int[]){2, 2}, (int[]){0, 1}, MPI_INT, &twice);
    MPI_Type_commit(&twice);
    CHECK_CLASS(MPI_File_set_view(file, 0, MPI_INT, twice, "native", MPI_INFO_NULL), MPI_ERR_IO);
    MPI_Type_free(&twice);
    CHECK_CLASS(MPI_File_sync(MPI_FILE_NULL), MPI_ERR_FILE);
    CHECK(!MPI_File_open(all, name, MPI_MODE_RDONLY, MPI_INFO_NULL, &other));
    CHECK_CLASS(MPI_File_write(other, &mode, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_READ_ONLY);
    MPI_File_close(&other);
    MPI_File_close(&file);

    CHECK(!MPI_File_open(all, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    CHECK_CLASS(MPI_File_write(file, &mode, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE);
    CHECK_CLASS(MPI_File_write_at_all(file, 4L * rank, &mode, 1, MPI_INT, MPI_STATUS_IGNORE),
                MPI_ERR_NO_SPACE);
    MPI_File_close(&file);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    rank = rank_in(MPI_COMM_WORLD);
    ranks = size_of(MPI_COMM_WORLD);
    CHECK(rank || mkdtemp(directory));
    MPI_Bcast(directory, sizeof directory, MPI_CHAR, 0, MPI_COMM_WORLD);
    snprintf(name, sizeof name, "%s/data", directory);
    shared_pointer();
    external32();
    own_representation();
    atomic_mode();
    faults();
    CHECK(rank || !rmdir(directory));
    MPI_Finalize();
}
