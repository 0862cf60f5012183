/* Counts the packets that each writer lost, by the buffer that it wrote to. Only the end of a trace
 * tells which that was; where it does not, the counts have no index. */
#pragma once

#include "model/model.h"

typedef struct WriterLosses WriterLosses;

/* Lives as long as `arena`. Writers are known by their sequence id. */
WriterLosses *writer_losses_new(Arena *arena);

/* `causes` is the packet's previous_packet_dropped. */
void writer_losses_add_gap(WriterLosses *losses, uint32_t writer, uint64_t causes);
/* The writer began its incremental state afresh; a packet was skipped for lack of that state. */
void writer_losses_add_start(WriterLosses *losses, uint32_t writer);
void writer_losses_add_skip(WriterLosses *losses, uint32_t writer);
void writer_losses_place(WriterLosses *losses, uint32_t writer, uint32_t buffer);

void writer_losses_finish(const WriterLosses *losses, Model *model);
