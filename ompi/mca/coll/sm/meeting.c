/* SPDX-License-Identifier: BSD-3-Clause */
/* Taking meetings through their rounds. A place holds them in the order of their calls. */
#include "ompi/mca/coll/sm/meeting.h"

#include "ompi/progress/core.h"
#include "ompi/progress/sleep.h"

/* A rank that does not hear all others can be rounds ahead, so it claims its notes this early. */
enum { FORESIGHT = 3 };

/* The places that have meetings. */
static LIST_HEAD(, ompi_sm_place) places;
static bool polling;

static bool divide(struct ompi_sm_meeting *meeting, size_t bytes, int pieces_per_post,
                   size_t longest_post)
{
    size_t count = (size_t)pieces_per_post;
    longest_post = OPAL_MIN(longest_post, count * OMPI_SM_LONGEST_PIECE);
    meeting->piece = bytes;
    meeting->rounds = 1;
    if (bytes > longest_post || bytes * count > longest_post) {
        const struct ompi_reducer *reducer = &meeting->call->schedule->reducer;
        size_t unit = reducer->op ? reducer->unit : 1;
        if (OPAL_CACHE_LINE % unit == 0)
            unit = OPAL_CACHE_LINE;
        meeting->rounds = (bytes - 1) / (longest_post / count / unit * unit) + 1;
        meeting->piece = OPAL_ROUND_UP((bytes - 1) / meeting->rounds + 1, unit);
    }
    int status = ompi_sm_find_shelf(meeting->place, meeting->piece * count, &meeting->shelf);
    if (status)
        ompi_coll_fail(meeting->call->schedule, status);
    meeting->lead = meeting->shelf.lead;
    return !status;
}

/* Whether all ranks have read what the next post overwrites. It asks for somewhat more than that,
 * so that the next few posts need not ask.
 */
static bool has_room(struct ompi_sm_meeting *meeting)
{
    struct ompi_sm_place *place = meeting->place;
    uint32_t window = meeting->method.put ? meeting->shelf.depth - meeting->shelf.lead
                                          : OMPI_SM_NOTE_DEPTH - OMPI_SM_NOTE_LEAD;
    if (OPAL_LIKELY(place->posted - place->posted_by_all < window))
        return true;
    uint32_t round = place->posted + 1 - (window + 1) / 2;
    if (meeting->laggard == OMPI_SM_NOBODY)
        meeting->laggard = place->team->size - 1;
    for (; meeting->laggard >= 0; meeting->laggard--)
        if (!ompi_sm_has_posted(place, round, meeting->laggard))
            return false;
    place->posted_by_all = round;
    return true;
}

static bool hears_all(const struct ompi_sm_meeting *meeting)
{
    return meeting->heard_end - meeting->heard_first == meeting->call->team->size;
}

/* Nothing follows the first round until the ranks have compared their sizes in it. */
static bool can_post(const struct ompi_sm_meeting *meeting)
{
    size_t lead = meeting->read ? meeting->lead : 1;
    return meeting->posted < meeting->rounds && meeting->posted < meeting->read + lead;
}

static bool post_next(struct ompi_sm_meeting *meeting)
{
    if (!can_post(meeting) || !has_room(meeting))
        return false;
    struct ompi_sm_place *place = meeting->place;
    if (meeting->method.put)
        meeting->method.put(meeting, meeting->posted);
    struct ompi_sm_note *note = ompi_sm_note(place, ++place->posted, place->team->rank);
    note->purpose = meeting->purpose;
    note->bytes = meeting->call->bytes;
    atomic_store_explicit(&note->round, place->posted, memory_order_release);
    ompi_sm_announce(place);
    if (!hears_all(meeting))
        opal_prefetch_to_write(ompi_sm_note(place, place->posted + FORESIGHT, place->team->rank),
                               sizeof *note);
    if (meeting->method.meanwhile)
        meeting->method.meanwhile(meeting, meeting->posted);
    meeting->posted++;
    meeting->laggard = OMPI_SM_NOBODY;
    return true;
}

static bool is_for(const struct ompi_sm_note *note, uint32_t round, uint32_t purpose)
{
    return atomic_load_explicit(&note->round, memory_order_acquire) == round &&
           note->purpose == purpose;
}

static bool has_arrived(const struct ompi_sm_meeting *meeting, int rank)
{
    uint32_t round = meeting->first_round + (uint32_t)meeting->read;
    return is_for(ompi_sm_note(meeting->place, round, rank), round, meeting->purpose);
}

