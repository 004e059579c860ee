/* SPDX-License-Identifier: BSD-3-Clause */
/* One element of a datatype carries more than 3 GiB. To need little memory, the sender's type
 * reads one block over and over, and the receiver maps one window over and over.
 */
// run: ranks=2 limit=180
#include "test/support/folded.h"

enum { BLOCK = 1 << 20, WINDOW = 4 * BLOCK, BLOCKS = 3 * 1024 + 4, WORDS = BLOCK / sizeof(int) };
static const MPI_Count total = (MPI_Count)BLOCKS * BLOCK;

static void send_blocks(void)
{
    static MPI_Aint places[BLOCKS];
    int *words = allocate(WORDS + BLOCKS, sizeof(int)), size;
    for (int i = 0; i < WORDS + BLOCKS; i++)
        words[i] = i;
    for (int i = 0; i < BLOCKS; i++)
        places[i] = i * (MPI_Aint)sizeof(int);
    MPI_Datatype type;
    MPI_Count large_size;
    MPI_Type_create_hindexed_block(BLOCKS, WORDS, places, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Type_size(type, &size);
    CHECK_EQ(size, MPI_UNDEFINED);
    MPI_Type_size_c(type, &large_size);
    CHECK_EQ(large_size, total);
    MPI_Send(words, 1, type, 1, 0, MPI_COMM_WORLD);
    MPI_Type_free(&type);
    free(words);
}

static void receive_blocks(void)
{
    int(*blocks)[WORDS] = map_folded(WINDOW, total / WINDOW, total / WINDOW - 1), count;
    MPI_Datatype type;
    MPI_Status status;
    MPI_Count elements;
    MPI_Type_contiguous_c(total / 4, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Recv(blocks, 1, type, 0, 0, MPI_COMM_WORLD, &status);
    for (int i = 0; i < WORDS; i++)
        CHECK(blocks[0][i] == i && blocks[BLOCKS - 1][i] == BLOCKS - 1 + i);
    MPI_Get_count(&status, type, &count);
    CHECK_EQ(count, 1);
    MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK_EQ(count, MPI_UNDEFINED);
    MPI_Get_elements_c(&status, type, &elements);
    CHECK_EQ(elements, total / 4);
    MPI_Type_free(&type);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    if (rank_in(MPI_COMM_WORLD) == 0)
        send_blocks();
    else
        receive_blocks();
    return MPI_Finalize();
}
