/* Finds the sections of a perf.data file, also of one that was cut short or never finished. */
#pragma once

#include "base/error.h"
#include "import/perf/records.h"

/* Places in a file's header. */
enum {
    LAYOUT_DATA_AT = 40,
    LAYOUT_DATA_SIZE_AT = 48,
    LAYOUT_FEATURE_BITS_AT = 72,
    LAYOUT_HEADER_SIZE = 104,
    LAYOUT_SECTION_SIZE = 16, /* An offset and a size. */
};

typedef enum {
    LAYOUT_WHOLE,
    LAYOUT_PIPE,       /* Attributes and features are among the records. */
    LAYOUT_UNFINISHED, /* The recorder was killed: no features follow the records. */
    LAYOUT_TRUNCATED,  /* The file ends before a section does. */
} LayoutState;

/* Everything is borrowed from the file. */
typedef struct {
    LayoutState state;
    bool has_header; /* Simpleperf writes its header last. */
    Bytes file;
    Bytes attrs; /* Entries of `attr_size` bytes. */
    size_t attr_size;
    Bytes data;
    uint64_t missing_data; /* Bytes of records that the header promises and the file lacks. */
    uint64_t unread;       /* Bytes after the last section. */
    Bytes features[FEATURE_LIMIT];
} PerfLayout;

bool layout_has_magic(Bytes head);
/* Whether this is the start of a recording that simpleperf did not live to give a header. */
bool layout_is_headerless(Bytes head);

bool layout_read(Bytes file, PerfLayout *layout, Error *err);

/* The attribute at `index`, and the ids of its counters. False past the last. */
bool layout_attr(const PerfLayout *layout, size_t index, Bytes *attr, Bytes *ids);
