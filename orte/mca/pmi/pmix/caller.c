/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/mca/pmi/pmix/caller.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

struct question {
    struct nlmsghdr header;
    struct inet_diag_req_v2 socket;
};

struct answer {
    struct nlmsghdr header;
    struct inet_diag_msg socket;
};

/* See sock_diag(7). The kernel has answered when send() returns. */
static bool look_up(struct sockaddr_in from, struct sockaddr_in to, struct answer *answer)
{
    struct question question = {
        .header = {sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
        .socket = {AF_INET, IPPROTO_TCP,
                   .id = {.idiag_sport = from.sin_port,
                          .idiag_dport = to.sin_port,
                          .idiag_src = {from.sin_addr.s_addr},
                          .idiag_dst = {to.sin_addr.s_addr},
                          .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}},
    };
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return false;
    bool found = send(kernel, &question, sizeof question, 0) > 0 &&
                 recv(kernel, answer, sizeof *answer, 0) == sizeof *answer &&
                 answer->header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    close(kernel);
    return found;
}

static bool get_peer(int fd, struct sockaddr_in *peer)
{
    return !getpeername(fd, (struct sockaddr *)peer, &(socklen_t){sizeof *peer});
}

bool caller_is_stranger(int fd)
{
    struct sockaddr_in peer = {0}, own = {0};
    struct answer answer;
    if (!get_peer(fd, &peer) || getsockname(fd, (struct sockaddr *)&own, &(socklen_t){sizeof own}))
        return true;
    if (!look_up(peer, own, &answer))
        return !get_peer(fd, &peer); /* it may have reset the connection just now */
    return answer.socket.idiag_state != TCP_ESTABLISHED || answer.socket.idiag_uid != geteuid();
}
