/* SPDX-License-Identifier: BSD-3-Clause */
/* What ompi_info reports, and the formats that print it. */
#pragma once

#include "opal/mca/base/catalog.h"

struct ompi_info_fact {
    const char *key;   /* for programs: "path:prefix" */
    const char *label; /* for people */
    const char *value;
};

struct ompi_info_param {
    const struct opal_catalog_entry *owner;
    const struct opal_param *row;
    const char *type;
    const char *value;
    bool literal; /* the value is a number, true or false */
    const char *source;
};

/* A report is a run of sections, each with items of one kind. */
struct ompi_info_format {
    void (*open_section)(const char *name); /* optional */
    void (*fact)(const struct ompi_info_fact *fact);
    void (*framework)(const struct opal_catalog_entry *entry);
    void (*component)(const struct opal_catalog_entry *entry);
    void (*param)(const struct ompi_info_param *param);
    void (*finish)(void); /* optional */
};

extern const struct ompi_info_format ompi_info_pretty, ompi_info_parsable, ompi_info_json;
