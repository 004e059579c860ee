/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/hang/wait.h"

#include <stdlib.h>

void orte_wait_codec(struct opal_dss *dss, struct orte_wait *wait)
{
    opal_dss_string(dss, &wait->text);
    if (!wait->text)
        return;
    opal_dss_string(dss, &wait->hint);
    opal_dss_u32(dss, &wait->awaited);
    opal_dss_bool(dss, &wait->any);
    opal_dss_bool(dss, &wait->fence);
    opal_dss_u64(dss, &wait->collective);
    opal_dss_u32(dss, &wait->delays);
    opal_dss_bool(dss, &wait->fatal);
    opal_dss_u64(dss, &wait->changes);
    opal_dss_u64(dss, &wait->sent);
    opal_dss_u64(dss, &wait->arrived);
    opal_dss_u32(dss, &wait->question);
}

void orte_wait_clear(struct orte_wait *wait)
{
    free(wait->text);
    free(wait->hint);
    *wait = (struct orte_wait){0};
}
