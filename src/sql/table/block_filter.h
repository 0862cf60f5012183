/* Finds the cells of a packed block that lie in a range, without unpacking them. */
#pragma once

#include "sql/table/relation.h"

/* Puts the matches among `count` rows from `first` on, all in `block`, in `rows`, and says how
 * many they are. SIZE_MAX, with nothing done, if this block or range has no quick way. */
size_t block_filter(const Block *block, KeyRange range, RowId first, size_t count, RowId *rows);
