/* statsd's atoms, as instants. Android defines over a thousand kinds. Only that of the job
 * scheduler has its names here; the others keep their numbers. */
#include "import/arg_writer.h"
#include "import/perfetto/module.h"

enum { ATOM_JOB_STATE = 8 };
#define JOB_STATE_NAME "scheduled_job_state_changed"

static const TrackKind atoms_kind = {"statsd_atoms", "Statsd Atoms"};

static const Words job_states = {.names = "FINISHED STARTED SCHEDULED CANCELLED"};
static const Words internal_reasons = {
    .prefix = "INTERNAL_STOP_REASON_",
    .names = "UNKNOWN CANCELLED CONSTRAINTS_NOT_SATISFIED PREEMPT TIMEOUT DEVICE_IDLE "
             "DEVICE_THERMAL RESTRICTED_BUCKET UNINSTALL DATA_CLEARED RTC_UPDATED "
             "SUCCESSFUL_FINISH USER_UI_STOP ANR TIMEOUT_ABANDONED",
    .first = -1};
static const Words public_reasons = {
    .prefix = "STOP_REASON_",
    .names = "UNDEFINED CANCELLED_BY_APP PREEMPT TIMEOUT DEVICE_STATE CONSTRAINT_BATTERY_NOT_LOW "
             "CONSTRAINT_CHARGING CONSTRAINT_CONNECTIVITY CONSTRAINT_DEVICE_IDLE "
             "CONSTRAINT_STORAGE_NOT_LOW QUOTA BACKGROUND_RESTRICTION APP_STANDBY USER "
             "SYSTEM_PROCESSING ESTIMATED_APP_LAUNCH_TIME_CHANGED TIMEOUT_ABANDONED"};
static const Words buckets = {
    .names = "UNKNOWN ACTIVE WORKING_SET FREQUENT RARE NEVER RESTRICTED EXEMPTED", .first = -1};
static const Words process_states = {
    .prefix = "PROCESS_STATE_",
    .names = "UNKNOWN_TO_PROTO UNKNOWN PERSISTENT PERSISTENT_UI TOP FOREGROUND_SERVICE "
             "BOUND_FOREGROUND_SERVICE IMPORTANT_FOREGROUND IMPORTANT_BACKGROUND "
             "TRANSIENT_BACKGROUND BACKUP SERVICE RECEIVER TOP_SLEEPING HEAVY_WEIGHT HOME "
             "LAST_ACTIVITY CACHED_ACTIVITY CACHED_ACTIVITY_CLIENT CACHED_RECENT CACHED_EMPTY "
             "NONEXISTENT BOUND_TOP",
    .first = 998};

static const NamedField attribution_fields[] = {{1, "uid"}, {2, "tag", FORM_TEXT}, {0}};
static const NamedField job_fields[] = {
    {1, "attribution_node", FORM_MESSAGE, true, attribution_fields},
    {2, "job_name", FORM_TEXT},
    {3, "state", FORM_WORD, .words = &job_states},
    {4, "internal_stop_reason", FORM_WORD, .words = &internal_reasons},
    {5, "standby_bucket", FORM_WORD, .words = &buckets},
    {6, "job_id"},
    {7, "has_charging_constraint", FORM_BOOL},
    {8, "has_battery_not_low_constraint", FORM_BOOL},
    {9, "has_storage_not_low_constraint", FORM_BOOL},
    {10, "has_timing_delay_constraint", FORM_BOOL},
    {11, "has_deadline_constraint", FORM_BOOL},
    {12, "has_idle_constraint", FORM_BOOL},
    {13, "has_connectivity_constraint", FORM_BOOL},
    {14, "has_content_trigger_constraint", FORM_BOOL},
    {15, "is_requested_expedited_job", FORM_BOOL},
    {16, "is_running_as_expedited_job", FORM_BOOL},
    {17, "public_stop_reason", FORM_WORD, .words = &public_reasons},
    {18, "is_prefetch", FORM_BOOL},
    {19, "requested_priority"},
    {20, "effective_priority"},
    {21, "num_previous_attempts"},
    {22, "deadline_ms"},
    {31, "job_start_latency_ms"},
    {32, "is_requested_as_user_initiated_job", FORM_BOOL},
    {33, "is_running_as_user_initiated_job", FORM_BOOL},
    {34, "is_periodic", FORM_BOOL},
    {35, "delay_ms"},
    {38, "num_uncompleted_work_items"},
    {39, "proc_state", FORM_WORD, .words = &process_states},
    {47, "has_flex_constraint", FORM_BOOL},
    {0},
};

typedef struct {
    TraceContext *trace;
    ArgWriter args;
} Statsd;

static void *start(TraceContext *trace)
{
    Statsd *statsd = ARENA_NEW(trace->arena, Statsd);
    *statsd = (Statsd){.trace = trace, .args = arg_writer_new(trace->arena, trace->model)};
    return statsd;
}

static void read_atoms(void *state, const Packet *packet, uint32_t field, Bytes contents)
{
    enum { ATOMS = 1, TIMES = 2 };
    const Statsd *statsd = state;
    MessageInts times = message_ints(contents, TIMES);
    Bytes atom;
    for (ProtoReader all = proto_reader(contents); message_next_bytes(&all, ATOMS, &atom);) {
        uint64_t time;
        int64_t ts = packet->ts;
        if (!message_next_int(&times, &time) ||
            trace_convert_time(statsd->trace, TRACE_CLOCK_BOOTTIME, (int64_t)time, &ts))
            packet_queue(packet, ts, field, atom);
    }
}

/* Atoms hold floats, and no fixed integers. */
static void add_numbered_fields(ArgWriter *args, Bytes atom)
{
    ProtoReader reader = proto_reader(atom);
    for (ProtoField field; proto_next(&reader, &field);) {
        StrId key = arg_writer_format(args, "field_%u", field.number);
        Arg arg = field.type == PROTO_BYTES ? arg_text(key, model_intern(args->model, field.bytes))
                  : field.type == PROTO_VARINT ? arg_int(key, (int64_t)field.value)
                                               : arg_real(key, proto_real(&field));
        VEC_PUSH(args->arena, &args->list, arg);
    }
}

static void replay(void *state, const Queued *queued)
{
    Statsd *statsd = state;
    ArgWriter *args = &statsd->args;
    Trackers *trackers = statsd->trace->trackers;
    ProtoReader reader = proto_reader(queued->payload);
    ProtoField atom;
    if (!proto_next(&reader, &atom))
        return;
    if (atom.number == ATOM_JOB_STATE)
        arg_writer_fields(args, JOB_STATE_NAME, job_fields, atom.bytes);
    else
        add_numbered_fields(args, atom.bytes);
    StrId name = atom.number == ATOM_JOB_STATE ? model_intern(args->model, BYTES(JOB_STATE_NAME))
                                               : arg_writer_format(args, "atom_%u", atom.number);
    SliceEvent slice = arg_writer_slice(
        args, queued->ts, tracks_get(trackers->tracks, (TrackKey){.kind = &atoms_kind}), name);
    slices_complete(trackers->slices, &slice, 0);
}

const PacketModule statsd_module = {
    .fields = {PACKET_STATSD}, .start = start, .read = read_atoms, .replay = replay};
