/* Chrome's JSON trace events. They come in no order, so all are scanned before any is applied. */
#pragma once

#include "import/format.h"
#include "import/text/javascript.h"
#include "model/trackers.h"

/* A missing number is CELL_NULL. */
typedef struct {
    int64_t ts, dur, thread_ts, thread_dur;
    int64_t pid, tid;
    uint64_t id, bind_id; /* Hashes; zero if missing. */
    Bytes args;           /* Borrowed from the text. */
    StrId name, category, id_text;
    uint32_t position; /* In the file. */
    uint8_t phase, scope;
    bool has_local_id, binds_to_enclosing, flows_in, flows_out;
    bool ends_first; /* An end that comes before whatever else happens at its time. */
} ChromeEvent;

/* The samples and stackFrames beside a trace's events. */
typedef struct {
    JsonToken samples, frames;
} ChromeSamples;

typedef struct {
    Import *import;
    Trackers *trackers;
    Out *scratch, *key, *flat_key;
    ArgList args;

    VEC(ChromeEvent) events;
    size_t applied;
    IntMap last_begins, utids; /* By a hash of the pid and tid. */
    IntMap async_owners;       /* By cookie: the process and name of its track. */
    bool has_thread_zero;      /* Otherwise 0 is the kernel's idle task. */
    IntMap with_main_thread;   /* The pids that are also some event's tid. */
    int64_t untimed, unusable; /* Events without a phase or a time, and without a duration. */
    Bytes system_trace;        /* Ftrace text that the file carried, still escaped. */
    VEC(ChromeSamples) listed_samples;
    Scripts *scripts; /* NULL until there are samples. */
} Chrome;

Chrome chrome_new(Import *import, Trackers *trackers);

/* Collects the events of an array, or of an object's traceEvents. `text` must outlive `chrome`.
 * Damage becomes a warning, unless it comes before any event. */
bool chrome_scan(Chrome *chrome, Bytes text, Error *err);
/* Call it once, after the last chrome_scan. */
void chrome_sort(Chrome *chrome);

Utid chrome_thread(Chrome *chrome, const ChromeEvent *event);
/* Applies the events up to `ts`, so that another source's can be put between them. */
void chrome_apply_until(Chrome *chrome, int64_t ts);
void chrome_finish(Chrome *chrome);

/* chrome_args.c: flattens a JSON object into `chrome->args`, as "args.outer.inner[2]". */
void chrome_read_args(Chrome *chrome, Bytes object);

/* chrome_samples.c: the first takes an event if it holds part of a V8 profile. */
bool chrome_apply_profile(Chrome *chrome, const ChromeEvent *event);
void chrome_finish_samples(Chrome *chrome);
