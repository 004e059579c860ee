/* SPDX-License-Identifier: BSD-3-Clause */
/* Choosing the IOF's role, and carrying its messages. */
#include "orte/mca/iof/base/base.h"

#include "orte/mca/rml/rml.h"

#include <unistd.h>

enum { TAG = ORTE_TAG_FIRST_IOF };

double orte_iof_silence;

static const struct opal_param params[] = {
    OPAL_PARAM_TIME("iof_base_silence", &orte_iof_silence, "100ms",
                    "How long a rank must be silent before its unfinished line is shown"),
    {0},
};

OPAL_FRAMEWORK(orte_iof_framework, .name = "iof", .version = ORTE_IOF_VERSION,
               .help = "Forwarding of stdin, stdout, stderr and diagnostics", .params = params);

static const struct orte_iof_component *component;
static struct opal_name hub_name;

static int message_codec(struct opal_dss *dss, struct orte_iof_message *message)
{
    const void *bytes = message->chunk.bytes;

    opal_dss_enum(dss, &message->kind, ORTE_IOF_KIND_COUNT);
    opal_dss_name(dss, &message->chunk.source);
    opal_dss_enum(dss, &message->chunk.stream, ORTE_IOF_STREAM_COUNT);
    opal_dss_u32(dss, &message->sink);
    opal_dss_u64(dss, &message->count);
    opal_dss_view(dss, &bytes, &message->chunk.size);
    message->chunk.bytes = bytes;
    return opal_dss_status(dss);
}

static void dispatch(struct opal_name from, const struct orte_iof_message *message)
{
    orte_iof_handler_fn *handler = component->handlers[message->kind];

    opal_verbose(&orte_iof_framework, 5, "message %d from %s: %zu bytes, count %ju", message->kind,
                 opal_name_print(from).text, message->chunk.size, (uintmax_t)message->count);
    if (handler)
        handler(from, message);
}

static void on_message(const struct orte_rml_sender *from, struct opal_dss *buffer, void *arg)
{
    struct orte_iof_message message = {0};

    if (message_codec(buffer, &message) == OPAL_OK)
        dispatch(from->name, &message);
}

void orte_iof_send(struct opal_name peer, const struct orte_iof_message *message)
{
    if (opal_name_equal(peer, orte_rml_self())) {
        dispatch(peer, message);
        return;
    }
    struct orte_iof_message copy = *message;
    struct opal_dss *buffer = opal_dss_create();
    if (message_codec(buffer, &copy) != OPAL_OK)
        opal_warn("cannot forward a standard stream: %s", opal_error_text());
    orte_rml_send(peer, TAG, buffer);
}

void orte_iof_send_to_hub(const struct orte_iof_message *message)
{
    orte_iof_send(hub_name, message);
}

const struct orte_iof_hub *orte_iof_hub(void)
{
    return component->hub;
}

struct opal_name orte_iof_hub_name(void)
{
    return hub_name;
}

void orte_iof_peer_lost(struct opal_name peer)
{
    if (component && component->peer_lost)
        component->peer_lost(peer);
}

static void on_lost(struct opal_name peer, void *arg)
{
    orte_iof_peer_lost(peer);
}

static struct orte_rml_watcher watcher = {on_lost};

int orte_iof_init(const char *role, struct opal_name hnp)
{
    const struct opal_component *found;

    int status = opal_mca_find(&orte_iof_framework, role, &found);
    if (status == OPAL_OK)
        status = orte_rml_recv_buffer_nb(OPAL_NAME_WILDCARD, TAG, true, on_message, NULL);
    if (status)
        return status;
    component = OPAL_CONTAINER_OF(found, const struct orte_iof_component, base);
    hub_name = hnp;
    orte_rml_watch(&watcher);
    return OPAL_OK;
}

static int start_closing(void *unused)
{
    orte_iof_jobs_close();
    orte_iof_inputs_close();
    orte_iof_sinks_close();
    return OPAL_OK;
}

static int finish_closing(void *unused)
{
    orte_iof_sinks_destroy();
    if (component->finalize)
        component->finalize();
    orte_rml_unwatch(&watcher);
    orte_rml_recv_cancel(OPAL_NAME_WILDCARD, TAG);
    component = NULL;
    return OPAL_OK;
}

void orte_iof_finalize(double seconds)
{
    if (!component)
        return;
    opal_loop_call(start_closing, NULL);
    if (opal_loop_wait(&orte_iof_no_sinks, seconds) != OPAL_OK)
        opal_verbose(&orte_iof_framework, 1, "gave up on a stalled reader");
    opal_loop_call(finish_closing, NULL);
}

int orte_iof_push(struct opal_name name, enum orte_iof_stream stream, int fd)
{
    if (stream == ORTE_IOF_STDIN)
        return orte_iof_input_open(name.job, fd);
    struct orte_iof_job *job = orte_iof_job_find(name.job);
    if (job)
        return orte_iof_source_open(job, name.vpid, stream, fd);
    close(fd);
    return opal_fail(OPAL_ERR_NOT_FOUND, "job %u has no streams here", name.job.local);
}

void orte_iof_stdio_pulls(struct opal_jobid job, const struct orte_iof_options *options,
                          struct orte_iof_pull pulls[2])
{
    pulls[0] = (struct orte_iof_pull){.job = job, .fd = STDOUT_FILENO, .style = options->style};
    pulls[1] = (struct orte_iof_pull){job, NULL, ORTE_IOF_BIT(ORTE_IOF_STDDIAG), STDERR_FILENO};
    if (options->directory_only)
        return;
    pulls[0].streams = ORTE_IOF_BIT(ORTE_IOF_STDOUT);
    /* Records name their stream, and form one document. */
    bool records = options->style.format != ORTE_IOF_TEXT;
    pulls[records ? 0 : 1].streams |= ORTE_IOF_BIT(ORTE_IOF_STDERR);
    if (!records)
        pulls[1].style = options->style;
}

int orte_iof_connect_stdio(struct opal_jobid job, const struct orte_iof_options *options)
{
    struct orte_iof_pull pulls[2];
    struct orte_iof_sink *sink;
    int status = OPAL_OK;

    orte_iof_stdio_pulls(job, options, pulls);
    for (size_t i = 0; i < OPAL_COUNT_OF(pulls) && status == OPAL_OK; i++)
        status = orte_iof_pull(&pulls[i], &sink);
    if (status || options->stdin_rank == ORTE_IOF_STDIN_NONE)
        return status;
    return orte_iof_input_open(job, STDIN_FILENO);
}