/* So that short data comes with its note, and not a cache miss after it. With long data that would
 * more often take lines from a rank that is still writing them. Unless it is inlined, gcc drops
 * the call as having no effect.
 */
static OPAL_ALWAYS_INLINE void prefetch_post(const struct ompi_sm_meeting *meeting, int rank)
{
    enum { SHORT_POST = 512 };
    if (meeting->piece <= sizeof meeting->place->notes->data || meeting->piece > SHORT_POST)
        return;
    const char *post = ompi_sm_post_of(meeting, meeting->read, rank);
    for (size_t at = 0; at < meeting->piece; at += OPAL_CACHE_LINE)
        __builtin_prefetch(post + at);
}

/* Whether all that this rank hears have posted the next round to read. */
static bool have_arrived(struct ompi_sm_meeting *meeting)
{
    uint32_t round = meeting->first_round + (uint32_t)meeting->read;
    const struct ompi_sm_note *notes = ompi_sm_note(meeting->place, round, 0);
    int own = meeting->call->team->rank, rank = meeting->missing;
    for (; rank >= meeting->heard_first; rank--) {
        if (rank == own)
            continue;
        if (meeting->heard_end - meeting->heard_first <= 2)
            prefetch_post(meeting, rank);
        if (!is_for(&notes[rank], round, meeting->purpose))
            break;
    }
    meeting->missing = rank;
    return rank < meeting->heard_first;
}

static bool is_from_root(const struct ompi_sm_meeting *meeting)
{
    return meeting->call->kind == OMPI_COLL_BCAST || meeting->call->kind == OMPI_COLL_SCATTER;
}

/* Ranks that disagree on the size must still agree on the number of rounds. Data from a root goes
 * by its size. Other meetings end here, which those with more rounds notice as they hear all ranks.
 */
static bool compare_sizes(struct ompi_sm_meeting *meeting)
{
    const struct ompi_coll_call *call = meeting->call;
    const struct ompi_sm_note *notes = ompi_sm_note(meeting->place, meeting->first_round, 0);
    for (int rank = meeting->heard_first; rank < meeting->heard_end; rank++) {
        if (rank == call->team->rank)
            continue;
        size_t bytes = notes[rank].bytes;
        if (OPAL_LIKELY(bytes == call->bytes))
            continue;
        ompi_coll_fail_size(call->schedule, ompi_coll_member(call->team, rank), bytes, call->bytes);
        if (!is_from_root(meeting)) {
            meeting->rounds = 1;
            return false;
        }
        divide(meeting, bytes, 1, OMPI_SM_ONE_WAY);
    }
    return true;
}

static bool read_next(struct ompi_sm_meeting *meeting)
{
    if (meeting->read == meeting->posted || !have_arrived(meeting))
        return false;
    if ((meeting->read || compare_sizes(meeting)) && meeting->method.get)
        meeting->method.get(meeting, meeting->read);

    struct ompi_sm_place *place = meeting->place;
    uint32_t round = meeting->first_round + (uint32_t)meeting->read++;
    if (hears_all(meeting) && (int32_t)(round - place->posted_by_all) > 0)
        place->posted_by_all = round;
    meeting->missing = meeting->heard_end - 1;
    return true;
}

static void begin(struct ompi_sm_meeting *meeting)
{
    meeting->first_round = meeting->place->posted + 1;
    meeting->missing = meeting->heard_end - 1;
}

/* Take the first meeting of a place as far as it goes. Returns whether anything happened. */
static bool proceed(struct ompi_sm_meeting *meeting)
{
    bool moved = false;
    if (!meeting->posted)
        begin(meeting);
    while (meeting->read < meeting->rounds) {
        bool posted = post_next(meeting);
        if (!read_next(meeting) && !posted)
            break;
        moved = true;
    }
    return moved;
}

/* Whether the next meeting can be numbered. Data from a root may yet prove longer. */
static bool has_posted_all(const struct ompi_sm_meeting *meeting)
{
    return meeting->posted == 1 && meeting->rounds == 1 && !is_from_root(meeting);
}

