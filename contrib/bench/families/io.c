/* SPDX-License-Identifier: BSD-3-Clause */
/* Access to a file in the current folder, in which the ranks' pieces interleave. */
#include "../harness.h"

enum { PIECE = 256 };

static MPI_File file;

static void open_file(const struct bench *b, int piece)
{
    MPI_Datatype pieces;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "bench.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_Type_vector(b->bytes / piece, piece, piece * b->size, MPI_BYTE, &pieces);
    MPI_Type_commit(&pieces);
    MPI_File_set_view(file, (MPI_Offset)b->rank * piece, MPI_BYTE, pieces, "native", MPI_INFO_NULL);
    MPI_Type_free(&pieces);
}

static void open_interleaved(struct bench *b)
{
    open_file(b, PIECE);
}

static void open_blocks(struct bench *b)
{
    open_file(b, b->bytes);
}

static void open_and_fill(struct bench *b)
{
    open_interleaved(b);
    bench_write(b->out, b->bytes, b->rank);
    MPI_File_write_at_all(file, 0, b->out, b->bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void write_alone(struct bench *b)
{
    bench_write(b->out, b->bytes, bench_seed(b, b->rank));
    MPI_File_write_at(file, 0, b->out, b->bytes, MPI_BYTE, MPI_STATUS_IGNORE);
}

static void read_alone(struct bench *b)
{
    MPI_File_read_at(file, 0, b->in, b->bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    bench_check(b->in, b->bytes, b->rank);
}

static void read_all(struct bench *b)
{
    MPI_File_read_at_all(file, 0, b->in, b->bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    bench_check(b->in, b->bytes, b->rank);
}

static void close_file(struct bench *b)
{
    MPI_File_close(&file);
}

static void write_all(struct bench *b)
{
    bench_write(b->out, b->bytes, bench_seed(b, b->rank));
    MPI_File_write_at_all(file, 0, b->out, b->bytes, MPI_BYTE, MPI_STATUS_IGNORE);
}

static void check_and_close(struct bench *b)
{
    MPI_File_read_at_all(file, 0, b->in, b->bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    b->turn--;
    bench_check(b->in, b->bytes, bench_seed(b, b->rank));
    MPI_File_close(&file);
}

const struct bench_case bench_cases[] = {
    {"write_all", write_all, .blocks = 1, .setup = open_interleaved, .teardown = check_and_close},
    {"write_strided", write_alone, .blocks = 1, .setup = open_interleaved,
     .teardown = check_and_close},
    {"write_block", write_alone, .blocks = 1, .setup = open_blocks, .teardown = check_and_close},
    {"read_all", read_all, .blocks = 1, .setup = open_and_fill, .teardown = close_file},
    {"read_strided", read_alone, .blocks = 1, .setup = open_and_fill, .teardown = close_file},
    {0},
};
