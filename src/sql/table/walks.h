/* Table functions that follow links from one row: ancestor_slice(id), following_flow(id) and so
 * on. Each has the columns of the table whose rows it gives. */
#pragma once

#include "sql/table/relation.h"

enum { WALK_COUNT = 6 };

const char *walks_name(size_t number);
void walks_set_up(Relation *relation, size_t number);
