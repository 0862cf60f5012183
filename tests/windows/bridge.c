/* Stands in under Wine for the Windows build of the Linux program that it is named after.
 *
 * Wine can start a Linux program, but can neither give it pipes nor wait for it. So this starts
 * relay.py, which connects back over loopback for four streams: the program's standard three, and
 * one that carries the arguments there and the exit code back. */
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <winsock2.h>

enum { STANDARD_STREAMS = 3, FAILED = 126 };

static SOCKET streams[STANDARD_STREAMS + 1];

static DWORD WINAPI pump(void *context)
{
    int fd = (int)((SOCKET *)context - streams);
    char buffer[64 * 1024];
    _setmode(fd, _O_BINARY);
    for (int count; fd == 0 && (count = _read(fd, buffer, sizeof buffer)) > 0;)
        send(streams[fd], buffer, count, 0);
    for (int count; fd > 0 && (count = recv(streams[fd], buffer, sizeof buffer, 0)) > 0;)
        _write(fd, buffer, (unsigned)count);
    shutdown(streams[fd], SD_SEND);
    return 0;
}

int main(int argc, char **argv)
{
    WSAStartup(MAKEWORD(2, 2), &(WSADATA){0});
    SOCKET listener = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    if (bind(listener, (struct sockaddr *)&address, sizeof address) ||
        listen(listener, SOMAXCONN) ||
        getsockname(listener, (struct sockaddr *)&address, &(int){sizeof address}))
        return FAILED;

    char line[4096];
    snprintf(line, sizeof line, "python3 -ISB \"%s\" %u", getenv("BRIDGE_RELAY"),
             ntohs(address.sin_port));
    if (!CreateProcessA("Z:\\usr\\bin\\python3", line, NULL, NULL, FALSE, 0, NULL, NULL,
                        &(STARTUPINFOA){.cb = sizeof(STARTUPINFOA)}, &(PROCESS_INFORMATION){0}))
        return FAILED;
    HANDLE pumps[STANDARD_STREAMS];
    for (int i = 0; i <= STANDARD_STREAMS; i++)
        streams[i] = accept(listener, NULL, NULL);
    for (int i = 0; i < STANDARD_STREAMS; i++)
        pumps[i] = CreateThread(NULL, 0, pump, &streams[i], 0, NULL);

    SOCKET control = streams[STANDARD_STREAMS];
    send(control, line, snprintf(line, sizeof line, "%d", argc) + 1, 0);
    for (int i = 0; i < argc; i++)
        send(control, argv[i], (int)strlen(argv[i]) + 1, 0);
    unsigned char status = FAILED;
    recv(control, (char *)&status, 1, 0);
    WaitForMultipleObjects(2, pumps + 1, TRUE, INFINITE);
    ExitProcess(status);
}
