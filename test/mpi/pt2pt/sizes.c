/* SPDX-License-Identifier: BSD-3-Clause */
/* Every send mode carries every size, on both sides of each change of protocol, whether the receive
 * comes first or last.
 */
// run: ranks=1,2,3
// run: ranks=2 btl_base_streaming=always
#include "test/support/pattern.h"

#include <limits.h>

enum { LARGEST = (2 << 20) + 1 };

typedef int send_function(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static int next, previous;
static char *out, *in;

static void pass_around(send_function *send, int size, int receive_first)
{
    static unsigned key;
    char *from = out + key % 5, *to = in + key % 3;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    fill_pattern(from, size, ++key + rank_in(MPI_COMM_WORLD));
    to[size] = '#';
    if (receive_first) {
        MPI_Irecv(to, size + 1, MPI_BYTE, previous, INT_MAX, MPI_COMM_WORLD, &requests[0]);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    send(from, size, MPI_BYTE, next, INT_MAX, MPI_COMM_WORLD, &requests[1]);
    if (!receive_first) {
        MPI_Probe(previous, MPI_ANY_TAG, MPI_COMM_WORLD, &statuses[0]);
        check_status(&statuses[0], previous, INT_MAX, size);
        MPI_Irecv(to, size, MPI_BYTE, previous, INT_MAX, MPI_COMM_WORLD, &requests[0]);
    }
    MPI_Waitall(2, requests, statuses);
    check_status(&statuses[0], previous, INT_MAX, size);
    check_pattern(to, size, key + previous);
    CHECK_EQ(to[size], '#');
}

static void try_size(int size)
{
    pass_around(MPI_Irsend, size, 1);
    pass_around(MPI_Isend, size, 0);
    pass_around(MPI_Issend, size, 0);
    pass_around(MPI_Issend, size, 1);
    pass_around(MPI_Ibsend, size, size % 2);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    int rank = rank_in(MPI_COMM_WORLD), ranks = size_of(MPI_COMM_WORLD);
    next = (rank + 1) % ranks;
    previous = (rank + ranks - 1) % ranks;
    out = allocate(LARGEST + 8, 1);
    in = allocate(LARGEST + 8, 1);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);

    for (int size = 0; size < 64; size++)
        try_size(size);
    for (int size = 64; size < LARGEST; size *= 2)
        for (int near = -1; near <= 1; near++)
            try_size(size + near);

    free(out);
    free(in);
    MPI_Finalize();
}
