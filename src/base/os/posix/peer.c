#include "base/os/socket.h"

#ifdef __linux__

#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

typedef union {
    struct sockaddr_in6 v6;
    struct sockaddr_in v4;
} Address;

typedef struct {
    struct nlmsghdr header;
    struct inet_diag_req_v2 body;
} Question;

static void put_address(const Address *address, uint32_t host[4], uint16_t *port)
{
    if (address->v4.sin_family == AF_INET) {
        host[0] = address->v4.sin_addr.s_addr;
        *port = address->v4.sin_port;
    } else {
        memcpy(host, &address->v6.sin6_addr, sizeof address->v6.sin6_addr);
        *port = address->v6.sin6_port;
    }
}

/* Whether this user holds the socket that is at `local` and connected to `remote`. */
static bool is_ours(int kernel, const Address *local, const Address *remote)
{
    Question question = {
        .header = {.nlmsg_len = sizeof question,
                   .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                   .nlmsg_flags = NLM_F_REQUEST},
        .body = {.sdiag_family = (uint8_t)local->v4.sin_family,
                 .sdiag_protocol = IPPROTO_TCP,
                 .idiag_states = UINT32_MAX,
                 .id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}},
    };
    put_address(local, question.body.id.idiag_src, &question.body.id.idiag_sport);
    put_address(remote, question.body.id.idiag_dst, &question.body.id.idiag_dport);
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer;
    /* The kernel answers before `send` returns. A closed socket has no inode, and counts as root's;
     * and for one that is gone, the kernel describes whatever listens on its port. */
    return send(kernel, &question, sizeof question, 0) == sizeof question &&
           recv(kernel, &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer &&
           answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY && answer.body.idiag_inode != 0 &&
           answer.body.idiag_state != TCP_LISTEN && answer.body.idiag_uid == geteuid();
}

static bool kernel_describes_sockets(int kernel)
{
    Question question = {
        .header = {.nlmsg_len = sizeof question,
                   .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                   .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
        .body = {.sdiag_family = AF_INET, .sdiag_protocol = IPPROTO_TCP},
    };
    /* It asks for the sockets in no state, so the list ends at once, with an errno or zero. */
    struct {
        struct nlmsghdr header;
        int failure;
    } answer;
    return send(kernel, &question, sizeof question, 0) == sizeof question &&
           recv(kernel, &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer &&
           answer.header.nlmsg_type == NLMSG_DONE && answer.failure == 0;
}

PeerUser os_peer_user(OsSocket connection)
{
    Address own, peer;
    memset(&own, 0, sizeof own);
    memset(&peer, 0, sizeof peer);
    if (getsockname(connection, (struct sockaddr *)&own, &(socklen_t){sizeof own}) != 0 ||
        getpeername(connection, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) != 0)
        return PEER_OTHER_USER;
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return errno == EMFILE || errno == ENFILE ? PEER_OTHER_USER : PEER_UNKNOWN;
    PeerUser user = is_ours(kernel, &peer, &own)       ? PEER_SAME_USER
                    : kernel_describes_sockets(kernel) ? PEER_OTHER_USER
                                                       : PEER_UNKNOWN;
    close(kernel);
    return user;
}

#else

PeerUser os_peer_user(OsSocket connection)
{
    (void)connection;
    return PEER_UNKNOWN;
}

#endif
