/* The user's terminal: notices and progress on standard error, and Ctrl-C. */
#pragma once

#include "base/monitor.h"
#include "codec/rows.h"

/* The process's one monitor. It shows progress only on a terminal, and only for slow jobs. */
Monitor *terminal_monitor(void);

/* From now on a write to a closed pipe, or past `ulimit -f`, fails instead of ending the process,
 * which may have temporary files or a device to clean up. An interrupt removes outputs that are
 * half written before it ends the process, and a mapped file that shrinks gives an error. */
void terminal_handle_signals(void);

/* From now on SIGINT, SIGTERM and SIGHUP ask that monitor to stop instead of ending the
 * process. A third signal, with the request still set, does end it. */
void terminal_catch_interrupts(void);
/* The same for Ctrl-C alone, where it means "cancel and go on". */
void terminal_catch_only_ctrl_c(void);

/* A table for standard output, with its width and colour if that is a terminal. */
OutputStyle terminal_style(void);

void terminal_print_error(const Error *err);
