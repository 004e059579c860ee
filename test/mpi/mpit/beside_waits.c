/* SPDX-License-Identifier: BSD-3-Clause */
/* A program that did not ask for threads sleeps in MPI, while a tool makes calls of its own. */
// run: ranks=2
#include "test/support/check.h"

#include <unistd.h>

static int wakes;

static void on_wake(MPI_T_event_instance event, MPI_T_event_registration registration,
                    MPI_T_cb_safety safety, void *state)
{
    MPI_Count nanoseconds;
    CHECK_EQ(MPI_T_event_read(event, 0, &nanoseconds), MPI_SUCCESS);
    wakes++;
}

static void sleep_often(void)
{
    for (int fewest = 0; fewest < 10;) {
        if (rank_in(MPI_COMM_WORLD) == 1)
            usleep(20000);
        MPI_Barrier(MPI_COMM_WORLD);
        fewest = wakes;
        MPI_Bcast(&fewest, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
}

static void outlive_communicator(void)
{
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handle;
    MPI_Comm comm;
    unsigned long long value;
    int index, count;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_get_index("mpi_posted_receives", MPI_T_PVAR_CLASS_LEVEL, &index);
    MPI_T_pvar_handle_alloc(session, index, &comm, &handle, &count);
    CHECK_EQ(MPI_T_pvar_read(session, handle, &value), MPI_SUCCESS);
    MPI_Comm_free(&comm);
    MPI_Comm_dup(MPI_COMM_SELF, &comm); /* probably at the same address */
    CHECK_EQ(MPI_T_pvar_read(session, handle, &value), MPI_T_ERR_NOT_ACCESSIBLE);
    MPI_Comm_free(&comm);
}

int main(void)
{
    MPI_T_event_registration registration;
    int provided, index;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    MPI_Init(NULL, NULL);
    CHECK_EQ(MPI_T_event_get_index("mpi_wake", &index), MPI_SUCCESS);
    MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration);
    MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_MPI_RESTRICTED, MPI_INFO_NULL,
                                  NULL, on_wake);
    sleep_often();
    outlive_communicator();
    MPI_Finalize();
    CHECK_EQ(MPI_T_finalize(), MPI_SUCCESS);
}
