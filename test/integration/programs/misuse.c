/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes the mistake that its argument names. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static int fail_to_delete(MPI_Comm comm, int key, void *value, void *state)
{
    return MPI_ERR_IO;
}

static int misuse(const char *what)
{
    int number;
    if (!strcmp(what, "errors_abort"))
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ABORT);
    if (!strcmp(what, "rank") || !strcmp(what, "errors_abort"))
        return MPI_Send(&number, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
    if (!strcmp(what, "abort"))
        return MPI_Abort(MPI_COMM_WORLD, 42);
    if (!strcmp(what, "own_code")) {
        MPI_Add_error_code(MPI_ERR_IO, &number);
        MPI_Add_error_string(number, "the mesh is torn");
        return MPI_Comm_call_errhandler(MPI_COMM_WORLD, number);
    }
    if (!strcmp(what, "callback")) {
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, fail_to_delete, &number, NULL);
        return MPI_Comm_set_attr(MPI_COMM_SELF, number, NULL);
    }
    return MPI_SUCCESS;
}

int main(int argc, char **argv)
{
    int rank = 0, code = MPI_SUCCESS;
    printf("unflushed ");
    if (!strcmp(argv[1], "early"))
        code = MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0 && !code)
        code = misuse(argv[1]);
    MPI_Finalize();
    if (!strcmp(argv[1], "late"))
        code = MPI_Barrier(MPI_COMM_WORLD);
    if (!strcmp(argv[1], "again"))
        code = MPI_Init(NULL, NULL);

    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(code, text, &(int){0});
    printf("survived: %s\n", text);
}
