/* SPDX-License-Identifier: BSD-3-Clause */
/* Operations on private memory. Every accumulate is done under the target's guard. */
#include "ompi/mca/osc/sm/sm.h"

#include "opal/util/clock.h"
#include "opal/util/copy.h"

#include <stdlib.h>

/* What cross-memory calls roughly cost. */
enum { CALL_NS = 1500, RUN_NS = 300, BYTES_PER_NS = 8 };

enum {
    MOST_STRIPES = UINT8_MAX, /* in an errand */
    LARGEST_HEAD = sizeof(struct errand) + MOST_STRIPES * sizeof(struct ompi_stripes),
    LEAST_ROOM = LARGEST_HEAD + 4096,
    LOOKAHEAD = 1024, /* the target has read those lines last, so they are asked for early */
    LONG_COPY = 4096,
    RACED_COPY = 32 << 10,
};

/* List at most size more bytes of the target, in whole units. Returns how many stripes they are. */
static size_t list_stripes(struct ompi_stripes *stripes, struct ompi_rma *rma, size_t size)
{
    struct ompi_cursor *target = &rma->target;
    size_t start = target->offset, count;
    if (!target->type && size == ompi_cursor_left(target)) {
        *stripes = (struct ompi_stripes){(int64_t)ompi_cursor_run(target), 0, (uint32_t)size, 1};
        target->offset += size;
        return 1;
    }
    size_t unit = ompi_rma_unit(rma);
    do {
        target->offset = start;
        count = ompi_cursor_list_stripes(target, size - size % unit, stripes, MOST_STRIPES);
        size = target->offset - start;
    } while (size % unit);
    for (size_t i = 0; i < count; i++)
        stripes[i].offset += (int64_t)target->base;
    return count;
}

static struct target *find_target(struct module *module, int rank)
{
    struct target *target = module->targets;
    while (target < module->targets + module->target_count && target->rank != rank)
        target++;
    if (target == module->targets + module->target_count)
        module->targets[module->target_count++] = (struct target){rank, CALL_NS};
    return target;
}

static struct errand *add_errand(struct ompi_win *win, struct ompi_rma *rma)
{
    struct module *module = win->module;
    struct errand *errand = (struct errand *)(tray_of(win, win->rank)->errands + module->used);
    size_t room = TRAY_SIZE - module->used - LARGEST_HEAD;
    if (rma->origin.size && rma->result.size)
        room /= 2;
    struct target *target = find_target(module, rma->rank);
    size_t left = ompi_cursor_left(&rma->target);
    size_t count = list_stripes(errand->stripes, rma, OPAL_MIN(left, room));
    *errand = (struct errand){.size = (uint16_t)(left - ompi_cursor_left(&rma->target)),
                              .stripe_count = (uint8_t)count,
                              .target = (uint8_t)(target - module->targets),
                              .kind = rma->kind,
                              .gives = rma->origin.size > 0,
                              .fetches = rma->result.size > 0,
                              .reduction = ompi_rma_encode(rma)};
    opal_prefetch_to_write((char *)errand + LOOKAHEAD, 1);
    ompi_cursor_pack(&rma->origin, operands_of(errand), given_in(errand));
    module->used += length_of(errand);
    target->cost += (rma->kind >= OMPI_RMA_ACCUMULATE ? CALL_NS : 0) + errand->size / BYTES_PER_NS;
    for (size_t i = 0; i < count; i++)
        target->cost += (uint64_t)errand->stripes[i].count * RUN_NS;
    return errand;
}

static bool is_full(const struct module *module)
{
    return TRAY_SIZE - module->used < LEAST_ROOM || module->target_count == MOST_TARGETS ||
           module->fetch_count == MOST_FETCHES;
}

/* The local side of a put or get that one call could do without a copy. Else NULL. */
static char *long_run_of(const struct ompi_rma *rma)
{
    if (rma->kind >= OMPI_RMA_ACCUMULATE || ompi_cursor_left(&rma->target) < LONG_COPY)
        return NULL;
    return ompi_cursor_run(rma->kind == OMPI_RMA_PUT ? &rma->origin : &rma->result);
}

