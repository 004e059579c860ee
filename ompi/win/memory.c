/* SPDX-License-Identifier: BSD-3-Clause */
/* Where the memory of a window lies. */
#include "ompi/communicator/locality.h"
#include "ompi/instance/environment.h"
#include "ompi/mca/coll/coll.h"
#include "ompi/win/calls.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* What each rank tells the others. */
struct wish {
    int64_t size, unit;
    size_t alignment;
    size_t may_have_gaps;
};

/* A mapping begins at a page. For a stricter alignment it moves into a larger placeholder. */
static int align_mapping(struct opal_shm *shm, size_t alignment)
{
    if ((uintptr_t)shm->base % alignment == 0)
        return MPI_SUCCESS;
    size_t size = OPAL_ROUND_UP(OPAL_MAX(shm->size, 1), (size_t)getpagesize());
    char *room = mmap(NULL, size + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return opal_fail(MPI_ERR_NO_MEM, "cannot align the window to %zu bytes", alignment);
    size_t before = -(uintptr_t)room % alignment;
    if (mremap(shm->base, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, room + before) == MAP_FAILED) {
        munmap(room, size + alignment);
        return opal_fail(MPI_ERR_NO_MEM, "cannot align the window to %zu bytes", alignment);
    }
    munmap(room, before);
    munmap(room + before + size, alignment - before);
    shm->base = room + before;
    return MPI_SUCCESS;
}

/* Where a part begins, if the one before it ends at the offset. With gaps, a large part has its own
 * pages, which the kernel can place near its rank.
 */
static size_t place_part(size_t offset, const struct wish *wish, bool gaps)
{
    size_t page = (size_t)getpagesize();
    size_t alignment = OPAL_MAX(wish->alignment, (size_t)wish->size >= page ? page : 1);
    return gaps ? OPAL_ROUND_UP(offset, alignment) : offset;
}

static int allocate_together(struct ompi_win *win, const struct wish *wishes)
{
    size_t size = 0, own_offset = 0, alignment = 1;
    bool gaps = true;
    for (int rank = 0; rank < win->size; rank++) {
        gaps &= wishes[rank].may_have_gaps != 0;
        alignment = OPAL_MAX(alignment, wishes[rank].alignment);
    }
    for (int rank = 0; rank < win->size && size <= PTRDIFF_MAX / 2; rank++) {
        size = place_part(size, &wishes[rank], gaps);
        own_offset = rank == win->rank ? size : own_offset;
        size += (size_t)wishes[rank].size;
    }
    int status =
        ompi_win_share(win, size, own_offset, (size_t)wishes[win->rank].size, &win->segment);
    if (!status && alignment > (size_t)getpagesize())
        status = ompi_win_agree(win, align_mapping(&win->segment, alignment));
    if (status) {
        opal_shm_release(&win->segment);
        return status;
    }
    size = 0;
    for (int rank = 0; rank < win->size; rank++) {
        size = place_part(size, &wishes[rank], gaps);
        if (wishes[rank].size || !gaps)
            win->parts[rank].mapped = (char *)win->segment.base + size;
        size += (size_t)wishes[rank].size;
    }
    win->base = win->parts[win->rank].mapped;
    return MPI_SUCCESS;
}

static int allocate(struct ompi_win *win, const struct wish *wishes, const struct ompi_info *hints)
{
    int status = ompi_comm_is_on_this_node(win->comm)
                     ? allocate_together(win, wishes)
                     : opal_fail(MPI_ERR_RMA_SHARED, "the ranks are not all on one node; make a "
                                                     "communicator with MPI_COMM_TYPE_SHARED");
    if (!status || win->flavor == MPI_WIN_FLAVOR_SHARED)
        return status;
    void *base = NULL;
    status = ompi_alloc_mem(wishes[win->rank].size, hints, &base);
    win->base = base;
    win->owns_base = true;
    return ompi_win_agree(win, status);
}

int ompi_win_lay_out(struct ompi_win *win, int64_t size, int64_t unit,
                     const struct ompi_info *hints)
{
    bool shared = win->flavor == MPI_WIN_FLAVOR_SHARED;
    bool allocates = shared || win->flavor == MPI_WIN_FLAVOR_ALLOCATE;
    struct wish own = {size, unit, 1,
                       !shared || ompi_info_get_bool(hints, "alloc_shared_noncontig", false)};
    int status =
        allocates ? ompi_win_agree(win, ompi_info_alignment(hints, &own.alignment)) : MPI_SUCCESS;
    if (status)
        return status;
    struct wish *wishes = calloc((size_t)win->size, sizeof *wishes);
    if (!wishes)
        return opal_fail_memory();
    status = ompi_allgather(&own, sizeof own, MPI_BYTE, wishes, sizeof own, MPI_BYTE, win->comm,
                            OMPI_BLOCKING);
    for (int rank = 0; rank < win->size; rank++)
        win->parts[rank] =
            (struct ompi_win_part){.size = wishes[rank].size, .unit = wishes[rank].unit};
    if (!status && allocates)
        status = allocate(win, wishes, hints);
    win->parts[win->rank].mapped = win->base;
    free(wishes);
    return status;
}

int ompi_win_shared_query(const struct ompi_win *win, int rank, MPI_Aint *size, int64_t *unit,
                          void *baseptr)
{
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return opal_fail(MPI_ERR_RMA_FLAVOR, "the window is dynamic");
    if (rank == MPI_PROC_NULL) {
        rank = 0;
        for (int other = win->size - 1; other >= 0; other--)
            if (win->parts[other].size)
                rank = other;
    }
    const struct ompi_win_part *part = &win->parts[rank];
    *size = part->mapped ? part->size : 0;
    *unit = part->unit;
    *(void **)baseptr = part->mapped;
    return MPI_SUCCESS;
}

/* Without a size, detach. */
static int change_regions(struct ompi_win *win, const void *base, const int64_t *size)
{
    if (win->flavor != MPI_WIN_FLAVOR_DYNAMIC)
        return opal_fail(MPI_ERR_RMA_FLAVOR, "the window is not from MPI_Win_create_dynamic");
    if (win->osc->before_regions_change)
        win->osc->before_regions_change(win);
    int status = size ? ompi_regions_add(&win->regions, base, (size_t)*size)
                      : ompi_regions_remove(&win->regions, base);
    if (win->osc->after_regions_change)
        win->osc->after_regions_change(win);
    return status;
}

int ompi_win_attach(struct ompi_win *win, const void *base, int64_t size)
{
    return change_regions(win, base, &size);
}

int ompi_win_detach(struct ompi_win *win, const void *base)
{
    return change_regions(win, base, NULL);
}
