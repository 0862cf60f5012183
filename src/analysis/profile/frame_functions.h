/* Names the functions of a stack frame for the call trees that SQL shows: the frame's own, and
 * each that was inlined into it. */
#pragma once

#include "model/model.h"
#include "symbols/demangle.h"

typedef struct {
    const Model *model;
    StrPool *strings;     /* Where the names are put. */
    Demangler *demangler; /* NULL leaves names as they were recorded. */
} FrameNamer;

typedef struct {
    StrId name, mapping_name, source_file;
    int64_t line_number;
} FrameFunction;

/* At least one. */
RowId frame_functions_count(const Model *model, RowId frame);
/* Position zero is the innermost. */
FrameFunction frame_functions_describe(const FrameNamer *namer, RowId frame, RowId position);
