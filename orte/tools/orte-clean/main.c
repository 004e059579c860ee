/* SPDX-License-Identifier: BSD-3-Clause */
/* orte-clean: remove the session directories of dead runs. */
#include "opal/util/text.h"
#include "orte/runtime/session.h"
#include "orte/tools/common/command.h"

#include <string.h>
#include <unistd.h>

static bool verbose;

static void report(const char *path, bool alive, void *arg)
{
    bool *started = arg;
    const char *outcome = alive ? "in use" : access(path, F_OK) == 0 ? "kept" : "removed";

    if (command_json) {
        printf("%s{\"outcome\":\"%s\",\"path\":", *started ? "," : "", outcome);
        opal_put_json_string(stdout, path, strlen(path));
        putchar('}');
    } else if (verbose) {
        printf("%-8s %s\n", outcome, path);
    }
    *started = true;
}

static int run(void)
{
    fputs(command_json ? "{\"directories\":[" : "", stdout);
    int status = orte_session_sweep(report, &(bool){false});
    fputs(command_json ? "]}\n" : "", stdout);
    return status;
}

static const struct command_option options[] = {
    {"verbose", 'v', NULL, &verbose, "Say what became of each directory."},
    {0},
};

int main(int argc, char **argv)
{
    static const struct command command = {
        .help = "Remove the session directories that your dead runs left on this node.",
        .options = options,
        .offline = true,
        .run = run,
    };
    return command_main(&command, argc, argv);
}
