/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/mca/base/compat.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

/* The start of a parameter's name, and what takes its place. */
static const struct {
    const char *theirs, *ours;
} renamed_params[] = {
    {"btl_vader_", "btl_sm_"},
    {"oob_tcp_if_", "btl_tcp_if_"},
    {"orte_rsh_agent", "plm_rsh_agent"},
    {"plm_ssh_", "plm_rsh_"},
    {"prte_if_", "btl_tcp_if_"},
    {"prte_", "orte_"},
    {"rmaps_default_mapping_policy", "rmaps_base_mapping_policy"},
    {"hwloc_default_binding_policy", "hwloc_base_binding_policy"},
};

/* Shell patterns. A "*" stands only for a part that we lack, so that typing errors still show. */
static const char *const foreign_params[] = {
    /* Frameworks */
    "@(accelerator|bml|errmgr|fbtl|fcoll|fs|hook|io|memory|mpool|mtl|odls|oob|op|patcher)?(_*)",
    "@(pmix|pml|rcache|routed|schizo|scoll|sharedfp|shmem|smsc|spml|sshmem|state|vprotocol)?(_*)",
    "@(btl|coll|ess|osc|plm|ras|rmaps|topo)?(_base_verbose)",
    /* Components */
    "btl_@(ofi|openib|portals4|self|smcuda|uct|ugni|usnic|vader)_*",
    "coll_@(adapt|basic|cuda|fca|han|hcoll|inter|libnbc|ml|self|sync|ucc)_*",
    "osc_@(pt2pt|rdma|ucx)_*",
    "@(opal_common|common)_*",
    /* Tuning that is not needed here */
    "btl_base_warn_component_unused",
    "btl_sm_@(backing_directory|single_copy_mechanism|use_knem)",
    "btl_@(sm|tcp)_@(eager_limit|max_send_size|rndv_eager_limit)",
    "btl_tcp_@(disable_family|if_exclude|if_include|links|progress_thread|rcvbuf|sndbuf)",
    "coll_tuned_@(use_dynamic_rules|dynamic_rules_filename|*_algorithm_*)",
    "hwloc_base_@(binding_policy|report_bindings|use_hwthreads_as_cpus)",
    "mca_base_@(component_show_load_errors|env_list|verbose)",
    "mpi_@(abort_print_stack|add_procs_cutoff|cuda_support|leave_pinned|param_check)",
    "mpi_@(preconnect_all|preconnect_mpi|show_handle_leaks|warn_on_fork|yield_when_idle)",
    "opal_@(abort_print_stack|cuda_support|set_max_sys_limits|signal|warn_on_missing_libcuda)",
    "@(orte|prte)_@(abort_on_non_zero_status|allowed_exit_without_sync|base_help_aggregate)",
    "@(orte|prte)_@(execute_quiet|keep_fqdn_hostnames|precondition_transports|tmpdir_base)",
    "plm_@(rsh|ssh)_@(agent|args|no_tree_spawn|num_concurrent)",
    "rmaps_@(base|default)_@(mapping_policy|oversubscribe)",
    /* Set by Open MPI's launcher, or by ours, for the ranks to read */
    "@(initial_wdir|num_procs|ess_base_jobid|ess_base_vpid|mpi_oversubscribe)",
    "orte_@(app_num|bound_at_launch|num_nodes|ess_num_procs|ess_node_rank|hnp_uri)",
};

static const struct {
    const char *framework, *theirs, *ours;
} renamed_components[] = {
    {"btl", "vader", "sm"},
    {"plm", "rsh", "ssh"},
    {"rmaps", "ppr", "round_robin"},
    {"rmaps", "seq", "rank_file"},
};

static const struct {
    const char *framework, *pattern;
} foreign_components[] = {
    {"btl", "@(ofi|openib|portals4|smcuda|uct|ugni|usnic)"},
    {"coll", "@(adapt|basic|cuda|fca|ftagree|han|hcoll|inter|libnbc|ml|monitoring|self|sync|ucc)"},
    {"ess", "@(hnp|slurm|tm|tool)"},
    {"grpcomm", "direct"},
    {"osc", "@(monitoring|pt2pt|rdma|ucx)"},
    {"plm", "@(alps|isolated|lsf|pals|tm)"},
    {"ras", "@(alps|gridengine|lsf|simulator|tm)"},
    {"rmaps", "@(mindist|resilient)"},
    {"rml", "@(ofi|oob)"},
};

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

char *opal_compat_param_name(const char *name)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(renamed_params); i++) {
        size_t length = strlen(renamed_params[i].theirs);
        char *ours;
        if (strncmp(name, renamed_params[i].theirs, length) == 0)
            return asprintf(&ours, "%s%s", renamed_params[i].ours, name + length) < 0 ? NULL : ours;
    }
    return strdup(name);
}

const char *opal_compat_component_name(const char *framework, const char *name)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(renamed_components); i++) {
        if (strcmp(framework, renamed_components[i].framework) == 0 &&
            strcmp(name, renamed_components[i].theirs) == 0)
            return renamed_components[i].ours;
    }
    return name;
}

bool opal_compat_has_param(const char *name)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(foreign_params); i++) {
        if (matches(foreign_params[i], name))
            return true;
    }
    return false;
}

bool opal_compat_has_component(const char *framework, const char *name)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(foreign_components); i++) {
        if (strcmp(framework, foreign_components[i].framework) == 0)
            return matches(foreign_components[i].pattern, name);
    }
    return false;
}
