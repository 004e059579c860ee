/* SPDX-License-Identifier: BSD-3-Clause */
/* The life of windows. */
#include "ompi/mca/coll/coll.h"
#include "ompi/progress/thread.h"
#include "ompi/win/calls.h"

#include <stdlib.h>

static LIST_HEAD(, ompi_win) live;

int ompi_win_agree(struct ompi_win *win, int status)
{
    int worst = status == OPAL_ERR_NO_MEMORY ? MPI_ERR_NO_MEM : status < 0 ? MPI_ERR_OTHER : status;
    int error = ompi_allreduce(MPI_IN_PLACE, &worst, 1, MPI_INT, MPI_MAX, win->comm, OMPI_BLOCKING);
    if (error || status || !worst)
        return error ? error : status;
    return opal_fail(worst, "another rank could not make its part of the window");
}

static void destroy(struct ompi_win *win)
{
    LIST_REMOVE(win, link);
    ompi_object_retire(&win->object);
    ompi_win_forget_epochs(win);
    if (win->module)
        win->osc->close(win);
    if (win->helped)
        ompi_progress_thread_release();
    if (win->owns_base)
        free(win->base);
    ompi_win_unshare(win, &win->segment);
    ompi_attributes_drop(&win->attributes);
    if (win->hints)
        ompi_info_destroy(win->hints);
    ompi_comm_release(win->comm);
    free(win->regions.items);
    free(win->targets.items);
    free(win->origins.items);
    free(win->parts);
    free(win);
}

void ompi_win_close_all(void)
{
    ompi_enter();
    for (struct ompi_win *win = LIST_FIRST(&live), *next; win; win = next) {
        next = LIST_NEXT(win, link);
        destroy(win);
    }
    ompi_progress_thread_stop();
    ompi_win_drop_spare_segments();
    ompi_leave();
}

int ompi_win_ensure_progress(struct ompi_win *win)
{
    if (win->helped || !win->osc->needs_progress || win->size == 1 ||
        ompi_info_get_bool(win->hints, "no_locks", false))
        return MPI_SUCCESS;
    int status = ompi_progress_thread_retain();
    win->helped = !status;
    return status;
}

static int adopt_clone(struct ompi_win *win, struct ompi_comm *comm)
{
    int status = ompi_comm_clone(comm, &win->comm);
    if (status)
        return status;
    ompi_errors_clear(&win->comm->errors);
    ompi_errors_init(&win->comm->errors, OMPI_KIND_WIN, win,
                     ompi_errhandler_from(MPI_ERRORS_ARE_FATAL));
    return ompi_comm_set_name(win->comm, "an unnamed window");
}

int ompi_win_create(int flavor, void *base, int64_t size, int64_t unit,
                    const struct ompi_info *hints, struct ompi_comm *comm, struct ompi_win **made)
{
    struct ompi_win *win = malloc(sizeof *win);
    if (!win)
        return opal_fail_memory();
    *win = (struct ompi_win){.object.kind = OMPI_KIND_WIN,
                             .rank = comm->rank,
                             .size = comm->size,
                             .flavor = flavor,
                             .parts = calloc((size_t)comm->size, sizeof *win->parts),
                             .base = base};
    LIST_INSERT_HEAD(&live, win, link);
    int status = win->parts ? adopt_clone(win, comm) : opal_fail_memory();
    if (!status)
        status = ompi_win_lay_out(win, size, unit, hints);
    if (!status)
        status = ompi_win_describe(win, hints);
    if (!status)
        status = ompi_osc_select(win);
    if (!status)
        status = ompi_win_ensure_progress(win);
    if (status)
        destroy(win);
    else
        *made = win;
    return status;
}

int ompi_win_allocate(int flavor, int64_t size, int64_t unit, const struct ompi_info *hints,
                      struct ompi_comm *comm, void *baseptr, struct ompi_win **made)
{
    int status = ompi_win_create(flavor, NULL, size, unit, hints, comm, made);
    if (!status)
        *(void **)baseptr = (*made)->base;
    return status;
}

int ompi_win_free(struct ompi_win *win)
{
    int status = ompi_win_check_closed(win);
    if (!status)
        status = ompi_attributes_clear(ompi_win_as_owner(win));
    if (!status)
        status = win->osc->flush(win, OMPI_WIN_ALL, true); /* so that no signal is under way */
    if (!status)
        status = ompi_barrier(win->comm, OMPI_BLOCKING);
    if (!status)
        destroy(win);
    return status;
}
