/* SPDX-License-Identifier: BSD-3-Clause */
/* Ports, the name service and joining over a socket, within one job. */
// run: ranks=2,5
#include "test/support/check.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static void check_and_disconnect(MPI_Comm inter)
{
    int one = 1, sum, remote;
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, inter);
    MPI_Comm_remote_size(inter, &remote);
    CHECK_EQ(sum, remote);
    MPI_Comm_disconnect(&inter);
}

/* All the others call at once. */
static void serve_clients(int rank, int ranks)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm inter;
    if (rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name("ocean model", MPI_INFO_NULL, port);
        CHECK_CLASS(MPI_Publish_name("ocean model", MPI_INFO_NULL, port), MPI_ERR_SERVICE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (int client = 1; client < ranks; client++) {
        if (rank == 0) {
            CHECK(!MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter));
        } else if (rank == client) {
            CHECK(!MPI_Lookup_name("ocean model", MPI_INFO_NULL, port));
            CHECK(!MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter));
        } else {
            continue;
        }
        check_and_disconnect(inter);
    }
    if (rank == 0) {
        CHECK(!MPI_Unpublish_name("ocean model", MPI_INFO_NULL, port));
        CHECK(!MPI_Close_port(port));
        CHECK_CLASS(MPI_Close_port(port), MPI_ERR_PORT);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_CLASS(MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter), MPI_ERR_PORT);
    CHECK_CLASS(MPI_Lookup_name("ocean model", MPI_INFO_NULL, port), MPI_ERR_NAME);
    CHECK_CLASS(MPI_Unpublish_name("ocean model", MPI_INFO_NULL, port), MPI_ERR_SERVICE);
}

static void refusals(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm inter;
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "timeout", "0.05");
    MPI_Open_port(MPI_INFO_NULL, port);
    CHECK_CLASS(MPI_Comm_connect("harbour", hints, 0, MPI_COMM_SELF, &inter), MPI_ERR_PORT);
    CHECK_CLASS(MPI_Comm_connect(port, hints, 0, MPI_COMM_SELF, &inter), MPI_ERR_PORT);
    CHECK_CLASS(MPI_Comm_accept(port, hints, 0, MPI_COMM_SELF, &inter), MPI_ERR_PORT);
    MPI_Close_port(port);
    MPI_Info_free(&hints);
}

/* The socket is the program's again afterwards. */
static void join(int rank)
{
    struct sockaddr_un address = {AF_UNIX};
    socklen_t length = sizeof address;
    int fd = socket(AF_UNIX, SOCK_STREAM, 0), listener = -1;
    if (rank == 0) {
        CHECK(!bind(fd, (struct sockaddr *)&address, sizeof address.sun_family) && !listen(fd, 1));
        CHECK(!getsockname(fd, (struct sockaddr *)&address, &length));
        MPI_Send(&address, (int)length, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        fd = accept(listener = fd, NULL, NULL);
    } else {
        MPI_Status status;
        int size;
        MPI_Recv(&address, (int)length, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &status);
        MPI_Get_count(&status, MPI_BYTE, &size);
        CHECK(!connect(fd, (struct sockaddr *)&address, size));
    }
    MPI_Comm inter;
    char byte;
    CHECK(!MPI_Comm_join(fd, &inter));
    CHECK(write(fd, "x", 1) == 1 && read(fd, &byte, 1) == 1 && byte == 'x');
    check_and_disconnect(inter);
    close(fd);
    if (listener >= 0)
        close(listener);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    int rank = rank_in(MPI_COMM_WORLD), same_node;
    MPI_Comm node;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    serve_clients(rank, size_of(MPI_COMM_WORLD));
    refusals();
    MPI_Comm_split_type(MPI_COMM_WORLD, rank < 2 ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED, 0,
                        MPI_INFO_NULL, &node);
    same_node = node != MPI_COMM_NULL && size_of(node) == 2;
    if (same_node)
        join(rank);
    if (node != MPI_COMM_NULL)
        MPI_Comm_free(&node);
    MPI_Finalize();
}
