/* SPDX-License-Identifier: BSD-3-Clause */
/* Events. Each is delivered as it happens, under the library's lock, so none is ever dropped. */
#include "ompi/mpit/event.h"

#include "ompi/mpit/mpit.h"
#include "opal/util/clock.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

/* All fields are of the type MPI_Count. */
static const struct event {
    struct ompi_t_enum fields; /* with the event's name */
    int field_count;
    const char *help;
} events[OMPI_EVENT_COUNT] = {
    [OMPI_EVENT_UNEXPECTED] = {{"mpi_unexpected_message", "source|tag|bytes"},
                               3,
                               "A message of the program has come before its receive"},
    [OMPI_EVENT_WAKE] = {{"mpi_wake", "nanoseconds"}, 1, "The rank has woken from a sleep"},
};

static const MPI_T_cb_safety safeties[] = {MPI_T_CB_REQUIRE_NONE, MPI_T_CB_REQUIRE_MPI_RESTRICTED,
                                           MPI_T_CB_REQUIRE_THREAD_SAFE,
                                           MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE};

/* An MPI_T_event_registration. */
struct ompi_listener {
    enum ompi_event event;
    struct {
        MPI_T_event_cb_function *function;
        void *state;
    } callbacks[OPAL_COUNT_OF(safeties)];
    struct ompi_listener *next;
};

/* An MPI_T_event_instance. */
struct instance {
    const struct event *event;
    const MPI_Count *fields;
    MPI_Count time;
};

struct ompi_listener *ompi_listeners;

/* Events come from inside the library, so a callback must not expect to be free to call MPI. */
void ompi_event_deliver(enum ompi_event event, const MPI_Count *fields)
{
    struct instance instance = {&events[event], fields, (MPI_Count)opal_now_ns()};
    struct ompi_listener *listener, *next;
    LL_FOREACH_SAFE(ompi_listeners, listener, next) {
        size_t level = 1;
        while (level < OPAL_COUNT_OF(safeties) && !listener->callbacks[level].function)
            level++;
        if (listener->event == event && level < OPAL_COUNT_OF(safeties))
            listener->callbacks[level].function(
                (MPI_T_event_instance)&instance, (MPI_T_event_registration)listener,
                MPI_T_CB_REQUIRE_MPI_RESTRICTED, listener->callbacks[level].state);
    }
}

int ompi_t_source_info(int index, char *name, int *name_length, char *help, int *help_length,
                       MPI_T_source_order *order, MPI_Count *ticks_per_second, MPI_Count *max_ticks,
                       MPI_Info *info)
{
    if (index != 0)
        return MPI_T_ERR_INVALID_INDEX;
    ompi_t_put_string("library", name, name_length);
    ompi_t_put_string("The library, by the monotonic clock", help, help_length);
    OMPI_T_PUT(order, MPI_T_SOURCE_ORDERED);
    OMPI_T_PUT(ticks_per_second, 1000000000);
    OMPI_T_PUT(max_ticks, INT64_MAX);
    return ompi_t_put_info(info);
}

int ompi_t_source_time(int index, MPI_Count *time)
{
    OMPI_T_PUT(time, (MPI_Count)opal_now_ns());
    return index == 0 ? MPI_SUCCESS : MPI_T_ERR_INVALID_INDEX;
}

const char *ompi_t_event_category(int index)
{
    return (unsigned)index < OMPI_EVENT_COUNT ? "mpi" : NULL;
}

int ompi_t_event_count(int *count)
{
    return ompi_t_put_number(count, OMPI_EVENT_COUNT);
}

int ompi_t_event_index(const char *name, int *index)
{
    for (size_t i = 0; name && i < OMPI_EVENT_COUNT; i++)
        if (!strcmp(events[i].fields.name, name))
            return ompi_t_put_number(index, i);
    return MPI_T_ERR_INVALID_NAME;
}

