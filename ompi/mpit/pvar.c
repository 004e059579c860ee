/* SPDX-License-Identifier: BSD-3-Clause */
/* Performance variables. The library counts all the time, and a handle keeps differences. */
#include "ompi/mpit/mpit.h"

#include "ompi/communicator/identity.h"
#include "ompi/p2p/transfer.h"
#include "ompi/progress/sleep.h"

#include <utlist.h>

struct pvar {
    const char *name, *category;
    int var_class; /* a level is bound to a communicator, and a timer counts nanoseconds */
    uint64_t (*read)(const void *subject);
    const void *subject; /* unless it is the communicator */
    const char *help;
};

static uint64_t read_counter(const void *counter)
{
    return *(const uint64_t *)counter;
}

static uint64_t read_posted(const void *comm)
{
    const struct ompi_context *context = ompi_comm_context((void *)comm, OMPI_PLANE_USER);
    return context ? context->posted.length : 0;
}

static uint64_t read_unexpected(const void *comm)
{
    const struct ompi_context *context = ompi_comm_context((void *)comm, OMPI_PLANE_USER);
    return context ? context->unexpected.length : 0;
}

static uint64_t read_bytes(const void *transport)
{
    return ompi_peer_bytes_sent(transport);
}

#define BYTES_SENT(transport)                                                                     \
    {                                                                                             \
        "btl_" transport "_bytes_sent", "btl", MPI_T_PVAR_CLASS_AGGREGATE, read_bytes, transport, \
            "Bytes of messages sent through the transport " transport                             \
    }

static const struct pvar pvars[] = {
    {"mpi_posted_receives", "mpi", MPI_T_PVAR_CLASS_LEVEL, read_posted, NULL,
     "Receives on the communicator that wait for a message"},
    {"mpi_unexpected_messages", "mpi", MPI_T_PVAR_CLASS_LEVEL, read_unexpected, NULL,
     "Messages on the communicator that wait for a receive"},
    {"mpi_time_asleep", "mpi", MPI_T_PVAR_CLASS_TIMER, read_counter, &ompi_nanoseconds_asleep,
     "Seconds that the rank has slept in MPI calls"},
    {"btl_packets_sent", "btl", MPI_T_PVAR_CLASS_COUNTER, read_counter, &ompi_packet_counts.sent,
     "Packets sent, with those of the protocol itself"},
    {"btl_packets_arrived", "btl", MPI_T_PVAR_CLASS_COUNTER, read_counter,
     &ompi_packet_counts.arrived, "Packets that have arrived, with those of the protocol itself"},
    BYTES_SENT("self"),
    BYTES_SENT("sm"),
    BYTES_SENT("tcp"),
    BYTES_SENT("ofi"),
};

struct meter {
    const struct pvar *pvar;
    uint64_t comm_id; /* of a level; the program may free that communicator */
    bool started;
    uint64_t value; /* until it was last started or set */
    uint64_t base;  /* the library's count at that time */
    struct meter *next;
};

static struct session {
    struct meter *meters;
    struct session *next;
} * sessions;

static const struct pvar *pvar_at(int index)
{
    return (size_t)index < OPAL_COUNT_OF(pvars) ? &pvars[index] : NULL;
}

static bool is_level(const struct pvar *pvar)
{
    return pvar->var_class == MPI_T_PVAR_CLASS_LEVEL;
}

static bool is_timer(const struct pvar *pvar)
{
    return pvar->var_class == MPI_T_PVAR_CLASS_TIMER;
}

const char *ompi_t_pvar_category(int index)
{
    return pvar_at(index) ? pvars[index].category : NULL;
}

int ompi_t_pvar_count(int *count)
{
    return ompi_t_put_number(count, OPAL_COUNT_OF(pvars));
}

int ompi_t_pvar_index(const char *name, int var_class, int *index)
{
    for (size_t i = 0; name && i < OPAL_COUNT_OF(pvars); i++)
        if (!strcmp(pvars[i].name, name) && pvars[i].var_class == var_class)
            return ompi_t_put_number(index, i);
    return MPI_T_ERR_INVALID_NAME;
}

