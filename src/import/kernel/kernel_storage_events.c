/* Reads and writes, as the file system and the flash controller report them. */
#include <stdio.h>

#include "import/kernel/kernel_event.h"

/* An event that is a list of counters for one device. */
typedef struct {
    TrackKind kind;
    uint8_t device;
    const char *names; /* From field 1 on, with "_" for the device. */
} DeviceCounters;

static const DeviceCounters f2fs_amounts = {
    {"f2fs_iostat", "f2fs_iostat.%s", TRACK_GLOBAL, true, "counter_key"},
    9,
    "write_app_buffered read_app_buffered write_app_direct read_app_direct write_app_mapped "
    "read_app_mapped read_app_total write_app_total _ read_fs_cdata write_cp_data write_cp_meta "
    "write_cp_node write_fs_data other_fs_discard read_fs_data write_gc_data write_gc_node "
    "read_fs_gdata write_fs_meta read_fs_meta write_fs_node read_fs_node",
};

static const DeviceCounters f2fs_latencies = {
    {"f2fs_iostat_latency", "f2fs_iostat_latency.%s", TRACK_GLOBAL, true, "counter_key"},
    10,
    "read_data_avg read_data_cnt read_data_peak write_async_data_avg write_async_data_cnt "
    "write_async_data_peak write_sync_data_avg write_sync_data_cnt write_sync_data_peak _ "
    "read_meta_avg read_meta_cnt read_meta_peak write_async_meta_avg write_async_meta_cnt "
    "write_async_meta_peak write_sync_meta_avg write_sync_meta_cnt write_sync_meta_peak "
    "read_node_avg read_node_cnt read_node_peak write_async_node_avg write_async_node_cnt "
    "write_async_node_peak write_sync_node_avg write_sync_node_cnt write_sync_node_peak",
};

static const TrackKind read_kind = {"android_fs", "android_fs"};
static const TrackKind queue_kind = {"ufs_command_count", "io.ufs.command.count", TRACK_GLOBAL,
                                     true};
static const TrackKind tag_kind = {"ufs_command_tag", "io.ufs.command.tag[%s]",
                                   .number_key = "ufs_tag"};
static const TrackKind gating_kind = {
    "ufs_clkgating", "io.ufs.clkgating (OFF:0/REQ_OFF/REQ_ON/ON:3)", TRACK_GLOBAL, true};

static void on_device_counters(const KernelEvent *event)
{
    const DeviceCounters *counters = event->rule;
    uint32_t device = event_u32(event, counters->device);
    Bytes names = bytes_of(counters->names);
    for (uint32_t field = 1; names.len; field++) {
        char label[64];
        Bytes name = bytes_cut_word(&names);
        snprintf(label, sizeof label, "[%u:%u].%.*s", device >> 8 & 0xff, device & 0xff,
                 BYTES_ARG(name));
        if (field != counters->device)
            trackers_count(
                event->trackers, event->ts,
                (TrackKey){&counters->kind, .label = model_intern_cstring(event->model, label)},
                (double)event_uint(event, field));
    }
}

static int64_t cookie_of_read(const KernelEvent *event, uint32_t inode, uint32_t offset)
{
    return (int64_t)hash_combine(event_uint(event, inode), event_uint(event, offset));
}

static void on_read_start(const KernelEvent *event)
{
    enum { SIZE = 1, INODE = 4, OFFSET = 5, PATH = 6 };
    Model *model = event->model;
    Arg args[] = {
        arg_text(model_intern(model, BYTES("file_path")), event_text(event, PATH)),
        arg_int(model_intern(model, BYTES("offset_start")), event_int(event, OFFSET)),
        arg_int(model_intern(model, BYTES("bytes_read_start")), event_int(event, SIZE)),
    };
    RowId track = tracks_lane_begin(event->trackers->tracks, (TrackKey){&read_kind},
                                    cookie_of_read(event, INODE, OFFSET));
    slices_begin(event->trackers->slices,
                 &(SliceEvent){event->ts, track, model_intern(model, BYTES("android_fs_data_read")),
                               NO_STR, args, COUNT_OF(args)});
}

static void on_read_end(const KernelEvent *event)
{
    enum { SIZE = 1, INODE = 2, OFFSET = 3 };
    Arg args[] = {
        arg_int(model_intern(event->model, BYTES("offset_end")), event_int(event, OFFSET)),
        arg_int(model_intern(event->model, BYTES("bytes_read_end")), event_int(event, SIZE)),
    };
    RowId track = tracks_lane_end(event->trackers->tracks, (TrackKey){&read_kind},
                                  cookie_of_read(event, INODE, OFFSET));
    slices_end(event->trackers->slices,
               &(SliceEvent){event->ts, track, .args = args, COUNT_OF(args)});
}

