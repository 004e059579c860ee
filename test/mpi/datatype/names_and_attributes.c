/* SPDX-License-Identifier: BSD-3-Clause */
/* Names stay with a datatype, and attributes follow their callbacks. */
// run: ranks=1
#include "test/support/check.h"

static void check_name(MPI_Datatype type, const char *want)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Type_get_name(type, name, &length);
    CHECK(strcmp(name, want) == 0);
    CHECK_EQ(length, strlen(want));
}

static void names(void)
{
    char text[2 * MPI_MAX_OBJECT_NAME] = {0};
    MPI_Datatype copy;
    check_name(MPI_DATATYPE_NULL, "MPI_DATATYPE_NULL");
    check_name(MPI_LONG_DOUBLE_INT, "MPI_LONG_DOUBLE_INT");
    MPI_Type_set_name(MPI_FLOAT, " single  ");
    check_name(MPI_FLOAT, " single");
    MPI_Type_dup(MPI_FLOAT, &copy);
    check_name(copy, "");
    MPI_Type_set_name(copy, memset(text, 'x', sizeof text - 1));
    text[MPI_MAX_OBJECT_NAME - 1] = '\0';
    check_name(copy, text);
    MPI_Type_free(&copy);
}

static int count_deletion(MPI_Datatype type, int key, void *value, void *state)
{
    ++*(int *)value;
    return MPI_SUCCESS;
}

static void attributes(void)
{
    int key, found, deletions = 0, *value;
    MPI_Datatype copy, pair;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, count_deletion, &key, NULL);
    MPI_Type_set_attr(MPI_INT, key, &deletions);
    MPI_Type_dup(MPI_INT, &copy);
    MPI_Type_contiguous(2, copy, &pair);
    MPI_Type_get_attr(copy, key, &value, &found);
    CHECK(found && value == &deletions);
    MPI_Type_get_attr(pair, key, &value, &found);
    CHECK(!found);

    MPI_Type_free(&copy);
    CHECK_EQ(deletions, 1);
    MPI_Type_delete_attr(MPI_INT, key);
    MPI_Type_free(&pair);
    CHECK_EQ(deletions, 2);
    MPI_Type_free_keyval(&key);
    CHECK_EQ(key, MPI_KEYVAL_INVALID);
}

static void absolute_addresses(void)
{
    static double number = 2.5;
    int letters[] = {'a', 'b'};
    MPI_Aint places[2];
    MPI_Datatype both;
    char packed[12];
    MPI_Get_address(&number, &places[0]);
    MPI_Get_address(letters, &places[1]);
    places[1] = MPI_Aint_add(places[1], sizeof(int));
    CHECK_EQ(MPI_Aint_diff(places[1], (MPI_Aint)letters), sizeof(int));
    MPI_Type_create_struct(2, (int[]){1, 1}, places, (MPI_Datatype[]){MPI_DOUBLE, MPI_INT}, &both);
    MPI_Type_commit(&both);
    MPI_Pack(MPI_BOTTOM, 1, both, packed, sizeof packed, &(int){0}, MPI_COMM_SELF);
    number = letters[1] = 0;
    MPI_Unpack(packed, sizeof packed, &(int){0}, MPI_BOTTOM, 1, both, MPI_COMM_SELF);
    CHECK(number == 2.5 && letters[1] == 'b');
    MPI_Type_free(&both);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    names();
    attributes();
    absolute_addresses();
    return MPI_Finalize();
}