int ompi_t_pvar_info(int index, char *name, int *name_length, int *verbosity, int *var_class,
                     MPI_Datatype *type, MPI_T_enum *choices, char *help, int *help_length,
                     int *bind, int *readonly, int *continuous, int *atomic)
{
    const struct pvar *pvar = pvar_at(index);
    if (!pvar)
        return MPI_T_ERR_INVALID_INDEX;
    ompi_t_put_string(pvar->name, name, name_length);
    ompi_t_put_string(pvar->help, help, help_length);
    OMPI_T_PUT(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    OMPI_T_PUT(var_class, pvar->var_class);
    OMPI_T_PUT(type, is_timer(pvar) ? MPI_DOUBLE : MPI_UNSIGNED_LONG_LONG);
    OMPI_T_PUT(choices, MPI_T_ENUM_NULL);
    OMPI_T_PUT(bind, is_level(pvar) ? MPI_T_BIND_MPI_COMM : MPI_T_BIND_NO_OBJECT);
    OMPI_T_PUT(readonly, is_level(pvar));
    OMPI_T_PUT(continuous, is_level(pvar));
    OMPI_T_PUT(atomic, !is_level(pvar));
    return MPI_SUCCESS;
}

static struct session *session_of(MPI_T_pvar_session handle)
{
    struct session *session = sessions;
    while (session && session != (struct session *)handle)
        session = session->next;
    return session;
}

static int find_meter(MPI_T_pvar_session session, MPI_T_pvar_handle handle, struct meter **meter)
{
    if (!session_of(session))
        return MPI_T_ERR_INVALID_SESSION;
    LL_FOREACH(session_of(session)->meters, *meter)
        if (*meter == (struct meter *)handle)
            return MPI_SUCCESS;
    return MPI_T_ERR_INVALID_HANDLE;
}

int ompi_t_session_create(MPI_T_pvar_session *handle)
{
    struct session *session = handle ? calloc(1, sizeof *session) : NULL;
    if (!session)
        return handle ? MPI_T_ERR_MEMORY : MPI_T_ERR_INVALID;
    LL_PREPEND(sessions, session);
    *handle = (MPI_T_pvar_session)session;
    return MPI_SUCCESS;
}

static void session_destroy(struct session *session)
{
    struct meter *meter, *next;
    LL_FOREACH_SAFE(session->meters, meter, next)
        free(meter);
    LL_DELETE(sessions, session);
    free(session);
}

int ompi_t_session_free(MPI_T_pvar_session *handle)
{
    if (!handle || !session_of(*handle))
        return MPI_T_ERR_INVALID_SESSION;
    session_destroy(session_of(*handle));
    *handle = MPI_T_PVAR_SESSION_NULL;
    return MPI_SUCCESS;
}

void ompi_t_pvar_clear(void)
{
    while (sessions)
        session_destroy(sessions);
}

int ompi_t_pvar_open(MPI_T_pvar_session session, int index, void *object, MPI_T_pvar_handle *handle,
                     int *count)
{
    const struct pvar *pvar = pvar_at(index);
    if (!session_of(session))
        return MPI_T_ERR_INVALID_SESSION;
    if (!pvar)
        return MPI_T_ERR_INVALID_INDEX;
    const struct ompi_comm *comm =
        is_level(pvar) && object ? ompi_comm_from(*(MPI_Comm *)object) : NULL;
    if (!handle || (is_level(pvar) && !comm))
        return MPI_T_ERR_INVALID;
    struct meter *meter = malloc(sizeof *meter);
    if (!meter)
        return MPI_T_ERR_MEMORY;
    *meter = (struct meter){pvar, comm ? comm->endpoint.id : 0};
    LL_PREPEND(session_of(session)->meters, meter);
    *handle = (MPI_T_pvar_handle)meter;
    OMPI_T_PUT(count, 1);
    return MPI_SUCCESS;
}

int ompi_t_pvar_close(MPI_T_pvar_session session, MPI_T_pvar_handle *handle)
{
    struct meter *meter;
    int status = handle ? find_meter(session, *handle, &meter) : MPI_T_ERR_INVALID_HANDLE;
    if (status)
        return status;
    LL_DELETE(session_of(session)->meters, meter);
    free(meter);
    *handle = MPI_T_PVAR_HANDLE_NULL;
    return MPI_SUCCESS;
}

/* Bring the value of a meter that is not a level up to date. */
static void update(struct meter *meter)
{
    uint64_t now = meter->pvar->read(meter->pvar->subject);
    if (meter->started)
        meter->value += now - meter->base;
    meter->base = now;
}

static int act(enum ompi_t_action action, struct meter *meter)
{
    if (is_level(meter->pvar))
        return action == OMPI_T_RESET ? MPI_T_ERR_PVAR_NO_WRITE : MPI_T_ERR_PVAR_NO_STARTSTOP;
    update(meter);
    if (action == OMPI_T_RESET)
        meter->value = 0;
    else
        meter->started = action == OMPI_T_START;
    return MPI_SUCCESS;
}

int ompi_t_pvar_act(enum ompi_t_action action, MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    struct meter *meter;
    int status = find_meter(session, handle, &meter);
    if (status == MPI_T_ERR_INVALID_SESSION || handle != MPI_T_PVAR_ALL_HANDLES)
        return status ? status : act(action, meter);
    LL_FOREACH(session_of(session)->meters, meter)
        act(action, meter);
    return MPI_SUCCESS;
}

static int read_level(const struct meter *meter, unsigned long long *value)
{
    struct ompi_comm *comm = ompi_comm_find(meter->comm_id);
    if (comm)
        *value = meter->pvar->read(comm);
    return comm ? MPI_SUCCESS : MPI_T_ERR_NOT_ACCESSIBLE;
}

int ompi_t_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *value, bool reset)
{
    struct meter *meter;
    int status = find_meter(session, handle, &meter);
    if (status || !value)
        return status ? status : MPI_T_ERR_INVALID;
    if (is_level(meter->pvar))
        return reset ? MPI_T_ERR_PVAR_NO_WRITE : read_level(meter, value);
    update(meter);
    if (is_timer(meter->pvar))
        *(double *)value = (double)meter->value * 1e-9;
    else
        *(unsigned long long *)value = meter->value;
    if (reset)
        meter->value = 0;
    return MPI_SUCCESS;
}

int ompi_t_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void *value)
{
    struct meter *meter;
    int status = find_meter(session, handle, &meter);
    if (!status)
        status = value ? act(OMPI_T_RESET, meter) : MPI_T_ERR_INVALID;
    if (!status)
        meter->value = is_timer(meter->pvar) ? (uint64_t)(*(const double *)value * 1e9)
                                             : *(const unsigned long long *)value;
    return status;
}
