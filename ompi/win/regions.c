/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/win/regions.h"

#include <stdlib.h>

/* The index of the first region that ends after the address. */
static size_t search(const struct ompi_regions *regions, uintptr_t address)
{
    size_t low = 0, high = regions->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (regions->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool make_room(struct ompi_regions *regions)
{
    if (regions->count < regions->capacity)
        return true;
    size_t capacity = 2 * regions->capacity + 4;
    struct ompi_region *items = reallocarray(regions->items, capacity, sizeof *items);
    if (!items)
        return false;
    regions->items = items;
    regions->capacity = capacity;
    return true;
}

int ompi_regions_add(struct ompi_regions *regions, const void *base, size_t size)
{
    struct ompi_region region = {(uintptr_t)base, (uintptr_t)base + size};
    if (!size) {
        regions->empty_count++;
        return MPI_SUCCESS;
    }
    size_t index = search(regions, region.start);
    if (index < regions->count && regions->items[index].start < region.end)
        return opal_fail(MPI_ERR_RMA_ATTACH, "the %zu bytes at %p overlap memory that is attached",
                         size, base);
    if (!make_room(regions))
        return opal_fail(MPI_ERR_RMA_ATTACH, "out of memory");
    struct ompi_region *slot = &regions->items[index];
    memmove(slot + 1, slot, (regions->count++ - index) * sizeof *slot);
    *slot = region;
    return MPI_SUCCESS;
}

int ompi_regions_remove(struct ompi_regions *regions, const void *base)
{
    size_t index = search(regions, (uintptr_t)base);
    if (index < regions->count && regions->items[index].start == (uintptr_t)base) {
        struct ompi_region *slot = &regions->items[index];
        memmove(slot, slot + 1, (--regions->count - index) * sizeof *slot);
    } else if (regions->empty_count) {
        regions->empty_count--;
    } else {
        return opal_fail(MPI_ERR_BASE, "no attached memory begins at %p", base);
    }
    return MPI_SUCCESS;
}

static bool cover_run(const struct ompi_regions *regions, uintptr_t start, size_t size)
{
    uintptr_t end = start + size;
    for (size_t i = search(regions, start); i < regions->count && start < end; i++) {
        if (regions->items[i].start > start)
            return false;
        if (regions->items[i].end >= end)
            return true;
        start = regions->items[i].end;
    }
    return false;
}

bool ompi_regions_cover(const struct ompi_regions *regions, struct ompi_cursor data)
{
    uintptr_t base = (uintptr_t)data.base;
    if (data.type) {
        int64_t first, count = ((int64_t)data.size - 1) / data.type->size + 1;
        size_t span = ompi_datatype_span(data.type, count, &first);
        if (cover_run(regions, base + first, span))
            return true;
    }
    while (ompi_cursor_left(&data)) {
        struct ompi_run runs[64];
        size_t count =
            ompi_cursor_list_runs(&data, ompi_cursor_left(&data), runs, OPAL_COUNT_OF(runs));
        for (size_t i = 0; i < count; i++)
            if (!cover_run(regions, base + runs[i].offset, runs[i].size))
                return false;
    }
    return true;
}

int ompi_regions_refuse(int rank)
{
    return opal_fail(MPI_ERR_RMA_RANGE,
                     "an operation reached for memory that rank %d has not attached", rank);
}
