/* SPDX-License-Identifier: BSD-3-Clause */
/* Sessions open and close without their peers, before, beside and after the world model. */
// run: ranks=1,3
#include "test/support/check.h"

static int heard;

static void count_errors(MPI_Session *session, int *code, ...)
{
    heard++;
}

static MPI_Session open_session(void)
{
    MPI_Session session;
    CHECK_EQ(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session), MPI_SUCCESS);
    return session;
}

/* Communicate over a process set, and return this process's rank in it. */
static int use(MPI_Session session, const char *pset)
{
    MPI_Group group;
    MPI_Comm comm;
    CHECK_EQ(MPI_Group_from_session_pset(session, pset, &group), MPI_SUCCESS);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    int rank = rank_in(comm), size = size_of(comm), sum = rank, left = rank;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQ(sum, size * (size - 1) / 2);
    MPI_Sendrecv_replace(&left, 1, MPI_INT, (rank + 1) % size, 0, MPI_ANY_SOURCE, 0, comm, NULL);
    CHECK_EQ(left, (rank + size - 1) % size);
    MPI_Comm_free(&comm);
    return rank;
}

static int use_once(const char *pset)
{
    MPI_Session session = open_session();
    int rank = use(session, pset);
    CHECK_EQ(MPI_Session_finalize(&session), MPI_SUCCESS);
    CHECK(session == MPI_SESSION_NULL);
    return rank;
}

static void expect_value(MPI_Info info, const char *key, const char *want)
{
    char value[64];
    int found;
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &found);
    CHECK(found && !strcmp(value, want));
    MPI_Info_free(&info);
}

static void process_sets(MPI_Session session)
{
    int count, room = 0;
    char name[MPI_MAX_PSET_NAME_LEN];
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    CHECK(count >= 2);
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &room, NULL);
    CHECK_EQ(room, sizeof "mpi://WORLD");
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &room, name);
    CHECK(!strcmp(name, "mpi://WORLD"));
    MPI_Info info;
    MPI_Session_get_pset_info(session, "mpi://SELF", &info);
    expect_value(info, "mpi_size", "1");
    CHECK_CLASS(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, count, &room, name), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Group_from_session_pset(session, "mpi://no", &(MPI_Group){0}), MPI_ERR_ARG);
}

static void hints_and_handlers(void)
{
    MPI_Info hints, used;
    MPI_Errhandler handler;
    MPI_Session session;
    MPI_Info_create(&hints);
    MPI_Session_create_errhandler(count_errors, &handler);
    MPI_Info_set(hints, "thread_level", "many");
    CHECK_CLASS(MPI_Session_init(hints, handler, &session), MPI_ERR_INFO_VALUE);
    CHECK_EQ(heard, 1);
    MPI_Info_set(hints, "thread_level", "MPI_THREAD_FUNNELED");
    CHECK_EQ(MPI_Session_init(hints, handler, &session), MPI_SUCCESS);
    MPI_Info_free(&hints);
    MPI_Errhandler_free(&handler);
    MPI_Session_get_info(session, &used);
    expect_value(used, "thread_level", "MPI_THREAD_FUNNELED");
    process_sets(session);
    MPI_Session_call_errhandler(session, MPI_ERR_OTHER);
    CHECK_EQ(heard, 4);
    MPI_Session_finalize(&session);
}

int main(void)
{
    hints_and_handlers();
    int rank = use_once("mpi://WORLD"), flag;
    for (int i = 0; i < rank; i++)
        use_once("mpi://SELF");
    use_once("mpi://WORLD");
    MPI_Initialized(&flag);
    CHECK(!flag);

    MPI_Init(NULL, NULL);
    CHECK_EQ(use_once("mpi://WORLD"), rank_in(MPI_COMM_WORLD));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();

    if (rank == 0)
        use_once("mpi://SELF");
    CHECK_EQ(use_once("mpi://WORLD"), rank);
}
