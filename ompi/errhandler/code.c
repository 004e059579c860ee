/* SPDX-License-Identifier: BSD-3-Clause */
/* The standard's classes are below FIRST_EXPLAINED. From there to MPI_ERR_LASTCODE a code is a
 * class plus a place in a ring of the latest explanations. The program's own codes lie above.
 */
#include "ompi/errhandler/code.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CLASS_LIMIT = 64,
    FIRST_EXPLAINED = 2048,
    FIRST_ADDED = MPI_ERR_LASTCODE + 1,
    RING_SIZE = (FIRST_ADDED - FIRST_EXPLAINED) / CLASS_LIMIT,
};

#define CLASS(name, text) \
    {                     \
        name, #name, text \
    }

static const struct standard_class {
    int value;
    char name[32]; /* arrays, so that loading the library relocates nothing here */
    char text[56];
} standard_classes[] = {
    CLASS(MPI_SUCCESS, "no error"),
    CLASS(MPI_ERR_BUFFER, "the buffer is not valid"),
    CLASS(MPI_ERR_COUNT, "the count is not valid"),
    CLASS(MPI_ERR_TYPE, "the datatype is not valid"),
    CLASS(MPI_ERR_TAG, "the tag is not valid"),
    CLASS(MPI_ERR_COMM, "the communicator is not valid"),
    CLASS(MPI_ERR_RANK, "the rank is not valid"),
    CLASS(MPI_ERR_REQUEST, "the request is not valid"),
    CLASS(MPI_ERR_ROOT, "the root is not valid"),
    CLASS(MPI_ERR_GROUP, "the group is not valid"),
    CLASS(MPI_ERR_OP, "the operation is not valid"),
    CLASS(MPI_ERR_TOPOLOGY, "the topology is not valid"),
    CLASS(MPI_ERR_DIMS, "the dimensions are not valid"),
    CLASS(MPI_ERR_ARG, "an argument is not valid"),
    CLASS(MPI_ERR_UNKNOWN, "the cause is not known"),
    CLASS(MPI_ERR_TRUNCATE, "the message is longer than its buffer"),
    CLASS(MPI_ERR_OTHER, "an error that fits no other class"),
    CLASS(MPI_ERR_INTERN, "a fault inside the library"),
    CLASS(MPI_ERR_PENDING, "the request has neither completed nor failed"),
    CLASS(MPI_ERR_IN_STATUS, "the statuses hold the error codes"),
    CLASS(MPI_ERR_ACCESS, "permission is denied"),
    CLASS(MPI_ERR_AMODE, "the access mode is not valid"),
    CLASS(MPI_ERR_ASSERT, "the assertion is not valid"),
    CLASS(MPI_ERR_BAD_FILE, "the file name is not valid"),
    CLASS(MPI_ERR_BASE, "the base address is not valid"),
    CLASS(MPI_ERR_CONVERSION, "a data conversion function failed"),
    CLASS(MPI_ERR_DISP, "the displacement is not valid"),
    CLASS(MPI_ERR_DUP_DATAREP, "the data representation is already registered"),
    CLASS(MPI_ERR_FILE_EXISTS, "the file already exists"),
    CLASS(MPI_ERR_FILE_IN_USE, "the file is in use"),
    CLASS(MPI_ERR_FILE, "the file handle is not valid"),
    CLASS(MPI_ERR_INFO_KEY, "the info key is empty or too long"),
    CLASS(MPI_ERR_INFO_NOKEY, "the info object has no such key"),
    CLASS(MPI_ERR_INFO_VALUE, "the info value is not valid"),
    CLASS(MPI_ERR_INFO, "the info object is not valid"),
    CLASS(MPI_ERR_IO, "input or output failed"),
    CLASS(MPI_ERR_KEYVAL, "the attribute key is not valid"),
    CLASS(MPI_ERR_LOCKTYPE, "the lock type is not valid"),
    CLASS(MPI_ERR_NAME, "no service has that name"),
    CLASS(MPI_ERR_NO_MEM, "out of memory"),
    CLASS(MPI_ERR_NOT_SAME, "the processes disagree about a collective call"),
    CLASS(MPI_ERR_NO_SPACE, "the file system is full"),
    CLASS(MPI_ERR_NO_SUCH_FILE, "there is no such file"),
    CLASS(MPI_ERR_PORT, "the port name is not valid"),
    CLASS(MPI_ERR_QUOTA, "the disk quota is used up"),
    CLASS(MPI_ERR_READ_ONLY, "the file or its file system is read-only"),
    CLASS(MPI_ERR_RMA_ATTACH, "the memory cannot be attached"),
    CLASS(MPI_ERR_RMA_CONFLICT, "accesses to the window conflict"),
    CLASS(MPI_ERR_RMA_RANGE, "the target memory is outside the window"),
    CLASS(MPI_ERR_RMA_SHARED, "the memory cannot be shared"),
    CLASS(MPI_ERR_RMA_SYNC, "one-sided calls are wrongly synchronised"),
    CLASS(MPI_ERR_SERVICE, "the service is not published"),
    CLASS(MPI_ERR_SIZE, "the size is not valid"),
    CLASS(MPI_ERR_SPAWN, "the processes could not be started"),
    CLASS(MPI_ERR_UNSUPPORTED_DATAREP, "the data representation is not supported"),
    CLASS(MPI_ERR_UNSUPPORTED_OPERATION, "the operation is not supported"),
    CLASS(MPI_ERR_WIN, "the window is not valid"),
    CLASS(MPI_ERR_RMA_FLAVOR, "the window is of the wrong flavour"),
    CLASS(MPI_ERR_PROC_ABORTED, "a peer process has aborted"),
    CLASS(MPI_ERR_VALUE_TOO_LARGE, "the value does not fit its variable"),
    CLASS(MPI_ERR_SESSION, "the session is not valid"),
    CLASS(MPI_ERR_ERRHANDLER, "the error handler is not valid"),
    CLASS(MPI_ERR_ABI, "the setting does not suit the ABI"),
    CLASS(MPI_T_ERR_CANNOT_INIT, "the tool interface cannot start"),
    CLASS(MPI_T_ERR_NOT_ACCESSIBLE, "the item cannot be reached"),
    CLASS(MPI_T_ERR_NOT_INITIALIZED, "the tool interface has not been started"),
    CLASS(MPI_T_ERR_NOT_SUPPORTED, "the tool interface does not offer this"),
    CLASS(MPI_T_ERR_MEMORY, "the tool interface is out of memory"),
    CLASS(MPI_T_ERR_INVALID, "the tool interface is wrongly used"),
    CLASS(MPI_T_ERR_INVALID_INDEX, "the index is not valid"),
    CLASS(MPI_T_ERR_INVALID_ITEM, "the item is not valid"),
    CLASS(MPI_T_ERR_INVALID_SESSION, "the performance session is not valid"),
    CLASS(MPI_T_ERR_INVALID_HANDLE, "the tool handle is not valid"),
    CLASS(MPI_T_ERR_INVALID_NAME, "nothing has that name"),
    CLASS(MPI_T_ERR_OUT_OF_HANDLES, "no tool handle is left"),
    CLASS(MPI_T_ERR_OUT_OF_SESSIONS, "no performance session is left"),
    CLASS(MPI_T_ERR_CVAR_SET_NOT_NOW, "the variable cannot be set now"),
    CLASS(MPI_T_ERR_CVAR_SET_NEVER, "the variable can no longer be set"),
    CLASS(MPI_T_ERR_PVAR_NO_WRITE, "the variable cannot be written or reset"),
    CLASS(MPI_T_ERR_PVAR_NO_STARTSTOP, "the variable cannot be started or stopped"),
    CLASS(MPI_T_ERR_PVAR_NO_ATOMIC, "the variable cannot be read and reset at once"),
    CLASS(MPI_ERR_LASTCODE, "the last of the standard's codes"),
};

