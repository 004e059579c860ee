/* SPDX-License-Identifier: BSD-3-Clause */
/* Recent kernels keep a file in pieces of up to a huge page, and map each with a single fault if
 * the mapping takes in all of it. Stores are then faster than any system call.
 */
#include "ompi/io/mapping.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static atomic_bool faults_by_page;

static long count_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

/* Populating the pages now makes a full disk a failure, and not SIGBUS. */
static bool populate(const struct ompi_mapping *mapping, size_t size)
{
    size_t page = (size_t)getpagesize(), skew = (uintptr_t)mapping->bytes % page;
    if (size >= OMPI_HUGE_PAGE / 8)
        madvise(mapping->pages, mapping->size, MADV_HUGEPAGE);
    long before = size >= OMPI_HUGE_PAGE ? count_faults() : -1;
    if (madvise(mapping->bytes - skew, skew + size, MADV_POPULATE_WRITE))
        return false;
    if (before >= 0)
        faults_by_page = (size_t)(count_faults() - before) > size / page / 2;
    return true;
}

bool ompi_mapping_open(struct ompi_mapping *mapping, const struct ompi_file *file, int64_t start,
                       int64_t end)
{
    int64_t first = start - start % OMPI_HUGE_PAGE;
    mapping->size = (size_t)OPAL_ROUND_UP(end - first, OMPI_HUGE_PAGE);
    mapping->pages = mmap(NULL, mapping->size, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, first);
    if (mapping->pages == MAP_FAILED)
        return false;
    mapping->bytes = (char *)mapping->pages + (start - first);
    if (!fallocate(file->fd, 0, start, end - start) && populate(mapping, (size_t)(end - start)))
        return true;
    ompi_mapping_close(mapping);
    return false;
}

void ompi_mapping_close(const struct ompi_mapping *mapping)
{
    munmap(mapping->pages, mapping->size);
}

bool ompi_mapping_is_cheap(void)
{
    return !faults_by_page;
}

/* The holes between the runs get blocks of the disk too, so they must not be far larger. */
bool ompi_mapping_suits(const struct ompi_file *file, uint64_t size, uint64_t stride)
{
    enum { PAGE = 4 << 10, WIDEST_STRIDE = 64 << 10, SPARSEST = 10 };
    uint64_t widest = faults_by_page ? 0 : OPAL_MIN(SPARSEST * size, WIDEST_STRIDE);
    return file->local && stride >= size && stride <= OPAL_MAX(widest, PAGE);
}
