/* SPDX-License-Identifier: BSD-3-Clause */
/* The memory that the ranks of a window share.
 *
 * Making a segment, and above all the first touch of each page, takes far longer than the rest of
 * a window's life. So the last few small ones stay mapped, for a next window of the same ranks.
 */
#include "ompi/mca/coll/coll.h"
#include "ompi/win/win.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SPARES = 4, LARGEST_SPARE = 16 << 20 };

/* From the latest to the oldest. */
static struct spare {
    struct opal_shm shm;
    int ranks; /* how many processes have mapped it */
} spares[SPARES];

/* Only a kernel that never overcommits answers a touch of shared memory with SIGBUS. Any other
 * treats it as it does memory from malloc, so reserving it at once would gain nothing.
 */
static bool must_reserve(void)
{
    enum { NEVER_OVERCOMMIT = '2' };
    static int policy;
    if (!policy) {
        FILE *file = fopen("/proc/sys/vm/overcommit_memory", "re");
        policy = file ? fgetc(file) : NEVER_OVERCOMMIT;
        if (file)
            fclose(file);
    }
    return policy == NEVER_OVERCOMMIT;
}

static size_t available_memory(void)
{
    FILE *file = fopen("/proc/meminfo", "re");
    if (!file)
        return SIZE_MAX;
    size_t total = 0;
    for (char line[128]; fgets(line, sizeof line, file);)
        if (strstr(line, "MemAvailable:") || strstr(line, "SwapFree:"))
            total += strtoull(strchr(line, ':') + 1, NULL, 10) << 10;
    fclose(file);
    return total;
}

/* The kernel would not refuse too much shared memory, but run out when it is used. */
static int create_segment(struct opal_shm *shm, size_t size)
{
    size_t available = size > LARGEST_SPARE ? available_memory() : SIZE_MAX;
    if (size > available)
        return opal_fail(MPI_ERR_NO_MEM, "%zu bytes are more than the %zu that this node has left",
                         size, available);
    return opal_shm_create(shm, "window", size);
}

static int share_new(struct ompi_win *win, size_t size, struct opal_shm *shm)
{
    int status = win->rank == 0 ? create_segment(shm, size) : MPI_SUCCESS;
    struct opal_shm_address address = shm->address;
    int told = ompi_bcast(&address, sizeof address, MPI_BYTE, 0, win->comm, OMPI_BLOCKING);
    if (told || status)
        return told ? told : status;
    return win->rank != 0 && address.pid ? opal_shm_attach(shm, address, size) : MPI_SUCCESS;
}

/* NULL if there is none. */
static struct spare *find_spare(size_t size, int ranks)
{
    for (struct spare *spare = spares; spare < spares + SPARES; spare++)
        if (spare->ranks == ranks && spare->shm.size == size)
            return spare;
    return NULL;
}

/* Collective: take a spare if all ranks have the same one, and so no other process has it. */
static int share_spare(struct ompi_win *win, size_t size, struct opal_shm *shm)
{
    struct spare *spare = find_spare(size, win->size);
    if (spare) { /* before other threads can get in */
        *shm = spare->shm;
        memmove(spare, spare + 1, (size_t)(spares + SPARES - 1 - spare) * sizeof *spare);
        spares[SPARES - 1] = (struct spare){0};
    }
    uint64_t name = shm->address.inode ^ (uint64_t)shm->address.pid << 32, most[] = {name, ~name};
    int status =
        ompi_allreduce(MPI_IN_PLACE, most, 2, MPI_UINT64_T, MPI_MAX, win->comm, OMPI_BLOCKING);
    if (status || most[0] != ~most[1])
        opal_shm_release(shm);
    return status;
}

int ompi_win_share(struct ompi_win *win, size_t size, size_t own_offset, size_t own_size,
                   struct opal_shm *shm)
{
    int status = share_spare(win, size, shm);
    if (shm->base)
        memset((char *)shm->base + own_offset, 0, own_size);
    else if (!status)
        status = share_new(win, size, shm);
    if (!status && shm->base && must_reserve())
        status = opal_shm_reserve(shm, own_offset, own_size);
    if ((status = ompi_win_agree(win, status))) {
        opal_shm_release(shm);
    } else if (shm->owned) { /* all have it now, and descriptors are few */
        close(shm->address.fd);
        shm->owned = false;
    }
    return status;
}

void ompi_win_unshare(const struct ompi_win *win, struct opal_shm *shm)
{
    if (!shm->base || shm->size > LARGEST_SPARE || must_reserve()) {
        opal_shm_release(shm);
        return;
    }
    opal_shm_release(&spares[SPARES - 1].shm);
    memmove(spares + 1, spares, (SPARES - 1) * sizeof *spares);
    spares[0] = (struct spare){*shm, win->size};
    *shm = (struct opal_shm){0};
}

void ompi_win_drop_spare_segments(void)
{
    for (struct spare *spare = spares; spare < spares + SPARES; spare++) {
        opal_shm_release(&spare->shm);
        spare->ranks = 0;
    }
}
