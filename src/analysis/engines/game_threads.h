/* Which part of a game engine's pipeline held a late frame up. */
#pragma once

#include "analysis/facts/frames.h"

/* Sets `bound` in the late ones of one process's frames from swaps, if it has an engine's game
 * thread and the trace has scheduling. */
void game_threads_find_bounds(Lookup *lookup, Frame *frames, size_t count);

/* Whether the thread that swaps leaves the game itself to another. */
bool game_threads_only_draws(const Model *model, Utid swapper);
/* Whether a sleep in this slice, which may be NO_ROW, is one in a swap. That blocks until the GPU
 * has finished an earlier frame, or a buffer is free. */
bool game_threads_waits_for_gpu(Lookup *lookup, RowId slice);
