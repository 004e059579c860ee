/* SPDX-License-Identifier: BSD-3-Clause */
/* Carrying out errands: in the target's own process, or from outside it. */
#include "ompi/mca/osc/sm/sm.h"

#include <errno.h>
#include <limits.h>
#include <sys/uio.h>

enum direction { READ, WRITE };

/* Copies to or from another process are collected, so that one call makes many. */
static struct {
    pid_t pid;
    enum direction direction;
    size_t count, size;
    struct iovec here[IOV_MAX], there[IOV_MAX];
} copies;

static int make_copies(void)
{
    size_t count = copies.count, size = copies.size;
    if (!count)
        return MPI_SUCCESS;
    copies.count = copies.size = 0;
    ssize_t moved = (copies.direction == READ ? process_vm_readv : process_vm_writev)(
        copies.pid, copies.here, count, copies.there, count, 0);
    if (moved == (ssize_t)size)
        return MPI_SUCCESS;
    errno = moved < 0 ? errno : EFAULT;
    return opal_fail_errno("cannot %s the memory of process %d",
                           copies.direction == READ ? "read" : "write", copies.pid);
}

/* After a failure, none is left to make. */
static int add_copy(pid_t pid, enum direction direction, uintptr_t there, void *here, size_t size)
{
    int status = copies.count == IOV_MAX || copies.direction != direction ? make_copies() : 0;
    if (status)
        return status;
    copies.pid = pid;
    copies.direction = direction;
    copies.here[copies.count] = (struct iovec){here, size};
    copies.there[copies.count++] = (struct iovec){(void *)there, size};
    copies.size += size;
    return MPI_SUCCESS;
}

int sm_copy_across(pid_t pid, bool writes, struct ompi_cursor *remote, void *local)
{
    enum { LONGEST_CALL = 1 << 30 }; /* the kernel stops short of 2 GiB */
    static struct ompi_run runs[IOV_MAX];
    int status = MPI_SUCCESS;
    for (char *next = local; ompi_cursor_left(remote) && !status;) {
        size_t most = OPAL_MIN(ompi_cursor_left(remote), LONGEST_CALL);
        size_t count = ompi_cursor_list_runs(remote, most, runs, IOV_MAX);
        for (size_t i = 0; i < count && !status; next += runs[i++].size)
            status = add_copy(pid, writes ? WRITE : READ, (uintptr_t)remote->base + runs[i].offset,
                              next, runs[i].size);
        status = status ? status : make_copies();
    }
    return status;
}

/* With another process, this only adds copies. */
static int move(pid_t pid, enum direction direction, const struct errand *errand, char *packed)
{
    int status = MPI_SUCCESS;
    for (int i = 0; i < errand->stripe_count && !status; i++) {
        struct ompi_stripes stripes = errand->stripes[i];
        if (!pid)
            ompi_stripes_copy(&stripes, 0, direction == WRITE, packed);
        for (size_t n = 0; pid && n < stripes.count && !status; n++)
            status = add_copy(pid, direction, stripes.offset + (int64_t)n * stripes.stride,
                              packed + n * stripes.size, stripes.size);
        packed += (size_t)stripes.count * stripes.size;
    }
    return status;
}

/* Unless the target's bytes are one run in this process, they are brought here and taken back. */
static int combine(pid_t pid, struct errand *errand)
{
    static _Alignas(OPAL_CACHE_LINE) char values[TRAY_SIZE];
    bool in_place = !pid && errand->stripes->size == errand->size;
    char *target = in_place ? (char *)errand->stripes->offset : values;
    struct ompi_rma rma;
    rma.kind = errand->kind;
    ompi_cursor_set(&rma.target, ompi_cursor_of_bytes(target, errand->size));
    ompi_cursor_set(&rma.origin, ompi_cursor_of_bytes(operands_of(errand), given_in(errand)));
    ompi_cursor_set(&rma.result, ompi_cursor_of_bytes(results_of(errand), fetched_in(errand)));
    int status = ompi_rma_decode(&rma, errand->reduction);
    if (!status && !in_place)
        status = move(pid, READ, errand, values);
    int made = make_copies();
    if (status || made)
        return status ? status : made;
    ompi_rma_apply(&rma);
    return in_place || !rma.target.offset ? MPI_SUCCESS : move(pid, WRITE, errand, values);
}

/* Each errand leads to the next, so the processor would fetch their lines one by one. But lines
 * that will take results are better left until they are written.
 */
static OPAL_ALWAYS_INLINE void read_ahead(const struct tray *tray)
{
    enum { FARTHEST = 8 << 10 };
    if (((const struct errand *)tray->errands)->fetches)
        return;
    for (size_t at = OPAL_CACHE_LINE; at < OPAL_MIN(tray->used, FARTHEST); at += OPAL_CACHE_LINE)
        __builtin_prefetch((const char *)tray + at);
}

int sm_run_errands(struct tray *tray, pid_t pid)
{
    read_ahead(tray);
    int status = MPI_SUCCESS;
    for (size_t done = 0; done < tray->used && !status;) {
        struct errand *errand = (struct errand *)(tray->errands + done);
        done += length_of(errand);
        if (errand->target != tray->target)
            continue;
        if (errand->kind == OMPI_RMA_PUT)
            status = move(pid, WRITE, errand, operands_of(errand));
        else if (errand->kind == OMPI_RMA_GET)
            status = move(pid, READ, errand, results_of(errand));
        else
            status = combine(pid, errand);
    }
    return status ? status : make_copies();
}
