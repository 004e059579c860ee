/* SPDX-License-Identifier: BSD-3-Clause */
/* A message goes from one random layout into another, which it may fill only in part. */
// run: ranks=1,2
#include "test/support/typemap.h"

static struct typemap random_with_data(uint64_t *seed)
{
    for (;;) {
        struct typemap map = random_typemap(seed, 1 + draw(seed, 3));
        if (map.count && labs(extent_of(&map)) < 16 * size_in(&map))
            return map;
        typemap_free(&map);
    }
}

/* Each rank sends to the next, and both draw the same types. */
static void exchange(const struct typemap *out, int out_count, const struct typemap *in,
                     int in_count, const struct typemap *received)
{
    int rank = rank_in(MPI_COMM_WORLD), size = size_of(MPI_COMM_WORLD), bytes;
    struct typemap sent = repeated(out, out_count);
    struct buffer from = buffer_for(&sent, 1), to = buffer_for(received, 2);
    MPI_Datatype doomed;
    MPI_Request request;
    MPI_Status status;
    MPI_Type_dup(in->type, &doomed);
    MPI_Irecv(to.origin, in_count, doomed, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &request);
    MPI_Type_free(&doomed);
    MPI_Send(from.origin, out_count, out->type, (rank + 1) % size, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, &status);

    MPI_Get_count(&status, MPI_BYTE, &bytes);
    CHECK_EQ(bytes, size_in(&sent));
    char *packed = model_pack(&sent, &from);
    check_unpacked(received, &to, 2, packed, bytes);
    free(packed), free(from.memory), free(to.memory);
    typemap_free(&sent);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    uint64_t seed = 2;
    for (int round = 0; round < 200; round++) {
        struct typemap out = random_with_data(&seed), in = random_with_data(&seed);
        int out_count = 1 + (int)(draw(&seed, round % 8 ? 2000 : 200000) / size_in(&out));
        int in_count = 1 + (int)(out_count * size_in(&out) / size_in(&in));
        struct typemap received = repeated(&in, in_count);
        if (!overlaps(&received))
            exchange(&out, out_count, &in, in_count, &received);
        typemap_free(&received);
        typemap_free(&out);
        typemap_free(&in);
    }
    return MPI_Finalize();
}
