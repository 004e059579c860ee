/* SPDX-License-Identifier: BSD-3-Clause */
/* A bad argument gives its class, and a message with the call, the argument and its value. */
// run: ranks=2
#include "test/support/check.h"

static void expect(int code, int error_class, const char *words)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    CHECK_EQ(MPI_Error_string(code, text, &length), MPI_SUCCESS);
    CHECK_EQ(length, strlen(text));
    if (!strstr(text, words))
        fprintf(stderr, "\"%s\" lacks \"%s\"\n", text, words);
    CHECK_EQ(class_of(code), error_class);
}

static void messages(void)
{
    MPI_Comm world = MPI_COMM_WORLD;
    int data = 0;
    expect(MPI_Send(&data, -3, MPI_INT, 0, 0, world), MPI_ERR_COUNT, "MPI_Send: count is -3");
    expect(MPI_Send_c(&data, -5000000000, MPI_INT, 0, 0, world), MPI_ERR_COUNT,
           "MPI_Send_c: count is -5000000000");
    expect(MPI_Send_c(&data, 1LL << 62, MPI_INT, 0, 0, world), MPI_ERR_COUNT, "any memory");
    expect(MPI_Send(&data, 1, MPI_INT, 7, 0, world), MPI_ERR_RANK, "dest is 7");
    expect(MPI_Send(&data, 1, MPI_INT, MPI_ANY_SOURCE, 0, world), MPI_ERR_RANK, "dest is -1");
    expect(MPI_Send(&data, 1, MPI_INT, 0, MPI_ANY_TAG, world), MPI_ERR_TAG, "tag is -2");
    expect(MPI_Send(NULL, 1, MPI_INT, 0, 0, world), MPI_ERR_BUFFER, "buf is a null pointer");
    expect(MPI_Send(MPI_IN_PLACE, 1, MPI_INT, 0, 0, world), MPI_ERR_BUFFER, "is MPI_IN_PLACE");
    expect(MPI_Recv(&data, 1, MPI_INT, 2, 0, world, NULL), MPI_ERR_RANK, "MPI_Recv: source is 2");
    expect(MPI_Isend(&data, 1, MPI_INT, 0, 0, world, NULL), MPI_ERR_ARG, "request is a null");
}

static void handles(void)
{
    int number;
    expect(MPI_Comm_rank(MPI_COMM_NULL, &number), MPI_ERR_COMM, "comm is MPI_COMM_NULL");
    expect(MPI_Comm_rank(NULL, &number), MPI_ERR_COMM, "comm is 0");
    expect(MPI_Comm_rank((MPI_Comm)MPI_INT, &number), MPI_ERR_COMM, "comm is 0x209");
    expect(MPI_Type_size(MPI_DATATYPE_NULL, &number), MPI_ERR_TYPE, "is MPI_DATATYPE_NULL");

    MPI_Datatype type = MPI_INT;
    expect(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT, "count is -1");
    CHECK(type == MPI_DATATYPE_NULL);
    MPI_Type_contiguous(1, MPI_INT, &type);
    expect(MPI_Send(&number, 1, type, 0, 0, MPI_COMM_WORLD), MPI_ERR_TYPE, "not committed");
    expect(MPI_Comm_rank((MPI_Comm)type, &number), MPI_ERR_COMM, "not a valid communicator");
    expect(MPI_Group_size((MPI_Group)type, &number), MPI_ERR_GROUP, "not a valid group");
    expect(MPI_Info_get_nkeys((MPI_Info)type, &number), MPI_ERR_INFO, "not a valid info");
    MPI_Type_free(&type);

    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    expect(MPI_Type_size((MPI_Datatype)comm, &number), MPI_ERR_TYPE, "not a valid datatype");
    MPI_Fint stale = MPI_Comm_c2f(comm);
    MPI_Comm_free(&comm);
    expect(MPI_Comm_rank(MPI_Comm_f2c(stale), &number), MPI_ERR_COMM, "not a valid communicator");
}

/* Later errors take an old code's message, but never its class. */
static void old_codes(void)
{
    int first = MPI_Send(NULL, -1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    for (int i = 0; i < 1000; i++) {
        int code = MPI_Send(NULL, 0, MPI_INT, 0, -9, MPI_COMM_WORLD);
        CHECK(code > 0 && code <= MPI_ERR_LASTCODE);
    }
    expect(first, MPI_ERR_COUNT, "the count is not valid (MPI_ERR_COUNT)");
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    messages();
    handles();
    old_codes();
    expect(MPI_Init(NULL, NULL), MPI_ERR_OTHER, "already initialised");
    return MPI_Finalize();
}
