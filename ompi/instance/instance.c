/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/instance/instance.h"

#include "ompi/communicator/communicator.h"
#include "ompi/dpm/dpm.h"
#include "ompi/dpm/strangers.h"
#include "ompi/errhandler/errhandler.h"
#include "ompi/info/info.h"
#include "ompi/io/file.h"
#include "ompi/mca/coll/coll.h"
#include "ompi/p2p/p2p.h"
#include "ompi/progress/outside.h"
#include "ompi/runtime/rte.h"
#include "ompi/runtime/stall.h"
#include "ompi/win/win.h"
#include "opal/util/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

/* Opened from the top, and closed from the bottom. Either function may be missing. */
static const struct subsystem {
    int (*open)(void);
    void (*close)(void);
} subsystems[] = {
    {ompi_rte_init, ompi_rte_finalize},
    {ompi_stall_open, ompi_stall_close},
    {ompi_p2p_open, ompi_p2p_close},
    {ompi_coll_open, ompi_coll_close},
    {NULL, ompi_dpm_close},
    {NULL, ompi_io_close},
    {ompi_rte_commit, NULL},
    {ompi_rte_wait_for_debugger, NULL},
    {NULL, ompi_win_close_all},
};

static const struct {
    int level;
    const char *name;
} thread_levels[] = {
    {MPI_THREAD_SINGLE, "MPI_THREAD_SINGLE"},
    {MPI_THREAD_FUNNELED, "MPI_THREAD_FUNNELED"},
    {MPI_THREAD_SERIALIZED, "MPI_THREAD_SERIALIZED"},
    {MPI_THREAD_MULTIPLE, "MPI_THREAD_MULTIPLE"},
};

bool ompi_instance_is_open;
static int user_count;
static int highest_thread_level;
static size_t open_count; /* of subsystems */
static pid_t opener;
static bool addresses_changed;

/* Any thread may ask about the world model at any time. */
static _Atomic enum { WORLD_UNUSED, WORLD_OPEN, WORLD_FINALIZED } world;
static int world_thread_level;
static pthread_t main_thread;

/* The lowest that is at least level, or else the highest. */
static size_t find_thread_level(int level)
{
    size_t i = 0;
    while (i + 1 < OPAL_COUNT_OF(thread_levels) && thread_levels[i].level < level)
        i++;
    return i;
}

const char *ompi_thread_level_name(int level)
{
    return thread_levels[find_thread_level(level)].name;
}

int ompi_thread_level_named(const char *name)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(thread_levels); i++)
        if (!strcasecmp(name, thread_levels[i].name))
            return thread_levels[i].level;
    return -1;
}

static void close_subsystems(void)
{
    addresses_changed = true;
    while (open_count)
        if (subsystems[--open_count].close)
            subsystems[open_count].close();
}

/* A process that exits with users left has failed, and its launcher must see that. */
static void close_at_exit(void)
{
    if (user_count || opener != getpid())
        return;
    if (world == WORLD_UNUSED && ompi_rte.parent_port)
        ompi_rte_abort(1, "it was spawned but never called MPI_Init, which its parents wait for");
    close_subsystems();
}

static int open_subsystems(void)
{
    for (; open_count < OPAL_COUNT_OF(subsystems); open_count++) {
        int status = subsystems[open_count].open ? subsystems[open_count].open() : MPI_SUCCESS;
        if (status)
            return status;
    }
    return MPI_SUCCESS;
}

int ompi_instance_open(int thread_level)
{
    highest_thread_level = OPAL_MAX(highest_thread_level, thread_level);
    if (thread_level == MPI_THREAD_MULTIPLE)
        ompi_threaded = true;
    if (open_count && !user_count)
        ompi_rte_mark_in_mpi(true);
    /* After a failure, what has opened stays so, and the error handler can reach the launcher. */
    int status = open_subsystems();
    /* Handlers run in reverse, so this one comes before those of the libraries just started. */
    if (!opener && (opener = getpid()) && atexit(close_at_exit) && !status)
        status = opal_fail_memory();
    if (status)
        return status;
    user_count++;
    ompi_instance_is_open = true;
    ompi_info_reset_environment();
    return MPI_SUCCESS;
}

