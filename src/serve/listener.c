#include "serve/listener.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

bool listener_is_loopback(const char *address)
{
    return strcmp(address, LISTENER_LOOPBACK) == 0 || strcmp(address, "::1") == 0;
}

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

int listener_open(const char *address, uint16_t *port, Error *err)
{
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    struct addrinfo *where;
    char service[sizeof "65535"];
    snprintf(service, sizeof service, "%u", *port);
    if (getaddrinfo(address, service, &hints, &where) != 0) {
        error_set(err, ERROR_USAGE, "\"%s\" is not an address such as " LISTENER_LOOPBACK, address);
        return -1;
    }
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
    return fd;
}
