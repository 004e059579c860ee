/* SPDX-License-Identifier: BSD-3-Clause */
#include "ompi/io/shared.h"

#include "ompi/mca/btl/btl.h"
#include "ompi/mca/coll/coll.h"

#include <stdlib.h>

enum { QUESTION, ANSWER };

/* The memory of a closed file's pointer. To make it takes as long as to open a file. */
static struct opal_shm spare;

static _Atomic int64_t *word_of(const struct ompi_shared_pointer *pointer)
{
    return pointer->memory.base;
}

static void forget_answer(struct ompi_request *answer)
{
    free(answer->owner);
    answer->ops->destroy(answer);
}

static int answer_question(struct ompi_shared_pointer *pointer)
{
    int asker = pointer->question->status.MPI_SOURCE;
    pointer->question->ops->destroy(pointer->question);
    pointer->question = NULL;
    int64_t *before = malloc(sizeof *before);
    if (!before)
        return opal_fail_memory();
    *before = atomic_fetch_add(word_of(pointer), pointer->asked);
    struct ompi_request *answer;
    int status = ompi_p2p_isend(pointer->comm, OMPI_PLANE_USER, asker, ANSWER,
                                ompi_cursor_of_bytes(before, sizeof *before), &answer);
    if (!answer) {
        free(before);
        return status;
    }
    ompi_request_notify(answer, forget_answer, before);
    if (answer->complete)
        forget_answer(answer);
    return OPAL_OK;
}

static void on_question(struct ompi_request *question);

static int await_question(struct ompi_shared_pointer *pointer)
{
    int status;
    while (!(status = ompi_p2p_irecv(pointer->comm, OMPI_PLANE_USER, MPI_ANY_SOURCE, QUESTION,
                                     ompi_cursor_of_bytes(&pointer->asked, sizeof pointer->asked),
                                     &pointer->question)) &&
           pointer->question->complete && !(status = answer_question(pointer)))
        continue;
    if (!status)
        ompi_request_notify(pointer->question, on_question, pointer);
    return status;
}

static void on_question(struct ompi_request *question)
{
    struct ompi_shared_pointer *pointer = question->owner;
    int status = answer_question(pointer);
    if (status || (status = await_question(pointer)))
        ompi_btl_fatal(status);
}

static int find_memory(struct opal_shm *memory)
{
    *memory = spare;
    spare = (struct opal_shm){0};
    if (memory->base)
        return OPAL_OK;
    int status = opal_shm_create(memory, "file", sizeof(int64_t));
    if (!status && (status = opal_shm_reserve(memory, 0, sizeof(int64_t))))
        opal_shm_release(memory);
    return status;
}

int ompi_shared_pointer_create(struct ompi_shared_pointer *pointer, struct ompi_comm *comm,
                               int64_t value)
{
    pointer->comm = comm;
    int status = find_memory(&pointer->memory);
    if (status)
        return status;
    pointer->address = pointer->memory.address;
    atomic_store(word_of(pointer), value);
    return await_question(pointer);
}

int ompi_shared_pointer_announce(struct ompi_shared_pointer *pointer, struct ompi_comm *comm)
{
    pointer->comm = comm;
    return ompi_bcast(&pointer->address, sizeof pointer->address, MPI_BYTE, 0, comm, OMPI_BLOCKING);
}

void ompi_shared_pointer_close(struct ompi_shared_pointer *pointer)
{
    struct ompi_request *question = pointer->question;
    if (question) {
        ompi_request_notify(question, question->ops->destroy, NULL);
        question->ops->cancel(question);
    }
    if (pointer->memory.owned && !spare.base)
        spare = pointer->memory;
    else
        opal_shm_release(&pointer->memory);
}

void ompi_shared_pointer_drop_spare(void)
{
    opal_shm_release(&spare);
}

static int ask(const struct ompi_shared_pointer *pointer, int64_t amount, int64_t *before)
{
    /* Both start before either waits, so that threads get their answers in the order of asking. */
    struct ompi_request *question;
    int status = ompi_p2p_isend(pointer->comm, OMPI_PLANE_USER, 0, QUESTION,
                                ompi_cursor_of_bytes(&amount, sizeof amount), &question);
    if (status)
        return status;
    status = ompi_p2p_recv(pointer->comm, OMPI_PLANE_USER, 0, ANSWER,
                           ompi_cursor_of_bytes(before, sizeof *before), NULL);
    int sent = question ? ompi_request_finish(question) : OPAL_OK;
    return status ? status : sent;
}

int ompi_shared_pointer_add(struct ompi_shared_pointer *pointer, int64_t amount, int64_t *before)
{
    if (!word_of(pointer) && !pointer->apart) {
        struct ompi_peer *owner;
        int status = ompi_comm_peer(pointer->comm, 0, &owner);
        if (status)
            return status;
        pointer->apart = !ompi_peer_shares_memory(owner) ||
                         opal_shm_attach(&pointer->memory, pointer->address, sizeof amount);
    }
    if (pointer->apart)
        return ask(pointer, amount, before);
    *before = atomic_fetch_add(word_of(pointer), amount);
    return OPAL_OK;
}

void ompi_shared_pointer_set(struct ompi_shared_pointer *pointer, int64_t value)
{
    if (pointer->comm->rank == 0)
        atomic_store(word_of(pointer), value);
}
