/* SPDX-License-Identifier: BSD-3-Clause */
/* Megabytes in short runs, into a new file whose holes another handle fills at the same time. */
// run: ranks=1,3
#include "test/support/pattern.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SPAN = 5 << 20, START = 1001, HOLE = 8, FILLER = 0x5a };

static char name[64];
static int rank, ranks;

static MPI_File open_on(MPI_Comm comm, int mode)
{
    MPI_File file;
    CHECK(!MPI_File_open(comm, name, MPI_MODE_RDWR | mode, MPI_INFO_NULL, &file));
    return file;
}

static MPI_File create(void)
{
    return open_on(MPI_COMM_WORLD, MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE);
}

static void view_runs(MPI_File file, MPI_Offset start, int count, int size, int stride)
{
    MPI_Datatype runs;
    MPI_Type_vector(count, size, stride, MPI_BYTE, &runs);
    MPI_Type_commit(&runs);
    CHECK(!MPI_File_set_view(file, start, MPI_BYTE, runs, "native", MPI_INFO_NULL));
    MPI_Type_free(&runs);
}

static void fill_holes(int rows, int row)
{
    MPI_File file = open_on(MPI_COMM_SELF, 0);
    char *filler = memset(allocate(rows, HOLE), FILLER, (size_t)rows * HOLE);
    view_runs(file, START + row - HOLE, rows, HOLE, row);
    CHECK(!MPI_File_write(file, filler, rows * HOLE, MPI_BYTE, MPI_STATUS_IGNORE));
    MPI_File_close(&file);
    free(filler);
}

static void check_whole(MPI_File file, int rows, int row, int size)
{
    unsigned char *whole = allocate(SPAN + 1, 1);
    MPI_Status status;
    int count;
    MPI_File_set_view(file, START, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    CHECK(!MPI_File_read(file, whole, SPAN + 1, MPI_BYTE, &status));
    MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK_EQ(count, rows * row);
    for (int at = rank; at < count; at += ranks) {
        int owner = at % row / size, index = at / row * size + at % row % size;
        CHECK_EQ(whole[at], owner < ranks ? pattern_at(owner, index) : FILLER);
    }
    free(whole);
}

/* A row has a run of each rank, and then a hole. */
static void no_byte_is_lost(int size, bool collective)
{
    int row = ranks * size + HOLE, rows = SPAN / row, count = rows * size, got;
    char *bytes = allocate(count, 2);
    MPI_File file = create();
    MPI_Status status;
    view_runs(file, START + rank * size, 2 * rows, size, row);
    fill_pattern(bytes, count, rank);
    if (rank == 0)
        fill_holes(rows, row);
    CHECK(
        !(collective ? MPI_File_write_all : MPI_File_write)(file, bytes, count, MPI_BYTE, &status));
    MPI_Barrier(MPI_COMM_WORLD);
    memset(bytes, 0, count);
    CHECK(!MPI_File_read_at(file, 0, bytes, 2 * count, MPI_BYTE, &status));
    MPI_Get_count(&status, MPI_BYTE, &got);
    CHECK_EQ(got, count);
    check_pattern(bytes, count, rank);
    check_whole(file, rows, row, size);
    MPI_File_close(&file);
    free(bytes);
}

static void a_view_of_billions_of_runs_is_set_at_once(void)
{
    MPI_File file = create();
    MPI_Datatype row, plane;
    MPI_Offset byte;
    MPI_Type_vector(1 << 20, 1, 2, MPI_BYTE, &row);
    MPI_Type_create_hvector(1 << 20, 1, 1 << 22, row, &plane);
    MPI_Type_commit(&plane);
    CHECK(!MPI_File_set_view(file, 0, MPI_BYTE, plane, "native", MPI_INFO_NULL));
    MPI_File_get_byte_offset(file, (1LL << 39) + 1, &byte);
    CHECK_EQ(byte, (1LL << 41) + 2);
    MPI_Type_free(&plane);
    MPI_Type_free(&row);
    MPI_File_close(&file);
}

static void a_file_that_cannot_grow_is_an_error(void)
{
    enum { SIZE = 256 };
    int rows = SPAN / SIZE / ranks;
    char *bytes = allocate(rows, SIZE);
    MPI_File file = create();
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    view_runs(file, (MPI_Offset)rank * SIZE, rows, SIZE, 2 * ranks * SIZE);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){SPAN / 50, before.rlim_max});
    int code = MPI_File_write_at(file, 0, bytes, rows * SIZE, MPI_BYTE, MPI_STATUS_IGNORE);
    setrlimit(RLIMIT_FSIZE, &before);
    CHECK_CLASS(code, MPI_ERR_NO_SPACE);
    MPI_File_close(&file);
    free(bytes);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    rank = rank_in(MPI_COMM_WORLD);
    ranks = size_of(MPI_COMM_WORLD);
    snprintf(name, sizeof name, "/tmp/starling-large-views-%d", getpid());
    MPI_Bcast(name, sizeof name, MPI_CHAR, 0, MPI_COMM_WORLD);
    no_byte_is_lost(13, true);
    no_byte_is_lost(13, false);
    no_byte_is_lost(300, true);
    no_byte_is_lost(5000, false);
    a_view_of_billions_of_runs_is_set_at_once();
    a_file_that_cannot_grow_is_an_error();
    MPI_Finalize();
}