/* By the negated OPAL code. The rest are MPI_ERR_OTHER. */
static const int opal_classes[] = {
    [-OPAL_ERR_NO_MEMORY] = MPI_ERR_NO_MEM,
    [-OPAL_ERR_BAD_INPUT] = MPI_ERR_ARG,
    [-OPAL_ERR_BAD_MESSAGE] = MPI_ERR_INTERN,
    [-OPAL_ERR_UNSUPPORTED] = MPI_ERR_UNSUPPORTED_OPERATION,
};

static struct explanation {
    int code;
    char text[MPI_MAX_ERROR_STRING];
} ring[RING_SIZE];
static int ring_next;

/* A class or code of the program's. A class is its own class. */
static struct added {
    int error_class; /* 0 if the place is free */
    int code_count;  /* of a class */
    char *text;      /* or NULL */
} * added;
static int added_room;
static int added_first_free; /* no place before it is free */

int ompi_last_used_code = MPI_ERR_LASTCODE;

static const struct standard_class *find_standard(int value)
{
    for (size_t i = 0; i < OPAL_COUNT_OF(standard_classes); i++)
        if (standard_classes[i].value == value)
            return &standard_classes[i];
    return NULL;
}

static struct added *find_added(int code)
{
    if (code < FIRST_ADDED || code - FIRST_ADDED >= added_room)
        return NULL;
    return added[code - FIRST_ADDED].error_class ? &added[code - FIRST_ADDED] : NULL;
}

