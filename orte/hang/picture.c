/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/hang/picture.h"

#include "opal/util/memory.h"
#include "orte/runtime/wording.h"
#include "orte/util/fold.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_NOTES = 8, /* of one kind */
    MOST_LINKS = 8, /* of a cycle */
};

#define NOBODY OPAL_ID_INVALID

struct picture {
    FILE *out;
    const struct orte_proc_info *procs;
    uint32_t count;
    bool deadlocked;
    uint32_t unfenced; /* a rank that those in a fence wait for */
    unsigned notes;
};

/* Writes what is to be said of a rank, if anything. */
typedef void say_fn(FILE *out, const struct orte_proc_info *proc);

/* Visit each thing that is said, with the ranks of which it is. */
static void fold_ranks(struct picture *picture, say_fn *say, orte_fold_visit_fn *visit)
{
    struct orte_fold *fold = NULL;
    int status = OPAL_OK;
    for (uint32_t i = 0; i < picture->count && !status; i++) {
        char *text = NULL;
        size_t size = 0;
        FILE *out = open_memstream(&text, &size);
        if (out)
            say(out, &picture->procs[i]);
        status = out ? opal_memstream_close(out, &text, OPAL_OK) : opal_fail_memory();
        if (!status && size)
            status = orte_fold_add(&fold, picture->procs[i].rank, text);
        free(text);
    }
    picture->notes = 0;
    if (orte_fold_finish(&fold, visit, picture) || status)
        fputs("\n  (out of memory: some ranks are left out)", picture->out);
}

static const char *plural(uint32_t count)
{
    return count == 1 ? "" : "s";
}

/* What each rank does */

static void say_doing(FILE *out, const struct orte_proc_info *proc)
{
    bool stopped = proc->run_state == 'T' || proc->run_state == 't';
    const char *how = stopped                  ? "stopped"
                      : proc->run_state == 'R' ? "running"
                      : proc->run_state == 'D' ? "waiting for a device"
                                               : "asleep";
    if (proc->state == ORTE_PROC_EXITED)
        fputs(orte_describe_ending(proc->wait_status).text, out);
    else if (proc->wait.text)
        fprintf(out, "%s%s", stopped ? "stopped, " : "", proc->wait.text);
    else
        fprintf(out, "%s, %s", how, orte_proc_state_name(proc->state));
}

static void print_doing(const char *ranks, uint32_t count, const char *text, void *arg)
{
    const struct picture *picture = arg;
    size_t rank = strtoul(ranks, NULL, 10);
    fprintf(picture->out, "\n  rank%s %s", plural(count), ranks);
    if (count == 1 && rank < picture->count && picture->procs[rank].rank == rank)
        fprintf(picture->out, " on %s (pid %d)", picture->procs[rank].host,
                picture->procs[rank].pid);
    fprintf(picture->out, ": %s", text);
}

/* Who waits for whom. One edge for each rank is enough: in a deadlock, every path leads to a cycle
 * or to a rank that has ended.
 */

static uint32_t awaited_by(const struct picture *picture, uint32_t rank)
{
    const struct orte_wait *wait = &picture->procs[rank].wait;
    uint32_t awaited = wait->fence ? picture->unfenced : wait->awaited;
    bool certain = wait->text && (picture->deadlocked || !wait->any);
    return certain && awaited < picture->count ? awaited : NOBODY;
}

static void print_cycle(const struct picture *picture, uint32_t first)
{
    uint32_t links = 0;
    fprintf(picture->out, "\n  cycle: rank %u waits for ", first);
    for (uint32_t rank = awaited_by(picture, first); rank != first;
         rank = awaited_by(picture, rank))
        if (++links <= MOST_LINKS)
            fprintf(picture->out, "rank %u, which waits for ", rank);
    if (links > MOST_LINKS)
        fprintf(picture->out, "%u more in turn, and the last for ", links - MOST_LINKS);
    if (links)
        fprintf(picture->out, "rank %u", first);
    else
        fputs("itself", picture->out);
}

