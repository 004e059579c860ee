/* SPDX-License-Identifier: BSD-3-Clause */
/* Completing the job from parameters and the environment, once all options are known. */
#include "opal/mca/base/param.h"
#include "opal/util/log.h"
#include "opal/util/strv.h"
#include "opal/util/text.h"
#include "orte/cmdline/parser.h"
#include "orte/runtime/settings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    const char *map_by, *rank_by, *bind_to, *env_list;
    bool oversubscribe, no_oversubscribe, hwthread_cpus, report_bindings;
} defaults;

static const struct opal_param params[] = {
    OPAL_PARAM_STRING("rmaps_base_mapping_policy", &defaults.map_by, "", "The default of --map-by"),
    OPAL_PARAM_STRING("rmaps_base_ranking_policy", &defaults.rank_by, "",
                      "The default of --rank-by"),
    OPAL_PARAM_STRING("hwloc_base_binding_policy", &defaults.bind_to, "",
                      "The default of --bind-to"),
    OPAL_PARAM_BOOL("rmaps_base_oversubscribe", &defaults.oversubscribe, "false",
                    "The same as --oversubscribe"),
    OPAL_PARAM_BOOL("rmaps_base_no_oversubscribe", &defaults.no_oversubscribe, "false",
                    "The same as --nooversubscribe"),
    OPAL_PARAM_BOOL("hwloc_base_use_hwthreads_as_cpus", &defaults.hwthread_cpus, "false",
                    "The same as --use-hwthread-cpus"),
    OPAL_PARAM_BOOL("hwloc_base_report_bindings", &defaults.report_bindings, "false",
                    "The same as --report-bindings"),
    OPAL_PARAM_STRING("mca_base_env_list", &defaults.env_list, "",
                      "Values of -x for all programs, with \";\" between"),
    {0},
};

OPAL_PARAM_GROUP("mpirun", params)

typedef int policy_language(struct orte_policy *policy, const char *text);

static int apply_param(struct orte_policy *policy, policy_language *apply, const char *name,
                       const char *text)
{
    int status = *text ? apply(policy, text) : OPAL_OK;

    return status ? opal_fail(status, "%s=%s (from %s): %s", name, text,
                              opal_param_origin(opal_param_setting(name)), opal_error_text())
                  : OPAL_OK;
}

static int apply_options(struct orte_policy *policy, policy_language *apply, const char *flag,
                         char **texts)
{
    for (; texts && *texts; texts++) {
        int status = apply(policy, *texts);
        if (status)
            return opal_fail(status, "%s %s: %s", flag, *texts, opal_error_text());
    }
    return OPAL_OK;
}

/* Options that name a mapping replace the parameter's. What that says about slots stays. */
static void drop_default_mapping(struct orte_policy *policy, const struct orte_parser *parser)
{
    bool replaced = parser->rankfile;

    for (char **text = parser->map_by; text && *text; text++)
        replaced |= **text != ':';
    if (replaced) {
        const struct orte_policy kept = {.oversubscription = policy->oversubscription,
                                         .hwthread_cpus = policy->hwthread_cpus};
        orte_policy_clear(policy);
        *policy = kept;
    }
}

static int check_policy(const struct orte_policy *policy)
{
    bool by_rank = policy->seats || policy->mapping == ORTE_MAP_BY_SEQ;

    if (by_rank && (policy->per_object || policy->ranking > ORTE_RANK_BY_SLOT))
        return opal_fail(
            OPAL_ERR_BAD_INPUT,
            "a rankfile or seq places every rank, and cannot be used with ppr or --rank-by");
    if (policy->seats &&
        (policy->mapping != ORTE_MAP_BY_RANKFILE || policy->cpus_per_rank || policy->cpu_list))
        return opal_fail(OPAL_ERR_BAD_INPUT, "a rankfile binds every rank, and cannot be used with "
                                             "another mapping, PE=N or a list of CPUs");
    if (policy->ordered && !policy->cpu_list)
        return opal_fail(OPAL_ERR_BAD_INPUT,
                         "\"ordered\" needs a list of CPUs, such as --cpu-list 3,1");
    return OPAL_OK;
}

static int finish_policy(struct orte_parser *parser)
{
    struct orte_policy *policy = &parser->cmdline->spec->policy;

    policy->hwthread_cpus = defaults.hwthread_cpus;
    if (defaults.oversubscribe || defaults.no_oversubscribe)
        policy->oversubscription =
            defaults.oversubscribe ? ORTE_OVERSUBSCRIBE_ALWAYS : ORTE_OVERSUBSCRIBE_NEVER;
    int status =
        apply_param(policy, orte_policy_map_by, "rmaps_base_mapping_policy", defaults.map_by);
    drop_default_mapping(policy, parser);
    if (status ||
        (status = apply_options(policy, orte_policy_map_by, "--map-by", parser->map_by)) ||
        (parser->rankfile && (status = orte_policy_read_rankfile(policy, parser->rankfile))))
        return status;
    status = parser->rank_by
                 ? apply_options(policy, orte_policy_rank_by, "--rank-by", parser->rank_by)
                 : apply_param(policy, orte_policy_rank_by, "rmaps_base_ranking_policy",
                               policy->seats ? "" : defaults.rank_by);
    if (status)
        return status;
    status = parser->bind_to
                 ? apply_options(policy, orte_policy_bind_to, "--bind-to", parser->bind_to)
                 : apply_param(policy, orte_policy_bind_to, "hwloc_base_binding_policy",
                               policy->seats ? "" : defaults.bind_to);
    return status ? status : check_policy(policy);
}

