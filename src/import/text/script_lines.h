/* Takes apart the lines of `perf script`. Its options and versions leave out any of the fields:
 *
 *     COMM PID/TID [CPU] SECONDS: PERIOD EVENT: ADDRESS SYMBOL+OFFSET (LIBRARY)
 *             ADDRESS SYMBOL+OFFSET (LIBRARY)
 *
 * The results borrow from the line. */
#pragma once

#include "model/model.h"

/* A missing number is CELL_NULL, and missing text is empty. */
typedef struct {
    Bytes comm, event;
    int64_t pid, tid, cpu, ts, period;
    Bytes rest; /* A tracepoint's fields, or the frame of a sample without a stack. */
} ScriptHeader;

typedef struct {
    uint64_t address;
    Bytes symbol, library;
} ScriptFrame;

/* False if it has neither a thread id nor a time; `comm` is then still its first field. */
bool script_parse_header(Bytes line, ScriptHeader *header);
/* Whether it is a frame in exactly perf's layout, which needs no header to be recognised. */
bool script_is_stack_line(Bytes line);
bool script_parse_frame(Bytes line, ScriptFrame *frame);
