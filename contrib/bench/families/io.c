/* SPDX-License-Identifier: BSD-3-Clause */
/* Access to a file in the current folder: each way to read and write, through several views. */
#include "../harness.h"

#include <stdlib.h>

enum { PIECE = 256, TILE_WIDTH = 2048, SHARED_TURNS = 16 };

static MPI_File file;

static void open_file(struct bench *b)
{
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "bench.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
}

static void close_file(struct bench *b)
{
    MPI_File_close(&file);
}

/* Views */

/* It takes the type. */
static void set_view(MPI_Offset displacement, MPI_Datatype type)
{
    MPI_Type_commit(&type);
    MPI_File_set_view(file, displacement, MPI_BYTE, type, "native", MPI_INFO_NULL);
    MPI_Type_free(&type);
}

static void interleave(const struct bench *b, int piece)
{
    MPI_Datatype pieces;
    MPI_Type_vector(b->bytes / piece, piece, piece * b->size, MPI_BYTE, &pieces);
    set_view((MPI_Offset)b->rank * piece, pieces);
}

static void view_block(struct bench *b)
{
    interleave(b, b->bytes);
}

static void view_strided(struct bench *b)
{
    interleave(b, PIECE);
}

static void view_cyclic(struct bench *b)
{
    interleave(b, sizeof(double));
}

/* Some columns of a matrix, which has a margin that nobody writes. */
static void view_subarray(struct bench *b)
{
    int rows = b->bytes / TILE_WIDTH, margin = sizeof(double);
    MPI_Datatype tile;
    MPI_Type_create_subarray(2, (int[]){rows, TILE_WIDTH * b->size + margin},
                             (int[]){rows, TILE_WIDTH}, (int[]){0, TILE_WIDTH * b->rank},
                             MPI_ORDER_C, MPI_BYTE, &tile);
    set_view(0, tile);
}

/* One of each few cache lines, as the cells of an unstructured mesh are dealt out. */
static void view_indexed(struct bench *b)
{
    int count = b->bytes / BENCH_LINE, *places = calloc(count, sizeof *places);
    for (int i = 0; i < count; i++)
        places[i] = (i * b->size + (b->rank + i % 251 * (i % 13)) % b->size) * BENCH_LINE;
    MPI_Datatype cells;
    MPI_Type_create_indexed_block(count, BENCH_LINE, places, MPI_BYTE, &cells);
    free(places);
    set_view(0, cells);
}

/* Access through a view */

static void *fill(struct bench *b)
{
    bench_write(b->out, b->bytes, bench_seed(b, b->rank));
    return b->out;
}

static void write_alone(struct bench *b)
{
    MPI_File_write_at(file, 0, fill(b), b->bytes, MPI_BYTE, MPI_STATUS_IGNORE);
}

static void iwrite(struct bench *b)
{
    MPI_Request request;
    MPI_File_iwrite_at(file, 0, fill(b), b->bytes, MPI_BYTE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void write_all(struct bench *b)
{
    MPI_File_write_at_all(file, 0, fill(b), b->bytes, MPI_BYTE, MPI_STATUS_IGNORE);
}

static void iwrite_all(struct bench *b)
{
    MPI_Request request;
    MPI_File_iwrite_at_all(file, 0, fill(b), b->bytes, MPI_BYTE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void check_and_close(struct bench *b)
{
    MPI_File_read_at_all(file, 0, b->in, b->bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    b->turn--;
    bench_check(b->in, b->bytes, bench_seed(b, b->rank));
    close_file(b);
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

/* A new file each time, as programs save their state. */
static void write_new_file(struct bench *b, void (*write)(struct bench *b))
{
    open_file(b);
    view_strided(b);
    write(b);
    close_file(b);
}

static void checkpoint(struct bench *b)
{
    write_new_file(b, write_all);
}

static void checkpoint_alone(struct bench *b)
{
    write_new_file(b, write_alone);
}

static void open_close(struct bench *b)
{
    open_file(b);
    close_file(b);
}

/* The shared pointer, which goes back now and then so that the file stays small. */

static void rewind_shared(const struct bench *b)
{
    if (b->turn % SHARED_TURNS == 0)
        MPI_File_seek_shared(file, 0, MPI_SEEK_SET);
}

static void write_shared(struct bench *b)
{
    rewind_shared(b);
    MPI_File_write_shared(file, fill(b), b->bytes, MPI_BYTE, MPI_STATUS_IGNORE);
}

static void write_ordered(struct bench *b)
{
    rewind_shared(b);
    MPI_File_write_ordered(file, fill(b), b->bytes, MPI_BYTE, MPI_STATUS_IGNORE);
}

static void check_pointer_and_close(struct bench *b)
{
    MPI_Offset position;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_get_position_shared(file, &position);
    if (position != ((b->turn - 1) % SHARED_TURNS + 1) * b->size * b->bytes)
        bench_fail("WRONG DATA");
    close_file(b);
}

/* In turn 0, each rank's seed is its rank. */
#define SETUPS(view)                           \
    static void open_##view(struct bench *b)   \
    {                                          \
        open_file(b);                          \
        view_##view(b);                        \
    }                                          \
    static void filled_##view(struct bench *b) \
    {                                          \
        open_##view(b);                        \
        write_all(b);                          \
        MPI_Barrier(MPI_COMM_WORLD);           \
    }

SETUPS(block)
SETUPS(strided)
SETUPS(cyclic)
SETUPS(subarray)
SETUPS(indexed)

#define ROW(name, step, setup_, teardown_)                                  \
    {                                                                       \
        name, step, .blocks = 1, .setup = (setup_), .teardown = (teardown_) \
    }
#define ROWS(view)                                                          \
    ROW("write_" #view, write_alone, open_##view, check_and_close),         \
        ROW("iwrite_" #view, iwrite, open_##view, check_and_close),         \
        ROW("write_all_" #view, write_all, open_##view, check_and_close),   \
        ROW("iwrite_all_" #view, iwrite_all, open_##view, check_and_close), \
        ROW("read_" #view, read_alone, filled_##view, close_file),          \
        ROW("read_all_" #view, read_all, filled_##view, close_file)

const struct bench_case bench_cases[] = {
    ROWS(block),
    ROWS(strided),
    ROWS(cyclic),
    ROWS(subarray),
    ROWS(indexed),
    ROW("write_all", write_all, open_strided, check_and_close),
    ROW("write_shared", write_shared, open_file, check_pointer_and_close),
    ROW("write_ordered", write_ordered, open_file, check_pointer_and_close),
    ROW("set_view", view_indexed, open_file, close_file),
    ROW("checkpoint", checkpoint, NULL, NULL),
    ROW("checkpoint_alone", checkpoint_alone, NULL, NULL),
    ROW("open_close", open_close, NULL, NULL),
    {0},
};
