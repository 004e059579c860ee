/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/hang/explain.h"

#include "ompi/io/file.h"
#include "ompi/p2p/transfer.h"
#include "ompi/runtime/rte.h"

enum {
    MOST_SHOWN = 4,       /* of the things that a call waits for */
    MOST_SEARCHED = 4096, /* contexts and messages, for a near miss */
};

static size_t kept(const struct ompi_wait_report *report)
{
    return OPAL_MIN(report->count, OMPI_WAIT_REPORT_ITEMS);
}

static struct opal_name name_of(const struct ompi_comm *comm, int rank)
{
    return ompi_group_name(comm->peer_group, rank);
}

static bool takes_requests(const char *call)
{
    return !strncmp(call, "MPI_Wait", strlen("MPI_Wait"));
}

/* Whether "to rank 1" or "from rank 1" can follow its name. */
static bool takes_a_peer(const char *call)
{
    return strcasestr(call, "send") || strcasestr(call, "recv") || strcasestr(call, "probe");
}

static bool is_window(const struct ompi_comm *comm)
{
    return comm->errors.kind == OMPI_KIND_WIN;
}

static void print_comm(FILE *out, const struct ompi_comm *comm)
{
    if (comm->errors.kind == OMPI_KIND_FILE) {
        fprintf(out, " on the file %s", ((const struct ompi_file *)comm->errors.handle)->name);
        return;
    }
    bool named = comm->name && *comm->name;
    fprintf(out, " on %s", !named && is_window(comm) ? "an unnamed window" : ompi_comm_label(comm));
    if (!named)
        fprintf(out, " of size %d", comm->size);
}

static void print_peer(FILE *out, const struct ompi_comm *comm, int rank)
{
    if (rank < 0) {
        fputs("any rank", out);
        return;
    }
    struct opal_name name = name_of(comm, rank);
    fprintf(out, "rank %d", rank);
    if (!opal_jobid_equal(name.job, ompi_rte.name.job))
        fputs(" (of another job)", out);
    else if (name.vpid != (uint32_t)rank)
        fprintf(out, " (world rank %u)", name.vpid);
}

static void print_message(FILE *out, const struct ompi_await *item)
{
    fputs(item->kind == OMPI_AWAIT_SEND ? " to " : " from ", out);
    print_peer(out, item->comm, item->peer);
    if (item->tag == MPI_ANY_TAG)
        fputs(" with any tag", out);
    else
        fprintf(out, " with tag %d", item->tag);
    print_comm(out, item->comm);
}

static void print_item(FILE *out, const char *call, const struct ompi_await *item)
{
    if (item->kind == OMPI_AWAIT_COLLECTIVE) {
        fputs(takes_requests(call) ? " for a collective" : "", out);
        print_comm(out, item->comm);
    } else if (is_window(item->comm)) {
        fputs(" for ", out);
        print_peer(out, item->comm, item->peer);
        print_comm(out, item->comm);
    } else {
        fputs(takes_a_peer(call) ? "" : " for a message", out);
        print_message(out, item);
    }
}

/* A collective has an item for each rank that it waits for. */
static bool repeats(const struct ompi_await *item)
{
    return item->kind == OMPI_AWAIT_COLLECTIVE && item[-1].kind == OMPI_AWAIT_COLLECTIVE &&
           item->comm == item[-1].comm;
}

void ompi_explain_wait(FILE *out, const char *call, const struct ompi_wait_report *report)
{
    size_t done = 0;
    fputs(call, out);
    for (size_t shown = 0; done < kept(report) && shown < MOST_SHOWN; shown++) {
        fputs(shown ? ", and" : "", out);
        print_item(out, call, &report->items[done++]);
        while (done < kept(report) && repeats(&report->items[done]))
            done++;
    }
    if (done < report->count && report->items[done - 1].kind != OMPI_AWAIT_COLLECTIVE)
        fprintf(out, ", and %llu more", (unsigned long long)(report->count - done));
}

/* The one way in which a message fails to match, or NULL. */
static const char *sole_difference(const struct ompi_await *wanted, const struct ompi_await *queued)
{
    if (wanted->kind != OMPI_AWAIT_RECEIVE || is_window(wanted->comm))
        return NULL;
    bool comm = wanted->comm != queued->comm;
    bool tag = wanted->tag != MPI_ANY_TAG && wanted->tag != queued->tag;
    bool source = wanted->peer >= 0 && !opal_name_equal(name_of(wanted->comm, wanted->peer),
                                                        name_of(queued->comm, queued->peer));
    if (comm + tag + source != 1)
        return NULL;
    return comm ? "communicator" : tag ? "tag" : "source";
}

struct search {
    const struct ompi_wait_report *report;
    unsigned steps;
    struct ompi_await nearest; /* its comm is NULL until there is one */
    const char *difference;
};

static bool goes_on(struct search *search)
{
    return !search->difference && search->steps++ < MOST_SEARCHED;
}

static void search_queue(struct search *search, const struct ompi_comm *comm,
                         const struct ompi_queue *queue)
{
    for (const struct ompi_entry *entry = TAILQ_FIRST(&queue->entries); entry && goes_on(search);
         entry = TAILQ_NEXT(entry, link)) {
        struct ompi_await queued = {OMPI_AWAIT_RECEIVE, comm, entry->envelope.source,
                                    entry->envelope.tag};
        for (size_t i = 0; i < kept(search->report) && !search->difference; i++)
            search->difference = sole_difference(&search->report->items[i], &queued);
        if (search->difference || !search->nearest.comm)
            search->nearest = queued;
    }
}

void ompi_explain_near_miss(FILE *out, const struct ompi_wait_report *report)
{
    struct search search = {report};
    for (const struct ompi_comm *comm = NULL; (comm = ompi_comm_next(comm)) && goes_on(&search);) {
        const struct ompi_context *context = ompi_context_find(comm->endpoint.id + OMPI_PLANE_USER);
        if (context)
            search_queue(&search, comm, &context->unexpected);
    }
    if (!search.nearest.comm)
        return;
    fputs("has not received a message", out);
    print_message(out, &search.nearest);
    if (search.difference)
        fprintf(out, ", which would match but for its %s", search.difference);
}

uint32_t ompi_awaited_rank(const struct ompi_wait_report *report)
{
    if (!report->count)
        return OPAL_ID_INVALID;
    const struct ompi_await *item = &report->items[0];
    int next = (item->comm->rank + 1) % item->comm->peer_count;
    struct opal_name name = name_of(item->comm, item->peer < 0 ? next : item->peer);
    return opal_jobid_equal(name.job, ompi_rte.name.job) ? name.vpid : OPAL_ID_INVALID;
}

bool ompi_awaits_any(const char *call, const struct ompi_wait_report *report)
{
    bool one_will_do = !strcmp(call, "MPI_Waitany") || !strcmp(call, "MPI_Waitsome");
    return report->count && (report->items[0].peer < 0 || (one_will_do && report->count > 1));
}

uint64_t ompi_awaited_collective(const char *call, const struct ompi_wait_report *report)
{
    if (!report->count || report->items[0].kind != OMPI_AWAIT_COLLECTIVE || takes_requests(call))
        return 0;
    return report->items[0].comm->endpoint.id + OMPI_PLANE_COLLECTIVE;
}
