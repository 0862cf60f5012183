/* The kernel's trace as text, from atrace, systrace, tracefs or `trace-cmd report`:
 *
 *     TASK-TID (PID) [CPU] FLAGS SECONDS: EVENT: FIELDS
 *
 * The pid and the flags are optional. Lines must come in order of time, as the kernel's do. */
#pragma once

#include "import/kernel/kernel_event.h"
#include "import/text/chrome.h"
#include "import/text/print_formats.h"
#include "import/text/scan.h"

/* Borrows from the line. */
typedef struct {
    Bytes task, event, fields;
    int64_t tid, pid, cpu, ts; /* The pid is CELL_NULL if unknown. */
    int64_t irq_context;       /* 1, 0, or CELL_NULL without flags. */
} FtraceLine;

bool ftrace_parse_line(Bytes text, FtraceLine *line);

typedef struct {
    Trackers *trackers;
    /* Both are NULL until the first event. */
    const PrintFormats *formats;
    const KernelRoute *routes;
    KernelEvent event;
    Chrome *chrome; /* Its events are applied between the lines. */
    Out *scratch;
    SkippedLines skipped;
} FtraceText;

FtraceText ftrace_text_new(Chrome *chrome);
void ftrace_text_line(FtraceText *ftrace, Bytes text, uint64_t number);
/* Reads text that is in memory. */
void ftrace_text_lines(FtraceText *ftrace, Bytes text);
/* Also finishes the JSON events and the trackers. */
void ftrace_text_finish(FtraceText *ftrace);
