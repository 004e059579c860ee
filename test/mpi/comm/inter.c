/* SPDX-License-Identifier: BSD-3-Clause */
/* Intercommunicators between every third rank and the others, and what is made from them. */
// run: ranks=2,7
#include "test/support/members.h"

enum { MOST = 16 };

static int rank, size, side;
static int members[2][MOST], counts[2];

static MPI_Comm join_by_comms(void)
{
    MPI_Comm local, inter;
    MPI_Comm_split(MPI_COMM_WORLD, side, 0, &local);
    int leader = counts[side] - 1, remote_leader = members[!side][counts[!side] - 1];
    MPI_Comm bridge = rank_in(local) == leader ? MPI_COMM_WORLD : MPI_COMM_NULL;
    MPI_Intercomm_create(local, leader, bridge, remote_leader, 9, &inter);
    MPI_Comm_free(&local);
    return inter;
}

static MPI_Comm join_by_groups(void)
{
    MPI_Comm inter;
    MPI_Group local = world_subgroup(counts[side], members[side]);
    MPI_Group remote = world_subgroup(counts[!side], members[!side]);
    MPI_Intercomm_create_from_groups(local, 0, rank == members[side][0] ? remote : MPI_GROUP_NULL,
                                     0, "sides", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &inter);
    MPI_Group_free(&local);
    MPI_Group_free(&remote);
    return inter;
}

static void check_duplicate(MPI_Comm inter)
{
    MPI_Comm copy;
    int remote_size;
    MPI_Comm_dup(inter, &copy);
    MPI_Comm_remote_size(copy, &remote_size);
    CHECK_EQ(remote_size, counts[!side]);
    CHECK_EQ(members[side][rank_in(copy)], rank);
    CHECK_EQ(relation_of(copy, inter), MPI_CONGRUENT);
    check_peers(copy, counts[!side], members[!side]);
    MPI_Comm_free(&copy);
}

static void check_merge(MPI_Comm inter, int high, int first)
{
    MPI_Comm merged;
    int order[MOST];
    memcpy(order, members[first], counts[first] * sizeof *order);
    memcpy(order + counts[first], members[!first], counts[!first] * sizeof *order);
    MPI_Intercomm_merge(inter, high, &merged);
    check_peers(merged, size, order);
    MPI_Comm_free(&merged);
}

static void check_split(MPI_Comm inter)
{
    int colour = rank_in(inter) % 4, expected[MOST], count = 0;
    for (int i = counts[!side] - 1; i >= 0; i--) {
        if (i % 4 == colour)
            expected[count++] = members[!side][i];
    }
    MPI_Comm part;
    MPI_Comm_split(inter, colour, -rank, &part);
    CHECK_EQ(part == MPI_COMM_NULL, count == 0);
    if (count) {
        check_peers(part, count, expected);
        MPI_Comm_free(&part);
    }
}

static void check_create(MPI_Comm inter)
{
    MPI_Comm part;
    MPI_Group last = world_subgroup(1, &members[side][counts[side] - 1]);
    MPI_Comm_create(inter, side ? last : MPI_GROUP_EMPTY, &part);
    CHECK(part == MPI_COMM_NULL);
    MPI_Comm_create(inter, last, &part);
    CHECK_EQ(part != MPI_COMM_NULL, rank_in(inter) == counts[side] - 1);
    if (part != MPI_COMM_NULL) {
        check_peers(part, 1, &members[!side][counts[!side] - 1]);
        MPI_Comm_free(&part);
    }
    MPI_Group_free(&last);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    side = rank % 3 != 0;
    for (int i = 0; i < size; i++)
        members[i % 3 != 0][counts[i % 3 != 0]++] = i;
    MPI_Comm joined[] = {join_by_comms(), join_by_comms(), join_by_groups(), join_by_groups()};
    for (int i = 0; i < 4; i++) {
        check_peers(joined[i], counts[!side], members[!side]);
        check_duplicate(joined[i]);
        check_merge(joined[i], side, 0);
        check_merge(joined[i], side ? 0 : -7, 1);
        check_merge(joined[i], 1 + side, 0);
        check_split(joined[i]);
        check_create(joined[i]);
        MPI_Comm_free(&joined[i]);
    }
    return MPI_Finalize();
}
