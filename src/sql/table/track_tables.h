/* thread_track, counter_track and their like: the tracks of one kind, with Perfetto's columns.
 * Most queries join one, so they are copied from `track` here rather than by SQL. */
#pragma once

#include "sql/table/relation.h"

enum { TRACK_TABLE_COUNT = 10 };

const char *track_tables_name(size_t number);
void track_tables_set_up(Relation *relation, size_t number);
