/* Joins the names that Sonde 1.0 stored to today's, which are more stable. The database keeps what
 * was stored, and a series is joined as it is read, once it has a run with today's names.
 *
 * Several old names may become one, and some of them may have been below a run's cut. So the old
 * values of such a figure can be too low, and are not compared with the new ones. */
#pragma once

#include "trend/history.h"

/* The stable name of a figure of that kind. The result may be in `buffer`. */
Bytes renaming_apply(const char *kind, Bytes name, Out *buffer);

/* Call it when the runs and tracks have been read, and the values not yet. */
void renaming_join_tracks(Arena *arena, History *history);
