/* The numbers of the perf.data format, as Linux perf and simpleperf write it. They are declared
 * here because recordings are also read on systems without Linux's headers. */
#pragma once

#include "base/bytes.h"

enum { RECORD_HEADER_SIZE = 8 };

typedef enum {
    /* From the kernel. These end in a sample id if their event has `sample_id_all`. */
    RECORD_MMAP = 1,
    RECORD_LOST = 2,
    RECORD_COMM = 3,
    RECORD_EXIT = 4,
    RECORD_FORK = 7,
    RECORD_SAMPLE = 9,
    RECORD_MMAP2 = 10,
    RECORD_LOST_SAMPLES = 13,
    RECORD_SWITCH = 14,
    RECORD_SWITCH_CPU_WIDE = 15,
    RECORD_KSYMBOL = 17,

    /* From the recorder. */
    RECORD_ATTR = 64,
    RECORD_EVENT_TYPE = 65,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,

    /* From simpleperf. These keep the upper half of their size where others have `misc`. */
    RECORD_KERNEL_SYMBOLS = 32769,
    RECORD_DSO = 32770,
    RECORD_SYMBOL = 32771,
    RECORD_SPLIT = 32772,
    RECORD_SPLIT_END = 32773,
    RECORD_EVENT_ID = 32774,
    RECORD_UNWINDING_RESULT = 32776,
} RecordType;

enum {
    MISC_MODE_MASK = 7,
    MISC_FORK_SYNTHESIZED = 1 << 13,
    MISC_SWITCH_OUT = 1 << 13,
    MISC_MMAP_BUILD_ID = 1 << 14,
    MISC_BUILD_ID_SIZE = 1 << 15,
    MISC_LOST_TO_FILTER = 1 << 15,
};

typedef enum {
    MODE_UNKNOWN,
    MODE_KERNEL,
    MODE_USER,
    MODE_HYPERVISOR,
    MODE_GUEST_KERNEL,
    MODE_GUEST_USER,
} CpuMode;

/* The optional fields of a sample. */
enum {
    SAMPLE_IP = 1 << 0,
    SAMPLE_TID = 1 << 1,
    SAMPLE_TIME = 1 << 2,
    SAMPLE_ADDR = 1 << 3,
    SAMPLE_READ = 1 << 4,
    SAMPLE_CALLCHAIN = 1 << 5,
    SAMPLE_ID = 1 << 6,
    SAMPLE_CPU = 1 << 7,
    SAMPLE_PERIOD = 1 << 8,
    SAMPLE_STREAM_ID = 1 << 9,
    SAMPLE_RAW = 1 << 10,
    SAMPLE_BRANCH_STACK = 1 << 11,
    SAMPLE_REGS_USER = 1 << 12,
    SAMPLE_STACK_USER = 1 << 13,
    SAMPLE_IDENTIFIER = 1 << 16,
};

/* The optional fields of counter values. */
enum {
    READ_TIME_ENABLED = 1 << 0,
    READ_TIME_RUNNING = 1 << 1,
    READ_ID = 1 << 2,
    READ_GROUP = 1 << 3,
    READ_LOST = 1 << 4,
};

enum { BRANCH_CALL_STACK = 1 << 11, BRANCH_HW_INDEX = 1 << 17, BRANCH_COUNTERS = 1 << 19 };

/* Values in a call chain from CONTEXT_FIRST up say whose addresses follow. */
#define CONTEXT_FIRST ((uint64_t)-4095)
#define CONTEXT_HYPERVISOR ((uint64_t)-32)
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define CONTEXT_GUEST_KERNEL ((uint64_t)-2176)

typedef enum {
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OS_RELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCH = 6,
    FEATURE_CPU_DESCRIPTION = 8,
    FEATURE_COMMAND_LINE = 11,
    FEATURE_EVENT_DESCRIPTIONS = 12,
    FEATURE_FOLDER_FORMAT = 24,
    FEATURE_COMPRESSED = 27,
    FEATURE_FILES = 128,
    FEATURE_META_INFO = 129,
    FEATURE_FILES2 = 132,
    FEATURE_INIT_MAPS = 134,
    FEATURE_LIMIT = 256,
} Feature;

enum { BUILD_ID_MAX_SIZE = 20 };

typedef struct {
    uint32_t type;
    uint16_t misc;
    Bytes body; /* What follows the header. */
} PerfRecord;

/* The size that a record's header gives. */
static inline size_t record_size(const uint8_t *header)
{
    size_t size = load_le16(header + 6);
    if (UNLIKELY(load_le32(header) >= RECORD_KERNEL_SYMBOLS))
        size |= (size_t)load_le16(header + 4) << 16;
    return size;
}

/* The record at `header`, which the caller knows to be whole. */
static inline PerfRecord record_at(const uint8_t *header)
{
    Bytes body = {header + RECORD_HEADER_SIZE, record_size(header) - RECORD_HEADER_SIZE};
    return (PerfRecord){load_le32(header), load_le16(header + 4), body};
}

/* The 64 bits at `offset` in a record's body, or zero if it is too short. */
static inline uint64_t record_field(Bytes body, size_t offset)
{
    return offset < body.len && body.len - offset >= sizeof(uint64_t) ? load_le64(body.ptr + offset)
                                                                      : 0;
}

/* Text in a field that is padded with NULs. */
static inline Bytes record_text(Bytes field)
{
    return bytes_cut(&field, 0);
}
