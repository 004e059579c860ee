/* SPDX-License-Identifier: BSD-3-Clause */
/* Whether a batch is well formed. Its origin has checked each operation, so this finds only damage
 * and faults of our own, before they spoil memory. What a layout says is taken on trust.
 */
#include "ompi/mca/osc/am/am.h"

/* A dynamic window's regions are looked at when the record is carried out. */
static bool is_inside(const struct ompi_win *win, const struct record *record)
{
    uint64_t room = (uint64_t)win->parts[win->rank].size;
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC || record->flags & HAS_LAYOUT)
        return true;
    return record->place <= room && record->offset <= room - record->place &&
           record->size <= room - record->place - record->offset;
}

static bool is_sound_operation(const struct record *record, uint64_t *answer_room)
{
    uint64_t fetched = record->flags & FETCHES ? record->size : 0;
    if (record->size > BATCH_SIZE || fetched > *answer_room || record->detail > OMPI_RMA_SWAP)
        return false;
    *answer_room -= fetched;
    if (record->detail == OMPI_RMA_SWAP)
        return record->length == 2 * record->size && !(record->flags & HAS_LAYOUT);
    return record->length == record->size || record->length == 0;
}

static bool is_sound(const struct ompi_win *win, const struct record *record, uint64_t *answer_room)
{
    switch (record->kind) {
    case RECORD_OPERATION:
        return is_inside(win, record) && is_sound_operation(record, answer_room);
    case RECORD_LONG_PUT:
    case RECORD_LONG_GET:
        return is_inside(win, record) && !(record->flags & HAS_LAYOUT);
    case RECORD_LAYOUT:
        return record->place <= INT64_MAX && record->offset <= record->place &&
               record->length <= record->place - record->offset;
    case RECORD_SIGNAL:
        return record->detail < OMPI_WIN_SIGNALS;
    default:
        return record->kind == RECORD_LOCK || record->kind == RECORD_UNLOCK ||
               record->kind == RECORD_FENCE;
    }
}

bool am_is_well_formed(const struct ompi_win *win, const struct batch_message *batch, size_t size)
{
    const size_t head = offsetof(struct answer_message, fetched);
    if (size < offsetof(struct batch_message, records))
        return false;
    uint64_t answer_room = batch->answer_size ? batch->answer_size - head : 0;
    size_t at = 0, end = size - offsetof(struct batch_message, records);
    while (at + sizeof(struct record) <= end && answer_room <= BATCH_SIZE) {
        const struct record *record = (const struct record *)(batch->records + at);
        if (!is_sound(win, record, &answer_room))
            return false;
        at += am_record_size(record);
    }
    return at == end && answer_room <= BATCH_SIZE;
}
