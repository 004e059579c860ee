/* SPDX-License-Identifier: BSD-3-Clause */
/* Parameters. One table row feeds --mca, OMPI_MCA_*, the parameter files, ompi_info and the manual.
 */
#pragma once

#include "opal/util/error.h"

enum opal_param_type {
    OPAL_PARAM_TYPE_BOOL,
    OPAL_PARAM_TYPE_INT,
    OPAL_PARAM_TYPE_SIZE,
    OPAL_PARAM_TYPE_TIME,
    OPAL_PARAM_TYPE_STRING,
    OPAL_PARAM_TYPE_CHOICE,
};

struct opal_param {
    const char *name; /* in full, as users write it, so that grep finds it */
    enum opal_param_type type;
    void *value;
    const char *default_text;
    const char *help;
    const char *choices; /* "a|b|c" */
    int min, max;
};

#define OPAL_PARAM_OF(kind, c_type, name_, value_, default_, help_, ...) \
    {                                                                    \
        .name = (name_), .type = (kind),                                 \
        .value = _Generic((value_), c_type *                             \
                          : (value_)),                                   \
        .default_text = (default_), .help = (help_), __VA_ARGS__         \
    }

/* A row is (name, pointer, default as text, help). A table ends with {0}. */
#define OPAL_PARAM_BOOL(...) OPAL_PARAM_OF(OPAL_PARAM_TYPE_BOOL, bool, __VA_ARGS__, )
#define OPAL_PARAM_SIZE(...) OPAL_PARAM_OF(OPAL_PARAM_TYPE_SIZE, size_t, __VA_ARGS__, )
#define OPAL_PARAM_TIME(...) OPAL_PARAM_OF(OPAL_PARAM_TYPE_TIME, double, __VA_ARGS__, )
#define OPAL_PARAM_STRING(...) OPAL_PARAM_OF(OPAL_PARAM_TYPE_STRING, const char *, __VA_ARGS__, )
#define OPAL_PARAM_INT(name, value, default_, min_, max_, help)                         \
    OPAL_PARAM_OF(OPAL_PARAM_TYPE_INT, int, name, value, default_, help, .min = (min_), \
                  .max = (max_))
/* The value is the index of the chosen word. */
#define OPAL_PARAM_CHOICE(name, value, default_, choices_, help) \
    OPAL_PARAM_OF(OPAL_PARAM_TYPE_CHOICE, int, name, value, default_, help, .choices = (choices_))

/* From the weakest to the strongest. */
enum opal_param_source {
    OPAL_SOURCE_DEFAULT,
    OPAL_SOURCE_SYSTEM_FILE,
    OPAL_SOURCE_USER_FILE,
    OPAL_SOURCE_TUNE_FILE,
    OPAL_SOURCE_ENVIRONMENT,
    OPAL_SOURCE_COMMAND_LINE,
};

/* What the user said about one name, whether or not a table has it. */
struct opal_setting {
    const char *name;
    const char *text;
    enum opal_param_source source;
    const char *file; /* for the file sources */
};

/* Record a setting, unless a stronger source has spoken. Call before the tables are registered. */
OPAL_MUST_CHECK int opal_param_set(const char *name, const char *text,
                                   enum opal_param_source source);

/* The same for a setting that may name a file. Its strings are copied. */
OPAL_MUST_CHECK int opal_param_record(struct opal_setting setting);

/* For people: the setting's file or source, and "default" for NULL. */
const char *opal_param_origin(const struct opal_setting *setting);

/* Read a --tune file. Its "-x" words are added to exports. */
OPAL_MUST_CHECK int opal_param_read_tune_file(const char *path, char ***exports);

/* Read the environment and the two standard files, once. opal_param_register() does so too. */
OPAL_MUST_CHECK int opal_param_load(void);

/* The strongest setting of name, or NULL. */
const struct opal_setting *opal_param_setting(const char *name);

/* The setting after previous, starting from NULL: what a launcher passes on to its ranks. */
const struct opal_setting *opal_param_next_setting(const struct opal_setting *previous);

/* Give each row its value. A bad one is explained with its source. Idempotent. */
OPAL_MUST_CHECK int opal_param_register(const struct opal_param *table);

/* Whether any layer or component of this installation has the parameter. If not, *nearest is the
 * most similar name, or NULL. Opens no plugin that the manifest lists.
 */
bool opal_param_exists(const char *name, const char **nearest);

/* Parameters that belong to no framework. Declaring them makes them known to ompi_info:
 *
 *     OPAL_PARAM_GROUP("mpi", params)
 *
 * at file scope. The owner still calls opal_param_register() before it reads a value.
 */
struct opal_param_group {
    const char *name;
    const struct opal_param *params;
    struct opal_param_group *next;
};

void opal_param_declare(struct opal_param_group *group);

#define OPAL_PARAM_GROUP(name, table)                              \
    __attribute__((constructor)) static void declare_##table(void) \
    {                                                              \
        static struct opal_param_group group = {name, table};      \
        opal_param_declare(&group);                                \
    }
