/* SPDX-License-Identifier: BSD-3-Clause */
/* The HNP: the hub, and also a daemon with ranks and a user with descriptors. */
#include "orte/mca/iof/hnp/hnp.h"

#include <utlist.h>

static struct channel *channels;

struct channel *orte_iof_hnp_find(struct opal_jobid id)
{
    struct channel *channel;

    HASH_FIND(hh, channels, &id, sizeof id, channel);
    return channel;
}

struct channel *orte_iof_hnp_channel(struct opal_jobid id)
{
    struct channel *channel = orte_iof_hnp_find(id);

    if (!channel && (channel = calloc(1, sizeof *channel))) {
        channel->id = id;
        channel->root = channel;
        OPAL_HASH_ADD_OR_FREE(channels, id, sizeof id, channel);
    }
    return channel;
}

void orte_iof_hnp_release(struct channel *channel)
{
    if (!channel || channel->job || channel->spawned || channel->subscribers ||
        channel->input.pushed)
        return;
    HASH_DEL(channels, channel);
    free(channel->error_text);
    free(channel);
}

static void job_close(struct orte_iof_job *job)
{
    struct channel *channel = orte_iof_hnp_find(job->setup.job);
    struct channel *root = channel->root;

    orte_iof_close(channel->directory, NULL, NULL);
    channel->directory = NULL;
    orte_iof_hnp_input_close(channel);
    orte_iof_hnp_output_close(channel);
    channel->job = NULL;
    if (root != channel) {
        DL_DELETE(root->spawned, channel);
        channel->root = channel;
        orte_iof_hnp_release(root);
    }
    orte_iof_hnp_release(channel);
}

static int job_open(struct orte_iof_job *job, const char *directory)
{
    struct channel *channel = orte_iof_hnp_channel(job->setup.job);
    struct channel *root = channel ? orte_iof_hnp_channel(job->setup.root) : NULL;

    if (!root) {
        orte_iof_hnp_release(channel);
        return opal_fail_memory();
    }
    channel->job = job;
    channel->root = root;
    if (root != channel)
        DL_APPEND(root->spawned, channel);
    if (root->error_number)
        orte_iof_job_sink_failed(job, root->error_number, root->error_text);
    int status =
        directory ? orte_iof_hnp_pull_to_directory(job, directory, &channel->directory) : OPAL_OK;
    if (status)
        job_close(job);
    return status;
}

static void job_exited(struct opal_jobid job)
{
    orte_iof_hnp_stop_input(job);
    /* The ranks no longer need their grace period. */
    if (orte_iof_hnp_find(job)->hurry)
        orte_iof_hnp_hurry(job, 0);
}

static void peer_lost(struct opal_name peer)
{
    struct channel *channel, *next;

    HASH_ITER(hh, channels, channel, next) {
        orte_iof_hnp_input_lost(channel, peer);
        orte_iof_hnp_output_lost(channel, peer);
        orte_iof_hnp_release(channel);
    }
}

static void finalize(void)
{
    peer_lost(OPAL_NAME_WILDCARD);
}

static const struct orte_iof_hub hub = {
    .job_open = job_open,
    .job_started = orte_iof_hnp_start_input,
    .job_hurry = orte_iof_hnp_hurry,
    .job_exited = job_exited,
    .job_flushed = orte_iof_hnp_flushed,
    .job_close = job_close,
    .take_stdin = orte_iof_hnp_take_stdin,
};

const struct orte_iof_component mca_iof_hnp_component = {
    .base = {OPAL_MCA_ABI, ORTE_IOF_VERSION, "hnp", 100,
             "Copies each stream to its sinks, and hands out stdin"},
    .handlers =
        {
            [ORTE_IOF_OUTPUT] = orte_iof_hnp_on_output,
            [ORTE_IOF_INPUT_TAKEN] = orte_iof_hnp_on_input_taken,
            [ORTE_IOF_INPUT_REFUSED] = orte_iof_hnp_on_input_taken,
            [ORTE_IOF_OUTPUT_TAKEN] = orte_iof_on_output_taken,
            [ORTE_IOF_INPUT] = orte_iof_on_input,
            [ORTE_IOF_PULL] = orte_iof_hnp_on_pull,
            [ORTE_IOF_OBSERVE] = orte_iof_hnp_on_pull,
            [ORTE_IOF_WRITTEN] = orte_iof_hnp_on_written,
            [ORTE_IOF_FAILED] = orte_iof_hnp_on_failed,
            [ORTE_IOF_CLOSE] = orte_iof_hnp_on_close,
            [ORTE_IOF_PUSH] = orte_iof_hnp_on_push,
            [ORTE_IOF_OFFER] = orte_iof_hnp_on_offer,
            [ORTE_IOF_NO_OFFER] = orte_iof_hnp_on_no_offer,
            [ORTE_IOF_DELIVER] = orte_iof_on_deliver,
            [ORTE_IOF_MISSED] = orte_iof_on_missed,
            [ORTE_IOF_CLOSED] = orte_iof_on_closed,
            [ORTE_IOF_WANTED] = orte_iof_on_wanted,
        },
    .peer_lost = peer_lost,
    .finalize = finalize,
    .hub = &hub,
};
