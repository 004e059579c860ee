/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/p2p/queue.h"

#include <stdlib.h>

enum {
    SHORT_QUEUE = 12,    /* walking this many is faster than hashing */
    KEPT_BUCKETS = 8192, /* an empty queue keeps indexes up to this size for next time */
};

enum { ANY_SOURCE_VIEW = 1, ANY_TAG_VIEW = 2 };

static unsigned view_of(struct ompi_envelope pattern)
{
    return (pattern.source == MPI_ANY_SOURCE ? ANY_SOURCE_VIEW : 0) |
           (pattern.tag == MPI_ANY_TAG ? ANY_TAG_VIEW : 0);
}

/* The envelope with the view's wildcards put in. */
static uint64_t key_of(struct ompi_envelope envelope, unsigned view)
{
    uint32_t source = (uint32_t)(view & ANY_SOURCE_VIEW ? MPI_ANY_SOURCE : envelope.source);
    uint32_t tag = (uint32_t)(view & ANY_TAG_VIEW ? MPI_ANY_TAG : envelope.tag);
    return (uint64_t)source << 32 | tag;
}

static struct ompi_entry_list *bucket_of(const struct ompi_index *index, uint64_t key)
{
    uint64_t hash = key * 0x9e3779b97f4a7c15U;
    return &index->buckets[hash >> (64 - __builtin_ctzll(index->size))];
}

void ompi_queue_drop_indexes(struct ompi_queue *queue)
{
    for (unsigned view = 0; view < OMPI_QUEUE_VIEWS; view++) {
        free(queue->indexes[view].buckets);
        queue->indexes[view] = (struct ompi_index){0};
    }
    queue->indexed_until = 0;
}

void ompi_queue_unindex(struct ompi_queue *queue, struct ompi_entry *entry)
{
    size_t largest = 0;
    for (unsigned view = 0; view < OMPI_QUEUE_VIEWS; view++) {
        struct ompi_index *index = &queue->indexes[view];
        if (entry->order < index->until) {
            struct ompi_entry_list *bucket = bucket_of(index, key_of(entry->envelope, view));
            TAILQ_REMOVE(bucket, entry, chains[view]);
            largest = OPAL_MAX(largest, index->size);
        }
    }
    if (!queue->length && largest > KEPT_BUCKETS)
        ompi_queue_drop_indexes(queue);
}

/* Start again, empty, with room for length entries. Without memory, the index stays as it is. */
static void grow(struct ompi_index *index, size_t length)
{
    size_t size = (size_t)2 << (64 - __builtin_clzll(length));
    struct ompi_entry_list *buckets = malloc(size * sizeof *buckets);
    if (!buckets)
        return;
    for (size_t i = 0; i < size; i++)
        TAILQ_INIT(&buckets[i]);
    free(index->buckets);
    *index = (struct ompi_index){.buckets = buckets, .size = size};
}

/* Index the entries that came since the last search. Returns false if walking is the way. */
static bool update_index(struct ompi_queue *queue, unsigned view)
{
    struct ompi_index *index = &queue->indexes[view];
    if (queue->length <= SHORT_QUEUE)
        return false;
    if (index->size < queue->length)
        grow(index, queue->length);
    if (!index->size)
        return false;

    struct ompi_entry *first = NULL, *entry = TAILQ_LAST(&queue->entries, ompi_entry_list);
    for (; entry && entry->order >= index->until; entry = TAILQ_PREV(entry, ompi_entry_list, link))
        first = entry;
    for (entry = first; entry; entry = TAILQ_NEXT(entry, link)) {
        struct ompi_entry_list *bucket = bucket_of(index, key_of(entry->envelope, view));
        TAILQ_INSERT_TAIL(bucket, entry, chains[view]);
    }
    index->until = queue->indexed_until = queue->next_order;
    return true;
}

/* A bucket is in order of arrival too, so its first hit is the oldest. */
static struct ompi_entry *look_up(const struct ompi_queue *queue, unsigned view, uint64_t key)
{
    struct ompi_entry *entry;
    TAILQ_FOREACH(entry, bucket_of(&queue->indexes[view], key), chains[view])
        if (key_of(entry->envelope, view) == key)
            break;
    return entry;
}

/* Patterns are indexed as they are, and a message looks for each of the four that would match it.
 */
struct ompi_entry *ompi_queue_search_patterns(struct ompi_queue *queue,
                                              struct ompi_envelope message)
{
    struct ompi_entry *oldest = NULL;
    if (!update_index(queue, 0)) {
        TAILQ_FOREACH(oldest, &queue->entries, link)
            if (ompi_envelope_matches(oldest->envelope, message))
                break;
        return oldest;
    }
    for (unsigned view = 0; view < OMPI_QUEUE_VIEWS; view++) {
        struct ompi_entry *entry = look_up(queue, 0, key_of(message, view));
        if (entry && (!oldest || entry->order < oldest->order))
            oldest = entry;
    }
    return oldest;
}

/* Messages are indexed once for each choice of wildcards that the program searches with. */
struct ompi_entry *ompi_queue_search_messages(struct ompi_queue *queue,
                                              struct ompi_envelope pattern)
{
    unsigned view = view_of(pattern);
    if (update_index(queue, view))
        return look_up(queue, view, key_of(pattern, view));

    struct ompi_entry *entry;
    TAILQ_FOREACH(entry, &queue->entries, link)
        if (ompi_envelope_matches(pattern, entry->envelope))
            break;
    return entry;
}
