/* Writes perf.data in Linux perf's layout: header, event ids, attributes, records, features.
 * The header always gives the size of the records written, so the file is valid at any moment.
 * A failed write keeps the whole records before it, and later ones are dropped. One thread at a
 * time. */
#pragma once

#include "base/out.h"
#include "codec/compress.h"
#include "record/host/linux/perf/counters.h"

typedef enum {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_ID = 2,
    FEATURE_OS_RELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCH = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_COMMAND_LINE = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_COMPRESSED = 27,
    FEATURE_SYMBOLS = 132, /* simpleperf's "file2", which Linux perf passes over. */
    FEATURE_LIMIT = 256,
} Feature;

enum { DATA_BUILD_ID_SIZE = 20, DATA_RECORD_ALIGNMENT = 8 };

typedef struct {
    uint64_t offset, size;
} FileSection;

typedef struct {
    char magic[8];
    uint64_t header_size, attr_size;
    FileSection attrs, data, unused;
    uint8_t features[FEATURE_LIMIT / 8];
} FileHeader;

/* The body of PERF_RECORD_MMAP2. A path follows. */
typedef struct {
    int32_t pid, tid;
    uint64_t start, size, offset;
    union {
        struct {
            uint64_t device, inode, generation;
        };
        struct { /* With PERF_RECORD_MISC_MMAP_BUILD_ID. */
            uint8_t build_id_size, reserved[3];
            uint8_t build_id[DATA_BUILD_ID_SIZE];
        };
    };
    uint32_t protection, flags;
} MappingRecord;

typedef struct {
    Arena *arena;
    int fd;
    int failure; /* The errno of the first failed write. */
    Events events;
    FileHeader header;
    uint64_t size;
    Out *features[FEATURE_LIMIT];
    Deflater *deflater; /* NULL unless records are compressed. */
    Out *packed;
} DataFile;

/* Writes all that precedes the records. `events` must be open, and is borrowed. */
DataFile *data_file_new(Arena *arena, int fd, Events events);

/* Has all later records compressed, as `perf record -z` does. */
void data_file_compress(DataFile *file);

/* Appends the records of one pass over all CPUs, and the mark that lets a reader sort those before
 * them. */
void data_file_add_round(DataFile *file, Bytes records);

/* Makes a record like the kernel's in `out`, with time zero. `name`, unless NULL, follows `body`.
 */
void data_file_make_record(const DataFile *file, Out *out, struct perf_event_header header,
                           Bytes body, const char *name);

/* The contents of a feature section, to be added to. */
Out *data_file_feature(DataFile *file, Feature feature);
/* Adds the features that describe the machine, the command and the events. */
void data_file_describe(DataFile *file, const char *const *command);
/* Writes the features. No record may follow. */
void data_file_finish(DataFile *file);

/* An event as the file describes it: with callers in place of copies of the stack. */
struct perf_event_attr data_file_attr(const Event *event);
/* The id by which samples name a counter. */
uint64_t data_file_counter_id(Counter counter);

#define OUT_VALUE(out, Type, value) out_write(out, &(Type){(Type)(value)}, sizeof(Type))
#define BYTES_OF_VALUE(value) ((Bytes){(const uint8_t *)&(value), sizeof(value)})

static inline size_t padded_text_size(const char *text)
{
    return (strlen(text) / DATA_RECORD_ALIGNMENT + 1) * DATA_RECORD_ALIGNMENT;
}

/* `text`, then at least one NUL, up to a multiple of eight bytes. */
static inline void out_padded_text(Out *out, const char *text)
{
    out_text(out, text);
    out_repeat(out, 0, padded_text_size(text) - strlen(text));
}