static bool is_explained(int code)
{
    return code >= FIRST_EXPLAINED && code < FIRST_ADDED && code % CLASS_LIMIT &&
           find_standard(code % CLASS_LIMIT);
}

/* NULL once later errors have taken the code's place in the ring. */
static const char *explanation_of(int code)
{
    const struct explanation *entry = &ring[(code - FIRST_EXPLAINED) / CLASS_LIMIT];
    return entry->code == code ? entry->text : NULL;
}

/* -1 if there is no such code. */
static int class_of(int code)
{
    if (is_explained(code))
        return code % CLASS_LIMIT;
    const struct added *entry = find_added(code);
    if (entry)
        return entry->error_class;
    return find_standard(code) ? code : -1;
}

int ompi_error_code(int status)
{
    if (status < 0) {
        int known = status > -(int)OPAL_COUNT_OF(opal_classes) ? opal_classes[-status] : 0;
        status = known ? known : MPI_ERR_OTHER;
    }
    /* Programs compare codes with these two directly. */
    if (status == MPI_ERR_IN_STATUS || status == MPI_ERR_PENDING)
        return status;
    if (status == MPI_SUCCESS || status >= CLASS_LIMIT || !find_standard(status))
        return status;
    struct explanation *entry = &ring[ring_next];
    entry->code = FIRST_EXPLAINED + ring_next * CLASS_LIMIT + status;
    snprintf(entry->text, sizeof entry->text, "%s", opal_error_text());
    ring_next = (ring_next + 1) % RING_SIZE;
    return entry->code;
}

int ompi_error_code_of_call(int status, const char *call)
{
    const char *cause = opal_error_text();
    if (is_explained(status)) {
        cause = explanation_of(status);
        status %= CLASS_LIMIT;
    } else if (find_added(status)) {
        cause = find_added(status)->text;
    }
    if (!cause || !*cause)
        cause = find_standard(status) ? find_standard(status)->text : "failed";
    opal_error_set("%s: %s", call, cause);
    return ompi_error_code(status);
}

const char *ompi_error_class_name(int code)
{
    const struct standard_class *standard = find_standard(class_of(code));
    return standard ? standard->name : NULL;
}

int ompi_error_class(int code, int *error_class)
{
    if (class_of(code) < 0)
        return opal_fail(MPI_ERR_ARG, "errorcode is %d, which is not an error code", code);
    *error_class = class_of(code);
    return MPI_SUCCESS;
}

int ompi_error_string(int code, char *text, int *length)
{
    int error_class;
    int status = ompi_error_class(code, &error_class);
    if (status)
        return status;
    const struct added *entry = find_added(code);
    if (entry) {
        snprintf(text, MPI_MAX_ERROR_STRING, "%s", entry->text ? entry->text : "");
    } else {
        const struct standard_class *standard = find_standard(error_class);
        const char *cause = is_explained(code) ? explanation_of(code) : NULL;
        int room = MPI_MAX_ERROR_STRING - (int)sizeof standard->name - (int)strlen(" ()");
        snprintf(text, MPI_MAX_ERROR_STRING, "%.*s (%s)", room, cause ? cause : standard->text,
                 standard->name);
    }
    *length = (int)strlen(text);
    return MPI_SUCCESS;
}

