/* SPDX-License-Identifier: BSD-3-Clause */
/* What tools and the HNP say to each other. */
#include "orte/util/comm/protocol.h"

#include "orte/runtime/protocol.h"

#include <stdlib.h>
#include <string.h>

struct list {
    struct opal_dss *strings;
    _Alignas(max_align_t) char items[];
};

static void text_codec(struct opal_dss *dss, const char **text)
{
    const void *bytes = *text && !opal_dss_unpacking(dss) ? *text : "";
    size_t size = strlen(bytes) + 1;

    opal_dss_view(dss, &bytes, &size);
    if (!opal_dss_unpacking(dss))
        return;
    bool ended = size > 0 && ((const char *)bytes)[size - 1] == '\0';
    *text = ended ? bytes : "";
    if (!ended && opal_dss_status(dss) == OPAL_OK)
        opal_dss_reject(dss, opal_fail(OPAL_ERR_BAD_MESSAGE, "a string has no end"));
}

void orte_util_request_codec(struct opal_dss *dss, struct orte_util_request *request)
{
    opal_dss_u32(dss, &request->job);
    text_codec(dss, &request->ranks);
    opal_dss_i32(dss, &request->signal_number);
    opal_dss_double(dss, &request->seconds);
    opal_dss_bool(dss, &request->detached);
}

void orte_util_ending_codec(struct opal_dss *dss, struct orte_util_ending *ending)
{
    opal_dss_u32(dss, &ending->job);
    opal_dss_i32(dss, &ending->status);
    opal_dss_bool(dss, &ending->abandoned);
}

void orte_util_hnp_codec(struct opal_dss *dss, void *item)
{
    struct orte_util_hnp_info *hnp = item;

    opal_dss_i32(dss, &hnp->pid);
    text_codec(dss, &hnp->uri);
    text_codec(dss, &hnp->command);
}

void orte_util_job_codec(struct opal_dss *dss, void *item)
{
    struct orte_util_job_info *job = item;

    opal_dss_u32(dss, &job->job);
    opal_dss_u32(dss, &job->size);
    text_codec(dss, &job->state);
    text_codec(dss, &job->command);
    opal_dss_bool(dss, &job->ended);
    opal_dss_i32(dss, &job->status);
    opal_dss_double(dss, &job->seconds);
}

void orte_util_node_codec(struct opal_dss *dss, void *item)
{
    struct orte_util_node_info *node = item;

    text_codec(dss, &node->name);
    opal_dss_u32(dss, &node->daemon);
    opal_dss_u32(dss, &node->slots);
    opal_dss_u32(dss, &node->used);
}

void orte_util_proc_codec(struct opal_dss *dss, void *item)
{
    struct orte_util_proc_info *proc = item;

    opal_dss_u32(dss, &proc->job);
    opal_dss_u32(dss, &proc->rank);
    text_codec(dss, &proc->host);
    opal_dss_i32(dss, &proc->pid);
    text_codec(dss, &proc->state);
    text_codec(dss, &proc->binding);
    text_codec(dss, &proc->wait);
    text_codec(dss, &proc->program);
    opal_dss_double(dss, &proc->cpu_seconds);
    opal_dss_u64(dss, &proc->resident);
    opal_dss_u32(dss, &proc->threads);
}

int orte_util_unpack_list(struct opal_dss *dss, orte_util_item_codec_fn *codec, size_t item_size,
                          void **result, uint32_t *count)
{
    struct list *list = malloc(sizeof *list);
    size_t capacity = 0;

    for (*count = 0; list && orte_dss_has_more(dss); ++*count) {
        if (*count == capacity) {
            capacity = 2 * capacity + 8;
            struct list *larger = realloc(list, sizeof *list + capacity * item_size);
            if (!larger)
                free(list);
            list = larger;
        }
        if (list)
            codec(dss, memset(list->items + *count * item_size, 0, item_size));
    }
    int status = list ? opal_dss_status(dss) : opal_fail_memory();
    if (status) {
        opal_dss_destroy(dss);
        free(list);
        *count = 0;
        return status;
    }
    list->strings = dss;
    *result = list->items;
    return OPAL_OK;
}

void orte_util_comm_free(void *items)
{
    if (!items)
        return;
    struct list *list = OPAL_CONTAINER_OF(items, struct list, items);
    opal_dss_destroy(list->strings);
    free(list);
}
