/* Lets joins on overlapping time use an index.
 *
 * SQLite shows a virtual table only constraints on plain columns, so `b.ts + b.dur > a.ts` would
 * be tried on every pair of rows. This spells such a sum as the hidden column that relations have
 * for it. Whether `b` has that column is learned by trying. SQLite may then take it from another
 * table in scope, so the rewrite counts only if it reads the times of the same tables. */
#pragma once

#include "sql/lang/tokens.h"

/* `refused` lists the table aliases to leave alone; "" stands for sums without one.
 * The result has as many tokens as `tokens` exactly when nothing was changed. */
Tokens overlap_rewrite(Arena *arena, Tokens tokens, StringList refused);

/* A hash of a column that a statement names, such that the hidden one weighs as much as the two
 * that it adds. Zero for any other. */
uint64_t overlap_weigh_read(const char *table, const char *column);
