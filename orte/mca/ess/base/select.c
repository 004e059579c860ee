/* SPDX-License-Identifier: BSD-3-Clause */
/* Choosing the ess component, and what stands in for the services that it lacks. */
#include "orte/mca/ess/ess.h"
#include "orte/mca/grpcomm/modex.h"

OPAL_FRAMEWORK(orte_ess_framework, .name = "ess", .version = ORTE_ESS_VERSION,
               .help = "Who a process is, and how it reaches its launcher");

struct orte_process orte_process;
struct orte_ess_component orte_ess;
bool orte_ess_displaced;

static int lacks(const char *service)
{
    return opal_fail(OPAL_ERR_UNSUPPORTED, "this launcher (ess/%s) has no %s", orte_ess.base.name,
                     service);
}

static void nothing_to_finalize(void)
{
}

static void nobody_to_tell(bool in_mpi)
{
}

static int node_of_self(struct opal_name proc, uint32_t *node)
{
    *node = 0;
    return opal_name_equal(proc, orte_process.name)
               ? OPAL_OK
               : opal_fail(OPAL_ERR_NOT_FOUND, "the node of %s is not known",
                           opal_name_print(proc).text);
}

static int unknown_locality(struct opal_name proc, char **locality)
{
    *locality = NULL;
    return OPAL_OK;
}

static int cannot_abort(struct opal_jobid job, int code, const char *reason)
{
    return lacks("way to end a job");
}

static int no_debugger(void)
{
    return OPAL_OK;
}

static int cannot_spawn(struct orte_job_spec *spec, const char *parent_port, struct opal_jobid *job,
                        uint32_t *size)
{
    return lacks("way to start a job");
}

static int cannot_publish(const char *name, const char *value)
{
    return lacks("name service");
}

static int cannot_look_up(const char *name, char **value)
{
    return lacks("name service");
}

static int cannot_unpublish(const char *name)
{
    return lacks("name service");
}

#define DEFAULT(field, function) orte_ess.field = orte_ess.field ? orte_ess.field : (function)

static void take(const struct opal_component *component)
{
    orte_ess = *(const struct orte_ess_component *)component;
    DEFAULT(finalize, nothing_to_finalize);
    DEFAULT(mark, nobody_to_tell);
    DEFAULT(node_of, node_of_self);
    DEFAULT(locality, unknown_locality);
    DEFAULT(abort, cannot_abort);
    DEFAULT(wait_for_debugger, no_debugger);
    DEFAULT(spawn, cannot_spawn);
    DEFAULT(publish, cannot_publish);
    DEFAULT(lookup, cannot_look_up);
    DEFAULT(unpublish, cannot_unpublish);
}

static void reset(void)
{
    orte_modex_close();
    orte_identity_clear(&orte_process.identity);
    orte_process = (struct orte_process){0};
}

static int try_component(const struct opal_component *component)
{
    take(component);
    int status = orte_ess.init();
    opal_verbose(&orte_ess_framework, 1, "%s: %s", component->name,
                 status ? opal_error_text() : "selected");
    if (status)
        reset();
    return status;
}

int orte_ess_init(void)
{
    const struct opal_component *component;
    size_t position = 0;
    int status = OPAL_ERR_NOT_FOUND;
    while (status == OPAL_ERR_NOT_FOUND) {
        if ((status = opal_mca_next(&orte_ess_framework, &position, &component)))
            return status;
        if (!component)
            return opal_fail(OPAL_ERR_NOT_FOUND, "no allowed ess component finds its launcher");
        status = try_component(component);
    }
    orte_ess_displaced = status == OPAL_ERR_EXISTS;
    if (orte_ess_displaced &&
        !(status = opal_mca_fall_back_on(&orte_ess_framework, "singleton", &component)))
        status = try_component(component);
    return status;
}

void orte_ess_finalize(void)
{
    orte_ess.finalize();
    reset();
}