static int finish_app_environment(struct orte_app_spec *app, char *const *listed,
                                  char *const *exports)
{
    char **own = app->env;

    app->env = NULL;
    int status = opal_env_merge(&app->env, listed);
    if (!status && !(status = opal_env_merge(&app->env, exports)))
        status = opal_env_merge(&app->env, own);
    opal_strv_free(own);
    return status;
}

static int export_all(char ***env, char *const *texts)
{
    int status = OPAL_OK;

    for (; !status && texts && *texts; texts++)
        status = orte_option_export(env, *texts);
    return status;
}

static int finish_environment(struct orte_parser *parser)
{
    struct orte_job_spec *spec = parser->cmdline->spec;
    char **words = NULL, **listed = NULL;
    int status = opal_strv_add_split(&words, defaults.env_list, ";");

    if (!status && !(status = export_all(&listed, words)))
        status = export_all(&listed, parser->kept);
    for (uint32_t i = 0; !status && i < spec->app_count; i++)
        status = finish_app_environment(&spec->apps[i], listed, parser->exports);
    if (parser->keep_only) {
        opal_strv_free(spec->env);
        spec->env = NULL;
    }
    opal_strv_free(words);
    opal_strv_free(listed);
    return status;
}

/* An unknown name is passed on all the same, since the ranks may be another MPI's. */
static void warn_if_unknown(const struct opal_setting *setting)
{
    const char *nearest;

    if (!opal_param_exists(setting->name, &nearest))
        opal_warn("unknown parameter %s (from %s)%s%s%s", setting->name, opal_param_origin(setting),
                  nearest ? "; did you mean " : "", nearest ? nearest : "", nearest ? "?" : "");
}

static int export_settings(struct orte_job_spec *spec)
{
    int status = OPAL_OK;

    for (const struct opal_setting *setting = NULL;
         !status && (setting = opal_param_next_setting(setting));) {
        char *name;
        if (setting->source == OPAL_SOURCE_COMMAND_LINE || setting->source == OPAL_SOURCE_TUNE_FILE)
            warn_if_unknown(setting);
        if (asprintf(&name, "OMPI_MCA_%s", setting->name) < 0)
            return opal_fail_memory();
        status = opal_env_set(&spec->env, name, "%s", setting->text);
        free(name);
    }
    return status;
}

/* Open MPI 5 gives its launcher's parameters a prefix of their own. */
static int read_prte_variables(void)
{
    static const char prefix[] = "PRTE_MCA_";
    int status = opal_param_load();

    for (char **entry = environ; !status && *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (!equals || strncmp(*entry, prefix, strlen(prefix)) != 0)
            continue;
        char *name = strndup(*entry + strlen(prefix), (size_t)(equals - *entry) - strlen(prefix));
        if (!name)
            return opal_fail_memory();
        const struct opal_setting *other = opal_param_setting(name);
        if (!other || other->source < OPAL_SOURCE_ENVIRONMENT)
            status = opal_param_set(name, equals + 1, OPAL_SOURCE_ENVIRONMENT);
        free(name);
    }
    return status;
}

static int describe_submitter(struct orte_submitter *submitter)
{
    mode_t mask = umask(0);
    umask(mask);
    int status = orte_settings_load();

    *submitter = (struct orte_submitter){
        .file_modes = ~mask & ACCESSPERMS,
        .grace = opal_param_setting("odls_base_sigkill_timeout") ? orte_settings.grace : 0,
        .keep_going = !orte_settings.abort_on_non_zero_status,
    };
    snprintf(submitter->name, sizeof submitter->name, "%s", program_invocation_short_name);
    return status;
}

int orte_parser_finish(struct orte_parser *parser)
{
    struct orte_job_spec *spec = parser->cmdline->spec;
    const char *timeout = getenv("MPIEXEC_TIMEOUT");
    int status = read_prte_variables();

    if (status || (status = opal_param_register(params)) || (status = finish_policy(parser)) ||
        (status = finish_environment(parser)) || (status = describe_submitter(&spec->submitter)))
        return status;
    if (!parser->timeout_given && timeout && *timeout &&
        (status = opal_parse_time(timeout, &spec->timeout)))
        return opal_fail(status, "MPIEXEC_TIMEOUT: %s", opal_error_text());
    spec->report_bindings |= defaults.report_bindings;
    orte_iof_options_find_terminal(&spec->iof);
    return export_settings(spec);
}
