/* What the macros of intervals.intersect are made of.
 *
 * The aggregate _interval_set(id, ts, dur, partition...) gathers a table's rows. The table function
 * _interval_sets_intersect(set, set...) has a row for each choice of one interval from every set
 * that overlap and whose partitions are equal: ts, dur, id_0..., partition_0...
 *
 * An interval holds its start but not its end; one with a dur of 0 holds just its start. The time
 * taken is that of sorting, plus the number of overlaps. */
#pragma once

#include "sql/connection.h"

enum { INTERVALS_MAX_SETS = 8, INTERVALS_MAX_PARTITIONS = 4 };

bool intervals_register(SqlEngine *engine, Error *err);
