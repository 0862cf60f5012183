/* More of store/block.h, for writers that have other threads pack their blocks. */
#pragma once

#include "store/block.h"

typedef uint32_t NarrowCell;
#define NARROW_NULL UINT32_MAX

/* Gives the block that block_pack would, in a quarter of the time. */
Block block_pack_narrow(BlockPool *pool, const NarrowCell *cells, size_t count);

/* Hands on the data that a pool has got back. A table's own pool gets some whenever a block widens,
 * and only the pools that pack can use it again. */
void block_pool_move(BlockPool *from, BlockPool *to);
