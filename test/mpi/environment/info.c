/* SPDX-License-Identifier: BSD-3-Clause */
/* Info objects, before, during and after MPI. */
// run: ranks=2
#include "test/support/check.h"

static const char *value_of(MPI_Info info, const char *key)
{
    static char value[MPI_MAX_INFO_VAL + 1];
    int room = sizeof value, found;
    CHECK_EQ(MPI_Info_get_string(info, key, &room, value, &found), MPI_SUCCESS);
    return found ? value : "(none)";
}

static void order_and_copies(void)
{
    MPI_Info info, copy;
    MPI_Info_create(&info);
    MPI_Info_set(info, "b", "1");
    MPI_Info_set(info, "gone", "2");
    MPI_Info_set(info, "a", "");
    MPI_Info_set(info, "b", " two words ");
    MPI_Info_delete(info, "gone");
    MPI_Info_dup(info, &copy);
    MPI_Info_free(&info);
    CHECK(info == MPI_INFO_NULL);

    int count;
    char key[MPI_MAX_INFO_KEY];
    MPI_Info_get_nkeys(copy, &count);
    CHECK_EQ(count, 2);
    MPI_Info_get_nthkey(copy, 1, key);
    CHECK(!strcmp(key, "a"));
    CHECK(!strcmp(value_of(copy, "b"), " two words "));
    CHECK(!strcmp(value_of(copy, "B"), "(none)"));
    MPI_Info_free(&copy);
}

static void short_buffers(MPI_Info info)
{
    char value[8] = "unused!";
    int room = 0, found;
    MPI_Info_set(info, "key", "abcdef");
    MPI_Info_get_string(info, "key", &room, NULL, &found);
    CHECK(found && room == 7);
    room = 3;
    MPI_Info_get_string(info, "absent", &room, value, &found);
    CHECK(!found && room == 3 && !strcmp(value, "unused!"));
    MPI_Info_get_string(info, "key", &room, value, &found);
    CHECK(room == 7 && !memcmp(value, "ab\0sed!", 8));
    MPI_Info_get(info, "key", 3, value, &found);
    CHECK(found && !memcmp(value, "abc\0ed!", 8));
    MPI_Info_get_valuelen(info, "key", &room, &found);
    CHECK(found && room == 6);
}

static void limits(MPI_Info info)
{
    char text[MPI_MAX_INFO_VAL + 2] = {0};
    memset(text, 'x', MPI_MAX_INFO_VAL + 1);
    const char *end = strchr(text, '\0');
    CHECK_CLASS(MPI_Info_set(info, "key", text), MPI_ERR_INFO_VALUE);
    CHECK_CLASS(MPI_Info_set(info, end - MPI_MAX_INFO_KEY, "v"), MPI_ERR_INFO_KEY);
    CHECK_CLASS(MPI_Info_set(info, "", "v"), MPI_ERR_INFO_KEY);
    CHECK_EQ(MPI_Info_set(info, end - MPI_MAX_INFO_KEY + 1, text + 1), MPI_SUCCESS);
    CHECK(!strcmp(value_of(info, end - MPI_MAX_INFO_KEY + 1), text + 1));
    CHECK_CLASS(MPI_Info_delete(info, "absent"), MPI_ERR_INFO_NOKEY);
    CHECK_CLASS(MPI_Info_get_nthkey(info, 2, text), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Info_free(&(MPI_Info){MPI_INFO_ENV}), MPI_ERR_INFO);
}

static void expect_same_environment(MPI_Info early)
{
    int count, early_count;
    MPI_Info_get_nkeys(MPI_INFO_ENV, &count);
    MPI_Info_get_nkeys(early, &early_count);
    CHECK_EQ(count, early_count);
    for (int i = 0; i < count; i++) {
        char key[MPI_MAX_INFO_KEY];
        MPI_Info_get_nthkey(MPI_INFO_ENV, i, key);
        char *value = strdup(value_of(early, key));
        CHECK(value && !strcmp(value_of(MPI_INFO_ENV, key), value));
        free(value);
    }
}

int main(int argc, char **argv)
{
    MPI_Info info, given, early;
    MPI_Info_create_env(argc, argv, &early);
    order_and_copies();
    MPI_Info_create(&info);
    MPI_Info_create_env(3, (char *[]){"solver", "-x", "1"}, &given);
    CHECK(!strcmp(value_of(given, "command"), "solver"));
    CHECK(!strcmp(value_of(given, "argv"), "-x 1"));
    CHECK(!strcmp(value_of(MPI_INFO_ENV, "command"), argv[0]));

    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK(!strcmp(value_of(MPI_INFO_ENV, "maxprocs"), "2"));
    expect_same_environment(early);
    short_buffers(info);
    limits(info);
    MPI_Finalize();

    CHECK(!strcmp(value_of(info, "key"), "abcdef"));
    MPI_Info_free(&info);
    expect_same_environment(early);
    MPI_Info_free(&given);
    MPI_Info_free(&early);
}
