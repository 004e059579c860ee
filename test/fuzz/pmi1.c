/* SPDX-License-Identifier: BSD-3-Clause */
/* What a rank writes to PMI_FD, with the daemon behind the server left out. The input is also read
 * as the mapping and the escaped value that a rank gets from another launcher.
 */
// NOLINTBEGIN(bugprone-suspicious-include): the insides of a plugin
#include "orte/mca/pmi/pmi1/commands.c"
#include "orte/mca/pmi/pmi1/space.c"
// NOLINTEND(bugprone-suspicious-include)
#include "test/fuzz/files.h"

#include <stdarg.h>

int pmi1_reply(struct client *client, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    REQUIRE(vsnprintf(NULL, 0, format, args) > 0);
    va_end(args);
    return OPAL_OK;
}

struct client *pmi1_find_client(struct opal_name name)
{
    return NULL;
}

bool orte_pmi_enter(struct orte_proc *proc)
{
    return true;
}

void orte_pmi_leave(struct orte_proc *proc)
{
}

void orte_proc_abort(struct orte_proc *proc, struct opal_jobid job, int code, const char *reason)
{
}

int orte_rml_request_nb(struct opal_name peer, uint32_t tag, struct opal_dss *buffer,
                        double seconds, orte_rml_reply_fn *replied, void *arg)
{
    REQUIRE(!opal_dss_status(buffer));
    opal_dss_destroy(buffer);
    return opal_fail(OPAL_ERR_UNREACHABLE, "there is no launcher");
}

/* The job's other rank never comes to a barrier. */
static void serve(struct evbuffer *input)
{
    struct orte_deal deal = {&(struct orte_share){0, 2, 2}, 1};
    struct orte_map map = {&deal, 1};
    struct orte_job_spec spec = {&(struct orte_app_spec){0}, 1};
    struct orte_job job = {.spec = &spec, .map = &map, .local.count = 2};
    job.local.apps = &(struct orte_app){.directory = "/"};
    struct space space = {&job};
    struct client client = {&space, &(struct orte_proc){.job = &job}};
    struct orte_pmi1_message request;
    REQUIRE(!orte_map_finish(&map));
    for (int status = OPAL_OK; !status && !orte_pmi1_decode(input, &request); free(request.text))
        status = explained(pmi1_obey(&client, &request));
    pmi1_drop_spawn(&client);
    pmi1_clear(&space);
    free(map.node_sizes);
}

static void try_mapping(const char *text)
{
    enum { RANKS = 24 };
    uint32_t nodes[RANKS], again[RANKS];
    char written[ORTE_PMI1_MAX_MAPPING + 1];
    if (!explained(orte_pmi1_parse_mapping(text, nodes, RANKS)) &&
        !orte_pmi1_format_mapping(nodes, RANKS, written) &&
        !orte_pmi1_parse_mapping(written, again, RANKS))
        REQUIRE(!memcmp(nodes, again, sizeof nodes));
}

static void fuzz(char *input, size_t size)
{
    struct evbuffer *stream = evbuffer_new();
    evbuffer_add(stream, input, size);
    serve(stream);
    evbuffer_free(stream);

    try_mapping(input);
    char *escaped = orte_pmi1_escape(input, size);
    REQUIRE(orte_pmi1_unescape(escaped) == size && !memcmp(escaped, input, size));
    free(escaped);
    REQUIRE(orte_pmi1_unescape(input) <= size);
}
