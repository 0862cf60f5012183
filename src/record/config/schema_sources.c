/* The fields that configure each data source. */
#include "codec/perfetto/config_fields.h"
#include "record/config/schema.h"

static const ConfigField compact_sched_fields[] = {
    {"enabled", 1, ONE, FIELD_BOOL},
    {0},
};

static const ConfigField atrace_message_fields[] = {
    {"type", 1, ONE, FIELD_TEXT},
    {"prefix", 2, ONE, FIELD_TEXT},
    {0},
};

static const ConfigField print_filter_rule_fields[] = {
    {"prefix", 1, ONE, FIELD_TEXT},
    {"atrace_msg", 3, ONE, FIELD_MESSAGE, atrace_message_fields},
    {"allow", 2, ONE, FIELD_BOOL},
    {0},
};

static const ConfigField print_filter_fields[] = {
    {"rules", 1, MANY, FIELD_MESSAGE, print_filter_rule_fields},
    {0},
};

static const ConfigField kprobe_event_fields[] = {
    {"probe", 1, ONE, FIELD_TEXT},
    {"type", 2, ONE, FIELD_ENUM, .values = config_kprobe_type},
    {0},
};

static const ConfigField ftrace_fields[] = {
    {"ftrace_events", FTRACE_CONFIG_EVENTS, MANY, FIELD_TEXT},
    {"atrace_categories", FTRACE_CONFIG_CATEGORIES, MANY, FIELD_TEXT},
    {"atrace_apps", FTRACE_CONFIG_APPS, MANY, FIELD_TEXT},
    {"atrace_categories_prefer_sdk", 28, MANY, FIELD_TEXT},
    {"atrace_userspace_only", 34, ONE, FIELD_BOOL},
    {"buffer_size_kb", 10, ONE, FIELD_UINT32},
    {"buffer_size_lower_bound", 27, ONE, FIELD_BOOL},
    {"drain_period_ms", 11, ONE, FIELD_UINT32},
    {"drain_buffer_percent", 29, ONE, FIELD_UINT32},
    {"compact_sched", 12, ONE, FIELD_MESSAGE, compact_sched_fields},
    {"print_filter", 22, ONE, FIELD_MESSAGE, print_filter_fields},
    {"symbolize_ksyms", 13, ONE, FIELD_BOOL},
    {"ksyms_mem_policy", 17, ONE, FIELD_ENUM, .values = config_ksyms_mem_policy},
    {"throttle_rss_stat", 15, ONE, FIELD_BOOL},
    {"denser_generic_event_encoding", 32, ONE, FIELD_BOOL},
    {"disable_generic_events", 16, ONE, FIELD_BOOL},
    {"syscall_events", 18, MANY, FIELD_TEXT},
    {"enable_function_graph", 19, ONE, FIELD_BOOL},
    {"function_filters", 20, MANY, FIELD_TEXT},
    {"function_graph_roots", 21, MANY, FIELD_TEXT},
    {"function_graph_max_depth", 33, ONE, FIELD_UINT32},
    {"kprobe_events", 30, MANY, FIELD_MESSAGE, kprobe_event_fields},
    {"preserve_ftrace_buffer", 23, ONE, FIELD_BOOL},
    {"use_monotonic_raw_clock", 24, ONE, FIELD_BOOL},
    {"instance_name", 25, ONE, FIELD_TEXT},
    {"tids_to_trace", 35, MANY, FIELD_UINT32},
    {"tracing_cpumask", 37, ONE, FIELD_TEXT},
    {0},
};

static const ConfigField process_stats_fields[] = {
    {"quirks", 1, MANY, FIELD_ENUM, .values = config_quirks},
    {"scan_all_processes_on_start", 2, ONE, FIELD_BOOL},
    {"record_thread_names", 3, ONE, FIELD_BOOL},
    {"proc_stats_poll_ms", 4, ONE, FIELD_UINT32},
    {"proc_stats_cache_ttl_ms", 6, ONE, FIELD_UINT32},
    {"scan_smaps_rollup", 10, ONE, FIELD_BOOL},
    {"record_process_age", 11, ONE, FIELD_BOOL},
    {"record_process_runtime", 12, ONE, FIELD_BOOL},
    {"record_process_dmabuf_rss", 13, ONE, FIELD_BOOL},
    {"resolve_process_fds", 9, ONE, FIELD_BOOL},
    {"skip_main_thread_message", 14, ONE, FIELD_BOOL},
    {0},
};

