/* SPDX-License-Identifier: BSD-3-Clause */
/* Opening and closing osc/sm, and its signals. */
#include "ompi/mca/osc/sm/sm.h"

#include "ompi/communicator/locality.h"
#include "ompi/mca/coll/coll.h"

#include <stdlib.h>
#include <unistd.h>

static struct ompi_win_signals *signals_of(const struct ompi_win *win, int rank)
{
    return (struct ompi_win_signals *)(desk_of(win, rank) + 1);
}

static bool is_mapped(const struct ompi_win *win)
{
    return win->segment.base != NULL;
}

static int try_cross_memory(const struct desk *desk)
{
    uint64_t probe;
    struct ompi_cursor from = ompi_cursor_of_bytes((void *)desk->probe, sizeof probe), to = from;
    int status = sm_copy_across(desk->pid, false, &from, &probe);
    return status ? status : sm_copy_across(desk->pid, true, &to, &probe);
}

/* What holds between each rank and the next holds between all. */
static int check_next_rank(struct ompi_win *win)
{
    int next = (win->rank + 1) % win->size;
    struct ompi_peer *peer;
    int status = ompi_comm_peer(win->comm, next, &peer);
    if (status || next == win->rank)
        return status;
    if (!ompi_peer_shares_memory(peer))
        return opal_fail(OPAL_ERR_UNREACHABLE, "the transport in use cannot wake a rank");
    return is_mapped(win) ? MPI_SUCCESS : try_cross_memory(desk_of(win, next));
}

static int set_up_desks(struct ompi_win *win, struct module *module)
{
    size_t size = module->desk_size;
    int status = ompi_win_share(win, size * (size_t)win->size, size * (size_t)win->rank, size,
                                &module->memory);
    if (status)
        return status;
    struct desk *own = desk_of(win, win->rank);
    own->pid = getpid();
    own->base = (uintptr_t)win->base;
    own->probe = (uintptr_t)&module->probe;
    if (!is_mapped(win) && (status = ompi_barrier(win->comm, OMPI_BLOCKING)))
        return status;
    return ompi_win_agree(win, check_next_rank(win));
}

static int open_sm(struct ompi_win *win)
{
    if (!ompi_comm_is_on_this_node(win->comm))
        return opal_fail(OPAL_ERR_UNSUPPORTED, "declines: the ranks are on several nodes");
    struct module *module = win->module = calloc(1, sizeof *module);
    if (!module || (win->flavor == MPI_WIN_FLAVOR_DYNAMIC &&
                    !(module->known = calloc((size_t)win->size, sizeof *module->known))))
        return opal_fail_memory();
    module->win = win;
    module->desk_size = module->tray_offset = OPAL_ROUND_UP(
        sizeof(struct desk) + (size_t)win->size * sizeof *win->signals, 2L * OPAL_CACHE_LINE);
    if (!is_mapped(win) && win->size > 1)
        module->desk_size += OPAL_ROUND_UP(sizeof(struct tray), 2L * OPAL_CACHE_LINE);
    if (set_up_desks(win, module))
        return opal_fail(OPAL_ERR_UNSUPPORTED, "declines: %s", opal_error_text());

    win->direct = is_mapped(win);
    if (!win->direct)
        sm_attend(module);
    win->signals = signals_of(win, win->rank);
    for (int rank = 0; rank < win->size; rank++)
        win->parts[rank].base =
            win->direct ? (uintptr_t)win->parts[rank].mapped : desk_of(win, rank)->base;
    return MPI_SUCCESS;
}

static void close_sm(struct ompi_win *win)
{
    struct module *module = win->module;
    for (int rank = 0; module->known && rank < win->size; rank++)
        free(module->known[rank].regions.items);
    free(module->known);
    sm_leave(module);
    ompi_win_unshare(win, &module->memory);
    free(module);
}

static int issue(struct ompi_win *win, struct ompi_rma *rma, struct ompi_request **request)
{
    if (!win->direct)
        return sm_apply_remote(win, rma, request != NULL);
    sm_apply_mapped(win, rma);
    return MPI_SUCCESS;
}

static int flush(struct ompi_win *win, int rank, bool remotely)
{
    const struct module *module = win->module;
    int status = remotely || module->fetch_count ? sm_deliver(win) : MPI_SUCCESS;
    atomic_thread_fence(memory_order_seq_cst);
    return status;
}

static int send_signal(struct ompi_win *win, int rank, enum ompi_win_signal signal)
{
    int status = sm_deliver(win);
    signals_of(win, rank)[win->rank].count[signal]++;
    sm_wake(win, rank);
    return status;
}

static void hide_regions(struct ompi_win *win)
{
    sm_take_guard(desk_of(win, win->rank));
}

static void show_regions(struct ompi_win *win)
{
    struct desk *own = desk_of(win, win->rank);
    own->regions = (uintptr_t)win->regions.items;
    own->region_count = win->regions.count;
    if (win->regions.count && win->regions.count <= FEW_REGIONS)
        memcpy(own->few_regions, win->regions.items, win->regions.count * sizeof *own->few_regions);
    own->region_changes++;
    sm_release_guard(own);
}

const struct ompi_osc_component mca_osc_sm_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = OMPI_OSC_VERSION,
             .name = "sm",
             .priority = 50,
             .help = "Direct access to the windows of one node"},
    .open = open_sm,
    .close = close_sm,
    .issue = issue,
    .flush = flush,
    .lock = sm_lock,
    .unlock = sm_unlock,
    .signal = send_signal,
    .before_regions_change = hide_regions,
    .after_regions_change = show_regions,
    .try_word = sm_try_word,
};
