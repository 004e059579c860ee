/* SPDX-License-Identifier: BSD-3-Clause */
/* What a rank that has slept for a while says about its wait. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct ompi_comm;

enum ompi_await_kind { OMPI_AWAIT_SEND, OMPI_AWAIT_RECEIVE, OMPI_AWAIT_COLLECTIVE };

/* One of the things that a call waits for. */
struct ompi_await {
    enum ompi_await_kind kind;
    const struct ompi_comm *comm;
    int peer;    /* a rank in comm, or MPI_ANY_SOURCE */
    int tag;     /* or MPI_ANY_TAG; unused for collectives */
    bool by_all; /* the other ranks of the collective wait for that peer too */
};

enum { OMPI_WAIT_REPORT_ITEMS = 8 };

struct ompi_wait_report {
    struct ompi_await items[OMPI_WAIT_REPORT_ITEMS];
    uint64_t count; /* may be more than was kept */
    bool outside;   /* the wait can end without any rank's help, so it is never a deadlock */
    bool hurried;   /* asked in mid-wait: rather than take long, say "outside" */
};

static inline void ompi_wait_report_add(struct ompi_wait_report *report, struct ompi_await item)
{
    if (report->count < OMPI_WAIT_REPORT_ITEMS)
        report->items[report->count] = item;
    report->count++;
}
