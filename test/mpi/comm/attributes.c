/* SPDX-License-Identifier: BSD-3-Clause */
/* Attributes with their callbacks, names and hints. */
// run: ranks=1
#include "test/support/check.h"

#include <limits.h>

/* Values are strings of one letter, and each deletion adds its letter here. */
static char deleted[16];
static int refusal;

static int note_deletion(MPI_Comm comm, int key, void *value, void *extra)
{
    if (!refusal)
        deleted[strlen(deleted)] = *(char *)value;
    return refusal;
}

static void check_deleted(const char *letters)
{
    CHECK(strcmp(deleted, letters) == 0);
    memset(deleted, 0, sizeof deleted);
}

/* The copy is the extra state, and without one the callback fails. */
static int copy_extra(MPI_Comm comm, int key, void *extra, void *value, void *copy, int *keep)
{
    *(void **)copy = extra;
    *keep = 1;
    return extra ? MPI_SUCCESS : MPI_ERR_NAME;
}

static int key_with(MPI_Comm_copy_attr_function *copy, void *extra)
{
    int key;
    MPI_Comm_create_keyval(copy, note_deletion, &key, extra);
    return key;
}

static void *value_of(MPI_Comm comm, int key)
{
    void *value;
    int found;
    CHECK_EQ(MPI_Comm_get_attr(comm, key, &value, &found), MPI_SUCCESS);
    return found ? value : NULL;
}

static void copies_and_deletions(void)
{
    int keys[] = {key_with(MPI_COMM_DUP_FN, NULL), key_with(MPI_COMM_NULL_COPY_FN, NULL),
                  key_with(copy_extra, "x")};
    MPI_Comm comm, copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_attr(comm, keys[1], "z");
    MPI_Comm_set_attr(comm, keys[0], "a");
    MPI_Comm_set_attr(comm, keys[2], "c");
    MPI_Attr_put(comm, keys[1], "b");
    check_deleted("z");
    MPI_Comm_dup(comm, &copy);
    CHECK(value_of(copy, keys[0]) == value_of(comm, keys[0]));
    CHECK(!value_of(copy, keys[1]));
    MPI_Comm_delete_attr(copy, keys[0]);
    CHECK(!value_of(copy, keys[0]));
    for (int i = 0; i < 3; i++) {
        MPI_Comm_free_keyval(&keys[i]);
        CHECK_EQ(keys[i], MPI_KEYVAL_INVALID);
    }
    MPI_Comm_free(&copy);
    check_deleted("ax");
    MPI_Comm_free(&comm);
    check_deleted("bca");
}

static void failing_callbacks(void)
{
    int good = key_with(copy_extra, "x"), bad = key_with(copy_extra, NULL);
    MPI_Comm comm, copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_attr(comm, good, "a");
    MPI_Comm_set_attr(comm, bad, "b");
    CHECK_CLASS(MPI_Comm_dup(comm, &copy), MPI_ERR_NAME);
    CHECK(copy == MPI_COMM_NULL);
    check_deleted("x");
    refusal = MPI_ERR_PORT;
    CHECK_CLASS(MPI_Comm_set_attr(comm, good, "c"), MPI_ERR_PORT);
    CHECK_CLASS(MPI_Comm_free(&comm), MPI_ERR_PORT);
    refusal = 0;
    MPI_Comm_free(&comm);
    check_deleted("ba");
    MPI_Comm_free_keyval(&good);
    MPI_Comm_free_keyval(&bad);
}

static void predefined_and_wrong_keys(void)
{
    CHECK_EQ(*(int *)value_of(MPI_COMM_WORLD, MPI_TAG_UB), INT_MAX);
    CHECK_EQ(*(int *)value_of(MPI_COMM_WORLD, MPI_APPNUM), 0);
    int added, key = key_with(NULL, NULL), stale = key, type_key;
    MPI_Add_error_class(&added);
    CHECK_EQ(*(int *)value_of(MPI_COMM_WORLD, MPI_LASTUSEDCODE), added);
    MPI_Comm_free_keyval(&key);
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &type_key, NULL);
    const int wrong[] = {MPI_TAG_UB, MPI_KEYVAL_INVALID, stale, type_key};
    for (int i = 0; i < 4; i++)
        CHECK_CLASS(MPI_Comm_set_attr(MPI_COMM_WORLD, wrong[i], "a"), MPI_ERR_KEYVAL);
    MPI_Type_free_keyval(&type_key);
}

static void check_name(MPI_Comm comm, const char *expected)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Comm_get_name(comm, name, &length);
    CHECK(strcmp(name, expected) == 0);
    CHECK_EQ(length, strlen(expected));
}

static void names(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    check_name(MPI_COMM_WORLD, "MPI_COMM_WORLD");
    check_name(MPI_COMM_NULL, "MPI_COMM_NULL");
    check_name(comm, "");
    MPI_Comm_set_name(comm, " rows  ");
    check_name(comm, " rows");
    char name[2 * MPI_MAX_OBJECT_NAME] = {0};
    MPI_Comm_set_name(comm, memset(name, 'n', sizeof name - 1));
    name[MPI_MAX_OBJECT_NAME - 1] = 0;
    check_name(comm, name);
    MPI_Comm_free(&comm);
}

static int asserts_no_any_tag(MPI_Comm comm)
{
    MPI_Info info;
    char value[8];
    int found;
    MPI_Comm_get_info(comm, &info);
    MPI_Info_get_string(info, "mpi_assert_no_any_tag", &(int){sizeof value}, value, &found);
    MPI_Info_free(&info);
    CHECK(found);
    return strcmp(value, "true") == 0;
}

static void hints_last_but_are_not_inherited(void)
{
    MPI_Info info;
    MPI_Comm comm, copy;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_no_any_tag", "true");
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, info, &comm);
    MPI_Comm_dup(comm, &copy);
    MPI_Comm_set_info(comm, MPI_INFO_NULL);
    CHECK(asserts_no_any_tag(comm) && !asserts_no_any_tag(copy));
    MPI_Info_set(info, "mpi_assert_no_any_tag", "false");
    MPI_Comm_set_info(comm, info);
    CHECK(!asserts_no_any_tag(comm));
    MPI_Info_free(&info);
    MPI_Comm_free(&comm);
    MPI_Comm_free(&copy);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    copies_and_deletions();
    failing_callbacks();
    predefined_and_wrong_keys();
    names();
    hints_last_but_are_not_inherited();
    MPI_Comm_set_attr(MPI_COMM_SELF, key_with(NULL, NULL), "a");
    MPI_Comm_set_attr(MPI_COMM_SELF, key_with(NULL, NULL), "b");
    MPI_Comm_set_attr(MPI_COMM_WORLD, key_with(NULL, NULL), "w");
    MPI_Finalize();
    check_deleted("baw");
    return 0;
}
