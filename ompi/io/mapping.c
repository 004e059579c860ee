/* SPDX-License-Identifier: BSD-3-Clause */
/* Recent kernels keep a file in pieces of up to a huge page, and map each with a single fault if
 * the mapping takes in all of it. Stores are then faster than any system call.
 */
#include "ompi/io/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

enum { PAGE = 4 << 10 };

/* What this kernel has shown of itself. */
static atomic_bool faults_by_page, cannot_populate;

static long count_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

/* Populating the pages now makes a full disk a failure, and not SIGBUS. */
static bool populate(int fd, char *bytes, int64_t start, int64_t end)
{
    size_t page = (size_t)getpagesize(), skew = (size_t)start % page, size = (size_t)(end - start);
    long before = size >= OMPI_HUGE_PAGE ? count_faults() : -1;
    if (fallocate(fd, 0, start, end - start))
        return false;
    if (madvise(bytes - skew, skew + size, MADV_POPULATE_WRITE)) {
        cannot_populate = errno == EINVAL;
        return false;
    }
    if (before >= 0)
        faults_by_page = (size_t)(count_faults() - before) > size / page * 3 / 4;
    return true;
}

/* A file that ends inside a page gets a small piece there when it grows, and then no large one
 * around it. So such an end comes last.
 */
static bool prepare(int fd, char *bytes, int64_t start, int64_t end)
{
    struct stat about;
    int64_t split = end - end % getpagesize();
    if (split <= start || split == end || (!fstat(fd, &about) && about.st_size >= end))
        return populate(fd, bytes, start, end);
    return populate(fd, bytes, start, split) && populate(fd, bytes + (split - start), split, end);
}

bool ompi_mapping_open(struct ompi_mapping *mapping, const struct ompi_file *file, int64_t start,
                       int64_t end)
{
    int64_t first = start - start % OMPI_HUGE_PAGE;
    size_t size = (size_t)OPAL_ROUND_UP(end - first, OMPI_HUGE_PAGE);
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, first);
    if (pages == MAP_FAILED)
        return false;
    /* Ranks that read ahead at the same time get in each other's way, and end with small pieces. */
    if (end - start >= OMPI_HUGE_PAGE / 8 && !madvise(pages, size, MADV_HUGEPAGE))
        madvise(pages, size, MADV_RANDOM);
    *mapping = (struct ompi_mapping){pages + (start - first), pages, size};
    if (prepare(file->fd, mapping->bytes, start, end))
        return true;
    ompi_mapping_close(mapping);
    return false;
}

void ompi_mapping_close(const struct ompi_mapping *mapping)
{
    munmap(mapping->pages, mapping->size);
}

#if defined(__SSE2__)

static bool are_short_lines(const struct ompi_stripes *stripes, uintptr_t base)
{
    uint64_t figures =
        (base + (uint64_t)stripes->offset) | (uint64_t)stripes->stride | stripes->size;
    return figures % OPAL_CACHE_LINE == 0 && stripes->size < PAGE;
}

static size_t stream(struct ompi_stripes stripes, uintptr_t base, const char *from)
{
    char *to = (char *)(base + (uintptr_t)stripes.offset);
    for (size_t run = 0; run < stripes.count; run++, to += stripes.stride, from += stripes.size)
        for (size_t at = 0; at < stripes.size; at += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(to + at), _mm_loadu_si128((const __m128i *)(from + at)));
    return (size_t)stripes.count * stripes.size;
}

/* The processor fetches the lines next to those that it stores to, and so takes them from the ranks
 * that write those. Stores that bypass the cache fetch nothing. This stops where they are no use.
 */
static void stream_lines(struct ompi_cursor *image, struct ompi_cursor *data)
{
    enum { LEAST_BYTES = 64 << 10 };
    struct ompi_stripes list[64];
    uintptr_t base = (uintptr_t)image->base;
    bool useful = !data->type && ompi_cursor_left(image) >= LEAST_BYTES;
    while (useful && ompi_cursor_left(image)) {
        size_t count =
            ompi_cursor_list_stripes(image, ompi_cursor_left(image), list, OPAL_COUNT_OF(list));
        for (size_t i = 0; i < count; i++) {
            useful = are_short_lines(&list[i], base);
            data->offset += useful ? stream(list[i], base, ompi_cursor_run(data))
                                   : ompi_stripes_copy(&list[i], base, true, ompi_cursor_run(data));
        }
    }
    _mm_sfence();
}

#endif

void ompi_mapping_store(struct ompi_cursor *image, struct ompi_cursor *data)
{
#if defined(__SSE2__)
    stream_lines(image, data);
#endif
    ompi_cursor_copy(image, data, ompi_cursor_left(image));
}

/* The holes between the runs get blocks of the disk too, so they must not be far larger. */
bool ompi_mapping_suits(const struct ompi_file *file, uint64_t size, uint64_t stride)
{
    enum { WIDEST_STRIDE = 64 << 10, SPARSEST = 10 };
    uint64_t widest = faults_by_page ? 0 : OPAL_MIN(SPARSEST * size, WIDEST_STRIDE);
    return file->local && !cannot_populate && stride >= size && stride <= OPAL_MAX(widest, PAGE);
}