/* Errands stay in the tray while it has room, but for those whose results are scattered. */
static int apply(struct ompi_win *win, struct ompi_rma *rma, bool by_kernel)
{
    struct module *module = win->module;
    struct ompi_cursor *result = &rma->result;
    int status = MPI_SUCCESS;
    while (!status && ompi_cursor_left(&rma->target)) {
        char *local = by_kernel ? long_run_of(rma) : NULL;
        if (local)
            return sm_copy_across(desk_of(win, rma->rank)->pid, rma->kind == OMPI_RMA_PUT,
                                  &rma->target, local);
        struct errand *errand = add_errand(win, rma);
        if (errand->fetches && !result->type) {
            module->fetches[module->fetch_count++] =
                (struct fetch){ompi_cursor_run(result), results_of(errand), errand->size};
            result->offset += errand->size;
        }
        if (!result->type && !is_full(module))
            continue;
        status = sm_deliver(win);
        by_kernel = !module->served;
        if (result->type)
            ompi_cursor_unpack(result, results_of(errand), fetched_in(errand));
    }
    return status;
}

/* The kernel copies once where the tray copies twice, yet it is much slower if the bytes are in the
 * target's cache. So the loser gets a few copies in a row now and then, of which the last counts.
 */
static int race_to_copy(struct ompi_win *win, struct ompi_rma *rma, struct race *race)
{
    enum { PERIOD = 256, TRIAL = 3 };
    bool trying = race->copies++ % PERIOD / TRIAL == 1, by_kernel = race->leader != trying;
    size_t size = rma->target.size;
    uint64_t start = opal_now_ns(), *known = &race->paces[by_kernel];
    int status = apply(win, rma, by_kernel);
    status = status ? status : sm_deliver(win);
    uint64_t pace = ((opal_now_ns() - start) << 20) / size;
    *known = trying || race->copies <= TRIAL ? pace : (3 * *known + OPAL_MIN(pace, 2 * *known)) / 4;
    if (!trying && race->paces[!by_kernel] && race->paces[!by_kernel] < *known)
        race->leader = !by_kernel;
    return status;
}

static int apply_to_other(struct ompi_win *win, struct ompi_rma *rma)
{
    struct module *module = win->module;
    if (!long_run_of(rma))
        return apply(win, rma, false);
    bool attends = sm_may_attend(win, rma->rank);
    if (!attends || rma->target.type || rma->target.size < RACED_COPY)
        return apply(win, rma, !attends);
    return race_to_copy(win, rma, rma->kind == OMPI_RMA_PUT ? &module->puts : &module->gets);
}

/* A rank that keeps working on its own memory must not keep the others waiting. */
static void apply_to_self(struct ompi_win *win, struct ompi_rma *rma)
{
    struct desk *own = desk_of(win, win->rank);
    bool atomic = rma->kind >= OMPI_RMA_ACCUMULATE;
    sm_take_offer(win);
    if (atomic)
        sm_take_guard(own);
    ompi_rma_apply(rma);
    if (atomic)
        sm_release_guard(own);
}

/* The caller holds the desk's guard. */
static int copy_regions(const struct desk *desk, struct known_regions *known)
{
    struct ompi_regions *regions = &known->regions;
    size_t count = desk->region_count;
    struct ompi_region *items = reallocarray(regions->items, count + 1, sizeof *items);
    if (!items)
        return opal_fail_memory();
    *regions = (struct ompi_regions){.items = items};
    struct ompi_cursor remote = ompi_cursor_of_bytes((void *)desk->regions, count * sizeof *items);
    int status = MPI_SUCCESS;
    if (count <= FEW_REGIONS)
        memcpy(items, desk->few_regions, remote.size);
    else
        status = sm_copy_across(desk->pid, false, &remote, items);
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

int sm_apply_remote(struct ompi_win *win, struct ompi_rma *rma, bool at_once)
{
    int status = win->flavor == MPI_WIN_FLAVOR_DYNAMIC ? check_attached(win, rma) : MPI_SUCCESS;
    if (status)
        return status;
    if (rma->rank == win->rank) {
        apply_to_self(win, rma);
        return MPI_SUCCESS;
    }
    status = apply_to_other(win, rma);
    return !status && at_once && rma->result.size ? sm_deliver(win) : status;
}
