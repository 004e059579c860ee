/* SPDX-License-Identifier: BSD-3-Clause */
/* The job description. */
#include "orte/cmdline/spec.h"

#include "opal/util/memory.h"
#include "opal/util/strv.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void orte_policy_clear(struct orte_policy *policy)
{
    for (uint32_t i = 0; i < policy->seat_count; i++) {
        free(policy->seats[i].host);
        free(policy->seats[i].cpus);
    }
    free(policy->seats);
    free(policy->rankfile);
    free(policy->cpu_list);
    *policy = (struct orte_policy){0};
}

void orte_policy_codec(struct opal_dss *dss, struct orte_policy *policy)
{
    opal_dss_enum(dss, &policy->mapping, ORTE_MAPPING_COUNT);
    opal_dss_enum(dss, &policy->map_object, ORTE_OBJECT_COUNT);
    opal_dss_enum(dss, &policy->ppr_object, ORTE_OBJECT_COUNT);
    opal_dss_u32(dss, &policy->per_object);
    opal_dss_bool(dss, &policy->wrap);
    opal_dss_u32(dss, &policy->cpus_per_rank);
    opal_dss_string(dss, &policy->cpu_list);
    opal_dss_enum(dss, &policy->oversubscription, ORTE_OVERSUBSCRIPTION_COUNT);
    opal_dss_bool(dss, &policy->span);
    opal_dss_bool(dss, &policy->no_local);
    opal_dss_bool(dss, &policy->hwthread_cpus);
    opal_dss_bool(dss, &policy->ordered);
    opal_dss_enum(dss, &policy->ranking, ORTE_RANKING_COUNT);
    opal_dss_enum(dss, &policy->rank_object, ORTE_OBJECT_COUNT);
    opal_dss_enum(dss, &policy->bind_object, ORTE_OBJECT_COUNT);
    opal_dss_bool(dss, &policy->overload_allowed);
    opal_dss_bool(dss, &policy->if_supported);
    opal_dss_string(dss, &policy->rankfile);
    policy->seats = opal_dss_array(dss, policy->seats, &policy->seat_count, sizeof *policy->seats);
    for (uint32_t i = 0; i < policy->seat_count; i++) {
        opal_dss_string(dss, &policy->seats[i].host);
        opal_dss_string(dss, &policy->seats[i].cpus);
        if (!policy->seats[i].host || !policy->rankfile)
            opal_dss_reject(dss, opal_fail(OPAL_ERR_BAD_MESSAGE, "a rankfile's line has no host"));
    }
}

struct orte_job_spec *orte_job_spec_create(void)
{
    struct orte_job_spec *spec = calloc(1, sizeof *spec);

    if (!spec || opal_strv_add_all(&spec->env, environ) ||
        (!(spec->cwd = get_current_dir_name()) && errno == ENOMEM)) {
        orte_job_spec_destroy(spec);
        return NULL;
    }
    return spec;
}

void orte_app_spec_clear(struct orte_app_spec *app)
{
    opal_strv_free(app->argv);
    opal_strv_free(app->env);
    free(app->wdir);
    free(app->path);
    free(app->pset);
    orte_hosts_clear(&app->hostfile);
    orte_hosts_clear(&app->hosts);
    *app = (struct orte_app_spec){0};
}

void orte_job_spec_destroy(struct orte_job_spec *spec)
{
    if (!spec)
        return;
    for (uint32_t i = 0; i < spec->app_count; i++)
        orte_app_spec_clear(&spec->apps[i]);
    free(spec->apps);
    opal_strv_free(spec->env);
    free(spec->cwd);
    free(spec->wait_for_debugger);
    orte_policy_clear(&spec->policy);
    orte_iof_options_clear(&spec->iof);
    free(spec);
}

struct orte_app_spec *orte_job_spec_add_app(struct orte_job_spec *spec, char *const *argv,
                                            uint32_t count)
{
    struct orte_app_spec *apps = opal_grow(spec->apps, spec->app_count, sizeof *apps);

    if (!apps)
        return NULL;
    spec->apps = apps;
    struct orte_app_spec *app = &apps[spec->app_count++];
    *app = (struct orte_app_spec){.count = count};
    return opal_strv_add_all(&app->argv, argv) ? NULL : app;
}

static void app_codec(struct opal_dss *dss, struct orte_app_spec *app)
{
    opal_dss_strv(dss, &app->argv);
    opal_dss_strv(dss, &app->env);
    opal_dss_string(dss, &app->wdir);
    opal_dss_string(dss, &app->path);
    opal_dss_string(dss, &app->pset);
    opal_dss_u32(dss, &app->count);
    orte_hosts_codec(dss, &app->hostfile);
    orte_hosts_codec(dss, &app->hosts);
}

static void submitter_codec(struct opal_dss *dss, struct orte_submitter *submitter)
{
    opal_dss_fixed(dss, submitter->name, sizeof submitter->name);
    if (!memchr(submitter->name, 0, sizeof submitter->name))
        opal_dss_reject(dss, opal_fail(OPAL_ERR_BAD_INPUT, "the submitter's name is too long"));
    opal_dss_u32(dss, &submitter->file_modes);
    opal_dss_double(dss, &submitter->grace);
    opal_dss_bool(dss, &submitter->keep_going);
}

void orte_job_spec_codec(struct opal_dss *dss, struct orte_job_spec **place)
{
    if (opal_dss_unpacking(dss))
        *place = calloc(1, sizeof **place);
    struct orte_job_spec *spec = *place;
    if (!spec) {
        opal_dss_reject(dss, opal_fail_memory());
        return;
    }
    spec->apps = opal_dss_array(dss, spec->apps, &spec->app_count, sizeof *spec->apps);
    for (uint32_t i = 0; i < spec->app_count; i++)
        app_codec(dss, &spec->apps[i]);
    opal_dss_strv(dss, &spec->env);
    opal_dss_string(dss, &spec->cwd);
    submitter_codec(dss, &spec->submitter);
    orte_policy_codec(dss, &spec->policy);
    orte_iof_options_codec(dss, &spec->iof);
    opal_dss_double(dss, &spec->timeout);
    opal_dss_u32(dss, &spec->universe_size);
    opal_dss_string(dss, &spec->wait_for_debugger);
    opal_dss_bool(dss, &spec->debugged);
    opal_dss_bool(dss, &spec->get_stack_traces);
    opal_dss_bool(dss, &spec->report_bindings);
    opal_dss_bool(dss, &spec->display_allocation);
    opal_dss_bool(dss, &spec->display_map);
    opal_dss_bool(dss, &spec->do_not_launch);
}
