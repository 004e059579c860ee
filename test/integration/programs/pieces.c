/* SPDX-License-Identifier: BSD-3-Clause */
/* Writes lines of the given lengths in small pieces, each made of its rank's own letter. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char piece[3001];

    memset(piece, 'a' + atoi(getenv("OMPI_COMM_WORLD_RANK")), sizeof piece);
    for (int i = 1; i < argc; i++) {
        int fd = 1 + i % 2;
        for (ssize_t left = atol(argv[i]), done; left > 0; left -= done)
            if ((done = write(fd, piece, left < 3001 ? (size_t)left : 3001)) < 0)
                return 1;
        if (write(fd, "\n", 1) != 1)
            return 1;
    }
    return 0;
}
