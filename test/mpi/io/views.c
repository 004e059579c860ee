/* SPDX-License-Identifier: BSD-3-Clause */
/* Random views, with holes and empty ranks, give the same file as a serial writer, in every form of
 * access and from strided memory too.
 */
// run: ranks=1,2,5
#include "test/support/pattern.h"

#include <unistd.h>

enum { ROUNDS = 60, MOST_BLOCKS = 120, TILES = 3, HOLE = 0xee };
enum form { INDEPENDENT, COLLECTIVE, NONBLOCKING, SPLIT, FORMS };

/* A tile is cut into blocks, each of which is one rank's or nobody's. */
struct plan {
    int count, lengths[MOST_BLOCKS], places[MOST_BLOCKS]; /* this rank's blocks */
    int own_bytes, tile, displacement;
    unsigned char *model; /* the whole file */
};

static struct plan make_plan(uint64_t *seed, int rank, int ranks)
{
    struct plan plan = {.displacement = draw(seed, 5000)};
    int blocks = 1 + draw(seed, MOST_BLOCKS), longest = 1 << draw(seed, 13), owners[MOST_BLOCKS];
    int lengths[MOST_BLOCKS], idle = draw(seed, ranks + 1), even = draw(seed, 2);
    for (int i = 0; i < blocks; i++) {
        owners[i] = even ? i % ranks : draw(seed, ranks + 1);
        lengths[i] = even ? longest : 1 + draw(seed, longest);
        owners[i] = owners[i] == idle ? ranks : owners[i];
        if (owners[i] == rank) {
            plan.places[plan.count] = plan.tile;
            plan.own_bytes += plan.lengths[plan.count++] = lengths[i];
        }
        plan.tile += lengths[i];
    }
    int at = plan.displacement, *written = allocate(ranks + 1, sizeof *written);
    plan.model = memset(allocate(at + TILES * plan.tile, 1), HOLE, at + TILES * plan.tile);
    for (int i = 0; i < TILES * blocks; i++)
        for (int byte = 0, owner = owners[i % blocks]; byte < lengths[i % blocks]; byte++, at++)
            if (owner < ranks)
                plan.model[at] = pattern_at(owner, written[owner]++);
    free(written);
    return plan;
}

static void set_view(MPI_File file, const struct plan *plan, uint64_t *seed)
{
    static const char *const sizes[] = {"1000", "8192", "1m"}, *const nodes[] = {"1", "2", "9"};
    MPI_Datatype blocks, tile;
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "cb_buffer_size", sizes[draw(seed, 3)]);
    MPI_Info_set(hints, "cb_nodes", nodes[draw(seed, 3)]);
    MPI_Type_indexed(plan->count, plan->lengths, plan->places, MPI_BYTE, &blocks);
    MPI_Type_create_resized(blocks, 0, plan->tile, &tile);
    MPI_Type_commit(&tile);
    CHECK(!MPI_File_set_view(file, plan->displacement, MPI_BYTE, tile, "native", hints));
    MPI_Type_free(&blocks);
    MPI_Type_free(&tile);
    MPI_Info_free(&hints);
}

static void write_by(enum form form, MPI_File file, char *bytes, int count, MPI_Datatype type)
{
    MPI_Request requests[2];
    MPI_Aint lb, extent;
    MPI_Type_get_extent(type, &lb, &extent);
    if (form == INDEPENDENT) {
        CHECK(!MPI_File_write(file, bytes, count, type, MPI_STATUS_IGNORE));
    } else if (form == COLLECTIVE) {
        CHECK(!MPI_File_write_at_all(file, 0, bytes, count, type, MPI_STATUS_IGNORE));
    } else if (form == NONBLOCKING) {
        int half = count / 2;
        CHECK(!MPI_File_iwrite_all(file, bytes, half, type, &requests[0]));
        CHECK(!MPI_File_iwrite_all(file, bytes + half * extent, count - half, type, &requests[1]));
        CHECK(!MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    } else {
        CHECK(!MPI_File_write_all_begin(file, bytes, count, type));
        CHECK(!MPI_File_write_all_end(file, bytes, MPI_STATUS_IGNORE));
    }
}

/* Asks for more than there is. */
static void read_by(enum form form, MPI_File file, char *bytes, int count, MPI_Datatype type)
{
    MPI_Request request;
    MPI_Status status;
    int asked = count ? count + 9 : 0, got;
    if (form == INDEPENDENT) {
        CHECK(!MPI_File_read_at(file, 0, bytes, asked, type, &status));
    } else if (form == COLLECTIVE) {
        CHECK(!MPI_File_read_at_all(file, 0, bytes, asked, type, &status));
    } else if (form == NONBLOCKING) {
        CHECK(!MPI_File_iread_at_all(file, 0, bytes, asked, type, &request));
        CHECK(!MPI_Wait(&request, &status));
    } else {
        CHECK(!MPI_File_read_at_all_begin(file, 0, bytes, asked, type));
        CHECK(!MPI_File_read_at_all_end(file, bytes, &status));
    }
    MPI_Get_count(&status, type, &got);
    CHECK_EQ(got, count);
}

static void try_plan(MPI_File file, uint64_t *seed, int rank, int ranks)
{
    struct plan plan = make_plan(seed, rank, ranks);
    int size = plan.displacement + TILES * plan.tile, count = TILES * plan.own_bytes;
    size_t stride = 1 + draw(seed, 2);
    char *whole = memset(allocate(size, 1), HOLE, size), *bytes = allocate(count + 9, stride);
    MPI_Datatype type;
    MPI_Type_create_resized(MPI_BYTE, 0, (MPI_Aint)stride, &type);
    MPI_Type_commit(&type);
    MPI_File_set_size(file, 0);
    CHECK(!MPI_File_write_at(file, 0, whole, rank ? 0 : size, MPI_BYTE, MPI_STATUS_IGNORE));

    set_view(file, &plan, seed);
    for (int i = 0; i < count; i++)
        bytes[i * stride] = (char)pattern_at(rank, i);
    write_by(draw(seed, FORMS), file, bytes, count, type);
    memset(bytes, 0, count * stride);
    read_by(draw(seed, FORMS), file, bytes, count, type);
    for (int i = 0; i < count; i++)
        CHECK_EQ((unsigned char)bytes[i * stride], pattern_at(rank, i));

    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    CHECK(!MPI_File_read(file, whole, size, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK(!memcmp(whole, plan.model, size));
    MPI_Type_free(&type);
    free(plan.model);
    free(whole);
    free(bytes);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    char name[64];
    uint64_t seed = 5;
    MPI_File file;
    snprintf(name, sizeof name, "/tmp/starling-views-%d", getpid());
    MPI_Bcast(name, sizeof name, MPI_CHAR, 0, MPI_COMM_WORLD);
    CHECK(!MPI_File_open(MPI_COMM_WORLD, name,
                         MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                         &file));
    for (int round = 0; round < ROUNDS; round++)
        try_plan(file, &seed, rank_in(MPI_COMM_WORLD), size_of(MPI_COMM_WORLD));
    CHECK(!MPI_File_close(&file));
    CHECK(access(name, F_OK) != 0);
    MPI_Finalize();
}
