/* SPDX-License-Identifier: BSD-3-Clause */
/* A rank's side of the modex and the fence: requests to its daemon. */
#include "opal/event/loop.h"
#include "orte/mca/ess/ess.h"
#include "orte/mca/grpcomm/grpcomm.h"
#include "orte/mca/rml/rml.h"

static struct orte_rml_call fence;

static int commit(struct opal_dss *values)
{
    return orte_rml_call(orte_process.daemon, ORTE_TAG_COMMIT, values, -1, NULL);
}

static int fetch(struct opal_name proc, const char *key)
{
    bool sibling = opal_jobid_equal(proc.job, orte_process.name.job);
    struct opal_dss *request = opal_dss_create(), *reply;
    orte_fetch_codec(request,
                     &(struct orte_fetch){proc, sibling ? orte_modex_round() : 1, (char *)key});
    int status = orte_rml_call(orte_process.daemon, ORTE_TAG_FETCH, request, -1, &reply);
    if (!status)
        status = orte_modex_merge(reply);
    opal_dss_destroy(reply);
    return status;
}

static int fence_start(void)
{
    return orte_rml_call_start(&fence, orte_process.daemon, ORTE_TAG_FENCE, opal_dss_create(), -1);
}

static int fence_test(double seconds, bool *done)
{
    *done = !opal_loop_wait(&fence.done, seconds);
    return *done ? orte_rml_call_end(&fence, NULL) : OPAL_OK;
}

const struct orte_grpcomm_component mca_grpcomm_client_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = ORTE_GRPCOMM_VERSION,
             .name = "client",
             .priority = 10,
             .help = "A rank's requests to its daemon"},
    .rank = &(const struct orte_exchange){commit, fetch, fence_start, fence_test},
};
