/* The "PROCESS DUMP" of a systrace page: what `ps` printed when tracing began and when it ended.
 * Each snapshot lists the processes and then the threads, each list under its own heading.
 *
 *     toybox, since Android 8:   USER PID PPID VSZ RSS WCHAN PC S NAME COMM
 *                                USER PID TID CMD
 *     toolbox, before that:      USER PID PPID VSIZE RSS WCHAN PC NAME, for both lists */
#pragma once

#include "model/trackers.h"

/* Names the processes and threads of the first snapshot in `rest`, and leaves what follows it. */
void process_dump_read_snapshot(Trackers *trackers, Bytes *rest);
