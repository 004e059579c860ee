/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI_T shows the parameters, counts what really happens, and reports events. */
// run: ranks=1,2
#include "test/support/check.h"

#include <unistd.h>

static MPI_T_pvar_session session;

static MPI_T_cvar_handle cvar_named(const char *name)
{
    MPI_T_cvar_handle handle;
    int index, count;
    CHECK_EQ(MPI_T_cvar_get_index(name, &index), MPI_SUCCESS);
    CHECK_EQ(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count), MPI_SUCCESS);
    return handle;
}

static MPI_T_pvar_handle pvar_named(const char *name, int var_class)
{
    MPI_T_pvar_handle handle;
    int index, count;
    CHECK_EQ(MPI_T_pvar_get_index(name, var_class, &index), MPI_SUCCESS);
    CHECK_EQ(MPI_T_pvar_handle_alloc(session, index, &(MPI_Comm){MPI_COMM_SELF}, &handle, &count),
             MPI_SUCCESS);
    return handle;
}

static unsigned long long value_of(MPI_T_pvar_handle handle)
{
    unsigned long long value;
    CHECK_EQ(MPI_T_pvar_read(session, handle, &value), MPI_SUCCESS);
    return value;
}

static void set_parameters(void)
{
    MPI_T_cvar_handle limit = cvar_named("mpi_unexpected_limit");
    MPI_T_cvar_handle streaming = cvar_named("btl_base_streaming");
    unsigned long bytes;
    int choice;
    CHECK_EQ(MPI_T_cvar_write(limit, &(unsigned long){1 << 20}), MPI_SUCCESS);
    CHECK_EQ(MPI_T_cvar_write(streaming, &(int){1}), MPI_SUCCESS);
    CHECK_EQ(MPI_T_cvar_write(streaming, &(int){9}), MPI_T_ERR_INVALID);
    MPI_Init(NULL, NULL);
    MPI_T_cvar_read(limit, &bytes);
    MPI_T_cvar_read(streaming, &choice);
    CHECK(bytes == 1 << 20 && choice == 1);
    CHECK_EQ(MPI_T_cvar_write(limit, &bytes), MPI_T_ERR_CVAR_SET_NOT_NOW);
}

static void categories_hold_everything(void)
{
    int count, totals[3], sums[3] = {0};
    MPI_T_category_get_num(&count);
    for (int i = 0; i < count; i++) {
        int cvars, pvars, events;
        MPI_T_category_get_info(i, NULL, NULL, NULL, NULL, &cvars, &pvars, NULL);
        MPI_T_category_get_num_events(i, &events);
        sums[0] += cvars;
        sums[1] += pvars;
        sums[2] += events;
    }
    MPI_T_cvar_get_num(&totals[0]);
    MPI_T_pvar_get_num(&totals[1]);
    MPI_T_event_get_num(&totals[2]);
    CHECK(totals[0] > 0 && !memcmp(sums, totals, sizeof sums));
}

static void on_unexpected(MPI_T_event_instance event, MPI_T_event_registration registration,
                          MPI_T_cb_safety safety, void *fields)
{
    MPI_T_event_copy(event, fields);
}

static void count_messages(void)
{
    MPI_T_pvar_handle posted = pvar_named("mpi_posted_receives", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_pvar_handle early = pvar_named("mpi_unexpected_messages", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_pvar_handle bytes = pvar_named("btl_self_bytes_sent", MPI_T_PVAR_CLASS_AGGREGATE);
    MPI_T_event_registration listener;
    MPI_Count fields[3] = {0};
    MPI_Request request;
    char text[100] = "";
    int index;
    MPI_T_event_get_index("mpi_unexpected_message", &index);
    MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &listener);
    MPI_T_event_register_callback(listener, MPI_T_CB_REQUIRE_THREAD_SAFE, MPI_INFO_NULL, fields,
                                  on_unexpected);

    MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES);
    MPI_Irecv(text, 1, MPI_CHAR, 0, 1, MPI_COMM_SELF, &request);
    MPI_Send(text + 1, 70, MPI_CHAR, 0, 2, MPI_COMM_SELF);
    CHECK(value_of(posted) == 1 && value_of(early) == 1 && value_of(bytes) == 70);
    CHECK(fields[0] == 0 && fields[1] == 2 && fields[2] == 70);

    MPI_T_pvar_stop(session, bytes);
    MPI_Sendrecv(text + 99, 1, MPI_CHAR, 0, 1, text + 1, 70, MPI_CHAR, 0, 2, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(value_of(posted) == 0 && value_of(early) == 0 && value_of(bytes) == 70);
    MPI_T_pvar_reset(session, bytes);
    CHECK_EQ(value_of(bytes), 0);
    CHECK_EQ(MPI_T_pvar_reset(session, posted), MPI_T_ERR_PVAR_NO_WRITE);
    CHECK_EQ(MPI_T_event_handle_free(listener, NULL, NULL), MPI_SUCCESS);
}

/* Rank 1 keeps rank 0 waiting until that has slept. */
static void time_asleep(void)
{
    MPI_T_pvar_handle asleep = pvar_named("mpi_time_asleep", MPI_T_PVAR_CLASS_TIMER);
    MPI_T_pvar_start(session, asleep);
    for (double seconds = 0; seconds <= 0;) {
        if (rank_in(MPI_COMM_WORLD) == 1)
            usleep(20000);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_T_pvar_read(session, asleep, &seconds);
        MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        CHECK(seconds < 60);
    }
}

int main(void)
{
    int provided;
    CHECK_EQ(MPI_T_cvar_get_num(&provided), MPI_T_ERR_NOT_INITIALIZED);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    MPI_T_pvar_session_create(&session);
    set_parameters();
    categories_hold_everything();
    count_messages();
    if (size_of(MPI_COMM_WORLD) > 1)
        time_asleep();
    MPI_Finalize();
    CHECK_EQ(MPI_T_finalize(), MPI_SUCCESS);
    CHECK_EQ(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED);
}
