/* SPDX-License-Identifier: BSD-3-Clause */
/* The queues of the matching engine: posted receives, and messages that came before theirs.
 *
 * A queue is a list in order of arrival, and most searches end at its head. One that goes deeper
 * puts the entries into a hash index, so that any search takes constant time on average.
 */
#pragma once

#include "ompi/mca/btl/btl.h"

/* One for each choice of wildcards in a pattern: none, source, tag and both. */
enum { OMPI_QUEUE_VIEWS = 4 };

struct ompi_entry {
    TAILQ_ENTRY(ompi_entry) link;
    struct ompi_envelope envelope;
    uint64_t order;
    TAILQ_ENTRY(ompi_entry) chains[OMPI_QUEUE_VIEWS];
};

TAILQ_HEAD(ompi_entry_list, ompi_entry);

struct ompi_index {
    struct ompi_entry_list *buckets;
    size_t size;    /* a power of two, or 0 */
    uint64_t until; /* it holds the entries whose order is less */
};

struct ompi_queue {
    struct ompi_entry_list entries;
    size_t length;
    uint64_t next_order;
    uint64_t indexed_until; /* the greatest of the indexes' */
    struct ompi_index indexes[OMPI_QUEUE_VIEWS];
};

static inline void ompi_queue_init(struct ompi_queue *queue)
{
    *queue = (struct ompi_queue){.entries = TAILQ_HEAD_INITIALIZER(queue->entries)};
}

/* Free the indexes. The entries stay in the queue. */
void ompi_queue_drop_indexes(struct ompi_queue *queue);

static inline void ompi_queue_append(struct ompi_queue *queue, struct ompi_entry *entry)
{
    entry->order = queue->next_order++;
    TAILQ_INSERT_TAIL(&queue->entries, entry, link);
    queue->length++;
}

void ompi_queue_unindex(struct ompi_queue *queue, struct ompi_entry *entry);

static inline void ompi_queue_remove(struct ompi_queue *queue, struct ompi_entry *entry)
{
    TAILQ_REMOVE(&queue->entries, entry, link);
    queue->length--;
    if (OPAL_UNLIKELY(entry->order < queue->indexed_until))
        ompi_queue_unindex(queue, entry);
}

static inline bool ompi_envelope_matches(struct ompi_envelope pattern, struct ompi_envelope message)
{
    return (pattern.source == message.source || pattern.source == MPI_ANY_SOURCE) &&
           (pattern.tag == message.tag || pattern.tag == MPI_ANY_TAG);
}

struct ompi_entry *ompi_queue_search_patterns(struct ompi_queue *queue,
                                              struct ompi_envelope message);
struct ompi_entry *ompi_queue_search_messages(struct ompi_queue *queue,
                                              struct ompi_envelope pattern);

/* In a queue of patterns, the oldest that the message matches, or NULL. */
static inline struct ompi_entry *ompi_queue_find_pattern(struct ompi_queue *queue,
                                                         struct ompi_envelope message)
{
    struct ompi_entry *first = TAILQ_FIRST(&queue->entries);
    if (!first || ompi_envelope_matches(first->envelope, message))
        return first;
    return ompi_queue_search_patterns(queue, message);
}

/* In a queue of messages, the oldest that matches the pattern, or NULL. */
static inline struct ompi_entry *ompi_queue_find_message(struct ompi_queue *queue,
                                                         struct ompi_envelope pattern)
{
    struct ompi_entry *first = TAILQ_FIRST(&queue->entries);
    if (!first || ompi_envelope_matches(pattern, first->envelope))
        return first;
    return ompi_queue_search_messages(queue, pattern);
}
