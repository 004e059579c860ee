/* SPDX-License-Identifier: BSD-3-Clause */
/* What one process does with datatypes. The size is that of the payload, which is of doubles. */
#include "../harness.h"

#include <stdlib.h>

enum { SPREAD = 4 }; /* a layout takes at most this many times the payload's room */

static MPI_Datatype type;
static int count;
static char *packed;

static int doubles(const struct bench *b)
{
    return b->bytes / (int)sizeof(double);
}

static void *allocate(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        bench_fail("out of memory");
    return memory;
}

static void use(const struct bench *b, int elements)
{
    MPI_Type_commit(&type);
    count = elements;
    packed = allocate(b->bytes);
}

static void make_vector(struct bench *b)
{
    MPI_Type_vector(doubles(b), 1, SPREAD, MPI_DOUBLE, &type);
    use(b, 1);
}

/* Some of the fields of an array of structs. */
static void make_struct(struct bench *b)
{
    MPI_Type_create_struct(3, (int[]){1, 2, 2}, (MPI_Aint[]){0, 16, 40},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_INT, MPI_DOUBLE}, &type);
    use(b, doubles(b) / 4);
}

/* Blocks of uneven lengths, as at the boundary of an unstructured mesh. */
static void make_indexed(struct bench *b)
{
    int *lengths = allocate(b->bytes), *places = allocate(b->bytes), blocks = 0;
    unsigned random = 1;
    for (int left = doubles(b), place = 0; left > 0; left -= lengths[blocks++]) {
        random = random * 1103515245 + 12345;
        int length = 1 + (int)(random >> 16) % 4;
        lengths[blocks] = length < left ? length : left;
        places[blocks] = place;
        place += length + 1 + (int)(random >> 24) % 2;
    }
    MPI_Type_indexed(blocks, lengths, places, MPI_DOUBLE, &type);
    free(lengths);
    free(places);
    use(b, 1);
}

/* A square matrix, column by column. */
static void make_transpose(struct bench *b)
{
    MPI_Datatype column;
    int side = 1;
    while ((side + 1) * (side + 1) <= doubles(b))
        side++;
    MPI_Type_vector(side, 1, side, MPI_DOUBLE, &column);
    MPI_Type_create_resized(column, 0, sizeof(double), &type);
    MPI_Type_free(&column);
    use(b, side);
}

static void release(struct bench *b)
{
    MPI_Type_free(&type);
    free(packed);
}

/* Every layout begins and ends with a double. Returns where the last one is. */
static size_t write_ends(struct bench *b)
{
    MPI_Aint lb, extent, true_extent;
    MPI_Type_get_extent(type, &lb, &extent);
    MPI_Type_get_true_extent(type, &lb, &true_extent);
    size_t last = (count - 1) * extent + true_extent - sizeof(double);
    *(double *)b->out = *(double *)(b->out + last) = bench_seed(b, b->rank);
    return last;
}

static void check_ends(const struct bench *b, size_t last)
{
    bench_check(b->in, sizeof(double), bench_seed(b, b->rank));
    bench_check(b->in + last, sizeof(double), bench_seed(b, b->rank));
}

static void pack_and_unpack(struct bench *b)
{
    size_t last = write_ends(b);
    MPI_Pack(b->out, count, type, packed, b->bytes, &(int){0}, MPI_COMM_SELF);
    MPI_Unpack(packed, b->bytes, &(int){0}, b->in, count, type, MPI_COMM_SELF);
    check_ends(b, last);
}

static void pack_and_unpack_external(struct bench *b)
{
    size_t last = write_ends(b);
    MPI_Pack_external("external32", b->out, count, type, packed, b->bytes, &(MPI_Aint){0});
    MPI_Unpack_external("external32", packed, b->bytes, &(MPI_Aint){0}, b->in, count, type);
    check_ends(b, last);
}

static void make_and_free(struct bench *b)
{
    make_indexed(b);
    release(b);
}

static void reduce_local(struct bench *b)
{
    double *out = (double *)b->out, *in = (double *)b->in;
    int last = doubles(b) - 1;
    out[last] = bench_seed(b, b->rank);
    in[last] = 1;
    MPI_Reduce_local(out, in, doubles(b), MPI_DOUBLE, MPI_SUM);
    if (in[last] != out[last] + 1)
        bench_fail("WRONG DATA");
}

const struct bench_case bench_cases[] = {
    {"pack_vector", pack_and_unpack, .blocks = SPREAD, .setup = make_vector, .teardown = release},
    {"pack_struct", pack_and_unpack, .blocks = SPREAD, .setup = make_struct, .teardown = release},
    {"pack_indexed", pack_and_unpack, .blocks = SPREAD, .setup = make_indexed, .teardown = release},
    {"pack_transpose", pack_and_unpack, .blocks = 1, .setup = make_transpose, .teardown = release},
    {"pack_external", pack_and_unpack_external, .blocks = SPREAD, .setup = make_vector,
     .teardown = release},
    {"type_commit", make_and_free, .blocks = 1},
    {"reduce_local", reduce_local, .blocks = 1},
    {0},
};
