/* Counters of the whole system that the recorder polls from /proc and /sys. */
#include "codec/perfetto/system_fields.h"
#include "import/message.h"
#include "import/perfetto/module.h"
#include "model/stats.h"

enum { BYTES_PER_KB = 1024, KHZ_PER_MHZ = 1000 };

/* The kernel's names for Perfetto's keys, from key 1 on. */
static const char vmstat_names[] =
    "nr_free_pages nr_alloc_batch nr_inactive_anon nr_active_anon nr_inactive_file nr_active_file "
    "nr_unevictable nr_mlock nr_anon_pages nr_mapped nr_file_pages nr_dirty nr_writeback "
    "nr_slab_reclaimable nr_slab_unreclaimable nr_page_table_pages nr_kernel_stack nr_overhead "
    "nr_unstable nr_bounce nr_vmscan_write nr_vmscan_immediate_reclaim nr_writeback_temp "
    "nr_isolated_anon nr_isolated_file nr_shmem nr_dirtied nr_written nr_pages_scanned "
    "workingset_refault workingset_activate workingset_nodereclaim nr_anon_transparent_hugepages "
    "nr_free_cma nr_swapcache nr_dirty_threshold nr_dirty_background_threshold pgpgin pgpgout "
    "pgpgoutclean pswpin pswpout pgalloc_dma pgalloc_normal pgalloc_movable pgfree pgactivate "
    "pgdeactivate pgfault pgmajfault pgrefill_dma pgrefill_normal pgrefill_movable "
    "pgsteal_kswapd_dma pgsteal_kswapd_normal pgsteal_kswapd_movable pgsteal_direct_dma "
    "pgsteal_direct_normal pgsteal_direct_movable pgscan_kswapd_dma pgscan_kswapd_normal "
    "pgscan_kswapd_movable pgscan_direct_dma pgscan_direct_normal pgscan_direct_movable "
    "pgscan_direct_throttle pginodesteal slabs_scanned kswapd_inodesteal "
    "kswapd_low_wmark_hit_quickly kswapd_high_wmark_hit_quickly pageoutrun allocstall pgrotated "
    "drop_pagecache drop_slab pgmigrate_success pgmigrate_fail compact_migrate_scanned "
    "compact_free_scanned compact_isolated compact_stall compact_fail compact_success "
    "compact_daemon_wake unevictable_pgs_culled unevictable_pgs_scanned unevictable_pgs_rescued "
    "unevictable_pgs_mlocked unevictable_pgs_munlocked unevictable_pgs_cleared "
    "unevictable_pgs_stranded nr_zspages nr_ion_heap nr_gpu_heap allocstall_dma "
    "allocstall_movable allocstall_normal compact_daemon_free_scanned "
    "compact_daemon_migrate_scanned nr_fastrpc nr_indirectly_reclaimable nr_ion_heap_pool "
    "nr_kernel_misc_reclaimable nr_shadow_call_stack_bytes nr_shmem_hugepages nr_shmem_pmdmapped "
    "nr_unreclaimable_pages nr_zone_active_anon nr_zone_active_file nr_zone_inactive_anon "
    "nr_zone_inactive_file nr_zone_unevictable nr_zone_write_pending oom_kill pglazyfree "
    "pglazyfreed pgrefill pgscan_direct pgscan_kswapd pgskip_dma pgskip_movable pgskip_normal "
    "pgsteal_direct pgsteal_kswapd swap_ra swap_ra_hit workingset_restore allocstall_device "
    "allocstall_dma32 balloon_deflate balloon_inflate balloon_migrate cma_alloc_fail "
    "cma_alloc_success nr_file_hugepages nr_file_pmdmapped nr_foll_pin_acquired "
    "nr_foll_pin_released nr_sec_page_table_pages nr_shadow_call_stack nr_swapcached "
    "nr_throttled_written pgalloc_device pgalloc_dma32 pgdemote_direct pgdemote_kswapd pgreuse "
    "pgscan_anon pgscan_file pgskip_device pgskip_dma32 pgsteal_anon pgsteal_file "
    "thp_collapse_alloc thp_collapse_alloc_failed thp_deferred_split_page thp_fault_alloc "
    "thp_fault_fallback thp_fault_fallback_charge thp_file_alloc thp_file_fallback "
    "thp_file_fallback_charge thp_file_mapped thp_migration_fail thp_migration_split "
    "thp_migration_success thp_scan_exceed_none_pte thp_scan_exceed_share_pte "
    "thp_scan_exceed_swap_pte thp_split_page thp_split_page_failed thp_split_pmd thp_swpout "
    "thp_swpout_fallback thp_zero_page_alloc thp_zero_page_alloc_failed vma_lock_abort "
    "vma_lock_miss vma_lock_retry vma_lock_success workingset_activate_anon "
    "workingset_activate_file workingset_nodes workingset_refault_anon workingset_refault_file "
    "workingset_restore_anon workingset_restore_file ";

static const char pressure_names[] = "cpu.some cpu.full io.some io.full mem.some mem.full";