void ompi_instance_close(void)
{
    if (--user_count)
        return;
    ompi_instance_is_open = false;
    ompi_rte_mark_in_mpi(false);
}

int ompi_instance_refuse(const char *call)
{
    const char *cause = "called before MPI_Init or MPI_Session_init";
    if (world == WORLD_FINALIZED)
        cause = "called after MPI_Finalize";
    else if (opener)
        cause = "called while no session is open, and before MPI_Init";
    return ompi_errors_raise(NULL, opal_fail(MPI_ERR_OTHER, "%s", cause), call);
}

/* Wait for the whole job, while serving peers that still need this process. */
static int fence(void)
{
    int status = ompi_rte_fence_start();
    double pause = 0;
    uint64_t busy_at = opal_now_ns();
    for (bool done = false; !status && !done;) {
        pause = ompi_serve_peers(pause);
        if (pause > 0) {
            ompi_stall_step(NULL, opal_now_ns() - busy_at);
        } else {
            ompi_stall_end();
            busy_at = opal_now_ns();
        }
        int depth = ompi_lock_suspend();
        status = ompi_rte_fence_test(pause, &done);
        ompi_lock_resume(depth);
    }
    ompi_stall_end();
    return status;
}

int ompi_instance_meet_peers(void)
{
    if (!addresses_changed)
        return MPI_SUCCESS;
    addresses_changed = false;
    return fence();
}

int ompi_init(int required, int *provided)
{
    if (world != WORLD_UNUSED)
        return opal_fail(MPI_ERR_OTHER, "%s",
                         world == WORLD_OPEN ? "MPI is already initialised"
                                             : "called after MPI_Finalize");
    world_thread_level = thread_levels[find_thread_level(required)].level;
    main_thread = pthread_self();
    int status = ompi_instance_open(world_thread_level);
    if (status)
        return status;
    if ((status = ompi_comm_open_world())) {
        ompi_instance_close();
        return status;
    }
    *provided = world_thread_level;
    world = WORLD_OPEN;
    return ompi_dpm_meet_parents();
}

int ompi_finalize(void)
{
    if (world != WORLD_OPEN)
        return opal_fail(MPI_ERR_OTHER, "%s",
                         world == WORLD_UNUSED ? "called before MPI_Init" : "called twice");
    /* A callback's failure is reported at the end, so that the peers are not left waiting. */
    int code = ompi_error_code(ompi_comm_clear_world_attributes());
    ompi_current_call = "MPI_Finalize"; /* again, since they may have made calls of their own */
    ompi_p2p_flush(NULL);
    int status = fence();
    if (status)
        return status;
    if (code)
        ompi_errors_blame(&ompi_comm_self->errors);
    ompi_comm_close_all(NULL);
    world = WORLD_FINALIZED;
    if (user_count > 1) {
        ompi_instance_close();
        return code;
    }
    user_count = 0;
    ompi_instance_is_open = false;
    close_subsystems();
    return code;
}

int ompi_initialized(int *flag)
{
    *flag = world != WORLD_UNUSED;
    return MPI_SUCCESS;
}

int ompi_finalized(int *flag)
{
    *flag = world == WORLD_FINALIZED;
    return MPI_SUCCESS;
}

bool ompi_instance_has_threads(void)
{
    return highest_thread_level == MPI_THREAD_MULTIPLE;
}

int ompi_query_thread(int *provided)
{
    *provided = world == WORLD_OPEN ? world_thread_level : highest_thread_level;
    return MPI_SUCCESS;
}

int ompi_is_thread_main(int *flag)
{
    *flag = world != WORLD_UNUSED && pthread_equal(main_thread, pthread_self());
    return MPI_SUCCESS;
}

int ompi_abort(MPI_Comm handle, int code)
{
    const struct ompi_comm *comm = ompi_instance_is_open ? ompi_comm_from(handle) : NULL;
    if (comm)
        ompi_strangers_abort(comm, code);
    /* A launcher says this itself. */
    bool launched = open_count && !ompi_rte.singleton;
    opal_error_set("MPI_Abort was called with the code %d", code);
    ompi_rte_abort(code, launched ? NULL : opal_error_text());
}
