#include "analysis/android/slice_order.h"

#include <stdlib.h>

static int compare_rows(const void *left, const void *right)
{
    return COMPARE(*(const RowId *)left, *(const RowId *)right);
}

RowId slice_order_neighbour(Lookup *lookup, RowId slice, int distance)
{
    RowSpan track = lookup_slices(lookup, slice_track_id(lookup->model, slice));
    const RowId *found =
        track.len ? bsearch(&slice, track.rows, track.len, sizeof slice, compare_rows) : NULL;
    size_t at = found ? (size_t)(found - track.rows + distance) : SIZE_MAX;
    return at < track.len ? track.rows[at] : NO_ROW;
}

RowId slice_order_first_child(Lookup *lookup, RowId slice)
{
    RowId next = slice_order_neighbour(lookup, slice, 1);
    return next != NO_ROW && slice_parent_id(lookup->model, next) == slice ? next : NO_ROW;
}
