/* SPDX-License-Identifier: BSD-3-Clause */
/* Starting and ending MPI_T, and what all its parts need. */
#include "ompi/mpit/mpit.h"

#include "ompi/progress/lock.h"

#include <stdio.h>
#include <string.h>

int ompi_t_users;

/* These calls always take the library's lock. For a tool with threads of its own, which reads what
 * the program's calls change, those must take it too.
 */
int ompi_t_init(int required, int *provided)
{
    OMPI_T_PUT(provided, required);
    if (required >= MPI_THREAD_SERIALIZED)
        ompi_threaded = true;
    ompi_t_users++;
    return MPI_SUCCESS;
}

int ompi_t_finalize(void)
{
    if (--ompi_t_users)
        return MPI_SUCCESS;
    ompi_t_event_clear();
    ompi_t_pvar_clear();
    ompi_t_catalog_clear();
    return MPI_SUCCESS;
}

static void put_part(const char *text, size_t size, char *to, int *length)
{
    if (!length)
        return;
    if (to && *length > 0) {
        size = OPAL_MIN(size, (size_t)*length - 1);
        snprintf(to, size + 1, "%s", text);
    }
    *length = (int)size + 1;
}

void ompi_t_put_string(const char *text, char *to, int *length)
{
    put_part(text, strlen(text), to, length);
}

int ompi_t_put_info(MPI_Info *info)
{
    struct ompi_info *empty;
    if (!info)
        return MPI_SUCCESS;
    if (ompi_info_create(&empty))
        return MPI_T_ERR_MEMORY;
    *info = ompi_info_handle(empty);
    return MPI_SUCCESS;
}

/* NULL past the last. */
static const char *item_at(const struct ompi_t_enum *choices, int index)
{
    const char *item = choices->items;
    while (item && index--)
        if ((item = strchr(item, '|')))
            item++;
    return item;
}

int ompi_t_enum_info(MPI_T_enum handle, int *count, char *name, int *name_length)
{
    const struct ompi_t_enum *choices = (const struct ompi_t_enum *)handle;
    if (!choices)
        return MPI_T_ERR_INVALID_HANDLE;
    int items = 0;
    while (item_at(choices, items))
        items++;
    OMPI_T_PUT(count, items);
    ompi_t_put_string(choices->name, name, name_length);
    return MPI_SUCCESS;
}

int ompi_t_enum_item(MPI_T_enum handle, int index, int *value, char *name, int *name_length)
{
    if (!handle)
        return MPI_T_ERR_INVALID_HANDLE;
    const char *item = item_at((const struct ompi_t_enum *)handle, index);
    if (!item)
        return MPI_T_ERR_INVALID_INDEX;
    OMPI_T_PUT(value, index);
    put_part(item, strcspn(item, "|"), name, name_length);
    return MPI_SUCCESS;
}
