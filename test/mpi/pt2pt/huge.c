/* SPDX-License-Identifier: BSD-3-Clause */
/* A message of 3 GiB. */
// run: ranks=2 limit=100
#include "test/support/pattern.h"

#include <sys/mman.h>
#include <unistd.h>

enum { WINDOW = 32 << 20, WINDOWS = 96, KEPT_EVERY = 19 };

/* Fresh memory is slow to come by, so most windows of the receiver's buffer are one and the same.
 */
static void fold_windows(char *buffer)
{
    int fd = memfd_create("window", 0);
    CHECK(fd >= 0 && ftruncate(fd, WINDOW) == 0);
    for (size_t i = 0; i < WINDOWS; i++)
        CHECK(i % KEPT_EVERY == 0 ||
              mmap(buffer + i * WINDOW, WINDOW, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd, 0) != MAP_FAILED);
    close(fd);
}

int main(void)
{
    const MPI_Count size = (MPI_Count)WINDOWS * WINDOW, step = (1 << 20) + 1;
    MPI_Init(NULL, NULL);
    char *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(buffer != MAP_FAILED);
    if (rank_in(MPI_COMM_WORLD) == 0) {
        for (MPI_Count at = size - 1; at >= 0; at -= step)
            buffer[at] = (char)(at % 251);
        MPI_Send_c(buffer, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Status status;
        int narrow;
        fold_windows(buffer);
        MPI_Recv_c(buffer, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &status);
        check_status(&status, 0, 0, size);
        MPI_Get_count(&status, MPI_BYTE, &narrow);
        CHECK_EQ(narrow, MPI_UNDEFINED);
        for (MPI_Count at = size - 1; at >= 0; at -= step)
            CHECK(at / WINDOW % KEPT_EVERY || buffer[at] == (char)(at % 251));
    }
    MPI_Finalize();
}