/* The lowest free code, so that processes which make the same calls get the same ones. */
static int find_free_code(int *code)
{
    while (added_first_free < added_room && added[added_first_free].error_class)
        added_first_free++;
    if (added_first_free == added_room) {
        int room = OPAL_MAX(2 * added_room, 16);
        struct added *more = room < 1 << 30 ? reallocarray(added, room, sizeof *added) : NULL;
        if (!more)
            return opal_fail_memory();
        memset(more + added_room, 0, (room - added_room) * sizeof *more);
        added = more;
        added_room = room;
    }
    *code = FIRST_ADDED + added_first_free;
    return MPI_SUCCESS;
}

int ompi_error_add_class(int *error_class)
{
    int status = find_free_code(error_class);
    if (status)
        return status;
    added[*error_class - FIRST_ADDED].error_class = *error_class;
    ompi_last_used_code = OPAL_MAX(ompi_last_used_code, *error_class);
    return MPI_SUCCESS;
}

int ompi_error_add_code(int error_class, int *code)
{
    if (error_class <= MPI_SUCCESS || class_of(error_class) != error_class)
        return opal_fail(MPI_ERR_ARG, "errorclass is %d, which is not a class of errors",
                         error_class);
    int status = find_free_code(code);
    if (status)
        return status;
    added[*code - FIRST_ADDED].error_class = error_class;
    if (find_added(error_class))
        find_added(error_class)->code_count++;
    return MPI_SUCCESS;
}

int ompi_error_add_string(int code, const char *text)
{
    struct added *entry = find_added(code);
    if (!entry)
        return opal_fail(MPI_ERR_ARG, "errorcode is %d, which the program has not added", code);
    if (strlen(text) >= MPI_MAX_ERROR_STRING)
        return opal_fail(MPI_ERR_ARG, "string has %zu characters, and the limit is %d",
                         strlen(text), MPI_MAX_ERROR_STRING - 1);
    char *copy = strdup(text);
    if (!copy)
        return opal_fail_memory();
    free(entry->text);
    entry->text = copy;
    return MPI_SUCCESS;
}

static int remove_added(int code)
{
    struct added *entry = find_added(code);
    if (entry->text || entry->code_count)
        return opal_fail(MPI_ERR_ARG, "%d still has %s, which must be removed first", code,
                         entry->text ? "a string" : "codes");
    if (entry->error_class != code && find_added(entry->error_class))
        find_added(entry->error_class)->code_count--;
    *entry = (struct added){0};
    added_first_free = OPAL_MIN(added_first_free, code - FIRST_ADDED);
    while (class_of(ompi_last_used_code) != ompi_last_used_code)
        ompi_last_used_code--;
    return MPI_SUCCESS;
}

int ompi_error_remove_class(int error_class)
{
    if (!find_added(error_class) || class_of(error_class) != error_class)
        return opal_fail(MPI_ERR_ARG, "errorclass is %d, which MPI_Add_error_class has not made",
                         error_class);
    return remove_added(error_class);
}

int ompi_error_remove_code(int code)
{
    if (!find_added(code) || class_of(code) == code)
        return opal_fail(MPI_ERR_ARG, "errorcode is %d, which MPI_Add_error_code has not made",
                         code);
    return remove_added(code);
}

int ompi_error_remove_string(int code)
{
    struct added *entry = find_added(code);
    if (!entry || !entry->text)
        return opal_fail(MPI_ERR_ARG, "errorcode is %d, which has no added string", code);
    free(entry->text);
    entry->text = NULL;
    return MPI_SUCCESS;
}

/* They outlive MPI_Finalize, since MPI_Error_string does. */
__attribute__((destructor)) static void free_added(void)
{
    while (added_room)
        free(added[--added_room].text);
    free(added);
    added = NULL;
    added_first_free = 0;
}
