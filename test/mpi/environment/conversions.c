/* SPDX-License-Identifier: BSD-3-Clause */
/* Handles as integers, statuses as Fortran holds them, and questions about the ABI. */
// run: ranks=1
#include "test/support/check.h"

#define CHECK_ROUND_TRIP(Kind, handle)                                    \
    CHECK(MPI_##Kind##_fromint(MPI_##Kind##_toint(handle)) == (handle) && \
          MPI_##Kind##_f2c(MPI_##Kind##_c2f(handle)) == (handle))

static void keep(void *in, void *inout, int *count, MPI_Datatype *type)
{
}

static void constants(void)
{
    CHECK_EQ(MPI_Comm_toint(MPI_COMM_WORLD), 0x101);
    CHECK_EQ(MPI_Type_toint(MPI_INT), 0x209);
    CHECK_ROUND_TRIP(Errhandler, MPI_ERRORS_RETURN);
    CHECK_ROUND_TRIP(File, MPI_FILE_NULL);
    CHECK_ROUND_TRIP(Group, MPI_GROUP_EMPTY);
    CHECK_ROUND_TRIP(Info, MPI_INFO_ENV);
    CHECK_ROUND_TRIP(Message, MPI_MESSAGE_NO_PROC);
    CHECK_ROUND_TRIP(Op, MPI_SUM);
    CHECK_ROUND_TRIP(Request, MPI_REQUEST_NULL);
    CHECK_ROUND_TRIP(Session, MPI_SESSION_NULL);
    CHECK_ROUND_TRIP(Win, MPI_WIN_NULL);
}

/* Returns the highest integer that it was given. */
static int make_and_free_objects(void)
{
    MPI_Comm comm;
    MPI_Group group;
    MPI_Datatype type;
    MPI_Op op;
    MPI_Request request;
    MPI_Message message;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_group(comm, &group);
    MPI_Type_dup(MPI_INT, &type);
    MPI_Op_create(keep, 1, &op);
    MPI_Issend(NULL, 0, MPI_INT, 0, 0, comm, &request);
    MPI_Mprobe(0, 0, comm, &message, MPI_STATUS_IGNORE);
    CHECK_ROUND_TRIP(Comm, comm);
    CHECK_ROUND_TRIP(Group, group);
    CHECK_ROUND_TRIP(Type, type);
    CHECK_ROUND_TRIP(Op, op);
    CHECK_ROUND_TRIP(Request, request);
    CHECK_ROUND_TRIP(Message, message);
    int numbers[] = {MPI_Comm_toint(comm), MPI_Group_toint(group),     MPI_Type_toint(type),
                     MPI_Op_toint(op),     MPI_Request_toint(request), MPI_Message_toint(message)};
    MPI_Mrecv(NULL, 0, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Op_free(&op);
    MPI_Type_free(&type);
    MPI_Group_free(&group);
    MPI_Comm_free(&comm);
    int highest = 0;
    for (int i = 0; i < 6; i++)
        highest = numbers[i] > highest ? numbers[i] : highest;
    return highest;
}

static void many_objects(void)
{
    enum { COUNT = 5000 };
    static MPI_Info infos[COUNT];
    static int numbers[COUNT];
    for (int i = 0; i < COUNT; i++) {
        MPI_Info_create(&infos[i]);
        numbers[i] = MPI_Info_toint(infos[i]);
    }
    for (int i = 0; i < COUNT; i++) {
        CHECK(MPI_Info_fromint(numbers[i]) == infos[i]);
        MPI_Info_free(&infos[i]);
    }
}

static void statuses(void)
{
    MPI_Status status = {.MPI_SOURCE = 3, .MPI_TAG = 4, .MPI_ERROR = 5}, back;
    MPI_Fint old[MPI_F_STATUS_SIZE];
    MPI_F08_status modern;
    MPI_Status_set_elements_c(&status, MPI_BYTE, 5000000000);
    MPI_Status_c2f(&status, old);
    CHECK(old[MPI_F_SOURCE] == 3 && old[MPI_F_TAG] == 4 && old[MPI_F_ERROR] == 5);
    MPI_Status_f2f08(old, &modern);
    CHECK_EQ(modern.MPI_TAG, 4);
    MPI_Status_f082c(&modern, &back);
    MPI_Status_c2f08(&back, &modern);
    MPI_Status_f082f(&modern, old);
    MPI_Status_f2c(old, &back);
    MPI_Count count;
    MPI_Get_count_c(&back, MPI_BYTE, &count);
    CHECK_EQ(count, 5000000000);
    CHECK_CLASS(MPI_Status_c2f(MPI_STATUS_IGNORE, old), MPI_ERR_ARG);
}

static void abi(void)
{
    int major, minor, found;
    char value[16];
    MPI_Info info;
    MPI_Abi_get_version(&major, &minor);
    CHECK(major == 1 && minor == 0);
    MPI_Abi_get_info(&info);
    MPI_Info_get_string(info, "mpi_count_size", &(int){sizeof value}, value, &found);
    CHECK(found && !strcmp(value, "8"));
    MPI_Info_free(&info);

    MPI_Abi_get_fortran_info(&info);
    MPI_Info_set(info, "mpi_integer_size", "8");
    CHECK_CLASS(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI);
    MPI_Info_set(info, "mpi_integer_size", "4");
    CHECK_EQ(MPI_Abi_set_fortran_info(info), MPI_SUCCESS);
    CHECK_CLASS(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI);
    MPI_Info_free(&info);

    int32_t yes = -1, no = -1;
    MPI_Abi_get_fortran_booleans(4, &yes, &no, &found);
    CHECK(found && yes == 1 && no == 0);
    CHECK_CLASS(MPI_Abi_set_fortran_booleans(4, &(int32_t){-1}, &no), MPI_ERR_ABI);
    CHECK_EQ(MPI_Abi_set_fortran_booleans(4, &yes, &no), MPI_SUCCESS);
}

int main(void)
{
    constants();
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int highest = make_and_free_objects();
    for (int i = 0; i < 100; i++)
        CHECK(make_and_free_objects() <= highest);
    many_objects();
    statuses();
    abi();
    return MPI_Finalize();
}
