/* SPDX-License-Identifier: BSD-3-Clause */
/* Where settings come from: the environment, parameter files and tune files. */
#include "opal/mca/base/lock.h"
#include "opal/mca/base/param.h"
#include "opal/util/path.h"
#include "opal/util/strv.h"
#include "opal/util/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VARIABLE_PREFIX "OMPI_MCA_"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct reader {
    const char *path;
    enum opal_param_source source;
    char ***exports; /* for a tune file */
};

static int record(const struct reader *reader, const char *name, const char *text)
{
    if (!*name || name[strspn(name, NAME_LETTERS)])
        return opal_fail(OPAL_ERR_BAD_INPUT, "'%s' is not a parameter name", name);
    return opal_param_record((struct opal_setting){name, text, reader->source, reader->path});
}

/* Only quotes around the whole value go: inner ones belong to whoever reads it. */
static char *unquote(char *text)
{
    char *partner = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
    if (!partner || partner[1])
        return text;
    *partner = '\0';
    return text + 1;
}

static int read_assignment(char *line, void *reader)
{
    char *equals = strchr(line, '=');
    if (!equals)
        return opal_fail(OPAL_ERR_BAD_INPUT, "expected 'name = value', not '%s'", line);
    *equals = '\0';
    return record(reader, opal_trim(line), unquote(opal_trim(equals + 1)));
}

static int read_options(const struct reader *reader, char **words)
{
    int status = OPAL_OK;
    while (!status && *words) {
        const char *option = words[0] + (strncmp(words[0], "--", 2) == 0);
        if (strcmp(option, "-mca") == 0 && words[1] && words[2]) {
            status = record(reader, words[1], words[2]);
            words += 3;
        } else if (strcmp(option, "-x") == 0 && words[1]) {
            status = opal_strv_add(reader->exports, words[1]);
            words += 2;
        } else {
            status = opal_fail(OPAL_ERR_BAD_INPUT,
                               "expected '--mca NAME VALUE' or '-x NAME[=VALUE]' at '%s'", *words);
        }
    }
    return status;
}

static int read_tune_line(char *line, void *reader)
{
    if (*line != '-')
        return read_assignment(line, reader);
    char **words = NULL;
    int status = opal_split_words(line, &words);
    if (!status)
        status = read_options(reader, words);
    opal_strv_free(words);
    return status;
}

int opal_param_read_tune_file(const char *path, char ***exports)
{
    struct reader reader = {path, OPAL_SOURCE_TUNE_FILE, exports};
    return opal_read_lines(path, read_tune_line, &reader);
}

/* A HOME that is closed to us, as after a change of user, counts as one without the file. */
static int read_standard_file(const char *folder, const char *name, enum opal_param_source source)
{
    char path[PATH_MAX];
    if (!folder || snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path ||
        access(path, F_OK) < 0)
        return OPAL_OK;
    return opal_read_lines(path, read_assignment, &(struct reader){path, source});
}

static int read_variable(const char *variable)
{
    const char *equals = strchr(variable, '=');
    if (!equals || strncmp(variable, VARIABLE_PREFIX, strlen(VARIABLE_PREFIX)) != 0)
        return OPAL_OK;
    variable += strlen(VARIABLE_PREFIX);
    char *name = strndup(variable, equals - variable);
    int status =
        name ? opal_param_set(name, equals + 1, OPAL_SOURCE_ENVIRONMENT) : opal_fail_memory();
    free(name);
    return status;
}

int opal_param_load(void)
{
    static bool loaded;
    OPAL_MCA_LOCK();
    if (loaded)
        return OPAL_OK;
    int status = read_standard_file(opal_install_dir(OPAL_DIR_SYSCONF), "openmpi-mca-params.conf",
                                    OPAL_SOURCE_SYSTEM_FILE);
    if (!status)
        status = read_standard_file(secure_getenv("HOME"), ".openmpi/mca-params.conf",
                                    OPAL_SOURCE_USER_FILE);
    for (char **variable = environ; !status && variable && *variable; variable++)
        status = read_variable(*variable);
    loaded = !status;
    return status;
}
