/* The part of Perfetto's TraceConfig that Sonde knows. These tables drive parsing, suggestions,
 * encoding and printing; any other field is passed on to the device as it was written. */
#pragma once

#include "base/bytes.h"

typedef enum {
    FIELD_BOOL,
    FIELD_INT32,
    FIELD_UINT32,
    FIELD_UINT64,
    FIELD_INT64,
    FIELD_DOUBLE,
    FIELD_ENUM,
    FIELD_TEXT,
    FIELD_MESSAGE,
} FieldType;

typedef enum { ONE, MANY } FieldCount;

typedef struct ConfigField {
    const char *name; /* NULL ends a list. */
    uint32_t number;
    FieldCount count;
    FieldType type;
    const struct ConfigField *fields; /* Of a message. */
    const char *const *values;        /* Of an enum, by number: "" is a gap and NULL the end. */
} ConfigField;

extern const ConfigField config_root_fields[];
extern const ConfigField config_source_fields[];

extern const char *const config_fill_policy[];
extern const char *const config_buffer_exhausted_policy[];
extern const char *const config_ksyms_mem_policy[];
extern const char *const config_kprobe_type[];
extern const char *const config_quirks[];
extern const char *const config_meminfo_counters[];
extern const char *const config_vmstat_counters[];
extern const char *const config_stat_counters[];
extern const char *const config_battery_counters[];
extern const char *const config_android_log_id[];
extern const char *const config_android_log_priority[];
extern const char *const config_counter[];
extern const char *const config_event_modifier[];
extern const char *const config_perf_clock[];
extern const char *const config_unwind_mode[];
extern const char *const config_builtin_clock[];
extern const char *const config_trigger_mode[];
extern const char *const config_compression_type[];
extern const char *const config_write_flush_mode[];
