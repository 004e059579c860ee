/* SPDX-License-Identifier: BSD-3-Clause */
/* Rank 0's first allocation fails in the call that the argument names. For 2 ranks. */
#include "test/support/check.h"

#include <errno.h>
#include <stdbool.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);

static _Thread_local bool starving;

static bool fails(void)
{
    if (!starving)
        return false;
    starving = false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return fails() ? NULL : __libc_calloc(nmemb, size);
}

void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    return fails() ? NULL : realloc(ptr, nmemb * size);
}

static int create(const char *call, MPI_Group all, MPI_Comm *made)
{
    const MPI_Comm world = MPI_COMM_WORLD;
    if (!strcmp(call, "MPI_Comm_split"))
        return MPI_Comm_split(world, 0, 0, made);
    if (!strcmp(call, "MPI_Comm_create_group"))
        return MPI_Comm_create_group(world, all, 0, made);
    if (!strcmp(call, "MPI_Intercomm_create"))
        return MPI_Intercomm_create(MPI_COMM_SELF, 0, world, 1 - rank_in(world), 0, made);
    if (!strcmp(call, "MPI_Dist_graph_create"))
        return MPI_Dist_graph_create(world, 0, NULL, NULL, NULL, MPI_UNWEIGHTED, MPI_INFO_NULL, 0,
                                     made);
    return MPI_Comm_dup(world, made);
}

int main(int argc, char **argv)
{
    MPI_Group all;
    MPI_Comm made;
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    int rank = rank_in(MPI_COMM_WORLD);
    starving = rank == 0;
    CHECK_CLASS(create(argv[1], all, &made), rank == 0 ? MPI_ERR_NO_MEM : MPI_SUCCESS);
    MPI_Group_free(&all);
    MPI_Finalize();
}
