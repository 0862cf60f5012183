/* Steps along the slices of one track. */
#pragma once

#include "analysis/trace/lookup.h"

/* The slice that starts `distance` places after this one on its track, or NO_ROW. A negative
 * distance looks back. */
RowId slice_order_neighbour(Lookup *lookup, RowId slice, int distance);
/* The first slice directly inside this one, or NO_ROW. */
RowId slice_order_first_child(Lookup *lookup, RowId slice);
