#include "base/os/socket.h"

#include "base/os/windows/win32.h"

#include <winsock2.h>
#include <ws2tcpip.h>

#include <iphlpapi.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in6 v6;
    struct sockaddr_in v4;
} Address;

static uint16_t port_of(const Address *address)
{
    return address->any.sa_family == AF_INET ? address->v4.sin_port : address->v6.sin6_port;
}

/* Without the exclusive use, another program could bind the same port and take its connections. */
static bool start_listening(SOCKET listener, const struct addrinfo *where, uint16_t *port)
{
    const BOOL on = TRUE;
    Address bound;
    if (setsockopt(listener, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, (const char *)&on, sizeof on) != 0 ||
        bind(listener, where->ai_addr, (int)where->ai_addrlen) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, &bound.any, &(int){sizeof bound}) != 0)
        return false;
    *port = ntohs(port_of(&bound));
    return true;
}

bool os_listen(const char *address, uint16_t *port, OsSocket *listener, Error *err)
{
    WSADATA winsock;
    int failure = WSAStartup(MAKEWORD(2, 2), &winsock);
    if (failure)
        return win32_explain(err, ERROR_IO, "starting the network", (DWORD)failure);
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    struct addrinfo *where;
    char service[sizeof "65535"];
    snprintf(service, sizeof service, "%u", *port);
    /* Windows takes an empty name for every address of the machine. */
    if (!*address || getaddrinfo(address, service, &hints, &where) != 0)
        return error_set(err, ERROR_USAGE, "\"%s\" is not an address such as 127.0.0.1", address);
    *listener = WSASocketW(where->ai_family, SOCK_STREAM, 0, NULL, 0,
                           WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    bool ok = *listener != INVALID_SOCKET && start_listening(*listener, where, port);
    if (!ok) {
        DWORD code = (DWORD)WSAGetLastError();
        char context[128];
        snprintf(context, sizeof context, "listening on %s port %s", address, service);
        win32_explain(err, ERROR_IO, context, code);
        error_hint(err, "Choose another with --port.");
        closesocket(*listener);
    }
    freeaddrinfo(where);
    return ok;
}

void os_close_socket(OsSocket socket)
{
    closesocket(socket);
}

bool os_peer_has_left(OsSocket connection)
{
    char byte;
    fd_set readable = {.fd_count = 1, .fd_array = {connection}};
    if (select(0, &readable, NULL, NULL, &(struct timeval){0}) == 0)
        return false;
    int peeked = recv(connection, &byte, 1, MSG_PEEK);
    return peeked == 0 || (peeked < 0 && WSAGetLastError() != WSAEWOULDBLOCK);
}

/* Every TCP socket of the machine with its process, from malloc. NULL on failure. */
static void *list_connections(int family)
{
    DWORD size = 64 * 1024, failure;
    do {
        void *table = malloc(size);
        if (!table)
            return NULL;
        failure = GetExtendedTcpTable(table, &size, FALSE, (ULONG)family,
                                      TCP_TABLE_OWNER_PID_CONNECTIONS, 0);
        if (!failure)
            return table;
        free(table);
    } while (failure == ERROR_INSUFFICIENT_BUFFER);
    return NULL;
}

static bool is_at(const Address *address, const void *host, DWORD port)
{
    return (uint16_t)port == port_of(address) &&
           (address->any.sa_family == AF_INET
                ? memcmp(host, &address->v4.sin_addr, sizeof address->v4.sin_addr)
                : memcmp(host, &address->v6.sin6_addr, sizeof address->v6.sin6_addr)) == 0;
}

/* The process that holds the open socket at `local` which is connected to `remote`. */
static bool find_holder(const Address *local, const Address *remote, DWORD *pid)
{
    void *table = list_connections(local->any.sa_family);
    const MIB_TCPTABLE_OWNER_PID *v4 = local->any.sa_family == AF_INET ? table : NULL;
    const MIB_TCP6TABLE_OWNER_PID *v6 = v4 ? NULL : table;
    bool is_found = false;
    for (DWORD i = 0; v4 && !is_found && i < v4->dwNumEntries; i++) {
        const MIB_TCPROW_OWNER_PID *row = v4->table + i;
        *pid = row->dwOwningPid;
        is_found = row->dwState == MIB_TCP_STATE_ESTAB &&
                   is_at(local, &row->dwLocalAddr, row->dwLocalPort) &&
                   is_at(remote, &row->dwRemoteAddr, row->dwRemotePort);
    }
    for (DWORD i = 0; v6 && !is_found && i < v6->dwNumEntries; i++) {
        const MIB_TCP6ROW_OWNER_PID *row = v6->table + i;
        *pid = row->dwOwningPid;
        is_found = row->dwState == MIB_TCP_STATE_ESTAB &&
                   is_at(local, row->ucLocalAddr, row->dwLocalPort) &&
                   is_at(remote, row->ucRemoteAddr, row->dwRemotePort);
    }
    free(table);
    return is_found;
}

PeerUser os_peer_user(OsSocket connection)
{
    Address own, peer;
    DWORD pid;
    if (getsockname(connection, &own.any, &(int){sizeof own}) != 0 ||
        getpeername(connection, &peer.any, &(int){sizeof peer}) != 0 ||
        !find_holder(&peer, &own, &pid))
        return PEER_OTHER_USER;
    /* Windows names a process for every open socket. Wine names none for a Linux program's. */
    if (pid == 0)
        return PEER_UNKNOWN;
    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
    bool is_own = process && win32_is_own_process(process);
    win32_close(process);
    return is_own ? PEER_SAME_USER : PEER_OTHER_USER;
}