static const char *scsi_command_name(uint64_t opcode)
{
    static const char *const names[] = {
        [0x00] = "TEST UNIT READY",
        [0x03] = "REQUEST SENSE",
        [0x04] = "FORMAT UNIT",
        [0x08] = "READ (6)",
        [0x0a] = "WRITE (6)",
        [0x12] = "INQUIRY",
        [0x1b] = "START STOP UNIT",
        [0x1d] = "SEND DIAGNOSTIC",
        [0x25] = "READ CAPACITY (10)",
        [0x28] = "READ (10)",
        [0x2a] = "WRITE (10)",
        [0x2f] = "VERIFY",
        [0x34] = "PRE-FETCH (10)",
        [0x35] = "SYNCHRONIZE CACHE (10)",
        [0x3b] = "WRITE BUFFER",
        [0x3c] = "READ BUFFER",
        [0x42] = "UNMAP",
        [0x55] = "MODE SELECT (10)",
        [0x5a] = "MODE SENSE (10)",
        [0x88] = "READ (16)",
        [0x8a] = "WRITE (16)",
        [0x90] = "PRE-FETCH (16)",
        [0x91] = "SYNCHRONIZE CACHE (16)",
        [0x9e] = "READ CAPACITY (16)",
        [0xa0] = "REPORT LUNS",
        [0xa2] = "SECURITY PROTOCOL IN",
        [0xb5] = "SECURITY PROTOCOL OUT",
    };
    return opcode < COUNT_OF(names) && names[opcode] ? names[opcode] : "UNDEFINED";
}

static void on_flash_command(const KernelEvent *event)
{
    enum { DOORBELL = 2, OPCODE = 5, TAG = 7, GROUP = 9, STAGE = 10 };
    enum { STAGE_SENT = 0, STAGE_COMPLETE = 1 };
    Trackers *trackers = event->trackers;
    uint64_t stage = event_uint(event, STAGE);
    /* The doorbell has a bit for each command in flight, but not yet for the one being sent. */
    int in_flight = __builtin_popcount(event_u32(event, DOORBELL));
    trackers_count(trackers, event->ts, (TrackKey){&queue_kind},
                   in_flight ? in_flight : stage != STAGE_COMPLETE);

    char text[64];
    snprintf(text, sizeof text, "%03u", event_u32(event, TAG));
    TrackKey key = {&tag_kind, 0, model_intern_cstring(event->model, text), event_u32(event, TAG)};
    SliceEvent slice = {event->ts, tracks_get(trackers->tracks, key)};
    if (stage != STAGE_SENT) {
        slices_end(trackers->slices, &slice);
        return;
    }
    const char *name = scsi_command_name(event_uint(event, OPCODE));
    snprintf(text, sizeof text, "%s (GID=0x%x)", name, event_u32(event, GROUP));
    slice.name = model_intern_cstring(event->model, event_u32(event, GROUP) ? text : name);
    slices_begin(trackers->slices, &slice);
}

static void on_clock_gating(const KernelEvent *event)
{
    enum { STATE = 2 };
    /* From the kernel's off, on, turning off and turning on, to levels that rise. */
    static const double levels[] = {0, 3, 1, 2};
    uint64_t state = event_uint(event, STATE);
    trackers_count(event->trackers, event->ts, (TrackKey){&gating_kind},
                   levels[state < COUNT_OF(levels) ? state : 0]);
}

static void start(Trackers *trackers, KernelRoute *routes)
{
    (void)trackers;
    routes[FTRACE_F2FS_IOSTAT] = (KernelRoute){on_device_counters, NULL, &f2fs_amounts};
    routes[FTRACE_F2FS_IOSTAT_LATENCY] = (KernelRoute){on_device_counters, NULL, &f2fs_latencies};
    routes[FTRACE_ANDROID_FS_DATAREAD_START].handle = on_read_start;
    routes[FTRACE_ANDROID_FS_DATAREAD_END].handle = on_read_end;
    routes[FTRACE_UFSHCD_COMMAND].handle = on_flash_command;
    routes[FTRACE_UFSHCD_CLK_GATING].handle = on_clock_gating;
}

const KernelGroup kernel_storage_events = {start};
