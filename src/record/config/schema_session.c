/* The fields that describe a tracing session as a whole. */
#include "codec/perfetto/config_fields.h"
#include "record/config/schema.h"

static const ConfigField buffer_fields[] = {
    {"size_kb", 1, ONE, FIELD_UINT32},
    {"fill_policy", 4, ONE, FIELD_ENUM, .values = config_fill_policy},
    {"name", 7, ONE, FIELD_TEXT},
    {0},
};

static const ConfigField data_source_fields[] = {
    {"config", DATA_SOURCE_CONFIG, ONE, FIELD_MESSAGE, config_source_fields},
    {"producer_name_filter", 2, MANY, FIELD_TEXT},
    {"producer_name_regex_filter", 3, MANY, FIELD_TEXT},
    {"machine_name_filter", 4, MANY, FIELD_TEXT},
    {0},
};

static const ConfigField builtin_data_source_fields[] = {
    {"disable_clock_snapshotting", 1, ONE, FIELD_BOOL},
    {"disable_trace_config", 2, ONE, FIELD_BOOL},
    {"disable_system_info", 3, ONE, FIELD_BOOL},
    {"disable_service_events", 4, ONE, FIELD_BOOL},
    {"primary_trace_clock", 5, ONE, FIELD_ENUM, .values = config_builtin_clock},
    {"snapshot_interval_ms", 6, ONE, FIELD_UINT32},
    {"prefer_suspend_clock_for_snapshot", 7, ONE, FIELD_BOOL},
    {0},
};

static const ConfigField producer_fields[] = {
    {"producer_name", 1, ONE, FIELD_TEXT},
    {"shm_size_kb", 2, ONE, FIELD_UINT32},
    {"page_size_kb", 3, ONE, FIELD_UINT32},
    {0},
};

static const ConfigField trigger_fields[] = {
    {"name", 1, ONE, FIELD_TEXT},
    {"producer_name_regex", 2, ONE, FIELD_TEXT},
    {"stop_delay_ms", 3, ONE, FIELD_UINT32},
    {"max_per_24_h", 4, ONE, FIELD_UINT32},
    {0},
};

static const ConfigField trigger_config_fields[] = {
    {"trigger_mode", 1, ONE, FIELD_ENUM, .values = config_trigger_mode},
    {"use_clone_snapshot_if_available", 5, ONE, FIELD_BOOL},
    {"triggers", 2, MANY, FIELD_MESSAGE, trigger_fields},
    {"trigger_timeout_ms", 3, ONE, FIELD_UINT32},
    {0},
};

static const ConfigField incremental_state_fields[] = {
    {"clear_period_ms", 1, ONE, FIELD_UINT32},
    {0},
};

const ConfigField config_root_fields[] = {
    {"buffers", 1, MANY, FIELD_MESSAGE, buffer_fields},
    {"data_sources", TRACE_CONFIG_DATA_SOURCES, MANY, FIELD_MESSAGE, data_source_fields},
    {"builtin_data_sources", 20, ONE, FIELD_MESSAGE, builtin_data_source_fields},
    {"duration_ms", TRACE_CONFIG_DURATION_MS, ONE, FIELD_UINT32},
    {"prefer_suspend_clock_for_duration", 36, ONE, FIELD_BOOL},
    {"enable_extra_guardrails", 4, ONE, FIELD_BOOL},
    {"producers", 6, MANY, FIELD_MESSAGE, producer_fields},
    {"write_into_file", 8, ONE, FIELD_BOOL},
    {"output_path", 29, ONE, FIELD_TEXT},
    {"file_write_period_ms", 9, ONE, FIELD_UINT32},
    {"max_file_size_bytes", 10, ONE, FIELD_UINT64},
    {"deferred_start", 12, ONE, FIELD_BOOL},
    {"flush_period_ms", 13, ONE, FIELD_UINT32},
    {"flush_timeout_ms", 14, ONE, FIELD_UINT32},
    {"data_source_stop_timeout_ms", 23, ONE, FIELD_UINT32},
    {"bugreport_score", 30, ONE, FIELD_INT32},
    {"bugreport_filename", 38, ONE, FIELD_TEXT},
    {"trigger_config", 17, ONE, FIELD_MESSAGE, trigger_config_fields},
    {"activate_triggers", 18, MANY, FIELD_TEXT},
    {"incremental_state_config", 21, ONE, FIELD_MESSAGE, incremental_state_fields},
    {"allow_user_build_tracing", 19, ONE, FIELD_BOOL},
    {"unique_session_name", TRACE_CONFIG_SESSION_NAME, ONE, FIELD_TEXT},
    {"compression_type", 24, ONE, FIELD_ENUM, .values = config_compression_type},
    {"write_flush_mode", 44, ONE, FIELD_ENUM, .values = config_write_flush_mode},
    {"trace_all_machines", 43, ONE, FIELD_BOOL},
    {0},
};