static const ConfigField sys_stats_fields[] = {
    {"meminfo_period_ms", 1, ONE, FIELD_UINT32},
    {"meminfo_counters", 2, MANY, FIELD_ENUM, .values = config_meminfo_counters},
    {"vmstat_period_ms", 3, ONE, FIELD_UINT32},
    {"vmstat_counters", 4, MANY, FIELD_ENUM, .values = config_vmstat_counters},
    {"stat_period_ms", 5, ONE, FIELD_UINT32},
    {"stat_counters", 6, MANY, FIELD_ENUM, .values = config_stat_counters},
    {"devfreq_period_ms", 7, ONE, FIELD_UINT32},
    {"cpufreq_period_ms", 8, ONE, FIELD_UINT32},
    {"buddyinfo_period_ms", 9, ONE, FIELD_UINT32},
    {"diskstat_period_ms", 10, ONE, FIELD_UINT32},
    {"psi_period_ms", 11, ONE, FIELD_UINT32},
    {"thermal_period_ms", 12, ONE, FIELD_UINT32},
    {"cpuidle_period_ms", 13, ONE, FIELD_UINT32},
    {"gpufreq_period_ms", 14, ONE, FIELD_UINT32},
    {"slab_period_ms", 15, ONE, FIELD_UINT32},
    {0},
};

static const ConfigField heapprofd_continuous_dump_fields[] = {
    {"dump_phase_ms", 5, ONE, FIELD_UINT32},
    {"dump_interval_ms", 6, ONE, FIELD_UINT32},
    {0},
};

static const ConfigField heapprofd_fields[] = {
    {"sampling_interval_bytes", 1, ONE, FIELD_UINT64},
    {"adaptive_sampling_shmem_threshold", 24, ONE, FIELD_UINT64},
    {"adaptive_sampling_max_sampling_interval_bytes", 25, ONE, FIELD_UINT64},
    {"process_cmdline", HEAPPROFD_CONFIG_PROCESSES, MANY, FIELD_TEXT},
    {"pid", 4, MANY, FIELD_UINT64},
    {"target_installed_by", 26, MANY, FIELD_TEXT},
    {"heaps", 20, MANY, FIELD_TEXT},
    {"exclude_heaps", 27, MANY, FIELD_TEXT},
    {"stream_allocations", 23, ONE, FIELD_BOOL},
    {"heap_sampling_intervals", 22, MANY, FIELD_UINT64},
    {"all_heaps", 21, ONE, FIELD_BOOL},
    {"all", 5, ONE, FIELD_BOOL},
    {"min_anonymous_memory_kb", 15, ONE, FIELD_UINT32},
    {"max_heapprofd_memory_kb", 16, ONE, FIELD_UINT32},
    {"max_heapprofd_cpu_secs", 17, ONE, FIELD_UINT64},
    {"skip_symbol_prefix", 7, MANY, FIELD_TEXT},
    {"continuous_dump_config", 6, ONE, FIELD_MESSAGE, heapprofd_continuous_dump_fields},
    {"shmem_size_bytes", 8, ONE, FIELD_UINT64},
    {"block_client", 9, ONE, FIELD_BOOL},
    {"block_client_timeout_us", 14, ONE, FIELD_UINT32},
    {"no_startup", 10, ONE, FIELD_BOOL},
    {"no_running", 11, ONE, FIELD_BOOL},
    {"dump_at_max", 13, ONE, FIELD_BOOL},
    {"disable_fork_teardown", 18, ONE, FIELD_BOOL},
    {"disable_vfork_detection", 19, ONE, FIELD_BOOL},
    {0},
};

static const ConfigField java_hprof_continuous_dump_fields[] = {
    {"dump_phase_ms", 1, ONE, FIELD_UINT32},
    {"dump_interval_ms", 2, ONE, FIELD_UINT32},
    {"scan_pids_only_on_start", 3, ONE, FIELD_BOOL},
    {0},
};

