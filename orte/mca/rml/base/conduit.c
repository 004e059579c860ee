/* SPDX-License-Identifier: BSD-3-Clause */
/* Conduits: choosing a transport and a routing by attributes. */
#include "opal/util/strv.h"
#include "orte/mca/rml/base/base.h"

#include <stdlib.h>
#include <string.h>

static bool lists(const char *list, const char *name)
{
    while (*list) {
        size_t length = strcspn(list, ",");
        if (length == strlen(name) && !strncmp(list, name, length))
            return true;
        list += length + (list[length] == ',');
    }
    return false;
}

static bool fits(const struct orte_rml_component *transport,
                 const struct orte_rml_attributes *wanted)
{
    return (!wanted->include || lists(wanted->include, transport->base.name)) &&
           !(wanted->exclude && lists(wanted->exclude, transport->base.name)) &&
           (transport->remote || !wanted->remote);
}

/* At the end *transport is NULL. */
static int next_that_fits(const struct orte_rml_attributes *wanted, size_t *position,
                          const struct orte_rml_component **transport)
{
    const struct opal_component *component = NULL;
    int status;
    do {
        status = opal_mca_next(&orte_rml_framework, position, &component);
        *transport = status ? NULL : (const struct orte_rml_component *)component;
    } while (*transport && !fits(*transport, wanted));
    return status;
}

int orte_rml_query_transports(const struct orte_rml_attributes *attributes, char ***names)
{
    const struct orte_rml_component *transport;
    size_t position = 0;
    int status;
    *names = NULL;
    while (!(status = next_that_fits(attributes, &position, &transport)) && transport)
        if ((status = opal_strv_add(names, transport->base.name)))
            break;
    return status;
}

int orte_rml_open_conduit(const struct orte_rml_attributes *attributes,
                          struct orte_rml_conduit **conduit)
{
    const struct orte_rml_component *transport;
    int status = next_that_fits(attributes, &(size_t){0}, &transport);
    if (status)
        return status;
    if (!transport)
        return opal_fail(OPAL_ERR_NOT_FOUND, "no rml component has the attributes asked for");
    if (!(*conduit = malloc(sizeof **conduit)))
        return opal_fail_memory();
    **conduit = (struct orte_rml_conduit){transport, attributes->direct};
    return OPAL_OK;
}

void orte_rml_close_conduit(struct orte_rml_conduit *conduit)
{
    free(conduit);
}

const char *orte_rml_get_routed(const struct orte_rml_conduit *conduit)
{
    return conduit && conduit->direct ? "direct" : "tree";
}
