/* SPDX-License-Identifier: BSD-3-Clause */
/* What a program can ask of a communicator or set on it: name, hints and attributes. */
#include "ompi/communicator/calls.h"
#include "ompi/errhandler/code.h"
#include "ompi/instance/instance.h"
#include "ompi/mpi/name.h"
#include "ompi/runtime/rte.h"

#include <limits.h>
#include <stdlib.h>

int ompi_comm_relation(const struct ompi_comm *a, const struct ompi_comm *b)
{
    if (a == b)
        return MPI_IDENT;
    int local = ompi_group_relation(a->group, b->group);
    int peers = ompi_group_relation(a->peer_group, b->peer_group);
    if (local == MPI_UNEQUAL || peers == MPI_UNEQUAL)
        return MPI_UNEQUAL;
    return local == MPI_IDENT && peers == MPI_IDENT ? MPI_CONGRUENT : MPI_SIMILAR;
}

int ompi_comm_share_group(struct ompi_group *group, struct ompi_group **shared)
{
    *shared = ompi_group_retain(group);
    return OPAL_OK;
}

const char *ompi_comm_label(const struct ompi_comm *comm)
{
    if (comm->name && *comm->name)
        return comm->name;
    return ompi_comm_is_inter(comm) ? "an unnamed intercommunicator" : "an unnamed communicator";
}

int ompi_comm_set_name(struct ompi_comm *comm, const char *name)
{
    return ompi_name_set(&comm->name, name);
}

int ompi_comm_get_name(const struct ompi_comm *comm, char *name, int *length)
{
    const char *text = !comm ? "MPI_COMM_NULL" : comm->name ? comm->name : "";
    *length = (int)(stpcpy(name, text) - name);
    return OPAL_OK;
}

static const struct {
    const char *key;
    enum ompi_comm_hint bit;
} assertions[] = {
    {"mpi_assert_no_any_tag", OMPI_HINT_NO_ANY_TAG},
    {"mpi_assert_no_any_source", OMPI_HINT_NO_ANY_SOURCE},
    {"mpi_assert_exact_length", OMPI_HINT_EXACT_LENGTH},
    {"mpi_assert_allow_overtaking", OMPI_HINT_ALLOW_OVERTAKING},
    {"mpi_assert_strict_persistent_collective_ordering", OMPI_HINT_STRICT_PERSISTENT_ORDER},
};

int ompi_comm_set_info(struct ompi_comm *comm, const struct ompi_info *hints)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(assertions); i++) {
        unsigned bit = assertions[i].bit;
        bool holds = ompi_info_get_bool(hints, assertions[i].key, comm->hints & bit);
        comm->hints = holds ? comm->hints | bit : comm->hints & ~bit;
    }
    return OPAL_OK;
}

int ompi_comm_get_info(const struct ompi_comm *comm, struct ompi_info **hints)
{
    int status = ompi_info_create(hints);
    if (!status)
        status = ompi_info_set(*hints, "mpi_memory_alloc_kinds", OMPI_MEMORY_KINDS);
    for (size_t i = 0; i < OPAL_COUNT_OF(assertions) && !status; i++) {
        bool holds = comm->hints & assertions[i].bit;
        status = ompi_info_set(*hints, assertions[i].key, holds ? "true" : "false");
    }
    return ompi_info_finish(status, hints);
}

/* Every communicator has them, since a program that uses sessions has no world to ask. */
static struct ompi_attribute_value *predefined_attribute(int key)
{
    const struct {
        int key, value;
    } now[] = {
        {MPI_TAG_UB, INT_MAX},
        {MPI_IO, MPI_ANY_SOURCE},
        {MPI_HOST, MPI_PROC_NULL},
        {MPI_WTIME_IS_GLOBAL, false},
        {MPI_APPNUM, (int)ompi_rte.app_number},
        {MPI_LASTUSEDCODE, ompi_last_used_code},
        {MPI_UNIVERSE_SIZE, (int)ompi_rte.universe_size},
    };
    static struct ompi_attribute_value values[OPAL_COUNT_OF(now)];
    for (size_t i = 0; i < OPAL_COUNT_OF(now); i++) {
        if (now[i].key != key)
            continue;
        /* Other threads may be reading a value that they asked for earlier. */
        if (values[i].form != OMPI_VALUE_INT || values[i].integer != now[i].value)
            values[i] = (struct ompi_attribute_value){OMPI_VALUE_INT, .integer = now[i].value};
        return &values[i];
    }
    return NULL;
}

int ompi_comm_find_attribute(struct ompi_comm *comm, int key, struct ompi_attribute_value **value)
{
    *value = predefined_attribute(key);
    return *value ? OPAL_OK : ompi_attribute_find(ompi_comm_as_owner(comm), key, value);
}

int ompi_comm_get_attribute(struct ompi_comm *comm, int key, void *value, int *flag)
{
    struct ompi_attribute_value *found;
    int status = ompi_comm_find_attribute(comm, key, &found);
    ompi_attribute_report(found, value, flag);
    return status;
}

int ompi_comm_set_attribute(struct ompi_comm *comm, int key, void *value)
{
    return ompi_attribute_set(ompi_comm_as_owner(comm), key, OMPI_ATTRIBUTE_POINTER(value));
}

int ompi_comm_create_keyval(MPI_Comm_copy_attr_function *copy,
                            MPI_Comm_delete_attr_function *discard, int *key, void *extra_state)
{
    struct ompi_keyval keyval = {OMPI_ATTRIBUTE_COMM, &ompi_keyval_language_c,
                                 (ompi_keyval_function *)copy, (ompi_keyval_function *)discard,
                                 extra_state};
    return ompi_keyval_create(keyval, key);
}