static const ConfigField java_hprof_fields[] = {
    {"process_cmdline", JAVA_HPROF_CONFIG_PROCESSES, MANY, FIELD_TEXT},
    {"pid", 2, MANY, FIELD_UINT64},
    {"target_installed_by", 7, MANY, FIELD_TEXT},
    {"continuous_dump_config", 3, ONE, FIELD_MESSAGE, java_hprof_continuous_dump_fields},
    {"min_anonymous_memory_kb", 4, ONE, FIELD_UINT32},
    {"min_java_heap_size_kb", 9, ONE, FIELD_UINT32},
    {"dump_smaps", 5, ONE, FIELD_BOOL},
    {"ignored_types", 6, MANY, FIELD_TEXT},
    {"dump_oome_callstack", 10, ONE, FIELD_BOOL},
    {0},
};

static const ConfigField android_power_fields[] = {
    {"battery_poll_ms", 1, ONE, FIELD_UINT32},
    {"battery_counters", 2, MANY, FIELD_ENUM, .values = config_battery_counters},
    {"collect_power_rails", 3, ONE, FIELD_BOOL},
    {"collect_energy_estimation_breakdown", 4, ONE, FIELD_BOOL},
    {"collect_entity_state_residency", 5, ONE, FIELD_BOOL},
    {0},
};

static const ConfigField android_log_fields[] = {
    {"log_ids", 1, MANY, FIELD_ENUM, .values = config_android_log_id},
    {"min_prio", 3, ONE, FIELD_ENUM, .values = config_android_log_priority},
    {"filter_tags", 4, MANY, FIELD_TEXT},
    {"preserve_log_buffer", 5, ONE, FIELD_BOOL},
    {0},
};

static const ConfigField gpu_counter_fields[] = {
    {"counter_period_ns", 1, ONE, FIELD_UINT64}, {"counter_ids", 2, MANY, FIELD_UINT32},
    {"counter_names", 6, MANY, FIELD_TEXT},      {"instrumented_sampling", 3, ONE, FIELD_BOOL},
    {"fix_gpu_clock", 4, ONE, FIELD_BOOL},       {0},
};

static const ConfigField android_game_intervention_list_fields[] = {
    {"package_name_filter", 1, MANY, FIELD_TEXT},
    {0},
};

static const ConfigField packages_list_fields[] = {
    {"package_name_filter", 1, MANY, FIELD_TEXT},
    {"package_name_regex_filter", 3, MANY, FIELD_TEXT},
    {"only_write_on_cpu_use_every_ms", 2, ONE, FIELD_UINT32},
    {0},
};

static const ConfigField tracepoint_fields[] = {
    {"name", 1, ONE, FIELD_TEXT},
    {"filter", 2, ONE, FIELD_TEXT},
    {0},
};

static const ConfigField raw_event_fields[] = {
    {"type", 1, ONE, FIELD_UINT32},    {"config", 2, ONE, FIELD_UINT64},
    {"config1", 3, ONE, FIELD_UINT64}, {"config2", 4, ONE, FIELD_UINT64},
    {"pmu_name", 5, ONE, FIELD_TEXT},  {0},
};

static const ConfigField timebase_fields[] = {
    {"frequency", 2, ONE, FIELD_UINT64},
    {"period", 1, ONE, FIELD_UINT64},
    {"poll_period_ms", 6, ONE, FIELD_UINT32},
    {"counter", 4, ONE, FIELD_ENUM, .values = config_counter},
    {"tracepoint", 3, ONE, FIELD_MESSAGE, tracepoint_fields},
    {"raw_event", 5, ONE, FIELD_MESSAGE, raw_event_fields},
    {"modifiers", 12, MANY, FIELD_ENUM, .values = config_event_modifier},
    {"timestamp_clock", 11, ONE, FIELD_ENUM, .values = config_perf_clock},
    {"name", 10, ONE, FIELD_TEXT},
    {0},
};

static const ConfigField follower_event_fields[] = {
    {"counter", 1, ONE, FIELD_ENUM, .values = config_counter},
    {"tracepoint", 2, ONE, FIELD_MESSAGE, tracepoint_fields},
    {"raw_event", 3, ONE, FIELD_MESSAGE, raw_event_fields},
    {"modifiers", 5, MANY, FIELD_ENUM, .values = config_event_modifier},
    {"name", 4, ONE, FIELD_TEXT},
    {0},
};

