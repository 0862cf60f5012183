/* Android's log, whose entries carry their own wall-clock times. */
#include "import/message.h"
#include "import/perfetto/module.h"
#include "model/stats.h"

enum {
    LOG_PID = 2,
    LOG_TID = 3,
    LOG_TIME = 5,
    LOG_TAG = 6,
    LOG_PRIORITY = 7,
    LOG_TEXT = 8,
    LOG_ARGS = 9
};
enum { PRIORITY_INFO = 4 };

static const Stat stat_total = {"android_log_num_total", SEVERITY_INFO, "log entries read", true};
static const Stat stat_failed = {"android_log_num_failed", SEVERITY_DATA_LOSS,
                                 "log entries that the recorder could not parse", true};
static const Stat stat_skipped = {"android_log_num_skipped", SEVERITY_INFO,
                                  "log entries left out by the configuration's filters", true};

typedef struct {
    TraceContext *trace;
    Out *text;
} Logcat;

static void *start(TraceContext *trace)
{
    Logcat *logcat = ARENA_NEW(trace->arena, Logcat);
    *logcat = (Logcat){trace, out_to_memory(trace->arena)};
    return logcat;
}

static void read_field(void *state, const Packet *packet, uint32_t field, Bytes contents)
{
    enum { ENTRIES = 1, COUNTS = 2 };
    static const Stat *const count_stats[] = {NULL, &stat_total, &stat_failed, &stat_skipped};
    TraceContext *trace = ((Logcat *)state)->trace;
    Bytes entry;
    for (ProtoReader all = proto_reader(contents); message_next_bytes(&all, ENTRIES, &entry);) {
        int64_t ts;
        if (trace_convert_time(trace, TRACE_CLOCK_REALTIME,
                               (int64_t)proto_find(entry, LOG_TIME).value, &ts))
            packet_queue(packet, ts, field, entry);
    }
    Message counts;
    message_read(&counts, proto_find(contents, COUNTS).bytes);
    for (uint32_t number = 1; number < COUNT_OF(count_stats); number++)
        if (message_has(&counts, number))
            stats_set_at(trace->model, count_stats[number], STAT_NO_INDEX,
                         message_int(&counts, number));
}

/* Entries of the binary event log have named values, each shown as " name=value". */
static void write_args(Out *out, Bytes entry)
{
    enum { NAME = 1, INTEGER = 2, REAL = 3, TEXT = 4 };
    Message arg;
    for (ProtoReader all = proto_reader(entry); message_next(&all, LOG_ARGS, &arg);) {
        if (!message_has(&arg, NAME))
            continue;
        out_printf(out, " %.*s=", BYTES_ARG(message_bytes(&arg, NAME)));
        if (message_has(&arg, TEXT))
            out_printf(out, "\"%.*s\"", BYTES_ARG(message_bytes(&arg, TEXT)));
        else if (message_has(&arg, INTEGER))
            out_int(out, message_int(&arg, INTEGER));
        else if (message_has(&arg, REAL))
            out_printf(out, "%f", message_float(&arg, REAL));
    }
}

static void replay(void *state, const Queued *queued)
{
    Logcat *logcat = state;
    Model *model = logcat->trace->model;
    Message entry;
    message_read(&entry, queued->payload);
    logcat->text->len = 0;
    out_bytes(logcat->text, message_bytes(&entry, LOG_TEXT));
    write_args(logcat->text, queued->payload);

    AndroidLogRow row = android_logs_blank();
    row.ts = queued->ts;
    row.utid = threads_get_in(logcat->trace->trackers->threads, message_u32(&entry, LOG_TID),
                              message_u32(&entry, LOG_PID));
    row.prio =
        message_uint(&entry, LOG_PRIORITY) ? message_int(&entry, LOG_PRIORITY) : PRIORITY_INFO;
    row.tag = model_intern(model, message_bytes(&entry, LOG_TAG));
    row.msg = model_intern(model, out_contents(logcat->text));
    android_logs_append(model, &row);
}

const PacketModule logcat_module = {
    .fields = {PACKET_ANDROID_LOG},
    .start = start,
    .read = read_field,
    .replay = replay,
};
