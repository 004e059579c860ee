/* SPDX-License-Identifier: BSD-3-Clause */
/* Exchanges around a ring of data that is not contiguous. The size is that of the payload. */
#include "../harness.h"

enum { VECTOR_STRIDE = 4, FACE_DEPTH = 3, FACE_STRIDE = 32 };

static MPI_Datatype type;
static size_t rows, row_bytes, pitch;

static void describe(const struct bench *b, int row_length, int stride)
{
    row_bytes = row_length * sizeof(double);
    pitch = stride * sizeof(double);
    rows = b->bytes / row_bytes;
}

static void make_vector(struct bench *b)
{
    describe(b, 1, VECTOR_STRIDE);
    MPI_Type_vector((int)rows, 1, VECTOR_STRIDE, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
}

/* The ghost layers of a box, across its fastest dimension. */
static void make_face(struct bench *b)
{
    describe(b, FACE_DEPTH, FACE_STRIDE);
    int side = 1;
    while ((size_t)(side + 1) * (side + 1) <= rows)
        side++;
    rows = (size_t)side * side;
    MPI_Type_create_subarray(3, (int[]){side, side, FACE_STRIDE}, (int[]){side, side, FACE_DEPTH},
                             (int[]){0, 0, 0}, MPI_ORDER_C, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
}

static void free_type(struct bench *b)
{
    MPI_Type_free(&type);
}

static void exchange(struct bench *b)
{
    double mine = bench_seed(b, b->rank), theirs = bench_seed(b, b->previous);
    for (size_t row = 0; row < rows; row++)
        *(double *)(b->out + row * pitch) = mine + (double)(long)row;
    MPI_Sendrecv(b->out, 1, type, b->next, 0, b->in, 1, type, b->previous, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    int wrong = 0;
    for (size_t row = 0; row < rows; row++)
        wrong |= *(double *)(b->in + row * pitch) != theirs + (double)(long)row;
    if (wrong)
        bench_fail("WRONG DATA");
}

const struct bench_case bench_cases[] = {
    {"vector", exchange, .blocks = VECTOR_STRIDE, .setup = make_vector, .teardown = free_type},
    {"face", exchange, .blocks = FACE_STRIDE / FACE_DEPTH + 1, .setup = make_face,
     .teardown = free_type},
    {0},
};
