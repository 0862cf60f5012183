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

bool script_parse_header(Bytes line, ScriptHeader *header);
bool script_parse_frame(Bytes line, ScriptFrame *frame);
