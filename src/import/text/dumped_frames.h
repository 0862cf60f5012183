/* The lines of a stack in a thread dump. */
#pragma once

#include "model/stacks.h"

/* The frame of "at CLASS.METHOD(FILE:LINE)" or "native: #00 pc ADDRESS PATH (SYMBOL+8)". NO_ROW for
 * any other line. */
RowId dumped_frames_read(Model *model, Stacks *stacks, Bytes line);
