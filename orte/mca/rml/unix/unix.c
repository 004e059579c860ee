/* SPDX-License-Identifier: BSD-3-Clause */
/* Links within a node. The sockets have abstract names, so they need no directory and leave no
 * file. Anyone can connect to such a name, so both ends ask the kernel who the other is.
 */
#include "opal/event/loop.h"
#include "orte/mca/rml/component.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

extern const struct orte_rml_component mca_rml_unix_component;

static socklen_t make_address(const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "%s", name);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address->sun_path + 1));
}

static int make_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

/* Takes over fd. */
static struct bufferevent *make_stream(int fd, pid_t *pid)
{
    struct ucred peer;
    struct bufferevent *stream = NULL;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}))
        opal_error_set_errno("cannot tell who holds the socket");
    else if (peer.uid != geteuid())
        opal_error_set("that process belongs to another user (uid %u)", peer.uid);
    else if (!(stream = bufferevent_socket_new(opal_loop_base(), fd, BEV_OPT_CLOSE_ON_FREE)))
        opal_error_set("out of memory");
    else
        *pid = peer.pid;
    if (!stream)
        close(fd);
    return stream;
}

static void accepted(int fd)
{
    pid_t pid = 0;
    struct bufferevent *stream = make_stream(fd, &pid);
    orte_rml_accepted(&mca_rml_unix_component, stream, pid);
}

static int listen_on_socket(char **name)
{
    char text[64];
    uint64_t nonce; /* so that nobody can take the name first */
    if (getrandom(&nonce, sizeof nonce, 0) < 0)
        return opal_fail_errno("cannot get random bytes");
    snprintf(text, sizeof text, "starling-%016" PRIx64, nonce);
    struct sockaddr_un address;
    socklen_t size = make_address(text, &address);
    int fd = make_socket();
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) || listen(fd, INT32_MAX)) {
        int status = opal_fail_errno("cannot listen on the local socket @%s", text);
        if (fd >= 0)
            close(fd);
        return status;
    }
    int status = orte_rml_accept_from(fd, accepted);
    return status || (*name = strdup(text)) ? status : opal_fail_memory();
}

static void connect_to_socket(struct opal_name peer, const char *name)
{
    struct sockaddr_un address;
    socklen_t size = make_address(name, &address);
    int fd = make_socket();
    if (fd >= 0 && !connect(fd, (struct sockaddr *)&address, size)) {
        orte_rml_connected(peer, make_stream(fd, &(pid_t){0}));
        return;
    }
    opal_error_set_errno("cannot connect to the local socket @%s", name);
    if (fd >= 0)
        close(fd);
    orte_rml_connected(peer, NULL);
}

const struct orte_rml_component mca_rml_unix_component = {
    .base = {.abi = OPAL_MCA_ABI,
             .version = ORTE_RML_VERSION,
             .name = "unix",
             .priority = 50,
             .help = "Local sockets, between a daemon and its ranks and tools"},
    .listen = listen_on_socket,
    .connect = connect_to_socket,
};
