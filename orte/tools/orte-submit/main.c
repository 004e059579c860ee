/* SPDX-License-Identifier: BSD-3-Clause */
/* orte-submit: run a job in a DVM. */
#include "opal/util/log.h"
#include "orte/tools/common/mpir.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    struct orte_cmdline cmdline = {0};
    int exit_status = EXIT_SUCCESS;

    if (orte_cmdline_parse(ORTE_COMMAND_SUBMIT, argv, &cmdline) != OPAL_OK) {
        opal_warn("%s", opal_error_text());
        exit_status = EXIT_FAILURE;
    } else if (!cmdline.answered) {
        exit_status = mpir_submit(&cmdline);
    }
    orte_cmdline_clear(&cmdline);
    return exit_status;
}
