/* SPDX-License-Identifier: BSD-3-Clause */
/* Operations on private memory. Every accumulate is done under the target's guard. */
#include "ompi/mca/osc/sm/sm.h"

#include <stdlib.h>

/* What cross-memory calls roughly cost. */
enum { CALL_NS = 1500, RUN_NS = 300, BYTES_PER_NS = 8 };

enum {
    LARGEST_HEAD = sizeof(struct errand) + MOST_RUNS * sizeof(struct ompi_run),
    LEAST_ROOM = LARGEST_HEAD + 4096,
    LONG_COPY = 4096,
};

/* List the runs of at most size more bytes of the target, in whole units. */
static void list_runs(struct errand *errand, struct ompi_rma *rma, size_t size)
{
    size_t start = rma->target.offset, unit = ompi_rma_unit(rma);
    do {
        rma->target.offset = start;
        errand->run_count = (uint16_t)ompi_cursor_list_runs(&rma->target, size - size % unit,
                                                            errand->runs, MOST_RUNS);
        size = rma->target.offset - start;
    } while (size % unit);
    errand->size = (uint32_t)size;
}

static struct errand *add_errand(struct ompi_win *win, struct ompi_rma *rma)
{
    struct module *module = win->module;
    struct tray *tray = tray_of(win, win->rank);
    struct errand *errand = (struct errand *)(tray->errands + module->used);
    size_t room = TRAY_SIZE - module->used - LARGEST_HEAD;
    if (rma->origin.size && rma->result.size)
        room /= 2;
    list_runs(errand, rma, OPAL_MIN(ompi_cursor_left(&rma->target), room));
    errand->base = (uintptr_t)rma->target.base;
    errand->kind = (uint16_t)rma->kind;
    errand->reduction = ompi_rma_encode(rma);
    errand->given = (uint32_t)ompi_rma_given(rma, errand->size);
    errand->fetched = rma->result.size ? errand->size : 0;
    ompi_cursor_pack(&rma->origin, operands_of(errand), errand->given);
    module->used += length_of(errand);
    tray->used = (uint32_t)module->used;
    module->target = rma->rank;
    module->cost += CALL_NS + (uint64_t)errand->run_count * RUN_NS + errand->size / BYTES_PER_NS;
    return errand;
}

/* The local side of a put or get that one call could do without a copy. Else NULL. */
static char *long_run_of(const struct ompi_rma *rma)
{
    if (rma->kind >= OMPI_RMA_ACCUMULATE || ompi_cursor_left(&rma->target) < LONG_COPY)
        return NULL;
    return ompi_cursor_run(rma->kind == OMPI_RMA_PUT ? &rma->origin : &rma->result);
}

/* Errands that fetch nothing stay in the tray while it has room. */
static int apply(struct ompi_win *win, struct ompi_rma *rma)
{
    struct module *module = win->module;
    int status = module->target == rma->rank ? MPI_SUCCESS : sm_deliver(win);
    bool hopeful = sm_may_attend(win, rma->rank);
    while (!status && ompi_cursor_left(&rma->target)) {
        char *local = hopeful ? NULL : long_run_of(rma);
        if (local)
            return sm_copy_across(desk_of(win, rma->rank)->pid, rma->kind == OMPI_RMA_PUT,
                                  &rma->target, local);
        struct errand *errand = add_errand(win, rma);
        if (!errand->fetched && TRAY_SIZE - module->used >= LEAST_ROOM)
            continue;
        status = sm_deliver(win);
        hopeful = module->served;
        ompi_cursor_unpack(&rma->result, results_of(errand), errand->fetched);
    }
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
    struct ompi_cursor remote =
        ompi_cursor_of_bytes((void *)desk->regions, count * sizeof *regions->items);
    int status = sm_copy_across(desk->pid, false, &remote, regions->items);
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
    if (rma->rank != win->rank)
        return apply(win, rma);
    if (atomic)
        sm_take_guard(desk);
    ompi_rma_apply(rma);
    if (atomic)
        sm_release_guard(desk);
    return MPI_SUCCESS;
}