static const ConfigField scope_fields[] = {
    {"target_pid", 1, MANY, FIELD_INT32},
    {"target_cmdline", 2, MANY, FIELD_TEXT},
    {"exclude_pid", 3, MANY, FIELD_INT32},
    {"exclude_cmdline", 4, MANY, FIELD_TEXT},
    {"additional_cmdline_count", 5, ONE, FIELD_UINT32},
    {"process_shard_count", 6, ONE, FIELD_UINT32},
    {0},
};

static const ConfigField callstack_sampling_fields[] = {
    {"scope", 1, ONE, FIELD_MESSAGE, scope_fields},
    {"kernel_frames", 2, ONE, FIELD_BOOL},
    {"user_frames", 3, ONE, FIELD_ENUM, .values = config_unwind_mode},
    {0},
};

static const ConfigField perf_event_fields[] = {
    {"timebase", 15, ONE, FIELD_MESSAGE, timebase_fields},
    {"followers", 19, MANY, FIELD_MESSAGE, follower_event_fields},
    {"callstack_sampling", 16, ONE, FIELD_MESSAGE, callstack_sampling_fields},
    {"target_cpu", 20, MANY, FIELD_UINT32},
    {"ignore_open_failure", 21, ONE, FIELD_BOOL},
    {"cpuid", 22, MANY, FIELD_TEXT},
    {"ring_buffer_read_period_ms", 8, ONE, FIELD_UINT32},
    {"ring_buffer_pages", 3, ONE, FIELD_UINT32},
    {"max_enqueued_footprint_kb", 17, ONE, FIELD_UINT64},
    {"max_daemon_memory_kb", 13, ONE, FIELD_UINT32},
    {"remote_descriptor_timeout_ms", 9, ONE, FIELD_UINT32},
    {"unwind_state_clear_period_ms", 10, ONE, FIELD_UINT32},
    {"target_installed_by", 18, MANY, FIELD_TEXT},
    {"all_cpus", 1, ONE, FIELD_BOOL},
    {"sampling_frequency", 2, ONE, FIELD_UINT32},
    {"kernel_frames", 12, ONE, FIELD_BOOL},
    {"target_pid", 4, MANY, FIELD_INT32},
    {"target_cmdline", 5, MANY, FIELD_TEXT},
    {"exclude_pid", 6, MANY, FIELD_INT32},
    {"exclude_cmdline", 7, MANY, FIELD_TEXT},
    {"additional_cmdline_count", 11, ONE, FIELD_UINT32},
    {0},
};

static const ConfigField vulkan_memory_fields[] = {
    {"track_driver_memory_usage", 1, ONE, FIELD_BOOL},
    {"track_device_memory_usage", 2, ONE, FIELD_BOOL},
    {0},
};

static const ConfigField track_event_fields[] = {
    {"disabled_categories", 1, MANY, FIELD_TEXT},
    {"enabled_categories", 2, MANY, FIELD_TEXT},
    {"disabled_tags", 3, MANY, FIELD_TEXT},
    {"enabled_tags", 4, MANY, FIELD_TEXT},
    {"disable_incremental_timestamps", 5, ONE, FIELD_BOOL},
    {"timestamp_unit_multiplier", 6, ONE, FIELD_UINT64},
    {"filter_debug_annotations", 7, ONE, FIELD_BOOL},
    {"enable_thread_time_sampling", 8, ONE, FIELD_BOOL},
    {"thread_time_subsampling_ns", 10, ONE, FIELD_UINT64},
    {"filter_dynamic_event_names", 9, ONE, FIELD_BOOL},
    {0},
};

static const ConfigField android_polled_state_fields[] = {
    {"poll_ms", 1, ONE, FIELD_UINT32},
    {0},
};

static const ConfigField android_system_property_fields[] = {
    {"poll_ms", 1, ONE, FIELD_UINT32},
    {"property_name", 2, MANY, FIELD_TEXT},
    {0},
};

static const ConfigField system_info_fields[] = {
    {"irq_names", 1, ONE, FIELD_BOOL},
    {0},
};

