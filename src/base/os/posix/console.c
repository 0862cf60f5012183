#include "base/os/console.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/bytes.h"

bool os_is_terminal(int fd)
{
    return isatty(fd);
}

bool os_is_smart_terminal(int fd)
{
    return isatty(fd) && !bytes_is(bytes_of(getenv("TERM")), "dumb");
}

size_t os_terminal_width(int fd)
{
    struct winsize size;
    return ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

/* Unlike an ignored signal, a handled one is back to its default in a program that Sonde starts. */
static void carry_on(int signal_number)
{
    (void)signal_number;
}

void os_survive_failed_writes(void)
{
    struct sigaction action = {.sa_handler = carry_on};
    sigaction(SIGPIPE, &action, NULL);
    sigaction(SIGXFSZ, &action, NULL);
}

void os_catch_interrupts(OsInterrupts which, void (*handler)(int interrupt))
{
    static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(interrupts); i++) {
        struct sigaction action = {.sa_handler = handler}, earlier;
        if (which == OS_INTERRUPTS_CTRL_C && interrupts[i] != SIGINT)
            action.sa_handler = SIG_DFL;
        sigaction(interrupts[i], NULL, &earlier);
        if (which != OS_INTERRUPTS_UNLESS_IGNORED || earlier.sa_handler != SIG_IGN)
            sigaction(interrupts[i], &action, NULL);
    }
}

void os_end_by_interrupt(int interrupt)
{
    signal(interrupt, SIG_DFL);
    raise(interrupt);
}
