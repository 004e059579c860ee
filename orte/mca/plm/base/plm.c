/* SPDX-License-Identifier: BSD-3-Clause */
/* Growing the tree of daemons, and what follows when one of its links breaks. */
#include "orte/mca/grpcomm/grpcomm.h"
#include "orte/mca/plm/base/base.h"
#include "orte/runtime/hnp.h"

#include <stdlib.h>

struct orte_plm_settings orte_plm_settings;
const struct orte_plm_component *orte_plm;

static const struct opal_param params[] = {
    OPAL_PARAM_STRING("orte_launch_agent", &orte_plm_settings.launch_agent, "",
                      "The command that runs on other nodes, instead of this installation's orted"),
    OPAL_PARAM_STRING("orte_prefix", &orte_plm_settings.prefix, "",
                      "Where Starling is installed on other nodes, if not where it is here"),
    OPAL_PARAM_INT("plm_base_radix", &orte_plm_settings.radix, "32", 1, 1 << 20,
                   "How many daemons each daemon starts and stays connected to"),
    OPAL_PARAM_BOOL(
        "plm_rsh_no_tree_spawn", &orte_plm_settings.flat, "false",
        "Start all daemons from mpirun's node, for nodes that cannot log in to each other"),
    OPAL_PARAM_TIME("plm_base_launch_timeout", &orte_plm_settings.timeout, "60s",
                    "How long a daemon may take to start"),
    {0},
};

OPAL_FRAMEWORK(orte_plm_framework, .name = "plm", .version = ORTE_PLM_VERSION,
               .help = "Starting daemons on other nodes", .params = params);

int orte_plm_prepare(void)
{
    const struct opal_component *component;
    int status = opal_mca_next(&orte_plm_framework, &(size_t){0}, &component);
    if (status)
        return status;
    if (!component)
        return opal_fail(OPAL_ERR_NOT_FOUND, "no allowed plm component can start a daemon on %s",
                         orte_daemon.stations[1].host);
    orte_plm = (const struct orte_plm_component *)component;
    orte_daemon.tree.radix =
        orte_plm_settings.flat ? orte_daemon.tree.size : (uint32_t)orte_plm_settings.radix;
    uint8_t key[ORTE_RML_KEY_SIZE];
    orte_random(key, sizeof key);
    orte_rml_set_key(key);
    return OPAL_OK;
}

void orte_plm_report(uint32_t daemon)
{
    struct opal_dss *message = opal_dss_create();
    opal_dss_u32(message, &daemon);
    opal_dss_string(message, &(char *){(char *)opal_error_text()});
    orte_rml_send(orte_daemon_name(0), ORTE_TAG_DAEMON_FAILED, message);
}

static bool is_child(struct opal_name peer)
{
    uint32_t count, first = orte_tree_children(&orte_daemon.tree, &count);
    return opal_jobid_equal(peer.job, orte_daemon.name.job) && peer.vpid - first < count;
}

static int admit_child(struct opal_name peer, pid_t pid)
{
    return is_child(peer)
               ? OPAL_OK
               : opal_fail(OPAL_ERR_DENIED, "%s is not expected here", opal_name_print(peer).text);
}

static void on_join(const struct orte_rml_sender *from, struct opal_dss *request, void *arg)
{
    struct opal_dss *reply = opal_dss_create();
    orte_plm_tree_codec(reply);
    orte_rml_reply(from, OPAL_OK, reply);
    if (is_child(from->name))
        orte_plm_agent_joined(from->name.vpid);
}

/* A daemon without its parent ends, with its ranks. That is also how the HNP dismisses them all. */
static void on_link_lost(struct opal_name peer, void *arg)
{
    if (is_child(peer)) {
        opal_error_set("lost node %s: %s", orte_daemon.stations[peer.vpid].host, opal_error_text());
        orte_plm_agent_lost(peer.vpid);
        orte_plm_report(peer.vpid);
    } else if (opal_jobid_equal(peer.job, orte_daemon.name.job)) {
        orte_daemon.finished = true;
    }
}

static void on_daemon_failed(const struct orte_rml_sender *from, struct opal_dss *message,
                             void *arg)
{
    uint32_t daemon = 0;
    char *report = NULL;
    opal_dss_u32(message, &daemon);
    opal_dss_string(message, &report);
    if (report && !orte_hnp.settled)
        orte_hnp_settle(report);
    if (report && daemon && daemon < orte_daemon.tree.size && !orte_hnp.failure) {
        orte_hnp_lose_daemon(daemon, report);
        struct opal_dss *notice = opal_dss_create();
        opal_dss_u32(notice, &daemon);
        orte_grpcomm->xcast(ORTE_TAG_DAEMON_GONE, notice);
    }
    free(report);
}

static void on_daemon_gone(const struct orte_rml_sender *from, struct opal_dss *notice, void *arg)
{
    uint32_t daemon = 0;
    opal_dss_u32(notice, &daemon);
    if (daemon)
        orte_grpcomm->exclude(daemon);
}

static void on_all_ready(const struct orte_rml_sender *from, struct opal_dss *result, void *arg)
{
    struct orte_gathering gathering = {0};
    orte_gathering_codec(result, &gathering);
    free(gathering.members);
    int status = OPAL_OK;
    while (!status && orte_dss_has_more(result)) {
        uint32_t daemon = 0;
        opal_dss_u32(result, &daemon);
        status = orte_allocation_learn(orte_hnp.allocation, daemon, result);
    }
    orte_hnp_settle(status || opal_dss_status(result) ? opal_error_text() : NULL);
}

static int report_ready(void)
{
    struct opal_dss *payload = opal_dss_create();
    int status = OPAL_OK;
    if (!orte_daemon_is_hnp()) {
        opal_dss_u32(payload, &orte_daemon.name.vpid);
        status = orte_machine_pack(orte_machine_local(), payload);
    }
    struct opal_name everyone = orte_daemon_name(OPAL_ID_WILDCARD);
    if (status)
        opal_dss_destroy(payload);
    else
        orte_grpcomm->gather(&(struct orte_gathering){ORTE_TAG_DAEMON_READY, 0, 1, &everyone},
                             payload);
    return status;
}

static int start_children(void)
{
    uint32_t count, first = orte_tree_children(&orte_daemon.tree, &count);
    uint32_t batch = orte_plm->node_variable ? count : 1;
    int status = count ? orte_rml_listen("tcp", admit_child) : OPAL_OK;
    for (uint32_t i = 0; i < count && !status; i += batch)
        status = orte_plm_start_agent(first + i, batch);
    return status;
}

int orte_plm_launch(void)
{
    static struct orte_rml_watcher watcher = {on_link_lost};
    static const struct orte_rml_handler handlers[] = {
        {ORTE_TAG_DAEMON_JOIN, on_join},
        {ORTE_TAG_DAEMON_READY, on_all_ready},
        {ORTE_TAG_DAEMON_FAILED, on_daemon_failed},
        {ORTE_TAG_DAEMON_GONE, on_daemon_gone},
        {0},
    };
    orte_rml_watch(&watcher);
    int status = orte_rml_serve(handlers, NULL);
    if (status || (status = start_children()))
        return status;
    return report_ready();
}

void orte_plm_stop(void)
{
    if (!orte_plm || !orte_daemon.tree.radix)
        return;
    orte_rml_recv_cancel(OPAL_NAME_WILDCARD, ORTE_TAG_DAEMON_FAILED);
    uint32_t count, first = orte_tree_children(&orte_daemon.tree, &count);
    for (uint32_t i = 0; i < count; i++)
        orte_rml_purge(orte_daemon_name(first + i));
    orte_plm_stop_agents();
}
