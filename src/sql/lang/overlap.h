/* Lets joins on overlapping time use an index.
 *
 * SQLite shows a virtual table only constraints on plain columns, so `b.ts + b.dur > a.ts` would
 * be tried on every pair of rows. This spells such a sum as the hidden column that relations have
 * for it. Whether `b` has that column is learned by trying. */
#pragma once

#include "sql/lang/tokens.h"

/* `refused` lists the table aliases to leave alone; "" stands for sums without one.
 * The result has as many tokens as `tokens` exactly when nothing was changed. */
Tokens overlap_rewrite(Arena *arena, Tokens tokens, StringList refused);
