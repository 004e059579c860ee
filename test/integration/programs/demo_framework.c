/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints the components of the framework "demo" in order, then its parameters' values.
 * Arguments: "tune FILE" reads a tune file first; "exists NAME..." only looks names up.
 */
#include "opal/mca/base/mca.h"

#include <stdio.h>
#include <string.h>

static const char *text;
static size_t size;
static int mode;

static const struct opal_param params[] = {
    OPAL_PARAM_STRING("demo_text", &text, "none", "A string"),
    OPAL_PARAM_SIZE("demo_size", &size, "1k", "A size"),
    OPAL_PARAM_CHOICE("demo_mode", &mode, "slow", "fast|slow", "A choice"),
    {0},
};

OPAL_FRAMEWORK(demo, .name = "demo", .version = 1, .help = "A test's", .params = params,
               .built_in = "self");

static int show_selection(void)
{
    const struct opal_component *component;
    size_t position = 0;
    int status;
    while (!(status = opal_mca_next(&demo, &position, &component)) && component)
        printf("%s ", component->name);
    if (!status)
        printf("\n%s|%zu|%d\n", text, size, mode);
    return status;
}

int main(int argc, char **argv)
{
    static char **exports;
    if (argc > 1 && strcmp(argv[1], "exists") == 0) {
        const char *nearest;
        for (int i = 2; i < argc; i++)
            puts(opal_param_exists(argv[i], &nearest) ? "yes" : nearest ? nearest : "no");
        return 0;
    }
    if ((argc > 2 && opal_param_read_tune_file(argv[2], &exports)) || show_selection()) {
        opal_warn("%s", opal_error_text());
        return 1;
    }
    for (char **name = exports; name && *name; name++)
        puts(*name);
    return 0;
}
