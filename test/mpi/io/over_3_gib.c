/* SPDX-License-Identifier: BSD-3-Clause */
/* One call writes more than 3 GiB to a file, and one reads it back. */
// run: ranks=1 limit=180
#include "test/support/folded.h"

#include <sys/syscall.h>

enum { SLICE = 1 << 20, SLICES = 3 * 1024 + 1, MARKED = 256, MOST_PER_CALL = 0x7ffff000 };

/* Takes the place of the C library's, to keep the file sparse: it leaves out blocks of zeros. Like
 * the kernel, it takes less than 2 GiB at a time. Its parameters keep their declared names.
 */
ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    static const char zeros[1 << 16];
    n = n < MOST_PER_CALL ? n : MOST_PER_CALL;
    for (size_t at = 0, step; at < n; at += step) {
        const char *block = (const char *)buf + at;
        step = n - at < sizeof zeros ? n - at : sizeof zeros;
        if (memcmp(block, zeros, step) != 0)
            CHECK_EQ(syscall(SYS_pwrite64, fd, block, step, offset + at), step);
    }
    return (ssize_t)n;
}

static void check_count(const MPI_Status *status, MPI_Datatype type, MPI_Count wanted)
{
    MPI_Count count;
    MPI_Get_count_c(status, type, &count);
    CHECK_EQ(count, wanted);
}

int main(void)
{
    const MPI_Count size = (MPI_Count)SLICE * SLICES;
    char name[64], *out = map_folded(SLICE, SLICES, MARKED),
                   *in = map_folded(SLICE, SLICES, MARKED);
    MPI_File file;
    MPI_Status status;
    MPI_Datatype whole;
    MPI_Init(NULL, NULL);
    snprintf(name, sizeof name, "/proc/self/fd/%d", memfd_create("file", 0));
    CHECK(!MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_RDWR, MPI_INFO_NULL, &file));
    for (size_t i = 0; i < SLICES; i += MARKED)
        out[(i + 1) * SLICE - 1] = (char)(1 + i / MARKED);
    CHECK(!MPI_File_write_at_all_c(file, 0, out, size, MPI_BYTE, &status));
    check_count(&status, MPI_BYTE, size);

    MPI_Type_contiguous_c(size, MPI_BYTE, &whole);
    MPI_Type_commit(&whole);
    CHECK(!MPI_File_read(file, in, 1, whole, &status));
    check_count(&status, whole, 1);
    for (size_t i = 0; i < SLICES; i += MARKED)
        CHECK(!memcmp(in + i * SLICE, out + i * SLICE, SLICE));
    MPI_Type_free(&whole);
    MPI_File_close(&file);
    MPI_Finalize();
}
