/* SPDX-License-Identifier: BSD-3-Clause */
/* The functions behind win.api. The commonest cases are inline. */
#pragma once

#include "ompi/communicator/calls.h"
#include "ompi/mca/osc/osc.h"
#include "opal/util/copy.h"

enum {
    OMPI_WIN_ASSERTIONS = MPI_MODE_NOCHECK | MPI_MODE_NOPRECEDE | MPI_MODE_NOPUT |
                          MPI_MODE_NOSTORE | MPI_MODE_NOSUCCEED,
};

/* Life. A baseptr is really a void **. */

int ompi_win_create(int flavor, void *base, int64_t size, int64_t unit,
                    const struct ompi_info *hints, struct ompi_comm *comm, struct ompi_win **made);
int ompi_win_allocate(int flavor, int64_t size, int64_t unit, const struct ompi_info *hints,
                      struct ompi_comm *comm, void *baseptr, struct ompi_win **made);
int ompi_win_shared_query(const struct ompi_win *win, int rank, MPI_Aint *size, int64_t *unit,
                          void *baseptr);
int ompi_win_attach(struct ompi_win *win, const void *base, int64_t size);
int ompi_win_detach(struct ompi_win *win, const void *base);
int ompi_win_free(struct ompi_win *win);

/* Collective: tell all ranks of each part, and allocate the memory if the flavor says so. */
OPAL_MUST_CHECK int ompi_win_lay_out(struct ompi_win *win, int64_t size, int64_t unit,
                                     const struct ompi_info *hints);

/* Start the progress thread if the window needs it. */
OPAL_MUST_CHECK int ompi_win_ensure_progress(struct ompi_win *win);

/* Properties */

static inline struct ompi_attribute_owner ompi_win_as_owner(struct ompi_win *win)
{
    return (struct ompi_attribute_owner){OMPI_ATTRIBUTE_WIN, win, &win->attributes};
}

/* Set the predefined attributes and the hints of a window that is laid out. */
OPAL_MUST_CHECK int ompi_win_describe(struct ompi_win *win, const struct ompi_info *hints);

int ompi_win_set_info(struct ompi_win *win, const struct ompi_info *hints);
int ompi_win_set_name(struct ompi_win *win, const char *name);
int ompi_win_get_name(const struct ompi_win *win, char *name, int *length);
int ompi_win_create_keyval(MPI_Win_copy_attr_function *copy, MPI_Win_delete_attr_function *discard,
                           int *key, void *extra_state);
int ompi_win_set_attribute(struct ompi_win *win, int key, void *value);
int ompi_win_get_attribute(struct ompi_win *win, int key, void *value, int *flag);
int ompi_win_find_attribute(struct ompi_win *win, int key, struct ompi_attribute_value **value);

/* Synchronisation */

int ompi_win_fence(int assertions, struct ompi_win *win);
int ompi_win_start(const struct ompi_group *group, int assertions, struct ompi_win *win);
int ompi_win_complete(struct ompi_win *win);
int ompi_win_post(const struct ompi_group *group, int assertions, struct ompi_win *win);
int ompi_win_wait(struct ompi_win *win);
int ompi_win_test(struct ompi_win *win, int *flag);
int ompi_win_lock(int type, int rank, int assertions, struct ompi_win *win);
int ompi_win_unlock(int rank, struct ompi_win *win);
int ompi_win_lock_all(int assertions, struct ompi_win *win);
int ompi_win_unlock_all(struct ompi_win *win);
int ompi_win_flush(struct ompi_win *win, int rank, bool remotely);
int ompi_win_sync(struct ompi_win *win);

/* Fails with MPI_ERR_RMA_SYNC if any epoch is open. */
OPAL_MUST_CHECK int ompi_win_check_closed(const struct ompi_win *win);

/* Before a window is destroyed, which may be in an epoch if the program has left it. */
void ompi_win_forget_epochs(const struct ompi_win *win);

/* Operations. A request is NULL in the plain forms. */

/* The target's arguments. */
struct ompi_rma_place {
    int rank;
    int64_t displacement, count;
    const struct ompi_datatype *type;
};

int ompi_win_copy(enum ompi_rma_kind kind, void *buffer, int64_t count,
                  const struct ompi_datatype *type, const struct ompi_rma_place *place,
                  struct ompi_win *win, struct ompi_request **request);
int ompi_accumulate(const void *origin, int64_t origin_count,
                    const struct ompi_datatype *origin_type, int rank, int64_t displacement,
                    int64_t count, const struct ompi_datatype *type, const struct ompi_op *op,
                    struct ompi_win *win, struct ompi_request **request);
int ompi_get_accumulate(const void *origin, int64_t origin_count,
                        const struct ompi_datatype *origin_type, void *result, int64_t result_count,
                        const struct ompi_datatype *result_type, int rank, int64_t displacement,
                        int64_t count, const struct ompi_datatype *type, const struct ompi_op *op,
                        struct ompi_win *win, struct ompi_request **request);
int ompi_fetch_and_op(const void *origin, void *result, const struct ompi_datatype *type, int rank,
                      int64_t displacement, const struct ompi_op *op, struct ompi_win *win);
int ompi_compare_and_swap(const void *origin, const void *compare, void *result,
                          const struct ompi_datatype *type, int rank, int64_t displacement,
                          struct ompi_win *win);

static inline bool ompi_win_is_open(const struct ompi_win *win, int rank)
{
    return win->epoch >= OMPI_EPOCH_LOCK_ALL || win->parts[rank].open;
}

/* Where size bytes of a rank's part lie, if they may be accessed right here and now. Else NULL. */
static inline char *ompi_win_reach(struct ompi_win *win, int rank, int64_t displacement,
                                   size_t size)
{
    if (!win->direct || rank < 0 || !ompi_win_is_open(win, rank))
        return NULL;
    const struct ompi_win_part *part = &win->parts[rank];
    int64_t offset;
    if (__builtin_mul_overflow(displacement, part->unit, &offset) || offset < 0 ||
        (size_t)offset + size > (size_t)part->size)
        return NULL;
    win->accessed = true;
    return part->mapped + offset;
}

static OPAL_ALWAYS_INLINE int ompi_put_or_get(enum ompi_rma_kind kind, void *buffer,
                                              int64_t origin_count,
                                              const struct ompi_datatype *origin_type, int rank,
                                              int64_t displacement, int64_t count,
                                              const struct ompi_datatype *type,
                                              struct ompi_win *win, struct ompi_request **request)
{
    bool plain = origin_type == type && origin_count == count && type->dense && !type->true_lb;
    size_t size = (size_t)count * (size_t)type->size;
    char *memory = plain ? ompi_win_reach(win, rank, displacement, size) : NULL;
    if (request)
        *request = &ompi_request_done;
    if (OPAL_UNLIKELY(!memory)) {
        struct ompi_rma_place place = {rank, displacement, count, type};
        return ompi_win_copy(kind, buffer, origin_count, origin_type, &place, win, request);
    }
    win->polling = kind == OMPI_RMA_GET;
    if (kind == OMPI_RMA_PUT)
        opal_copy_small(memory, buffer, size);
    else
        opal_copy_small(buffer, memory, size);
    return MPI_SUCCESS;
}

#define ompi_put(buffer, ...) ompi_put_or_get(OMPI_RMA_PUT, (void *)(buffer), __VA_ARGS__)
#define ompi_get(...) ompi_put_or_get(OMPI_RMA_GET, __VA_ARGS__)
