/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/mca/pmi/base/services.h"

#include "opal/util/strv.h"
#include "orte/mca/iof/iof.h"
#include "orte/runtime/daemon.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct orte_pmi_label orte_pmi_label_of(const struct orte_job *job)
{
    uint64_t secret = 0;
    for (size_t i = 0; i < sizeof secret; i++)
        secret = secret << 8 | (uint8_t)(job->key[i] ^ job->key[ORTE_KEY_SIZE - 1 - i]);
    struct orte_pmi_label label;
    snprintf(label.text, sizeof label.text, "starling-%016" PRIx64 "@%u", secret, job->id.local);
    return label;
}

struct orte_job *orte_pmi_find_job(const char *label)
{
    const char *at = strrchr(label, '@');
    struct opal_jobid id = {orte_daemon.name.job.family,
                            at ? (uint32_t)strtoul(at + 1, NULL, 10) : 0};
    struct orte_job *job = orte_job_find(id);
    return job && job->map && !strcmp(label, orte_pmi_label_of(job).text) ? job : NULL;
}

/* Neither protocol tells a client's pid, so the process that the daemon started stands for it. */
bool orte_pmi_enter(struct orte_proc *proc)
{
    if (proc->connected || orte_proc_claim(proc, proc->child.pid))
        return false;
    orte_proc_mark(proc, true);
    return true;
}

void orte_pmi_leave(struct orte_proc *proc)
{
    orte_proc_mark(proc, false);
    orte_proc_disconnect(proc);
    proc->claimant = 0; /* a wrapper may go on to start another MPI program */
}

int orte_pmi_ask_names(uint32_t tag, struct orte_name_entry entry, orte_rml_reply_fn *replied,
                       void *arg)
{
    struct opal_dss *request = opal_dss_create();
    orte_name_entry_codec(request, &entry);
    return orte_rml_request_nb(orte_daemon_name(0), tag, request, -1, replied, arg);
}

static int replace(char **text, const char *value)
{
    free(*text);
    return (*text = strdup(value)) ? OPAL_OK : opal_fail_memory();
}

static int inherit(const struct orte_proc *parent, struct orte_job_spec **spec)
{
    if (!(*spec = calloc(1, sizeof **spec)))
        return opal_fail_memory();
    int status = opal_strv_add_all(&(*spec)->env, parent->job->spec->env);
    return status ? status : replace(&(*spec)->cwd, parent->job->local.apps[parent->app].directory);
}

int orte_pmi_add_program(const struct orte_proc *parent, char *const *argv, long count,
                         struct orte_job_spec **spec)
{
    if (!argv || !*argv || count < 1 || count > ORTE_MAX_RANKS)
        return opal_fail(OPAL_ERR_BAD_INPUT, "a program and 1 to %d ranks are needed",
                         ORTE_MAX_RANKS);
    int status = *spec ? OPAL_OK : inherit(parent, spec);
    if (status)
        return status;
    struct orte_app_spec *app = orte_job_spec_add_app(*spec, argv, (uint32_t)count);
    return app ? opal_strv_add_all(&app->env, parent->job->spec->apps[parent->app].env)
               : opal_fail_memory();
}

int orte_pmi_apply_hint(struct orte_job_spec *spec, const char *key, const char *value)
{
    struct orte_app_spec *app = &spec->apps[spec->app_count - 1];
    if (!strcmp(key, "wdir"))
        return replace(&app->wdir, value);
    if (!strcmp(key, "path"))
        return replace(&app->path, value);
    if (!strcmp(key, "host") || !strcmp(key, "hosts"))
        return orte_hosts_parse(&app->hosts, value);
    return !strcmp(key, "hostfile") ? orte_hosts_read(&app->hostfile, value) : OPAL_OK;
}

int orte_pmi_spawn(struct orte_spawn spawn, orte_rml_reply_fn *replied, void *arg)
{
    struct opal_dss *request = opal_dss_create();
    orte_spawn_codec(request, &spawn);
    return orte_rml_request_nb(orte_daemon_name(0), ORTE_TAG_SPAWN, request, -1, replied, arg);
}

void orte_pmi_explain(struct opal_name proc, const char *action)
{
    char line[2048];
    snprintf(line, sizeof line, "rank %u cannot %s: %.1900s\n", proc.vpid, action,
             opal_error_text());
    if (orte_job_find(proc.job))
        orte_iof_output(proc, ORTE_IOF_STDDIAG, line);
}