/* From field 2 of CpuTimes on. */
static const char *const cpu_time_names[] = {"user_ns",    "user_nice_ns", "system_mode_ns",
                                             "idle_ns",    "io_wait_ns",   "irq_ns",
                                             "softirq_ns", "steal_ns"};

static const TrackKind meminfo_kind = {"meminfo", "%s",          TRACK_GLOBAL,
                                       true,      "meminfo_key", .unit = "bytes"};
static const TrackKind vmstat_kind = {"vmstat", "%s", TRACK_GLOBAL, true, "vmstat_key"};
static const TrackKind pressure_kind = {"psi", "psi.%s", TRACK_GLOBAL, true, "psi_resource"};
static const TrackKind cpu_time_kind = {"cpustat", "cpu.times.%s", TRACK_OF_CPU, true,
                                        "cpustat_key"};
static const TrackKind idle_state_kind = {"cpu_idle_state", "cpuidle%o.%s", TRACK_OF_CPU, true,
                                          "state",          .unit = "us"};
static const TrackKind thermal_kind = {
    "thermal_temperature_sys", "%s", TRACK_GLOBAL, true, "thermal_zone", .unit = "C"};

static const TrackKind disk_kind = {"diskstat", "diskstat.[%s]", TRACK_GLOBAL, true, "device_name"};

static const TrackKind count_kinds[] = {
    [SYSTEM_FORKS] = {"num_forks", "num_forks", TRACK_GLOBAL, true},
    [SYSTEM_IRQ_TOTAL] = {"num_irq_total", "num_irq_total", TRACK_GLOBAL, true},
    [SYSTEM_IRQS] = {"num_irq", "num_irq (id: %n)", TRACK_GLOBAL, true, .number_key = "irq"},
    [SYSTEM_SOFTIRQ_TOTAL] = {"num_softirq_total", "num_softirq_total", TRACK_GLOBAL, true},
    [SYSTEM_SOFTIRQS] = {"num_softirq", "num_softirq (id: %n)", TRACK_GLOBAL, true,
                         .number_key = "irq"},
};

static const Stat stat_unknown_key = {"sys_stats_unknown_keys", SEVERITY_INFO,
                                      "system counters of a kind newer than Sonde"};

typedef VEC(Bytes) Names;

/* Reads, writes, discards and flushes: how much of each since boot, and in how many ms. */
enum { DISK_OPERATIONS = 4, DISK_FLUSHES = 3 };

typedef struct {
    uint64_t amounts[DISK_OPERATIONS], times[DISK_OPERATIONS];
} DiskTotals;

typedef struct {
    Trackers *trackers;
    IntMap disks; /* From a name to its DiskTotals. */
    Names meminfo, vmstat, pressures;
    int64_t ts; /* Of the poll being read. */
} SystemStats;

static Names split_names(Arena *arena, const char *text)
{
    Names names = {0};
    Bytes rest = bytes_of(text);
    for (Bytes name = bytes_cut_word(&rest); name.len; name = bytes_cut_word(&rest))
        VEC_PUSH(arena, &names, name);
    return names;
}

static void *start(TraceContext *trace)
{
    SystemStats *system = ARENA_NEW(trace->arena, SystemStats);
    system->trackers = trace->trackers;
    system->meminfo = split_names(trace->arena, MEMINFO_NAMES);
    system->vmstat = split_names(trace->arena, vmstat_names);
    system->pressures = split_names(trace->arena, pressure_names);
    return system;
}

static void count(const SystemStats *system, const TrackKind *kind, uint32_t owner, Bytes label,
                  double value)
{
    StrId name = label.ptr ? model_intern(system->trackers->model, label) : NO_STR;
    trackers_count(system->trackers, system->ts, (TrackKey){kind, owner, name}, value);
}

static void count_keyed(const SystemStats *system, const TrackKind *kind, const Names *names,
                        const Message *entry, double scale)
{
    uint64_t index = message_uint(entry, SYSTEM_KEY) - 1;
    if (index < names->len)
        count(system, kind, 0, names->items[index],
              (double)message_uint(entry, SYSTEM_VALUE) * scale);
    else
        stats_add(system->trackers->model, &stat_unknown_key, 1);
}

static void count_of_disk(const SystemStats *system, StrId disk, const char *what, const char *unit,
                          double value)
{
    Trackers *trackers = system->trackers;
    Model *model = trackers->model;
    RowId track =
        tracks_get(trackers->tracks, (TrackKey){.kind = &disk_kind,
                                                .label = disk,
                                                .number = model_intern_cstring(model, what).index});
    if (!track_unit(model, track).index) {
        const char *name = arena_printf(trackers->arena, "%s.%s",
                                        model_cstring(model, track_name(model, track)), what);
        track_set_name(model, track, model_intern_cstring(model, name));
        track_set_unit(model, track, model_intern_cstring(model, unit));
    }
    counters_add(model, system->ts, track, value);
}

