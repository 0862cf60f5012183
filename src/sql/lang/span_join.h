/* CREATE VIRTUAL TABLE name USING span_join(a PARTITIONED x, b), and its left and outer forms.
 * The result is computed when first read, and again if the inputs may have changed. */
#pragma once

#include "sql/connection.h"
#include "sql/lang/statement.h"

bool span_join_define(SqlEngine *engine, Arena *arena, const Statement *statement, Error *err);
