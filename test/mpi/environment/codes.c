/* SPDX-License-Identifier: BSD-3-Clause */
/* The standard's error classes, and those that a program adds and removes. */
// run: ranks=1
#include "test/support/check.h"

static const char *string_of(int code)
{
    static char text[MPI_MAX_ERROR_STRING];
    int length;
    CHECK_EQ(MPI_Error_string(code, text, &length), MPI_SUCCESS);
    CHECK_EQ(length, strlen(text));
    return text;
}

static int last_used_code(void)
{
    int *value, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &value, &found);
    CHECK(found);
    return *value;
}

static void standard_classes(void)
{
    for (int value = MPI_SUCCESS; value <= MPI_ERR_ABI; value++) {
        CHECK_EQ(class_of(value), value);
        CHECK(strstr(string_of(value), "(MPI_"));
    }
    CHECK(strstr(string_of(MPI_T_ERR_INVALID_NAME), "MPI_T_ERR_INVALID_NAME"));
}

static void adding_and_removing(void)
{
    int error_class, code, under_standard;
    MPI_Add_error_class(&error_class);
    MPI_Add_error_code(error_class, &code);
    MPI_Add_error_code(MPI_ERR_IO, &under_standard);
    CHECK(error_class > MPI_ERR_LASTCODE);
    CHECK_EQ(last_used_code(), error_class);
    CHECK_EQ(class_of(code), error_class);
    CHECK_EQ(class_of(under_standard), MPI_ERR_IO);
    CHECK(!strcmp(string_of(code), ""));
    MPI_Add_error_string(code, "first");
    MPI_Add_error_string(code, "100% second");
    CHECK(!strcmp(string_of(code), "100% second"));

    CHECK_CLASS(MPI_Add_error_string(MPI_ERR_IO, "mine"), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Add_error_code(code, &(int){0}), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Remove_error_class(error_class), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Remove_error_code(code), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Remove_error_code(error_class), MPI_ERR_ARG);

    CHECK_EQ(MPI_Remove_error_string(code), MPI_SUCCESS);
    CHECK_EQ(MPI_Remove_error_code(code), MPI_SUCCESS);
    CHECK_EQ(MPI_Remove_error_code(under_standard), MPI_SUCCESS);
    CHECK_EQ(MPI_Remove_error_class(error_class), MPI_SUCCESS);
    CHECK_EQ(last_used_code(), MPI_ERR_LASTCODE);
    CHECK_CLASS(MPI_Error_class(code, &(int){0}), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Error_class(-1, &(int){0}), MPI_ERR_ARG);
}

int main(void)
{
    standard_classes();
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    adding_and_removing();
    int classes[1000];
    for (int i = 0; i < 1000; i++)
        MPI_Add_error_class(&classes[i]);
    MPI_Add_error_string(classes[999], "lasting");
    MPI_Finalize();
    CHECK_EQ(class_of(classes[500]), classes[500]);
    CHECK(!strcmp(string_of(classes[999]), "lasting"));
}
