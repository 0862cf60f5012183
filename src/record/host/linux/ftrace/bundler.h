/* Turns ftrace's records into the bundles of a Perfetto trace. Switches and wakings, which are most
 * of any trace, take Perfetto's compact form. Events that it has no message for are "generic". */
#pragma once

#include "record/host/linux/ftrace/format.h"
#include "record/host/linux/ftrace/page.h"
#include "record/host/linux/proc.h"
#include "record/host/linux/trace_file.h"

typedef struct Bundler Bundler;

/* One CPU's events. */
typedef struct {
    int32_t cpu;
    uint64_t last_timestamp; /* Start it at the time when tracing began. */
    bool has_switched;
    int64_t running; /* The thread that its last switch started. */
} CpuStream;

typedef struct {
    uint64_t events;
    uint64_t malformed_pages;
    IdList new_processes; /* Threads that began or were renamed. The caller empties it. */
} BundlerNews;

/* `strings` is from format_parse_strings. Lives as long as `arena`. */
Bundler *bundler_new(Arena *arena, TraceFile *file, IntMap strings);

/* Records of an event that was not added are passed over. */
void bundler_add_event(Bundler *bundler, const char *name, EventFormat format);

/* Call bundler_flush before going on to another stream. */
void bundler_add_page(Bundler *bundler, CpuStream *stream, Page page);
void bundler_flush(Bundler *bundler, CpuStream *stream);

BundlerNews *bundler_news(Bundler *bundler);