/* Post for the meetings behind one that waits, so that short ones do not each cost a wait. */
static bool post_ahead(struct ompi_sm_meeting *meeting)
{
    bool moved = false;
    for (size_t room = OMPI_SM_NOTE_LEAD; has_posted_all(meeting);) {
        room = OPAL_MIN(room, meeting->lead) - 1;
        meeting = TAILQ_NEXT(meeting, link);
        if (!room || !meeting || !meeting->started)
            break;
        if (!meeting->posted) {
            begin(meeting);
            moved |= post_next(meeting);
        }
    }
    return moved;
}

/* Take all of them as far as they go. */
static bool hold_meetings(struct ompi_sm_place *place)
{
    bool moved = false;
    struct ompi_sm_meeting *meeting;
    while ((meeting = TAILQ_FIRST(&place->meetings)) && meeting->started) {
        moved |= proceed(meeting);
        if (meeting->read < meeting->rounds)
            return post_ahead(meeting) || moved;
        TAILQ_REMOVE(&place->meetings, meeting, link);
        if (TAILQ_EMPTY(&place->meetings))
            LIST_REMOVE(place, link);
        ompi_request_complete(&meeting->request);
    }
    return moved;
}

static int awaited_rank(const struct ompi_sm_place *place)
{
    const struct ompi_sm_meeting *meeting = TAILQ_FIRST(&place->meetings);
    if (!meeting || !meeting->started)
        return OMPI_SM_NOBODY;
    if (meeting->read == meeting->posted)
        return meeting->laggard;
    return hears_all(meeting) ? OMPI_SM_EVERYBODY : meeting->missing;
}

static bool poll_places(void);
static bool ask_to_be_woken(void);
static struct ompi_poller poller = {.poll = poll_places, .before_sleep = ask_to_be_woken};

static bool poll_places(void)
{
    bool moved = false;
    struct ompi_sm_place *place;
    LIST_FOREACH(place, &places, link) {
        int awaited = place->wish ? awaited_rank(place) : OMPI_SM_NOBODY;
        bool progress = hold_meetings(place);
        if (place->wish &&
            (progress || ompi_sm_was_woken(place) || awaited != awaited_rank(place))) {
            ompi_sm_await(place, OMPI_SM_NOBODY, false);
            progress = true;
        }
        moved |= progress;
    }
    if (LIST_EMPTY(&places)) {
        ompi_poller_remove(&poller);
        polling = false;
    }
    return moved;
}

static bool ask_to_be_woken(void)
{
    struct ompi_sm_place *place;
    LIST_FOREACH(place, &places, link)
        ompi_sm_await(place, awaited_rank(place),
                      ompi_coll_is_blocking(TAILQ_FIRST(&place->meetings)->call));
    return true;
}

static void keep_polling(void)
{
    if (!polling)
        ompi_poller_add(&poller);
    polling = true;
    if (OPAL_UNLIKELY(ompi_threaded))
        ompi_sleep_interrupt(); /* a thread that sleeps has not asked to be woken for this */
}

static int start(struct ompi_request *request)
{
    struct ompi_sm_meeting *meeting = OPAL_CONTAINER_OF(request, struct ompi_sm_meeting, request);
    meeting->started = true;
    if (meeting == TAILQ_FIRST(&meeting->place->meetings))
        hold_meetings(meeting->place);
    if (!request->complete)
        keep_polling();
    return MPI_SUCCESS;
}

/* Its memory is the schedule's. It is still queued only if planning failed after it was added. */
static void destroy(struct ompi_request *request)
{
    struct ompi_sm_meeting *meeting = OPAL_CONTAINER_OF(request, struct ompi_sm_meeting, request);
    if (request->complete)
        return;
    TAILQ_REMOVE(&meeting->place->meetings, meeting, link);
    if (TAILQ_EMPTY(&meeting->place->meetings))
        LIST_REMOVE(meeting->place, link);
}

static void describe_wait(const void *subject, struct ompi_wait_report *report)
{
    const struct ompi_sm_meeting *meeting = subject;
    const struct ompi_sm_place *place = meeting->place;
    if (meeting->read < meeting->posted) {
        for (int rank = meeting->heard_first; rank <= meeting->missing; rank++)
            if (!has_arrived(meeting, rank))
                ompi_sm_report(place->team, rank, hears_all(meeting), report);
    } else if (meeting->laggard != OMPI_SM_NOBODY) {
        ompi_sm_report(place->team, meeting->laggard, false, report);
    }
}

