/* SPDX-License-Identifier: BSD-3-Clause */
/* Daemons through ssh, or any agent that takes a host and a command for a shell. */
#include "opal/util/memory.h"
#include "opal/util/strv.h"
#include "opal/util/text.h"
#include "orte/mca/plm/plm.h"

#include <stdlib.h>
#include <string.h>

static struct {
    const char *agent, *args;
} config;

static const struct opal_param params[] = {
    OPAL_PARAM_STRING("plm_rsh_agent", &config.agent, "ssh",
                      "The command that runs a shell command on another host"),
    OPAL_PARAM_STRING("plm_rsh_args", &config.args, "", "More arguments for it, before the host"),
    {0},
};

/* Of Open MPI's list of alternatives, "ssh : rsh", the first is the one. */
static int add_agent(char ***argv)
{
    const char *colon = strstr(config.agent, " : ");
    char *agent =
        strndup(config.agent, colon ? (size_t)(colon - config.agent) : strlen(config.agent));
    int status = agent ? opal_split_words(agent, argv) : opal_fail_memory();
    free(agent);
    if (!status && !opal_strv_count(*argv))
        return opal_fail(OPAL_ERR_BAD_INPUT, "plm_rsh_agent is empty");
    return status ? status : opal_split_words(config.args, argv);
}

/* ssh obeys the first mention of an option, so the user's come before these. */
static int add_options(const struct orte_station *node, char ***argv)
{
    int status = OPAL_OK;
    if (!strcmp(basename((*argv)[0]), "ssh"))
        status = opal_strv_add_split(argv, "-x -T -o ConnectTimeout=15", " ");
    if (!status && node->user && !(status = opal_strv_add(argv, "-l")))
        status = opal_strv_add(argv, node->user);
    if (!status && node->port && !(status = opal_strv_add(argv, "-p")))
        status = opal_strv_addf(argv, "%u", node->port);
    return status;
}

static int add_quoted(const char *word, char ***argv)
{
    char *quoted = NULL;
    size_t size;
    FILE *out = open_memstream(&quoted, &size);
    if (!out)
        return opal_fail_memory();
    opal_put_shell_word(out, word);
    int status = opal_memstream_close(out, &quoted, OPAL_OK);
    if (!status)
        status = opal_strv_add(argv, quoted);
    free(quoted);
    return status;
}

static int make_command(const struct orte_station *node, uint32_t count, char *const *daemon,
                        struct orte_plm_command *command)
{
    if (node->host[0] == '-')
        return opal_fail(OPAL_ERR_BAD_INPUT, "a host's name cannot start with \"-\"");
    int status;
    if ((status = add_agent(&command->argv)) || (status = add_options(node, &command->argv)) ||
        (status = opal_strv_add(&command->argv, node->host)))
        return status;
    for (; daemon && *daemon && !status; daemon++)
        status = add_quoted(*daemon, &command->argv);
    return status;
}

const struct orte_plm_component mca_plm_ssh_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = ORTE_PLM_VERSION,
             .name = "ssh",
             .priority = 10,
             .help = "Through ssh or a similar agent",
             .params = params},
    .command = make_command,
};
