/* SPDX-License-Identifier: BSD-3-Clause */
/* Carrying out errands: in the target's own process, or from outside it. */
#include "ompi/mca/osc/sm/sm.h"

#include "opal/util/copy.h"

#include <errno.h>
#include <sys/uio.h>

enum direction { READ, WRITE };

/* Some bytes of a process, or with a pid of 0 of this one. */
struct extent {
    pid_t pid;
    uintptr_t base;
    const struct ompi_run *runs;
    size_t run_count, size;
};

static void move_here(enum direction direction, const struct extent *extent, char *packed)
{
    for (const struct ompi_run *run = extent->runs; run < extent->runs + extent->run_count; run++) {
        char *memory = (char *)(extent->base + run->offset);
        opal_copy_small(direction == READ ? packed : memory, direction == READ ? memory : packed,
                        run->size);
        packed += run->size;
    }
}

static int move(enum direction direction, const struct extent *extent, char *packed)
{
    static struct iovec there[MOST_RUNS];
    if (!extent->pid) {
        move_here(direction, extent, packed);
        return MPI_SUCCESS;
    }
    size_t count = extent->run_count;
    for (size_t i = 0; i < count; i++)
        there[i] =
            (struct iovec){(void *)(extent->base + extent->runs[i].offset), extent->runs[i].size};
    struct iovec here = {packed, extent->size};
    ssize_t moved = direction == READ ? process_vm_readv(extent->pid, &here, 1, there, count, 0)
                                      : process_vm_writev(extent->pid, &here, 1, there, count, 0);
    if (moved == (ssize_t)extent->size)
        return MPI_SUCCESS;
    errno = moved < 0 ? errno : EFAULT;
    return opal_fail_errno("cannot %s the memory of process %d",
                           direction == READ ? "read" : "write", extent->pid);
}

int sm_copy_across(pid_t pid, bool writes, struct ompi_cursor *remote, void *local)
{
    enum { LONGEST_CALL = 1 << 30 }; /* the kernel stops short of 2 GiB */
    static struct ompi_run runs[MOST_RUNS];
    int status = MPI_SUCCESS;
    for (char *next = local; ompi_cursor_left(remote) && !status;) {
        size_t before = remote->offset, most = OPAL_MIN(ompi_cursor_left(remote), LONGEST_CALL);
        size_t count = ompi_cursor_list_runs(remote, most, runs, MOST_RUNS);
        struct extent extent = {pid, (uintptr_t)remote->base, runs, count, remote->offset - before};
        status = move(writes ? WRITE : READ, &extent, next);
        next += extent.size;
    }
    return status;
}

/* Unless the target's bytes are one run in this process, they are brought here and taken back. */
static int combine(struct errand *errand, const struct extent *extent)
{
    static _Alignas(OPAL_CACHE_LINE) char values[TRAY_SIZE];
    bool in_place = !extent->pid && extent->run_count == 1;
    struct ompi_rma rma = {
        .kind = errand->kind,
        .target = ompi_cursor_of_bytes(
            in_place ? (char *)(extent->base + extent->runs->offset) : values, errand->size),
        .origin = ompi_cursor_of_bytes(operands_of(errand), errand->given),
        .result = ompi_cursor_of_bytes(results_of(errand), errand->fetched),
    };
    int status = ompi_rma_decode(&rma, errand->reduction);
    if (!status && !in_place)
        status = move(READ, extent, values);
    if (status)
        return status;
    ompi_rma_apply(&rma);
    return in_place || !rma.target.offset ? MPI_SUCCESS : move(WRITE, extent, values);
}

int sm_run_errands(struct tray *tray, pid_t pid)
{
    int status = MPI_SUCCESS;
    for (size_t done = 0; done < tray->used && !status;) {
        struct errand *errand = (struct errand *)(tray->errands + done);
        struct extent extent = {pid, errand->base, errand->runs, errand->run_count, errand->size};
        if (errand->kind == OMPI_RMA_PUT)
            status = move(WRITE, &extent, operands_of(errand));
        else if (errand->kind == OMPI_RMA_GET)
            status = move(READ, &extent, results_of(errand));
        else
            status = combine(errand, &extent);
        done += length_of(errand);
    }
    return status;
}
