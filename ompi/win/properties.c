/* SPDX-License-Identifier: BSD-3-Clause */
/* What a program can ask of a window or set on it: name, hints and attributes. */
#include "ompi/instance/instance.h"
#include "ompi/win/calls.h"

int ompi_win_set_name(struct ompi_win *win, const char *name)
{
    int status = ompi_comm_set_name(win->comm, name);
    win->named |= !status;
    return status;
}

int ompi_win_get_name(const struct ompi_win *win, char *name, int *length)
{
    const char *text = !win ? "MPI_WIN_NULL" : win->named ? win->comm->name : "";
    *length = (int)(stpcpy(name, text) - name);
    return MPI_SUCCESS;
}

static const struct hint {
    const char *key, *initial;
    bool fixed; /* once the window is made */
} known_hints[] = {
    {"no_locks", "false"},
    {"accumulate_ordering", "rar,raw,war,waw"},
    {"accumulate_ops", "same_op_no_op"},
    {"mpi_accumulate_granularity", "0"},
    {"same_size", "false", true},
    {"same_disp_unit", "false", true},
    {"alloc_shared_noncontig", "false", true},
};

static int take_hints(struct ompi_win *win, const struct ompi_info *hints, bool first)
{
    int status = MPI_SUCCESS;
    for (size_t i = 0; i < OPAL_COUNT_OF(known_hints) && !status; i++) {
        const struct hint *hint = &known_hints[i];
        const char *value = ompi_info_get(hints, hint->key);
        if (first || (value && !hint->fixed))
            status = ompi_info_set(win->hints, hint->key, value ? value : hint->initial);
    }
    return status;
}

int ompi_win_set_info(struct ompi_win *win, const struct ompi_info *hints)
{
    int status = take_hints(win, hints, false);
    return status ? status : ompi_win_ensure_progress(win);
}

static struct ompi_attribute_value *predefined(struct ompi_win *win, int key)
{
    return key >= MPI_WIN_BASE && key <= MPI_WIN_MODEL ? &win->predefined[key - MPI_WIN_BASE]
                                                       : NULL;
}

static struct ompi_attribute_value integer(int value)
{
    return (struct ompi_attribute_value){OMPI_VALUE_INT, .integer = value};
}

int ompi_win_describe(struct ompi_win *win, const struct ompi_info *hints)
{
    const struct ompi_win_part *own = &win->parts[win->rank];
    *predefined(win, MPI_WIN_BASE) = OMPI_ATTRIBUTE_POINTER(win->base);
    *predefined(win, MPI_WIN_SIZE) =
        (struct ompi_attribute_value){OMPI_VALUE_AINT, .aint = own->size};
    *predefined(win, MPI_WIN_DISP_UNIT) =
        integer(own->unit == (int)own->unit ? (int)own->unit : MPI_UNDEFINED);
    *predefined(win, MPI_WIN_CREATE_FLAVOR) = integer(win->flavor);
    *predefined(win, MPI_WIN_MODEL) = integer(MPI_WIN_UNIFIED);
    int status = ompi_info_create_from(
        (const char *[]){"mpi_memory_alloc_kinds", OMPI_MEMORY_KINDS, NULL}, &win->hints);
    return status ? status : take_hints(win, hints, true);
}

int ompi_win_find_attribute(struct ompi_win *win, int key, struct ompi_attribute_value **value)
{
    *value = predefined(win, key);
    return *value ? MPI_SUCCESS : ompi_attribute_find(ompi_win_as_owner(win), key, value);
}

int ompi_win_get_attribute(struct ompi_win *win, int key, void *value, int *flag)
{
    struct ompi_attribute_value *found;
    int status = ompi_win_find_attribute(win, key, &found);
    ompi_attribute_report(found, value, flag);
    return status;
}

int ompi_win_set_attribute(struct ompi_win *win, int key, void *value)
{
    return ompi_attribute_set(ompi_win_as_owner(win), key, OMPI_ATTRIBUTE_POINTER(value));
}

int ompi_win_create_keyval(MPI_Win_copy_attr_function *copy, MPI_Win_delete_attr_function *discard,
                           int *key, void *extra_state)
{
    struct ompi_keyval keyval = {OMPI_ATTRIBUTE_WIN, &ompi_keyval_language_c,
                                 (ompi_keyval_function *)copy, (ompi_keyval_function *)discard,
                                 extra_state};
    return ompi_keyval_create(keyval, key);
}
