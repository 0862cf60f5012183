/* What Sonde's recorder notes in a recording, beside the data. In a Perfetto trace these are trace
 * attributes, and in perf.data the same message is a feature section that other readers skip.
 * Each becomes the metadata "trace_attribute.KEY", as in Perfetto. */
#pragma once

#include "base/out.h"
#include "model/model.h"

#define ATTRIBUTE_COMMAND_PID "sonde.command_pid" /* The process that the recorder ran. */
#define ATTRIBUTE_TARGET "sonde.target"           /* The command's program. Also METADATA_TARGET. */
#define ATTRIBUTE_EXIT_CODE "sonde.exit_code"     /* The command exited with this. */
#define ATTRIBUTE_EXIT_SIGNAL                                                                      \
    "sonde.exit_signal"                   /* Or this signal killed it, in Linux's numbers. */
#define ATTRIBUTE_STOPPED "sonde.stopped" /* Or it outlasted the recording: 1. */
#define ATTRIBUTE_LEFT_RUNNING "sonde.left_running" /* Its descendants that were cut off. */
#define ATTRIBUTE_APP "sonde.app"                   /* The app that the recorder watched. */
#define ATTRIBUTE_APP_DEATH "sonde.app_death"       /* What it did, if it died: "crashed". */
#define ATTRIBUTE_FAILURE "sonde.failure" /* In an export: how the original's run failed. */

enum { ATTRIBUTES_PERF_FEATURE = 250 };
/* In JSON, the key of the comment that attributes_comment makes. */
#define ATTRIBUTES_JSON_KEY "sondeComment"

/* Each adds to a TraceAttributes message. */
void attributes_put_int(Out *message, const char *key, int64_t value);
void attributes_put_text(Out *message, const char *key, const char *value);

void attributes_read(Model *model, Bytes message);

/* The message as one line of letters, digits, a dash and a space, for formats that have a place
 * for a comment. An empty message gives an empty one. */
Bytes attributes_comment(Arena *arena, Bytes message);
/* It may follow "# ". Any other comment is ignored. */
void attributes_read_comment(Model *model, Bytes comment);

int64_t attributes_int(const Model *model, const char *key, int64_t fallback);
/* A NULL pointer if there is none. */
Bytes attributes_text(const Model *model, const char *key);
