/* The parts of heap_module.c. Packets come to each in order of time, and last until the import
 * ends. */
#pragma once

#include "import/perfetto/module.h"

/* heapprofd's ProfilePackets. */
typedef struct HeapProfiles HeapProfiles;

HeapProfiles *heap_profiles_new(TraceContext *trace);
void heap_profiles_read(HeapProfiles *profiles, const Queued *packet);
void heap_profiles_finish(HeapProfiles *profiles);

/* The packets of one Java heap dump, which may be spread over any number. */
typedef struct {
    VEC(Bytes) packets;
    int64_t ts;
    Upid upid;
    bool is_complete;
} HeapGraphPackets;

void heap_graph_write(TraceContext *trace, const HeapGraphPackets *dump);

/* What tools add to a trace afterwards: DeobfuscationMapping and ModuleSymbols messages. */
void heap_deobfuscate(TraceContext *trace, const Bytes *mappings, size_t count);
void heap_add_symbols(TraceContext *trace, const Bytes *modules, size_t count);

/* Says why, if the trace's config asks for a heap that the trace does not have. */
void heap_explain_missing(TraceContext *trace);