/* The counters are what was done since the poll before. */
static void read_disk(SystemStats *system, const Message *entry)
{
    enum { FIRST_AMOUNT = 2, SECTORS_PER_MB = 2048, MS_PER_SECOND = 1000 };
    static const char *const names[DISK_OPERATIONS][2] = {{"read_amount", "read_throughput"},
                                                          {"write_amount", "write_throughput"},
                                                          {"discard_amount", "discard_throughput"},
                                                          {"flush_amount", "flush_time"}};
    StrId disk = model_intern(system->trackers->model, message_bytes(entry, SYSTEM_KEY));
    bool is_first;
    uint64_t *slot = intmap_slot(system->trackers->arena, &system->disks, disk.index, &is_first);
    if (is_first)
        *slot = (uintptr_t)ARENA_NEW(system->trackers->arena, DiskTotals);
    DiskTotals *totals = (DiskTotals *)(uintptr_t)*slot;
    for (uint32_t i = 0; i < DISK_OPERATIONS; i++) {
        uint64_t amount = message_uint(entry, FIRST_AMOUNT + 2 * i);
        uint64_t time = message_uint(entry, FIRST_AMOUNT + 2 * i + 1);
        double done = (double)(int64_t)(amount - totals->amounts[i]), mb = done / SECTORS_PER_MB;
        double ms = (double)(int64_t)(time - totals->times[i]);
        totals->amounts[i] = amount;
        totals->times[i] = time;
        if (!is_first && i == DISK_FLUSHES) {
            count_of_disk(system, disk, names[i][0], "count", done);
            count_of_disk(system, disk, names[i][1], "ms", ms);
        } else if (!is_first) {
            count_of_disk(system, disk, names[i][0], "MB", mb);
            count_of_disk(system, disk, names[i][1], "MB/s", ms > 0 ? mb * MS_PER_SECOND / ms : 0);
        }
    }
}

static void read_entry(SystemStats *system, const ProtoField *field)
{
    enum { SYSTEM_DISKS = 13, ZONE_TYPE = 3 };
    Message entry, state;
    message_read(&entry, field->bytes);
    double value = (double)message_uint(&entry, SYSTEM_VALUE);
    switch (field->number) {
    case SYSTEM_MEMINFO:
        count_keyed(system, &meminfo_kind, &system->meminfo, &entry, BYTES_PER_KB);
        break;
    case SYSTEM_VMSTAT:
        count_keyed(system, &vmstat_kind, &system->vmstat, &entry, 1);
        break;
    case SYSTEM_PRESSURES:
        count_keyed(system, &pressure_kind, &system->pressures, &entry, 1);
        break;
    case SYSTEM_CPU_TIMES:
        for (uint32_t i = 0; i < COUNT_OF(cpu_time_names); i++)
            count(system, &cpu_time_kind, message_u32(&entry, SYSTEM_KEY),
                  bytes_of(cpu_time_names[i]), (double)message_uint(&entry, SYSTEM_VALUE + i));
        break;
    case SYSTEM_IRQS:
    case SYSTEM_SOFTIRQS:
        trackers_count(
            system->trackers, system->ts,
            (TrackKey){&count_kinds[field->number], .number = message_u32(&entry, SYSTEM_KEY)},
            value);
        break;
    case SYSTEM_DEVICE_FREQUENCIES:
        count(system, &track_kind_clock_frequency, 0, message_bytes(&entry, SYSTEM_KEY), value);
        break;
    case SYSTEM_DISKS:
        read_disk(system, &entry);
        break;
    case SYSTEM_THERMAL_ZONES:
        count(system, &thermal_kind, 0, message_bytes(&entry, ZONE_TYPE), value);
        break;
    case SYSTEM_IDLE_STATES:
        for (ProtoReader all = proto_reader(field->bytes);
             message_next(&all, SYSTEM_VALUE, &state);)
            count(system, &idle_state_kind, message_u32(&entry, SYSTEM_KEY),
                  message_bytes(&state, SYSTEM_KEY), (double)message_uint(&state, SYSTEM_VALUE));
        break;
    default:
        break;
    }
}

static void replay(void *state, const Queued *queued)
{
    SystemStats *system = state;
    system->ts = queued->ts;
    ProtoReader reader = proto_reader(queued->payload);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.type == PROTO_BYTES)
            read_entry(system, &field);
        else if (field.number == SYSTEM_FORKS || field.number == SYSTEM_IRQ_TOTAL ||
                 field.number == SYSTEM_SOFTIRQ_TOTAL)
            count(system, &count_kinds[field.number], 0, (Bytes){0}, (double)field.value);
    }
    uint64_t value;
    MessageInts cpus = message_ints(queued->payload, SYSTEM_CPU_FREQUENCIES);
    for (uint32_t cpu = 0; message_next_int(&cpus, &value); cpu++)
        count(system, &track_kind_cpu_frequency, cpu, (Bytes){0}, (double)value);
    MessageInts gpus = message_ints(queued->payload, SYSTEM_GPU_FREQUENCIES);
    for (uint32_t gpu = 0; message_next_int(&gpus, &value); gpu++)
        count(system, &track_kind_gpu_frequency, gpu, (Bytes){0}, (double)value * KHZ_PER_MHZ);
}

const PacketModule system_stats_module = {
    .fields = {PACKET_SYS_STATS},
    .start = start,
    .replay = replay,
};
