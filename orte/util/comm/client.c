/* SPDX-License-Identifier: BSD-3-Clause */
/* A tool's connection, and the calls that are one request each. */
#include "orte/util/comm/client.h"

#include "opal/event/loop.h"
#include "opal/mca/base/param.h"
#include "orte/cmdline/ranges.h"
#include "orte/mca/iof/iof.h"
#include "orte/runtime/child.h"
#include "orte/runtime/protocol.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

/* How long disconnecting waits for a descriptor that takes no output. */
static const double LAST_OUTPUT_SECONDS = 1;

struct orte_util_connection orte_util_connection;
static struct orte_util_connection *const connection = &orte_util_connection;
static atomic_bool streams_open;

static const struct opal_param params[] = {
    OPAL_PARAM_TIME("orte_tool_timeout", &orte_util_connection.timeout, "30s",
                    "How long a tool waits for an answer from mpirun or orte-dvm"),
    {0},
};

OPAL_PARAM_GROUP("orte", params)

static void on_lost(struct opal_name peer, void *arg)
{
    connection->lost = true;
    orte_util_submissions_lost();
}

static struct orte_rml_watcher watcher = {on_lost};

/* A family of its own sets a tool apart from the HNP's daemons and ranks. */
static int open_rml(void)
{
    struct opal_name name = {{orte_new_family(), 1}, 0};

    int status = orte_rml_open(name);
    if (status || opal_name_equal(orte_rml_self(), name))
        return status;
    orte_rml_close();
    return opal_fail(OPAL_ERR_EXISTS, "an MPI rank cannot also be a tool");
}

static int greet(const char *uri)
{
    int status = orte_rml_set_contact_info(uri, &connection->hnp);

    if (status == OPAL_OK)
        status = orte_rml_recv_buffer_nb(connection->hnp, ORTE_TAG_TOOL_ENDED, true,
                                         orte_util_on_ended, NULL);
    if (status == OPAL_OK)
        status = orte_rml_ping(connection->hnp, connection->timeout);
    return status ? opal_fail(status, "cannot reach the launcher: %s", opal_error_text()) : OPAL_OK;
}

int orte_util_comm_connect(const char *uri, pid_t pid)
{
    char *chosen = NULL;

    if (connection->open)
        return opal_fail(OPAL_ERR_EXISTS, "already connected to an HNP");
    int status = opal_param_register(params);
    if (status == OPAL_OK)
        status = orte_open_standard_descriptors();
    if (status == OPAL_OK)
        status = orte_util_choose_hnp(uri, pid, &chosen);
    if (status == OPAL_OK)
        status = open_rml();
    if (status == OPAL_OK) {
        connection->open = true;
        connection->lost = false;
        orte_rml_watch(&watcher);
        if ((status = greet(chosen)))
            orte_util_comm_disconnect();
    }
    free(chosen);
    return status;
}

static int init_streams(void *unused)
{
    int status = streams_open ? OPAL_OK : orte_iof_init("tool", connection->hnp);

    streams_open = status == OPAL_OK;
    return status;
}

int orte_util_open_streams(void)
{
    int status = orte_util_check_connected();

    if (status == OPAL_OK && !streams_open)
        status = opal_loop_call(init_streams, NULL);
    return status || connection->attentive ? status : opal_loop_start_thread();
}

static int stop_listening(void *unused)
{
    orte_rml_unwatch(&watcher);
    orte_rml_recv_cancel(connection->hnp, ORTE_TAG_TOOL_ENDED);
    return OPAL_OK;
}

static int forget_jobs(void *unused)
{
    orte_util_submissions_clear();
    orte_util_attachments_clear();
    return OPAL_OK;
}

void orte_util_comm_disconnect(void)
{
    if (!connection->open)
        return;
    opal_loop_call(stop_listening, NULL);
    orte_iof_finalize(LAST_OUTPUT_SECONDS);
    opal_loop_call(forget_jobs, NULL);
    orte_rml_close();
    connection->open = false;
    streams_open = false;
}

int orte_util_check_connected(void)
{
    if (!connection->open)
        return opal_fail(OPAL_ERR_UNREACHABLE, "not connected to an HNP");
    if (connection->lost)
        return opal_fail(OPAL_ERR_UNREACHABLE, "the launcher has gone");
    return OPAL_OK;
}

int orte_util_ask(uint32_t tag, struct orte_util_request request, struct opal_dss **reply)
{
    int status = orte_util_check_connected();

    if (status)
        return status;
    struct opal_dss *buffer = opal_dss_create();
    orte_util_request_codec(buffer, &request);
    double limit = request.seconds < 0 ? -1 : request.seconds + connection->timeout;
    return orte_rml_call(connection->hnp, tag, buffer, limit, reply);
}

static int query(uint32_t tag, struct orte_util_request request, orte_util_item_codec_fn *codec,
                 size_t item_size, void *list, uint32_t *count)
{
    struct opal_dss *reply;
    int status = orte_util_ask(tag, request, &reply);

    return status ? status : orte_util_unpack_list(reply, codec, item_size, list, count);
}

int orte_util_comm_query_job_info(uint32_t job, struct orte_util_job_info **jobs, uint32_t *count)
{
    return query(ORTE_TAG_TOOL_JOBS, (struct orte_util_request){job}, orte_util_job_codec,
                 sizeof **jobs, jobs, count);
}

int orte_util_comm_query_node_info(struct orte_util_node_info **nodes, uint32_t *count)
{
    return query(ORTE_TAG_TOOL_NODES, (struct orte_util_request){0}, orte_util_node_codec,
                 sizeof **nodes, nodes, count);
}

static int by_job_and_rank(const void *a, const void *b)
{
    const struct orte_util_proc_info *left = a, *right = b;

    if (left->job != right->job)
        return left->job < right->job ? -1 : 1;
    return (left->rank > right->rank) - (left->rank < right->rank);
}

int orte_util_comm_query_proc_info(uint32_t job, const char *ranks,
                                   struct orte_util_proc_info **procs, uint32_t *count)
{
    int status = ranks ? orte_ranges_check(ranks) : OPAL_OK;

    if (status == OPAL_OK)
        status = query(ORTE_TAG_TOOL_PROCS, (struct orte_util_request){job, ranks},
                       orte_util_proc_codec, sizeof **procs, procs, count);
    if (status == OPAL_OK)
        qsort(*procs, *count, sizeof **procs, by_job_and_rank);
    return status;
}

int orte_util_comm_signal_job(uint32_t job, int signal_number)
{
    return orte_util_ask(ORTE_TAG_TOOL_SIGNAL,
                         (struct orte_util_request){job, .signal_number = signal_number}, NULL);
}

int orte_util_comm_terminate_job(uint32_t job)
{
    return orte_util_comm_signal_job(job, SIGTERM);
}

int orte_util_comm_release_job(uint32_t job)
{
    return orte_util_ask(ORTE_TAG_TOOL_RELEASE, (struct orte_util_request){job}, NULL);
}

int orte_util_comm_halt_vm(void)
{
    int status = orte_util_ask(ORTE_TAG_TOOL_HALT, (struct orte_util_request){0}, NULL);

    return status ? status : opal_loop_wait(&connection->lost, connection->timeout);
}
