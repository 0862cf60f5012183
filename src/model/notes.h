/* What a model says about itself: metadata, its span of time, and warnings. */
#pragma once

#include "model/model.h"

/* Metadata that Sonde itself reads. Importers set what they know; the rest is Perfetto's. */
#define METADATA_FORMAT "trace_type"           /* Format.name */
#define METADATA_FORMAT_TITLE "format_title"   /* Format.title */
#define METADATA_SIZE "trace_size_bytes"       /* Once unpacked. */
#define METADATA_DEVICE "android_device_model" /* "Pixel 8" */
#define METADATA_MANUFACTURER "android_device_manufacturer"
#define METADATA_FINGERPRINT "android_build_fingerprint"
#define METADATA_SDK_VERSION "android_sdk_version"
#define METADATA_SYSTEM "system_name"      /* As uname -s. */
#define METADATA_RELEASE "system_release"  /* As uname -r. */
#define METADATA_MACHINE "system_machine"  /* As uname -m. */
#define METADATA_APP "app_package_name"    /* The app that was profiled. */
#define METADATA_COMMAND "record_command"  /* How the recorder was started. */
#define METADATA_TARGET "record_target"    /* The app or command that it was given. */
#define METADATA_ANR_SUBJECT "anr_subject" /* Android's reason for a thread dump. */
#define METADATA_TRACING_STARTED "tracing_started_ns"
#define METADATA_START_TS "trace_start_ts" /* See notes_bounds. */
#define METADATA_END_TS "trace_end_ts"

/* Setting replaces an earlier value; appending keeps it. */
void notes_set_int(Model *model, const char *name, int64_t value);
void notes_set_text(Model *model, const char *name, Bytes value);
void notes_append_int(Model *model, const char *name, int64_t value);
void notes_append_text(Model *model, const char *name, Bytes value);

int64_t notes_int(const Model *model, const char *name, int64_t fallback);
/* A NULL pointer if there is none. */
Bytes notes_text(const Model *model, const char *name);

#define FORMAT_METHOD_TRACE "art_method"

/* Then every call is a slice, a message loop's own too. */
static inline bool notes_is_method_trace(const Model *model)
{
    return bytes_is(notes_text(model, METADATA_FORMAT), FORMAT_METHOD_TRACE);
}

typedef struct {
    int64_t start, end;
} TimeSpan;

static inline int64_t span_length(TimeSpan span)
{
    return span.end > span.start ? MAX_OF(wrapping_sub(span.end, span.start), 0) : 0;
}

static inline TimeSpan span_overlap(TimeSpan a, TimeSpan b)
{
    return (TimeSpan){MAX_OF(a.start, b.start), MIN_OF(a.end, b.end)};
}

/* From the first event to the end of the last, as trace_bounds; zeros if there are none. */
TimeSpan notes_bounds(const Model *model);
/* Widens the bounds. After an import they cover all tables, so only an importer that leaves
 * events out of its tables needs this. Not for a hot loop. */
void notes_cover(Model *model, TimeSpan span);
void notes_cover_tables(Model *model);

/* A sentence for the user, shown whenever the recording is opened. Repeats are dropped, and so
 * is everything after the first NOTES_MAX_WARNINGS: count frequent damage in `stats`. */
enum { NOTES_MAX_WARNINGS = 50 };
PRINTF_LIKE(2) void notes_warn(Model *model, const char *format, ...);
/* Warns that the recording stops before its end, and counts that, so that no gate passes it. */
PRINTF_LIKE(2) void notes_warn_cut_short(Model *model, const char *format, ...);
/* For bytes that follow the end of a file's data. Zero says nothing. */
void notes_warn_unread(Model *model, uint64_t size);
