/* SPDX-License-Identifier: BSD-3-Clause */
/* Cartesian topologies. Ranks are in row-major order, and making one sends no message. */
#include "ompi/group/ranges.h"
#include "ompi/topo/build.h"
#include "ompi/topo/calls.h"

/* How far apart in rank two neighbours along a dimension are. */
static int step_along(const struct ompi_topo *topo, int dimension)
{
    int step = 1;
    for (int i = dimension + 1; i < topo->cart.ndims; i++)
        step *= topo->cart.dims[i];
    return step;
}

/* A coordinate brought into the grid, or -1 if it is past the end of an open dimension. */
static int wrap(const struct ompi_topo *topo, int dimension, int64_t coordinate)
{
    int length = topo->cart.dims[dimension];
    if (topo->cart.periods[dimension])
        return (int)((coordinate % length + length) % length);
    return coordinate >= 0 && coordinate < length ? (int)coordinate : -1;
}

static int shifted(const struct ompi_topo *topo, int rank, int dimension, int64_t distance)
{
    int step = step_along(topo, dimension);
    int from = rank / step % topo->cart.dims[dimension];
    int to = wrap(topo, dimension, from + distance);
    return to < 0 ? MPI_PROC_NULL : rank + (to - from) * step;
}

/* The grid of the dimensions to keep (all, for NULL), as the process with that rank sees it. */
static struct ompi_topo *grid_create(int ndims, const int *dims, const int *periods,
                                     const int *keep, int rank)
{
    struct ompi_topo *topo = ompi_topo_create(MPI_CART, 4 * (size_t)ndims);
    if (!topo)
        return NULL;
    topo->cart.dims = topo->storage;
    topo->cart.periods = topo->cart.dims + ndims;
    int kept = 0;
    for (int i = 0; i < ndims; i++) {
        if (!keep || keep[i]) {
            topo->cart.dims[kept] = dims[i];
            topo->cart.periods[kept++] = periods[i] != 0;
        }
    }
    topo->cart.ndims = kept;

    int *neighbours = topo->cart.periods + ndims;
    for (int i = 0; i < 2 * kept; i++)
        neighbours[i] = shifted(topo, rank, i / 2, i % 2 ? 1 : -1);
    topo->sources = topo->destinations = (struct ompi_neighbours){2 * kept, neighbours};
    return topo;
}

static int measure_grid(const struct ompi_comm *comm, int ndims, const int *dims, int *size)
{
    *size = 1;
    for (int i = 0; i < ndims; i++) {
        if (dims[i] <= 0)
            return opal_fail(MPI_ERR_DIMS, "dims[%d] is %d, which is not positive", i, dims[i]);
        if (dims[i] > comm->size / *size)
            return opal_fail(MPI_ERR_ARG, "the grid needs more than the %d processes of %s",
                             comm->size, ompi_comm_label(comm));
        *size *= dims[i];
    }
    return OPAL_OK;
}

int ompi_cart_map(const struct ompi_comm *comm, int ndims, const int *dims, int *rank)
{
    int size;
    int status = measure_grid(comm, ndims, dims, &size);
    if (!status)
        *rank = comm->rank < size ? comm->rank : MPI_UNDEFINED;
    return status;
}

int ompi_cart_create(struct ompi_comm *comm, int ndims, const int *dims, const int *periods,
                     struct ompi_comm **cart)
{
    uint64_t id = ompi_id_next(comm);
    int size;
    int status = measure_grid(comm, ndims, dims, &size);
    if (status || comm->rank >= size)
        return status;
    return ompi_topo_attach(comm, id, size, grid_create(ndims, dims, periods, NULL, comm->rank),
                            cart);
}

/* Append the ranks that differ from first in the kept dimensions, from the given one on. */
static void append_subgrid(struct ompi_group_builder *builder, const struct ompi_comm *cart,
                           const int *keep, int dimension, int first)
{
    const struct ompi_topo *topo = cart->topo;
    while (dimension < topo->cart.ndims && (!keep[dimension] || topo->cart.dims[dimension] == 1))
        dimension++;
    if (dimension == topo->cart.ndims) {
        ompi_group_append_ranks(builder, cart->group, first, 1, 1);
        return;
    }
    int step = step_along(topo, dimension);
    for (int i = 0; i < topo->cart.dims[dimension]; i++)
        append_subgrid(builder, cart, keep, dimension + 1, first + i * step);
}

int ompi_cart_sub(struct ompi_comm *cart, const int *keep, struct ompi_comm **part)
{
    const struct ompi_topo *topo = cart->topo;
    int first = cart->rank;
    for (int i = topo->cart.ndims - 1, step = 1; i >= 0; step *= topo->cart.dims[i--]) {
        if (keep[i])
            first -= cart->rank / step % topo->cart.dims[i] * step;
    }
    uint64_t id = ompi_id_mix(ompi_id_next(cart), first);

    struct ompi_group_builder builder = {0};
    struct ompi_group *group;
    append_subgrid(&builder, cart, keep, 0, first);
    int status = ompi_group_build(&builder, cart->session, &group);
    if (status)
        return status;
    struct ompi_topo *subgrid =
        grid_create(topo->cart.ndims, topo->cart.dims, topo->cart.periods, keep, group->rank);
    status = ompi_topo_attach_to_group(cart, id, group, subgrid, part);
    ompi_group_release(group);
    return status;
}

int ompi_cart_coords(const struct ompi_comm *cart, int rank, int room, int *coords)
{
    const struct ompi_topo *topo = cart->topo;
    if (room < topo->cart.ndims)
        return opal_fail(MPI_ERR_ARG, "maxdims is %d, but the grid has %d dimensions", room,
                         topo->cart.ndims);
    for (int i = topo->cart.ndims - 1; i >= 0; i--) {
        coords[i] = rank % topo->cart.dims[i];
        rank /= topo->cart.dims[i];
    }
    return OPAL_OK;
}

int ompi_cart_get(const struct ompi_comm *cart, int room, int *dims, int *periods, int *coords)
{
    const struct ompi_topo *topo = cart->topo;
    int status = ompi_cart_coords(cart, cart->rank, room, coords);
    if (!status) {
        ompi_copy_ints(dims, topo->cart.dims, topo->cart.ndims);
        ompi_copy_ints(periods, topo->cart.periods, topo->cart.ndims);
    }
    return status;
}

int ompi_cart_rank(const struct ompi_comm *cart, const int *coords, int *rank)
{
    const struct ompi_topo *topo = cart->topo;
    int found = 0;
    for (int i = 0; i < topo->cart.ndims; i++) {
        int coordinate = wrap(topo, i, coords[i]);
        if (coordinate < 0)
            return opal_fail(MPI_ERR_ARG,
                             "coords[%d] is %d, but that dimension has length %d and no period", i,
                             coords[i], topo->cart.dims[i]);
        found = found * topo->cart.dims[i] + coordinate;
    }
    *rank = found;
    return OPAL_OK;
}

int ompi_cart_shift(const struct ompi_comm *cart, int direction, int distance, int *source,
                    int *destination)
{
    if (direction >= cart->topo->cart.ndims)
        return opal_fail(MPI_ERR_ARG, "direction is %d, but the grid has %d dimensions", direction,
                         cart->topo->cart.ndims);
    *source = shifted(cart->topo, cart->rank, direction, -(int64_t)distance);
    *destination = shifted(cart->topo, cart->rank, direction, distance);
    return OPAL_OK;
}
