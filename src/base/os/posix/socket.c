#include "base/os/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

/* Sets errno when it fails. */
static bool start_listening(int fd, const struct addrinfo *where, uint16_t *port)
{
    const int on = 1;
    union {
        struct sockaddr_in6 v6;
        struct sockaddr_in v4;
    } bound;
    memset(&bound, 0, sizeof bound);
    socklen_t size = sizeof bound;
    if (fcntl(fd, F_SETFD, FD_CLOEXEC) != 0 ||
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(fd, where->ai_addr, where->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, (struct sockaddr *)&bound, &size) != 0)
        return false;
    *port = ntohs(where->ai_family == AF_INET ? bound.v4.sin_port : bound.v6.sin6_port);
    return true;
}

bool os_listen(const char *address, uint16_t *port, OsSocket *listener, Error *err)
{
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    struct addrinfo *where;
    char service[sizeof "65535"];
    snprintf(service, sizeof service, "%u", *port);
    if (getaddrinfo(address, service, &hints, &where) != 0)
        return error_set(err, ERROR_USAGE, "\"%s\" is not an address such as 127.0.0.1", address);
    int fd = socket(where->ai_family, SOCK_STREAM, 0);
    if (fd < 0 || !start_listening(fd, where, port)) {
        error_errno(err, "listening on %s port %s", address, service);
        error_hint(err, "Choose another with --port.");
        if (fd >= 0)
            close(fd);
        fd = -1;
    }
    freeaddrinfo(where);
    signal(SIGPIPE, SIG_IGN);
    *listener = fd;
    return fd >= 0;
}

void os_close_socket(OsSocket socket)
{
    close(socket);
}

bool os_peer_has_left(OsSocket connection)
{
    char byte;
    ssize_t peeked = recv(connection, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
    return peeked == 0 || (peeked < 0 && errno != EAGAIN && errno != EINTR);
}
