/* Lets other threads pack a table's full blocks while its writer goes on. The writer may still read
 * and change any row. The blocks come out the same whenever the others finish. */
#pragma once

#include "store/table.h"

typedef struct TablePacker TablePacker;
typedef struct FullTail FullTail;

/* From now on the table's full blocks wait to be packed. `arena` is the writer's. When it is freed,
 * the table must have had table_packer_finish, or never be used again. Until then it must not be
 * sealed, or given whole blocks. */
TablePacker *table_packer_new(Arena *arena, Table *table);

/* For the writer: puts in place what has been packed, and gives a list of what is waiting. */
FullTail *table_packer_take(TablePacker *packer);
/* For any thread. `pool` is its own, and must last as long as the table. */
void table_packer_pack(FullTail *list, BlockPool *pool);
/* For the writer, once every list has been packed. The table is then an ordinary one again. */
void table_packer_finish(TablePacker *packer);

/* For store/table.c: keeps the table's full tail, and returns an empty one. */
Cell *table_packer_swap_tail(TablePacker *packer);
