/* SPDX-License-Identifier: BSD-3-Clause */
/* How a new daemon learns who it is, and meets its parent. */
#include "opal/util/strv.h"
#include "orte/mca/plm/base/base.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* If the network fails just after the login, standard input neither brings anything nor ends. */
enum { BOOT_SECONDS = 60 };

struct boot {
    uint8_t key[ORTE_RML_KEY_SIZE];
    struct opal_name first;
    char **hosts; /* of first and the daemons after it */
    char *parent;
    char *component;
    char **settings; /* names and values in turn */
};

static void boot_codec(struct opal_dss *dss, struct boot *boot)
{
    opal_dss_fixed(dss, boot->key, sizeof boot->key);
    opal_dss_name(dss, &boot->first);
    opal_dss_strv(dss, &boot->hosts);
    opal_dss_string(dss, &boot->parent);
    opal_dss_string(dss, &boot->component);
    opal_dss_strv(dss, &boot->settings);
}

static void boot_clear(struct boot *boot)
{
    opal_strv_free(boot->hosts);
    opal_strv_free(boot->settings);
    free(boot->parent);
    free(boot->component);
}

int orte_plm_write_boot(uint32_t first, uint32_t count, int *fd)
{
    struct boot boot = {.first = orte_daemon_name(first),
                        .parent = orte_rml_get_contact_info("tcp"),
                        .component = strdup(orte_plm->base.name)};
    memcpy(boot.key, orte_rml_key(), sizeof boot.key);
    int status = boot.parent && boot.component ? OPAL_OK : opal_fail_memory();
    for (uint32_t i = 0; i < count && !status; i++)
        status = opal_strv_add(&boot.hosts, orte_daemon.stations[first + i].host);
    for (const struct opal_setting *s = NULL; !status && (s = opal_param_next_setting(s));)
        if (!(status = opal_strv_add(&boot.settings, s->name)))
            status = opal_strv_add(&boot.settings, s->text);
    if (!status) {
        struct opal_dss *dss = opal_dss_create();
        boot_codec(dss, &boot);
        status = orte_boot_write(dss, fd);
    }
    boot_clear(&boot);
    return status;
}

/* mpirun's settings beat this node's files, but not this daemon's own environment. */
static int apply_settings(char *const *settings)
{
    int status = OPAL_OK;
    for (; settings && settings[0] && settings[1] && !status; settings += 2)
        status = opal_param_set(settings[0], settings[1], OPAL_SOURCE_TUNE_FILE);
    return status;
}

static int find_own_name(const struct boot *boot, struct opal_name *name)
{
    const char *variable = orte_plm->node_variable;
    const char *host = variable ? getenv(variable) : NULL;
    size_t count = opal_strv_count(boot->hosts);
    *name = boot->first;
    for (size_t i = 0; i < count; i++, name->vpid++)
        if (count == 1 || (host && !strcmp(host, boot->hosts[i])))
            return OPAL_OK;
    return opal_fail(OPAL_ERR_NOT_FOUND, "was started on %s, which mpirun does not expect",
                     host ? host : orte_host_name());
}

void orte_plm_tree_codec(struct opal_dss *dss)
{
    struct orte_tree *tree = &orte_daemon.tree;
    opal_dss_u32(dss, &tree->radix);
    orte_daemon.stations =
        opal_dss_array(dss, orte_daemon.stations, &tree->size, sizeof *orte_daemon.stations);
    for (uint32_t i = 0; i < tree->size; i++) {
        opal_dss_string(dss, &orte_daemon.stations[i].host);
        opal_dss_string(dss, &orte_daemon.stations[i].user);
        opal_dss_u32(dss, &orte_daemon.stations[i].port);
    }
}

static int meet_parent(const struct boot *boot)
{
    struct opal_name parent;
    struct opal_dss *reply;
    orte_rml_set_key(boot->key);
    int status = orte_rml_set_contact_info(boot->parent ? boot->parent : "", &parent);
    if (status)
        return status;
    if ((status = orte_rml_call(parent, ORTE_TAG_DAEMON_JOIN, opal_dss_create(), -1, &reply)))
        return opal_fail(status, "cannot connect back from %s: %s", orte_host_name(),
                         opal_error_text());
    orte_plm_tree_codec(reply);
    orte_daemon.tree.self = orte_daemon.name.vpid;
    status = opal_dss_status(reply);
    opal_dss_destroy(reply);
    return status;
}

static int obey(const struct boot *boot)
{
    const struct opal_component *component;
    struct opal_name name;
    int status;
    if ((status = apply_settings(boot->settings)) ||
        (status = opal_mca_find(&orte_plm_framework, boot->component ? boot->component : "",
                                &component)))
        return status;
    orte_plm = (const struct orte_plm_component *)component;
    if ((status = find_own_name(boot, &name)) || (status = orte_daemon_open(name)))
        return status;
    return meet_parent(boot);
}

int orte_plm_join(void)
{
    struct opal_dss *dss;
    alarm(BOOT_SECONDS);
    int status = orte_boot_read(&dss);
    alarm(0);
    if (status)
        return status;
    struct boot boot = {0};
    boot_codec(dss, &boot);
    if (!(status = opal_dss_status(dss)))
        status = obey(&boot);
    boot_clear(&boot);
    opal_dss_destroy(dss);
    return status;
}
