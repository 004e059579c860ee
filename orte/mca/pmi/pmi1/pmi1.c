/* SPDX-License-Identifier: BSD-3-Clause */
/* A PMI-1 server, for MPICH and its relatives. Each rank inherits one end of a socket pair. */
#include "orte/mca/pmi/pmi1/pmi1.h"

#include "opal/event/loop.h"
#include "opal/util/strv.h"
#include "orte/runtime/daemon.h"

#include <event2/bufferevent.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static struct space *spaces;

static struct space *find_space(const struct orte_job *job)
{
    struct space *space;
    HASH_FIND_PTR(spaces, &job, space);
    return space;
}

struct client *pmi1_find_client(struct opal_name name)
{
    const struct orte_proc *proc = orte_proc_find(name);
    struct space *space = proc ? find_space(proc->job) : NULL;
    return space ? &space->clients[proc->local_rank] : NULL;
}

int pmi1_reply(struct client *client, const char *format, ...)
{
    if (!client->link)
        return OPAL_OK;
    struct evbuffer *output = bufferevent_get_output(client->link);
    if (evbuffer_get_length(output) > ORTE_PMI1_MAX_MESSAGE)
        return opal_fail(OPAL_ERR_BAD_MESSAGE, "the answers are not being read");
    va_list args;
    va_start(args, format);
    int length = evbuffer_add_vprintf(output, format, args);
    va_end(args);
    return length < 0 || evbuffer_add(output, "\n", 1) ? opal_fail_memory() : OPAL_OK;
}

static void hang_up(struct client *client)
{
    if (client->link)
        bufferevent_free(client->link);
    client->link = NULL;
    pmi1_drop_spawn(client);
}

static void obey_all(struct client *client, struct evbuffer *input)
{
    struct orte_pmi1_message request;
    int status;
    while (!(status = orte_pmi1_decode(input, &request))) {
        status = pmi1_obey(client, &request);
        free(request.text);
        if (status)
            break;
    }
    if (status == OPAL_ERR_NOT_FOUND)
        return;
    opal_error_set("its PMI-1 request failed: %s", opal_error_text());
    orte_proc_abort(client->proc, client->proc->name.job, 1, opal_error_text());
    hang_up(client);
}

static void on_readable(struct bufferevent *link, void *client)
{
    obey_all(client, bufferevent_get_input(link));
}

static void on_closed(struct bufferevent *link, short what, void *client)
{
    hang_up(client);
}

static int job_start(struct orte_job *job)
{
    if (!job->local.count)
        return OPAL_OK;
    struct space *space = calloc(1, sizeof *space + job->local.count * sizeof *space->clients);
    if (!space)
        return opal_fail_memory();
    space->job = job;
    for (uint32_t i = 0; i < job->local.count; i++)
        space->clients[i] = (struct client){space, &job->local.procs[i]};
    if (!OPAL_HASH_ADD_OR_FREE(spaces, job, sizeof(void *), space))
        return opal_fail_memory();
    return OPAL_OK;
}

static int describe(const struct orte_proc *proc, struct orte_pmi_rank *rank)
{
    char ***env = &rank->env;
    int status;
    /* Without the version, MPICH 5 refuses to choose between this server and the PMIx one. */
    if ((status = opal_strv_add(env, "MPIR_CVAR_PMI_VERSION=1")) ||
        (status = opal_strv_addf(env, "PMI_FD=%d", rank->fd)) ||
        (status = opal_strv_addf(env, "PMI_RANK=%u", proc->name.vpid)) ||
        (status = opal_strv_addf(env, "PMI_SIZE=%u", proc->job->map->size)))
        return status;
    return orte_job_is_spawned(proc->job) ? opal_strv_add(env, "PMI_SPAWNED=1") : OPAL_OK;
}

static int prepare_rank(struct orte_proc *proc, struct orte_pmi_rank *rank)
{
    struct client *client = &find_space(proc->job)->clients[proc->local_rank];
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return opal_fail_errno("cannot make a socket for PMI-1");
    rank->fd = ends[1];
    evutil_make_socket_nonblocking(ends[0]);
    if (!(client->link =
              bufferevent_socket_new(opal_loop_base(), ends[0], BEV_OPT_CLOSE_ON_FREE))) {
        close(ends[0]);
        return opal_fail_memory();
    }
    bufferevent_setcb(client->link, on_readable, NULL, on_closed, client);
    return bufferevent_enable(client->link, EV_READ) ? opal_fail_memory() : describe(proc, rank);
}

/* MPICH 5 exits as soon as it has written an abort. */
static void rank_exited(struct orte_proc *proc)
{
    struct client *client = &find_space(proc->job)->clients[proc->local_rank];
    if (client->link && client->entered) {
        struct evbuffer *input = bufferevent_get_input(client->link);
        evbuffer_unfreeze(input, false);
        evbuffer_read(input, bufferevent_getfd(client->link), -1);
        obey_all(client, input);
    }
    hang_up(client);
}

static void job_end(struct orte_job *job)
{
    struct space *space = find_space(job);
    if (!space)
        return;
    for (uint32_t i = 0; i < job->local.count; i++)
        hang_up(&space->clients[i]);
    HASH_DEL(spaces, space);
    pmi1_clear(space);
    free(space);
}

const struct orte_pmi_component mca_pmi_pmi1_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = ORTE_PMI_VERSION,
             .name = "pmi1",
             .priority = 40,
             .help = "PMI-1, for programs built with MPICH or Intel MPI"},
    .job_start = job_start,
    .prepare_rank = prepare_rank,
    .rank_exited = rank_exited,
    .job_end = job_end,
};
