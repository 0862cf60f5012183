/* Requests to a web app of the fuzzer's own, on loopback. The input is what follows the address of
 * a recording: the rest of the path, the parameters, and after a line break, headers.
 * SONDE_FUZZ_RECORDINGS names the recordings, between colons; the first byte chooses one. */
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "fuzz.h"
#include "serve/ui/ui.h"

#define SMALL_TRACE                                                                                \
    "# tracer: nop\n"                                                                              \
    "a-1 (1) [000] .... 1.0: sched_switch: prev_comm=i prev_pid=0 prev_prio=120 prev_state=R ==> " \
    "next_comm=a next_pid=1 next_prio=120\n"                                                       \
    "a-1 (1) [000] .... 1.1: tracing_mark_write: B|1|Choreographer#doFrame 1\n"                    \
    "a-1 (1) [000] .... 1.2: tracing_mark_write: C|1|load|5\n"                                     \
    "a-1 (1) [000] .... 1.3: tracing_mark_write: E|1\n"

typedef struct {
    uint16_t port;
    const char *token;
    size_t recordings;
} Server;

/* It serves until the process ends. */
static Server start_server(void)
{
    static Arena *arena;
    arena = arena_new(NULL);
    Error err;
    UiOptions options = {.open.no_cache = true};
    for (Bytes rest = bytes_of(getenv("SONDE_FUZZ_RECORDINGS")); rest.len;)
        VEC_PUSH(arena, &options.files, arena_cstring(arena, bytes_cut(&rest, ':')));
    VEC_PUSH(arena, &options.files, fuzz_path(arena, BYTES(SMALL_TRACE), &err));
    Bytes address = bytes_of(ui_start(arena, &options, &err));
    int64_t port;
    if (!bytes_eat(&address, "http://127.0.0.1:") ||
        !bytes_to_int(bytes_cut(&address, '/'), &port)) {
        fprintf(stderr, "%s\n", err.message);
        exit(EXIT_FAILURE);
    }
    return (Server){(uint16_t)port, arena_cstring(arena, bytes_cut(&address, '/')),
                    options.files.len};
}

/* Only a GET below the recording, and one request a connection: nothing is recorded or removed. */
static Bytes make_request(Arena *arena, const Server *server, Bytes data)
{
    Out *out = out_to_memory(arena);
    size_t file = (uint8_t)(data.ptr[0] - 'a') % server->recordings + 1;
    data = bytes_skip(data, 1);
    out_printf(out, "GET /%s/api/recordings/file%zu", server->token, file);
    out_bytes(out, bytes_cut(&data, '\n'));
    out_text(out, " HTTP/1.0\r\n");
    if (!bytes_contains(data, "Host"))
        out_printf(out, "Host: 127.0.0.1:%u\r\n", server->port);
    for (Bytes header; (header = bytes_trim(bytes_cut(&data, '\n'))).len;)
        out_printf(out, "%.*s\r\n", BYTES_ARG(header));
    out_text(out, "\r\n");
    return out_contents(out);
}

/* Whether the server would wait for a body, or take a second request. */
static bool keeps_connection(Arena *arena, Bytes data)
{
    const char *text = arena_cstring(arena, data);
    return strlen(text) != data.len || strchr(text, '\r') || strcasestr(text, "Connection") ||
           strcasestr(text, "Content-Length") || strcasestr(text, "Transfer-Encoding");
}

bool fuzz_one(Arena *arena, Bytes data, Error *err)
{
    static Server server;
    if (!server.port)
        server = start_server();
    if (!data.len || keeps_connection(arena, data))
        return false;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0)
        return error_errno(err, "socket");
    file_close_with(arena, fd);
    /* Closed so, a connection does not hold on to its port. */
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    struct sockaddr_in address = {AF_INET, htons(server.port), {htonl(INADDR_LOOPBACK)}};
    if (connect(fd, (const struct sockaddr *)&address, sizeof address) != 0)
        return error_errno(err, "connect");
    Bytes request = make_request(arena, &server, data);
    send(fd, request.ptr, request.len, MSG_NOSIGNAL);
    size_t received = 0;
    uint8_t reply[BUFSIZ];
    for (ssize_t count; (count = read(fd, reply, sizeof reply)) > 0;)
        received += (size_t)count;
    return received > 0;
}
