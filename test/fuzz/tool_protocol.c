/* SPDX-License-Identifier: BSD-3-Clause */
/* What tools and launchers send each other. The first byte tells which message the rest is. */
#include "orte/util/comm/protocol.h"
#include "test/fuzz/codecs.h"
#include "test/fuzz/placing.h"

DEFINE_COPY(copy_spec, struct orte_job_spec *, orte_job_spec_codec, orte_job_spec_destroy(value))
DEFINE_COPY(copy_request, struct orte_util_request, orte_util_request_codec, )
DEFINE_COPY(copy_ending, struct orte_util_ending, orte_util_ending_codec, )

static const struct {
    orte_util_item_codec_fn *codec;
    size_t size;
} lists[] = {
    {orte_util_hnp_codec, sizeof(struct orte_util_hnp_info)},
    {orte_util_job_codec, sizeof(struct orte_util_job_info)},
    {orte_util_node_codec, sizeof(struct orte_util_node_info)},
    {orte_util_proc_codec, sizeof(struct orte_util_proc_info)},
};

/* Packing the items again reads all their strings. */
static void try_list(size_t kind, struct opal_dss *message)
{
    char *items;
    uint32_t count;
    if (explained(orte_util_unpack_list(message, lists[kind].codec, lists[kind].size,
                                        (void **)&items, &count)))
        return;
    struct opal_dss *again = opal_dss_create();
    for (uint32_t i = 0; i < count; i++)
        lists[kind].codec(again, items + i * lists[kind].size);
    opal_dss_destroy(again);
    orte_util_comm_free(items);
}

static void try_submission(struct opal_dss *message)
{
    struct orte_job_spec *spec = NULL;
    orte_job_spec_codec(message, &spec);
    if (!explained(opal_dss_status(message)))
        place(spec);
    orte_job_spec_destroy(spec);
    opal_dss_destroy(message);
}

static void fuzz(char *input, size_t size)
{
    if (!size--)
        return;
    size_t kind = (uint8_t)*input++;
    if (kind < OPAL_COUNT_OF(lists)) {
        try_list(kind, opal_dss_load(input, size));
        return;
    }
    check_codec(copy_request, input, size);
    check_codec(copy_ending, input, size);
    check_codec(copy_spec, input, size);
    try_submission(opal_dss_load(input, size));
}
