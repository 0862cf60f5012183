/* The model's tables as SQL shows them: with the columns that Perfetto has besides, and with
 * "sonde_" before the name of any table that Perfetto lacks, and of any column that its table
 * lacks there.
 *
 * Without that prefix a column would change the meaning of Perfetto's users' queries, since a
 * column hides an alias: think of `count(*) AS samples ... HAVING samples > 10`. */
#pragma once

#include "sql/table/relation.h"

const char *model_tables_name(TableId table);
void model_tables_set_up(Relation *relation, TableId table);
