/* Says why a file cannot be read. Each function judges its first bytes. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* For a file in no format that Sonde reads. Always false. */
bool refusal_explain_unknown(Arena *arena, Bytes head, Error *err);
/* Its main text, which has parts of several formats. */
/* Fails if this is binary data that a shell treated as text. */
bool refusal_check_unmangled(Bytes head, Error *err);
/* The error for such data, where a reader can tell by itself. Always false. */
bool refusal_explain_line_ends(Error *err);

#define REFUSAL_INSTRUMENTS                                                                        \
    "it is an Instruments trace, which only Xcode can read\n"                                      \
    "On a Mac, export its samples and open that file: xcrun xctrace export --input RUN.trace "     \
    "--output run.xml --xpath '/trace-toc/run/data/table[@schema=\"time-profile\"]'"
