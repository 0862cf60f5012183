/* The terminal, and the signals that end a process. Only a program's own code may change these:
 * a library leaves them to its host. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool os_is_terminal(int fd);
/* Whether it is a terminal that understands colours and moving the cursor. */
bool os_is_smart_terminal(int fd);
/* In columns. Zero if unknown. */
size_t os_terminal_width(int fd);

/* From now on a write to a closed pipe or socket, or past `ulimit -f`, fails instead of ending the
 * process. */
void os_survive_failed_writes(void);

typedef enum {
    OS_INTERRUPTS_ALL,
    OS_INTERRUPTS_UNLESS_IGNORED, /* As under nohup. */
    OS_INTERRUPTS_CTRL_C,         /* The others end the process. */
} OsInterrupts;

/* Ctrl-C, a request to terminate, or the closing of the terminal calls `handler` from now on. It
 * may do only what is safe both in a signal handler and on another thread. */
void os_catch_interrupts(OsInterrupts which, void (*handler)(int interrupt));
/* From the handler: ends the process as that interrupt would have. */
void os_end_by_interrupt(int interrupt);