static void print_cycles(const struct picture *picture)
{
    uint32_t *walks = calloc(picture->count, sizeof *walks); /* the first to reach each rank */
    unsigned found = 0;
    for (uint32_t walk = 1; walks && walk <= picture->count && found < MOST_NOTES; walk++) {
        uint32_t rank = walk - 1;
        for (; rank != NOBODY && !walks[rank]; rank = awaited_by(picture, rank))
            walks[rank] = walk;
        if (rank != NOBODY && walks[rank] == walk) {
            print_cycle(picture, rank);
            found++;
        }
    }
    free(walks);
}

static void print_dead_ends(const struct picture *picture)
{
    unsigned found = 0;
    for (uint32_t rank = 0; rank < picture->count && found < MOST_NOTES; rank++) {
        uint32_t awaited = awaited_by(picture, rank);
        if (awaited != NOBODY && picture->procs[awaited].state == ORTE_PROC_EXITED) {
            fprintf(picture->out, "\n  rank %u waits for rank %u, which has ended", rank, awaited);
            found++;
        }
    }
}

static void print_waiting(struct picture *picture)
{
    while (picture->unfenced < picture->count && picture->procs[picture->unfenced].wait.fence)
        picture->unfenced++;
    print_cycles(picture);
    print_dead_ends(picture);
}

/* What may be the cause */

/* One collective's own steps form no cycle, so two ranks that wait for each other there disagree.
 */
static bool print_mismatch(const struct picture *picture, uint32_t rank)
{
    uint32_t other = awaited_by(picture, rank);
    if (other == NOBODY)
        return false;
    const struct orte_wait *ours = &picture->procs[rank].wait;
    const struct orte_wait *theirs = &picture->procs[other].wait;
    if (!ours->collective || ours->collective != theirs->collective)
        return false;
    if (strcmp(ours->text, theirs->text) != 0)
        fprintf(picture->out,
                "\n  note: ranks %u and %u are in different collectives on one "
                "communicator",
                rank, other);
    else if (picture->deadlocked && awaited_by(picture, other) == rank)
        fprintf(picture->out,
                "\n  note: ranks %u and %u are in the same collective, but with "
                "another root or count, or after different calls",
                rank, other);
    else
        return false;
    return true;
}

/* Ranks that disagree on a count may choose different algorithms, and some may leave early. */
static void print_collective_note(const struct picture *picture)
{
    uint32_t waiter = NOBODY;
    for (uint32_t rank = 0; rank < picture->count; rank++) {
        if (print_mismatch(picture, rank))
            return;
        if (waiter == NOBODY && picture->procs[rank].wait.collective)
            waiter = rank;
    }
    if (waiter != NOBODY && picture->deadlocked)
        fprintf(picture->out,
                "\n  note: rank %u is in a collective that another rank has not called, or has "
                "called with another root or count",
                waiter);
}

static void say_hint(FILE *out, const struct orte_proc_info *proc)
{
    if (proc->wait.hint)
        fputs(proc->wait.hint, out);
}

static void print_hint(const char *ranks, uint32_t count, const char *text, void *arg)
{
    struct picture *picture = arg;
    if (picture->notes++ < MOST_NOTES)
        fprintf(picture->out, "\n  note: %s %s %s", count == 1 ? "rank" : "each of ranks", ranks,
                text);
}

void orte_picture_print(FILE *out, const struct orte_proc_info *procs, size_t count,
                        bool deadlocked)
{
    struct picture picture = {out, procs, (uint32_t)count, deadlocked};
    fold_ranks(&picture, say_doing, print_doing);
    if (count && procs[count - 1].rank == count - 1) { /* so ranks are indexes */
        print_waiting(&picture);
        print_collective_note(&picture);
    }
    fold_ranks(&picture, say_hint, print_hint);
}

/* Stacks */

static void say_stack(FILE *out, const struct orte_proc_info *proc)
{
    if (proc->stack)
        fputs(proc->stack, out);
}

static void print_stack(const char *ranks, uint32_t count, const char *text, void *arg)
{
    const struct picture *picture = arg;
    fprintf(picture->out, "\n  stack of rank%s %s:%s", plural(count), ranks, text);
}

void orte_picture_print_stacks(FILE *out, const struct orte_proc_info *procs, size_t count)
{
    fold_ranks(&(struct picture){out, procs, (uint32_t)count}, say_stack, print_stack);
}