static void describe(const struct ompi_request *request, struct ompi_wait_report *report)
{
    const struct ompi_sm_place *place =
        OPAL_CONTAINER_OF(request, struct ompi_sm_meeting, request)->place;
    describe_wait(TAILQ_FIRST(&place->meetings), report);
}

static const struct ompi_request_ops ops = {
    .start = start, .destroy = destroy, .describe = describe};

struct ompi_sm_meeting *ompi_sm_prepare(const struct ompi_coll_call *call, size_t bytes,
                                        int pieces_per_post, size_t longest_post)
{
    struct ompi_sm_meeting *meeting = ompi_coll_scratch(call, sizeof *meeting);
    if (!meeting)
        return NULL;
    meeting->place = ompi_sm_place_of(call);
    meeting->call = call;
    meeting->method = (struct ompi_sm_method){0};
    meeting->heard_first = 0;
    meeting->heard_end = call->team->size;
    meeting->started = false;
    ompi_sm_note_flow(meeting->place, call);
    meeting->purpose = ompi_sm_purpose(call);
    meeting->posted = meeting->read = 0;
    meeting->laggard = OMPI_SM_NOBODY;
    return divide(meeting, bytes, pieces_per_post, longest_post) ? meeting : NULL;
}

static void enqueue(struct ompi_sm_meeting *meeting)
{
    struct ompi_sm_place *place = meeting->place;
    meeting->request = (struct ompi_request){.ops = &ops};
    if (TAILQ_EMPTY(&place->meetings))
        LIST_INSERT_HEAD(&places, place, link);
    TAILQ_INSERT_TAIL(&place->meetings, meeting, link);
}

/* This looks only at the notes of ranks on this core, as each of the others is a cache miss. */
static enum ompi_whereabouts locate_missing(const struct ompi_sm_meeting *meeting)
{
    if (!ompi_core.crowded || meeting->read == meeting->posted)
        return OMPI_ANYWHERE;
    struct ompi_sm_seat *seats = meeting->place->lobby->seats;
    int own = meeting->call->team->rank;
    int cpu = atomic_load_explicit(&ompi_core.presence->cpu, memory_order_relaxed) + 1;
    if (atomic_load_explicit(&seats[own].cpu, memory_order_relaxed) != cpu)
        atomic_store_explicit(&seats[own].cpu, cpu, memory_order_relaxed);
    for (int rank = meeting->missing; rank >= meeting->heard_first; rank--)
        if (atomic_load_explicit(&seats[rank].cpu, memory_order_relaxed) == cpu &&
            !has_arrived(meeting, rank))
            return OMPI_ON_THIS_CORE;
    return hears_all(meeting) ? OMPI_ON_OTHER_CORES : OMPI_ANYWHERE;
}

/* The meeting joins the queue only to sleep, since the poller then sees to its waking. */
static void hold_now(struct ompi_sm_meeting *meeting)
{
    struct ompi_wait wait = {.describe = describe_wait, .subject = meeting};
    begin(meeting);
    while (meeting->read < meeting->rounds && wait.stage != OMPI_WAIT_SLEEP) {
        bool posted = post_next(meeting);
        wait.awaited = locate_missing(meeting);
        if ((wait.awaited != OMPI_ON_THIS_CORE && read_next(meeting)) ||
            (posted && can_post(meeting)))
            ompi_wait_end(&wait);
        else
            ompi_wait_step(&wait);
    }
    if (meeting->read < meeting->rounds) {
        meeting->started = true;
        enqueue(meeting);
        keep_polling();
        wait.awaited = OMPI_ANYWHERE;
        while (!meeting->request.complete)
            ompi_wait_step(&wait);
    }
    ompi_wait_end(&wait);
}

static void hold_later(struct ompi_sm_meeting *meeting)
{
    struct ompi_coll_call *call = ompi_coll_scratch(meeting->call, sizeof *call);
    if (!call || !ompi_coll_task(meeting->call, &meeting->request))
        return;
    *call = *meeting->call;
    meeting->call = call;
    enqueue(meeting);
}

/* A failure now would end the planning of the call that this one is part of. */
void ompi_sm_meet(struct ompi_sm_meeting *meeting)
{
    const struct ompi_coll_call *call = meeting->call;
    if (ompi_coll_is_blocking(call) && ompi_coll_may_act(call) && !call->is_part &&
        TAILQ_EMPTY(&meeting->place->meetings))
        hold_now(meeting);
    else
        hold_later(meeting);
}
