/* Writes atrace-style markers: a slice around a nested one and a sleep of 50 ms, and a counter. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
    const char *path = getenv("SONDE_TRACE_MARKER");
    int fd = path ? open(path, O_WRONLY) : -1;
    if (fd < 0)
        return 1;
    int pid = getpid();
    dprintf(fd, "B|%d|load level", pid);
    dprintf(fd, "B|%d|wait", pid);
    usleep(50 * 1000);
    dprintf(fd, "E|%d", pid);
    dprintf(fd, "C|%d|enemies|42", pid);
    dprintf(fd, "E|%d", pid);
    return 0;
}