static const ConfigField chrome_fields[] = {
    {"trace_config", 1, ONE, FIELD_TEXT},
    {"privacy_filtering_enabled", 2, ONE, FIELD_BOOL},
    {"convert_to_legacy_json", 3, ONE, FIELD_BOOL},
    {"json_agent_label_filter", 5, ONE, FIELD_TEXT},
    {"event_package_name_filter_enabled", 6, ONE, FIELD_BOOL},
    {0},
};

static const ConfigField network_packet_trace_fields[] = {
    {"poll_ms", 1, ONE, FIELD_UINT32},
    {"aggregation_threshold", 2, ONE, FIELD_UINT32},
    {"intern_limit", 3, ONE, FIELD_UINT32},
    {"drop_local_port", 4, ONE, FIELD_BOOL},
    {"drop_remote_port", 5, ONE, FIELD_BOOL},
    {"drop_tcp_flags", 6, ONE, FIELD_BOOL},
    {0},
};

static const ConfigField kernel_wakelocks_fields[] = {
    {"poll_ms", 1, ONE, FIELD_UINT32},
    {0},
};

static const ConfigField gpu_render_stages_fields[] = {
    {"full_loadstore", 1, ONE, FIELD_BOOL},
    {"low_overhead", 2, ONE, FIELD_BOOL},
    {"trace_metrics", 3, MANY, FIELD_TEXT},
    {0},
};

static const ConfigField cpu_per_uid_fields[] = {
    {"poll_ms", 1, ONE, FIELD_UINT32},
    {0},
};

const ConfigField config_source_fields[] = {
    {"name", SOURCE_CONFIG_NAME, ONE, FIELD_TEXT},
    {"target_buffer", 2, ONE, FIELD_UINT32},
    {"target_buffer_name", 11, ONE, FIELD_TEXT},
    {"prefer_suspend_clock_for_duration", 122, ONE, FIELD_BOOL},
    {"stop_timeout_ms", 7, ONE, FIELD_UINT32},
    {"enable_extra_guardrails", 6, ONE, FIELD_BOOL},
    {"buffer_exhausted_policy", 9, ONE, FIELD_ENUM, .values = config_buffer_exhausted_policy},
    {"ftrace_config", SOURCE_CONFIG_FTRACE, ONE, FIELD_MESSAGE, ftrace_fields},
    {"process_stats_config", 103, ONE, FIELD_MESSAGE, process_stats_fields},
    {"sys_stats_config", 104, ONE, FIELD_MESSAGE, sys_stats_fields},
    {"heapprofd_config", SOURCE_CONFIG_HEAPPROFD, ONE, FIELD_MESSAGE, heapprofd_fields},
    {"java_hprof_config", SOURCE_CONFIG_JAVA_HPROF, ONE, FIELD_MESSAGE, java_hprof_fields},
    {"android_power_config", 106, ONE, FIELD_MESSAGE, android_power_fields},
    {"android_log_config", 107, ONE, FIELD_MESSAGE, android_log_fields},
    {"gpu_counter_config", 108, ONE, FIELD_MESSAGE, gpu_counter_fields},
    {"android_game_intervention_list_config", 116, ONE, FIELD_MESSAGE,
     android_game_intervention_list_fields},
    {"packages_list_config", 109, ONE, FIELD_MESSAGE, packages_list_fields},
    {"perf_event_config", 111, ONE, FIELD_MESSAGE, perf_event_fields},
    {"vulkan_memory_config", 112, ONE, FIELD_MESSAGE, vulkan_memory_fields},
    {"track_event_config", 113, ONE, FIELD_MESSAGE, track_event_fields},
    {"android_polled_state_config", 114, ONE, FIELD_MESSAGE, android_polled_state_fields},
    {"android_system_property_config", 118, ONE, FIELD_MESSAGE, android_system_property_fields},
    {"system_info_config", 119, ONE, FIELD_MESSAGE, system_info_fields},
    {"chrome_config", 101, ONE, FIELD_MESSAGE, chrome_fields},
    {"network_packet_trace_config", 120, ONE, FIELD_MESSAGE, network_packet_trace_fields},
    {"kernel_wakelocks_config", 132, ONE, FIELD_MESSAGE, kernel_wakelocks_fields},
    {"gpu_renderstages_config", 133, ONE, FIELD_MESSAGE, gpu_render_stages_fields},
    {"cpu_per_uid_config", 137, ONE, FIELD_MESSAGE, cpu_per_uid_fields},
    {0},
};