int ompi_t_event_info(int index, char *name, int *name_length, int *verbosity, MPI_Datatype *types,
                      MPI_Aint *displacements, int *count, MPI_T_enum *fields, MPI_Info *info,
                      char *help, int *help_length, int *bind)
{
    if ((unsigned)index >= OMPI_EVENT_COUNT)
        return MPI_T_ERR_INVALID_INDEX;
    const struct event *event = &events[index];
    for (int i = 0; count && i < *count && i < event->field_count; i++) {
        if (types)
            types[i] = MPI_COUNT;
        if (displacements)
            displacements[i] = i * (MPI_Aint)sizeof(MPI_Count);
    }
    OMPI_T_PUT(count, event->field_count);
    ompi_t_put_string(event->fields.name, name, name_length);
    ompi_t_put_string(event->help, help, help_length);
    OMPI_T_PUT(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    OMPI_T_PUT(fields, (MPI_T_enum)&event->fields);
    OMPI_T_PUT(bind, MPI_T_BIND_NO_OBJECT);
    return ompi_t_put_info(info);
}

int ompi_t_event_open(int index, MPI_T_event_registration *handle)
{
    if ((unsigned)index >= OMPI_EVENT_COUNT)
        return MPI_T_ERR_INVALID_INDEX;
    struct ompi_listener *listener = handle ? calloc(1, sizeof *listener) : NULL;
    if (!listener)
        return handle ? MPI_T_ERR_MEMORY : MPI_T_ERR_INVALID;
    listener->event = (enum ompi_event)index;
    LL_APPEND(ompi_listeners, listener);
    *handle = (MPI_T_event_registration)listener;
    return MPI_SUCCESS;
}

int ompi_t_event_check(MPI_T_event_registration handle)
{
    const struct ompi_listener *listener;
    LL_FOREACH(ompi_listeners, listener)
        if (listener == (struct ompi_listener *)handle)
            return MPI_SUCCESS;
    return MPI_T_ERR_INVALID_HANDLE;
}

int ompi_t_event_hints(MPI_T_event_registration handle, MPI_Info *info)
{
    int status = ompi_t_event_check(handle);
    return status ? status : ompi_t_put_info(info);
}

int ompi_t_event_close(MPI_T_event_registration handle, void *state,
                       MPI_T_event_free_cb_function *callback)
{
    struct ompi_listener *listener = (struct ompi_listener *)handle;
    int status = ompi_t_event_check(handle);
    if (status)
        return status;
    LL_DELETE(ompi_listeners, listener);
    if (callback)
        callback(handle, MPI_T_CB_REQUIRE_NONE, state);
    free(listener);
    return MPI_SUCCESS;
}

void ompi_t_event_clear(void)
{
    while (ompi_listeners)
        ompi_t_event_close((MPI_T_event_registration)ompi_listeners, NULL, NULL);
}

int ompi_t_event_register(MPI_T_event_registration handle, MPI_T_cb_safety safety, void *state,
                          MPI_T_event_cb_function *callback)
{
    struct ompi_listener *listener = (struct ompi_listener *)handle;
    int status = ompi_t_event_check(handle);
    for (size_t level = 0; !status && level < OPAL_COUNT_OF(safeties); level++) {
        if (safeties[level] == safety) {
            listener->callbacks[level].function = callback;
            listener->callbacks[level].state = state;
            return MPI_SUCCESS;
        }
    }
    return status ? status : MPI_T_ERR_INVALID;
}

int ompi_t_event_copy(MPI_T_event_instance handle, void *fields)
{
    const struct instance *instance = (const struct instance *)handle;
    if (!instance)
        return MPI_T_ERR_INVALID_HANDLE;
    memcpy(fields, instance->fields, (size_t)instance->event->field_count * sizeof(MPI_Count));
    return MPI_SUCCESS;
}

int ompi_t_event_read(MPI_T_event_instance handle, int field, void *value)
{
    const struct instance *instance = (const struct instance *)handle;
    if (!instance)
        return MPI_T_ERR_INVALID_HANDLE;
    if (field < 0 || field >= instance->event->field_count)
        return MPI_T_ERR_INVALID_INDEX;
    *(MPI_Count *)value = instance->fields[field];
    return MPI_SUCCESS;
}

int ompi_t_event_time(MPI_T_event_instance handle, MPI_Count *time)
{
    if (!handle)
        return MPI_T_ERR_INVALID_HANDLE;
    OMPI_T_PUT(time, ((const struct instance *)handle)->time);
    return MPI_SUCCESS;
}
