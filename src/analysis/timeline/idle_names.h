/* The kernel's names for the idle states that its events give only by number.
 *
 * Polls of sysfs give each name with the time spent in it, but in no particular order. So a number
 * gets the name whose time grew as its own did, from poll to poll. If no name fits clearly, it gets
 * none. */
#pragma once

#include "model/model.h"

enum { IDLE_MOST_STATES = 10 }; /* The kernel's own limit. */

typedef struct {
    const char *of_state[IDLE_MOST_STATES]; /* NULL where unknown. Borrowed from the model. */
} IdleNames;

/* By row of `track`: for a CPU's idle state, its names; otherwise, or without polls, NULL. The list
 * lives in `scratch`, and the names in `arena`. */
const IdleNames *const *idle_names_find(Arena *arena, Arena *scratch, const Model *model);
