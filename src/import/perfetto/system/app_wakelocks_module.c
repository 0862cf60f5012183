/* Each wakelock that Android's power service granted, with its owner. */
#include "base/hash.h"
#include "import/message.h"
#include "import/perfetto/module.h"
#include "model/stats.h"

enum { INTERNED_WAKELOCKS = 42 };
enum { RELEASED, ACQUIRED };

static const TrackKind wakelock_kind = {"app_wakelock_events", "app_wakelock_events"};

static const Stat stat_unknown = {"app_wakelock_unknown_id", SEVERITY_ERROR,
                                  "events of wakelocks that the trace does not describe"};

static void read_bundle(void *state, const Packet *packet, uint32_t field, Bytes bundle)
{
    (void)field;
    enum { IDS = 1, TIMES = 2 };
    TraceContext *trace = state;
    MessageInts ids = message_ints(bundle, IDS), times = message_ints(bundle, TIMES);
    /* A time counts from the packet's, and its lowest bit says what happened. */
    for (uint64_t id, time; message_next_int(&ids, &id) && message_next_int(&times, &time);) {
        const Interned *wakelock = sequence_find(packet->sequence, INTERNED_WAKELOCKS, id);
        if (wakelock)
            packet_queue(packet, wrapping_add(packet->ts, (int64_t)(time >> 1)),
                         time & 1 ? ACQUIRED : RELEASED, wakelock->message);
        else
            stats_add(trace->model, &stat_unknown, 1);
    }
}

static void replay(void *state, const Queued *queued)
{
    enum { TAG = 2, FLAGS, OWNER_PID, OWNER_UID, WORK_UID, FIELD_LIMIT };
    static const char *const keys[] = {[FLAGS] = "flags",
                                       [OWNER_PID] = "owner_pid",
                                       [OWNER_UID] = "owner_uid",
                                       [WORK_UID] = "work_uid"};
    TraceContext *trace = state;
    Message wakelock;
    message_read(&wakelock, queued->payload);
    /* Nothing but their descriptions ties a release to the acquisition. */
    uint64_t cookie = hash_bytes(message_bytes(&wakelock, TAG));
    Arg args[FIELD_LIMIT];
    size_t count = 0;
    for (uint32_t field = FLAGS; field < FIELD_LIMIT; field++) {
        cookie = hash_combine(cookie, message_u32(&wakelock, field));
        if (field == FLAGS || message_has(&wakelock, field))
            args[count++] = arg_int(model_intern_cstring(trace->model, keys[field]),
                                    message_i32(&wakelock, field));
    }
    Trackers *trackers = trace->trackers;
    TrackKey key = {&wakelock_kind};
    if (queued->tag == RELEASED) {
        RowId track = tracks_lane_end(trackers->tracks, key, (int64_t)cookie);
        slices_end(trackers->slices, &(SliceEvent){queued->ts, track});
        return;
    }
    RowId track = tracks_lane_begin(trackers->tracks, key, (int64_t)cookie);
    StrId name = model_intern(trace->model, message_bytes(&wakelock, TAG));
    slices_begin(trackers->slices, &(SliceEvent){queued->ts, track, name, NO_STR, args, count});
}

const PacketModule app_wakelocks_module = {
    .fields = {PACKET_APP_WAKELOCKS}, .read = read_bundle, .replay = replay};
