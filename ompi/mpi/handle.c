/* SPDX-License-Identifier: BSD-3-Clause */
/* Integer handles. A predefined handle is its own integer, and the rest index one table. */
#include "ompi/mpi/binding.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

struct slot {
    void *handle;      /* NULL if the slot is free */
    int32_t next_free; /* a number, or 0 */
};

static struct slot *slots;
static int32_t slot_count, slot_room, first_free;

static struct slot *slot_of(int32_t number)
{
    return &slots[number - OMPI_HANDLE_LIMIT];
}

static int32_t take_number(void)
{
    int32_t number = first_free;
    if (number) {
        first_free = slot_of(number)->next_free;
        return number;
    }
    if (slot_count == slot_room) {
        int32_t room = slot_room < INT_MAX / 2 ? OPAL_MAX(2 * slot_room, 64) : 0;
        struct slot *more = room ? reallocarray(slots, room, sizeof *slots) : NULL;
        if (!more)
            return 0;
        slots = more;
        slot_room = room;
    }
    return OMPI_HANDLE_LIMIT + slot_count++;
}

int ompi_handle_number(void *handle, int32_t *number)
{
    if (!*number && (*number = take_number()))
        slot_of(*number)->handle = handle;
    return *number;
}

void ompi_handle_forget(int32_t number)
{
    if (number - OMPI_HANDLE_LIMIT >= slot_count)
        return; /* the process is exiting */
    *slot_of(number) = (struct slot){.next_free = first_free};
    first_free = number;
}

int ompi_handle_to_int(void *handle)
{
    if (ompi_handle_is_predefined(handle))
        return (int)(uintptr_t)handle;
    struct ompi_object *object = handle;
    bool live = object->kind >= OMPI_KIND_COMM && object->kind <= OMPI_KIND_WIN;
    return live ? ompi_handle_number(handle, &object->number) : 0;
}

void *ompi_handle_from_int(int number)
{
    if (number < OMPI_HANDLE_LIMIT)
        return (void *)(uintptr_t)OPAL_MAX(number, 0);
    return number - OMPI_HANDLE_LIMIT < slot_count ? slot_of(number)->handle : NULL;
}

__attribute__((destructor)) static void free_slots(void)
{
    if (ompi_instance_is_open)
        return; /* other threads may be using them */
    free(slots);
    slots = NULL;
    slot_count = slot_room = first_free = 0;
}

#define NAMED(handle) handle, #handle

const char *ompi_handle_text(const void *handle)
{
    static const struct {
        const void *handle;
        const char *name;
    } constants[] = {
        {NAMED(MPI_COMM_NULL)},       {NAMED(MPI_COMM_SELF)},    {NAMED(MPI_COMM_WORLD)},
        {NAMED(MPI_DATATYPE_NULL)},   {NAMED(MPI_FILE_NULL)},    {NAMED(MPI_GROUP_NULL)},
        {NAMED(MPI_INFO_NULL)},       {NAMED(MPI_MESSAGE_NULL)}, {NAMED(MPI_OP_NULL)},
        {NAMED(MPI_REQUEST_NULL)},    {NAMED(MPI_SESSION_NULL)}, {NAMED(MPI_WIN_NULL)},
        {NAMED(MPI_ERRHANDLER_NULL)},
    };
    for (size_t i = 0; i < OPAL_COUNT_OF(constants); i++)
        if (constants[i].handle == handle)
            return constants[i].name;
    static _Thread_local char bits[24];
    snprintf(bits, sizeof bits, "%#jx", (uintmax_t)(uintptr_t)handle);
    return bits;
}
