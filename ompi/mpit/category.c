/* SPDX-License-Identifier: BSD-3-Clause */
/* The catalog, and its categories: one for each framework, with one inside for each component. */
#include "ompi/mpit/mpit.h"

#include "opal/mca/base/catalog.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ompi_t_catalog ompi_t_catalog;

static int find_category(const char *name)
{
    for (size_t i = 0; i < ompi_t_catalog.category_count; i++)
        if (!strcmp(ompi_t_catalog.categories[i].name, name))
            return (int)i;
    return -1;
}

static int add_category(const struct opal_catalog_entry *entry, int *index)
{
    struct ompi_t_catalog *catalog = &ompi_t_catalog;
    struct ompi_t_category category = {
        .help = entry->help ? entry->help : "Settings that belong to no framework",
        .parent = entry->component ? find_category(entry->framework) : -1};
    snprintf(category.name, sizeof category.name, entry->component ? "%s_%s" : "%s",
             entry->framework, entry->name);
    if ((*index = find_category(category.name)) >= 0)
        return OPAL_OK;
    void *more = reallocarray(catalog->categories, catalog->category_count + 1, sizeof category);
    if (!more)
        return opal_fail_memory();
    catalog->categories = more;
    *index = (int)catalog->category_count++;
    catalog->categories[*index] = category;
    return OPAL_OK;
}

static int add_cvars(const struct opal_param *table, int category)
{
    struct ompi_t_catalog *catalog = &ompi_t_catalog;
    for (const struct opal_param *param = table; param && param->name; param++) {
        void *more = reallocarray(catalog->cvars, catalog->cvar_count + 1, sizeof *catalog->cvars);
        if (!more)
            return opal_fail_memory();
        catalog->cvars = more;
        catalog->cvars[catalog->cvar_count++] =
            (struct ompi_t_cvar){param, {param->name, param->choices}, category};
    }
    return table ? opal_param_register(table) : OPAL_OK;
}

static int add_entry(const struct opal_catalog_entry *entry, void *unused)
{
    int category, status = add_category(entry, &category);
    for (size_t i = 0; !status && i < OPAL_COUNT_OF(entry->tables); i++)
        status = add_cvars(entry->tables[i], category);
    return status;
}

void ompi_t_catalog_clear(void)
{
    free(ompi_t_catalog.cvars);
    free(ompi_t_catalog.categories);
    ompi_t_catalog = (struct ompi_t_catalog){0};
}

int ompi_t_catalog_status(void)
{
    if (!ompi_t_users)
        return MPI_T_ERR_NOT_INITIALIZED;
    int status = ompi_t_catalog.categories ? OPAL_OK : opal_catalog_walk(add_entry, NULL);
    if (!status)
        return MPI_SUCCESS;
    ompi_t_catalog_clear();
    return status == OPAL_ERR_NO_MEMORY ? MPI_T_ERR_MEMORY : MPI_T_ERR_CANNOT_INIT;
}

int ompi_t_category_count(int *count)
{
    return ompi_t_put_number(count, ompi_t_catalog.category_count);
}

int ompi_t_category_index(const char *name, int *index)
{
    int found = name ? find_category(name) : -1;
    return found < 0 ? MPI_T_ERR_INVALID_NAME : ompi_t_put_number(index, (size_t)found);
}

/* Returns false past the last member of that kind. */
static bool category_of(enum ompi_t_member kind, int member, int *category)
{
    const struct ompi_t_catalog *catalog = &ompi_t_catalog;
    if (kind == OMPI_T_CVARS && (size_t)member < catalog->cvar_count)
        *category = catalog->cvars[member].category;
    else if (kind == OMPI_T_CATEGORIES && (size_t)member < catalog->category_count)
        *category = catalog->categories[member].parent;
    else if (kind == OMPI_T_PVARS && ompi_t_pvar_category(member))
        *category = find_category(ompi_t_pvar_category(member));
    else if (kind == OMPI_T_EVENTS && ompi_t_event_category(member))
        *category = find_category(ompi_t_event_category(member));
    else
        return false;
    return true;
}

int ompi_t_category_members(enum ompi_t_member kind, int index, int room, int *members, int *count)
{
    if ((size_t)index >= ompi_t_catalog.category_count)
        return MPI_T_ERR_INVALID_INDEX;
    int found = 0;
    for (int member = 0, category; category_of(kind, member, &category); member++)
        if (category == index && found++ < room)
            members[found - 1] = member;
    OMPI_T_PUT(count, found);
    return MPI_SUCCESS;
}

int ompi_t_category_info(int index, char *name, int *name_length, char *help, int *help_length,
                         int *cvars, int *pvars, int *categories)
{
    int status = ompi_t_category_members(OMPI_T_CVARS, index, 0, NULL, cvars);
    if (status)
        return status;
    ompi_t_category_members(OMPI_T_PVARS, index, 0, NULL, pvars);
    ompi_t_category_members(OMPI_T_CATEGORIES, index, 0, NULL, categories);
    ompi_t_put_string(ompi_t_catalog.categories[index].name, name, name_length);
    ompi_t_put_string(ompi_t_catalog.categories[index].help, help, help_length);
    return MPI_SUCCESS;
}
