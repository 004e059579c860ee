/* SPDX-License-Identifier: BSD-3-Clause */
/* Splitting by node, by hardware and by process set. */
// run: ranks=4
#include "test/support/members.h"

#include <sched.h>

static int rank, size;

/* The size of the part, or 0 for none. Its ranks are in reverse. */
static int size_of_part(MPI_Comm comm, int type, const char *key, const char *value)
{
    MPI_Info info;
    MPI_Comm part;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    MPI_Comm_split_type(comm, type, -rank, info, &part);
    MPI_Info_free(&info);
    if (part == MPI_COMM_NULL)
        return 0;
    int count = size_of(part), highest;
    MPI_Allreduce(&rank, &highest, 1, MPI_INT, MPI_MAX, part);
    CHECK_EQ(rank_in(part) == 0, rank == highest);
    MPI_Comm_free(&part);
    return count;
}

static int size_by(int type, const char *resource)
{
    return size_of_part(MPI_COMM_WORLD, type, "mpi_hw_resource_type", resource);
}

/* How many ranks of this node give the same number. */
static int count_alike_here(int number)
{
    struct {
        char host[MPI_MAX_PROCESSOR_NAME];
        int number;
    } mine = {.number = number}, all[16];
    MPI_Get_processor_name(mine.host, &(int){0});
    MPI_Allgather(&mine, sizeof mine, MPI_BYTE, all, sizeof mine, MPI_BYTE, MPI_COMM_WORLD);
    int count = 0;
    for (int i = 0; i < size; i++)
        count += all[i].number == number && strcmp(all[i].host, mine.host) == 0;
    return count;
}

/* Bind to one of the first two CPUs that there are. Returns how many ranks share it. */
static int bind_to_a_cpu(void)
{
    cpu_set_t cpus;
    CHECK_EQ(sched_getaffinity(0, sizeof cpus, &cpus), 0);
    int cpu = -1;
    for (int left = rank % 2 % CPU_COUNT(&cpus); left >= 0; left -= !!CPU_ISSET(cpu, &cpus))
        cpu++;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    CHECK_EQ(sched_setaffinity(0, sizeof cpus, &cpus), 0);
    return count_alike_here(cpu);
}

static void by_hardware(void)
{
    int sharing = bind_to_a_cpu();
    CHECK_EQ(size_by(MPI_COMM_TYPE_HW_GUIDED, "hwloc://PU"), sharing);
    CHECK_EQ(size_by(MPI_COMM_TYPE_RESOURCE_GUIDED, "hwthread"), sharing);
    CHECK(size_by(MPI_COMM_TYPE_HW_GUIDED, "core") >= sharing);
    CHECK_EQ(size_by(MPI_COMM_TYPE_HW_GUIDED, "mpi_shared_memory"), count_alike_here(0));
    CHECK_EQ(size_by(MPI_COMM_TYPE_HW_GUIDED, "teapot"), 0);
    int part = size_by(MPI_COMM_TYPE_HW_UNGUIDED, "none");
    CHECK(sharing == size ? part == 0 : part >= sharing && part < size);
    CHECK(size_by(rank ? MPI_COMM_TYPE_HW_UNGUIDED : MPI_UNDEFINED, "none") < size - 1);

    MPI_Info info;
    char value[8] = "";
    MPI_Get_hw_resource_info(&info);
    MPI_Info_get_string(info, "hwloc://PU", &(int){sizeof value}, value, &(int){0});
    CHECK(strcmp(value, "true") == 0);
    MPI_Info_free(&info);
}

static void by_process_set(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    const int type = MPI_COMM_TYPE_RESOURCE_GUIDED;
    CHECK_EQ(size_of_part(comm, type, "mpi_pset_name", "mpi://WORLD"), size);
    CHECK_EQ(size_of_part(comm, type, "mpi_pset_name", "mpi://SELF"), 1);
    CHECK_EQ(size_of_part(comm, type, "mpi_pset_name", "nobody"), 0);
    CHECK_EQ(size_of_part(MPI_COMM_WORLD, type, "mpi_pset_name", "mpi://WORLD"), 0);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    int others_here = count_alike_here(rank != 0);
    CHECK_EQ(size_by(rank ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED, "none"), rank ? others_here : 0);
    by_hardware();
    by_process_set();
    return MPI_Finalize();
}
