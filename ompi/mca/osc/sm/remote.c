/* SPDX-License-Identifier: BSD-3-Clause */
/* Operations on the private memory of another process. Every accumulate takes the target's guard.
 */
#include "ompi/mca/osc/sm/sm.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/uio.h>

enum {
    MOST_RUNS = 512,
    LONGEST_CALL = 1 << 30, /* the kernel stops short of 2 GiB */
    TILE_SIZE = 128 << 10,
};

enum direction { READ, WRITE };

/* Nothing waits while it uses this, so the library's lock guards it. */
static _Alignas(OPAL_CACHE_LINE) char tile[TILE_SIZE];

/* Move the next size bytes of the remote cursor. */
static int transfer(enum direction direction, const struct desk *desk, struct ompi_cursor *remote,
                    char *local, size_t size)
{
    static struct ompi_run runs[MOST_RUNS];
    static struct iovec there[MOST_RUNS];
    while (size) {
        size_t before = remote->offset;
        size_t count = ompi_cursor_list_runs(remote, OPAL_MIN(size, LONGEST_CALL), runs, MOST_RUNS);
        for (size_t i = 0; i < count; i++)
            there[i] =
                (struct iovec){(void *)((uintptr_t)remote->base + runs[i].offset), runs[i].size};
        struct iovec here = {local, remote->offset - before};
        ssize_t moved = direction == READ ? process_vm_readv(desk->pid, &here, 1, there, count, 0)
                                          : process_vm_writev(desk->pid, &here, 1, there, count, 0);
        if (moved != (ssize_t)here.iov_len) {
            errno = moved < 0 ? errno : EFAULT;
            return opal_fail_errno("cannot %s the memory of process %d",
                                   direction == READ ? "read" : "write", desk->pid);
        }
        local += moved;
        size -= (size_t)moved;
    }
    return MPI_SUCCESS;
}

static int transfer_run(enum direction direction, const struct desk *desk, uintptr_t address,
                        void *local, size_t size)
{
    struct ompi_cursor remote = ompi_cursor_of_bytes((void *)address, size);
    return transfer(direction, desk, &remote, local, size);
}

int sm_try_cross_memory(const struct desk *desk)
{
    uint64_t probe;
    int status = transfer_run(READ, desk, desk->probe, &probe, sizeof probe);
    return status ? status : transfer_run(WRITE, desk, desk->probe, &probe, sizeof probe);
}

/* Bring the target's next bytes here, do the operation on them, and take them back. */
static int apply_to_tile(const struct desk *desk, struct ompi_rma *rma, size_t size)
{
    bool writes = ompi_cursor_left(&rma->origin) > 0, fetches = ompi_cursor_left(&rma->result) > 0;
    bool combines = rma->kind == OMPI_RMA_ACCUMULATE && rma->reducer.op->handle != MPI_REPLACE;
    struct ompi_cursor remote = rma->target, again = remote;
    int status = fetches || combines ? transfer(READ, desk, &remote, tile, size) : MPI_SUCCESS;
    if (status)
        return status;
    rma->target = ompi_cursor_of_bytes(tile, size);
    ompi_rma_apply(rma);
    if (writes && rma->target.offset) /* a swap that finds another value changes nothing */
        status = transfer(WRITE, desk, &again, tile, size);
    rma->target = again.offset > remote.offset ? again : remote;
    return status;
}

static int apply(const struct desk *desk, struct ompi_rma *rma)
{
    size_t left = ompi_cursor_left(&rma->target);
    if (rma->kind == OMPI_RMA_PUT && !rma->origin.type)
        return transfer(WRITE, desk, &rma->target, ompi_cursor_run(&rma->origin), left);
    if (rma->kind == OMPI_RMA_GET && !rma->result.type)
        return transfer(READ, desk, &rma->target, ompi_cursor_run(&rma->result), left);
    size_t unit = rma->kind == OMPI_RMA_ACCUMULATE ? rma->reducer.unit : 1;
    int status = MPI_SUCCESS;
    for (; left && !status; left = ompi_cursor_left(&rma->target))
        status = apply_to_tile(desk, rma, OPAL_MIN(left, TILE_SIZE - TILE_SIZE % unit));
    return status;
}

/* The caller holds the desk's guard. */
static int copy_regions(const struct desk *desk, struct known_regions *known)
{
    struct ompi_regions *regions = &known->regions;
    size_t count = desk->region_count;
    free(regions->items);
    *regions = (struct ompi_regions){.items = calloc(count + 1, sizeof *regions->items)};
    if (!regions->items)
        return opal_fail_memory();
    int status =
        transfer_run(READ, desk, desk->regions, regions->items, count * sizeof *regions->items);
    if (status)
        return status;
    regions->count = count;
    known->changes = desk->region_changes;
    return MPI_SUCCESS;
}

static int check_attached(struct ompi_win *win, const struct ompi_rma *rma)
{
    const struct module *module = win->module;
    struct desk *desk = desk_of(win, rma->rank);
    struct known_regions *known = &module->known[rma->rank];
    if (rma->rank != win->rank && known->changes != desk->region_changes) {
        sm_take_guard(desk);
        int status = copy_regions(desk, known);
        sm_release_guard(desk);
        if (status)
            return status;
    }
    const struct ompi_regions *regions = rma->rank == win->rank ? &win->regions : &known->regions;
    return ompi_regions_cover(regions, rma->target) ? MPI_SUCCESS : ompi_regions_refuse(rma->rank);
}

int sm_apply_remote(struct ompi_win *win, struct ompi_rma *rma)
{
    struct desk *desk = desk_of(win, rma->rank);
    bool atomic = rma->kind >= OMPI_RMA_ACCUMULATE;
    int status = win->flavor == MPI_WIN_FLAVOR_DYNAMIC ? check_attached(win, rma) : MPI_SUCCESS;
    if (status)
        return status;
    if (atomic)
        sm_take_guard(desk);
    if (rma->rank == win->rank)
        ompi_rma_apply(rma);
    else
        status = apply(desk, rma);
    if (atomic)
        sm_release_guard(desk);
    return status;
}
