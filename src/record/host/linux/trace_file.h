/* Writes a Perfetto trace, one packet at a time, on the boot clock. Only whole packets reach the
 * file. A failed write is remembered and later ones are dropped. One thread at a time. */
#pragma once

#include "codec/perfetto/packet_fields.h"
#include "codec/proto_writer.h"

typedef struct {
    Out *out;  /* Packets that are not yet in the file. */
    Out *tail; /* See trace_file_set_tail. */
    int fd;
    int failure;   /* The errno of the first failed write. */
    uint64_t size; /* Of the file. */
    /* Unless zero, a packet that would pass this size is dropped, as are all later ones. */
    uint64_t limit;
    bool full;
    size_t packet_at, packet_mark, body_mark;
    bool started, is_filling_tail, has_tail_in_file;
} TraceFile;

/* Packets are held until `fd` is set. */
TraceFile *trace_file_new(Arena *arena);

int64_t trace_clock(void);

/* Opens a packet and its message `field`, whose fields are to be written to the result. */
Out *trace_file_begin(TraceFile *file, uint32_t field, int64_t timestamp);
void trace_file_end(TraceFile *file);
void trace_file_flush(TraceFile *file);

/* The tail is packets that end the file for now, in case it is never finished. Each flush puts new
 * packets before them. `add` makes the packets that replace the tail; NULL removes it. */
void trace_file_set_tail(TraceFile *file, void (*add)(void *), void *context);

void trace_file_add_system_info(TraceFile *file);
void trace_file_add_service_event(TraceFile *file, ServiceEvent event);
/* Returns the reading of CLOCK_MONOTONIC_COARSE, on which heap dumps are timed. */
int64_t trace_file_add_clocks(TraceFile *file);
