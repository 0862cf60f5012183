/* Instruments' binaries and frames, as rows of the model. */
#pragma once

#include "model/stacks.h"

typedef struct {
    Model *model;
    Stacks *stacks;
    RowId no_binary; /* The mapping of frames outside any binary, or NO_ROW before the first. */
} XcFrames;

typedef struct {
    Bytes name;
    uint64_t address;
    RowId mapping; /* Or NO_ROW. */
    StrId file;
    int64_t line;
} XcFrame;

RowId xc_frames_binary(XcFrames *frames, Bytes path, Bytes uuid, uint64_t load_address);
RowId xc_frames_add(XcFrames *frames, const XcFrame *frame);
