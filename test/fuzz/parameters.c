/* SPDX-License-Identifier: BSD-3-Clause */
/* A parameter or tune file. Each value is read as every type. */
#include "opal/mca/base/compat.h"
#include "opal/mca/base/sources.c" // NOLINT(bugprone-suspicious-include): to record nothing
#include "test/fuzz/files.h"

int opal_param_record(struct opal_setting setting)
{
    double seconds = 0;
    long number = 0;
    free(opal_compat_param_name(setting.name));
    opal_compat_has_param(setting.name);
    opal_edit_distance(setting.name, setting.text);
    explained(opal_parse_bool(setting.text, &(bool){0}));
    explained(opal_parse_size(setting.text, &(size_t){0}));
    explained(opal_parse_int(setting.text, -1, 100, &number));
    explained(opal_parse_time(setting.text, &seconds));
    REQUIRE(number >= -1 && number <= 100 && seconds >= 0);
    return OPAL_OK;
}

static void fuzz(char *input, size_t size)
{
    char **exports = NULL;
    set_file(input, size);
    explained(opal_param_read_tune_file("file", &exports));
    explained(read_standard_file("/", ".", OPAL_SOURCE_USER_FILE));
    opal_strv_free(exports);
}
