/* The other tracing sessions that ran during this one, each as a track of states. */
#include "import/message.h"
#include "import/perfetto/module.h"
#include "model/stats.h"

/* ConcurrentSessionEvent */
enum { SESSION_STATE = 1, SESSION_NAME, SESSION_ID, SESSION_UID, SESSION_SOURCE_COUNT };
enum { DISABLED = 1, CLONED = 5 };

static const char *const state_names[] = {
    NULL, "DISABLED", "CONFIGURED", "STARTED", "DISABLING_WAITING_STOP_ACKS", "CLONED_READ_ONLY"};

static const Stat stat_unknown_state = {
    .name = "concurrent_session_event_unknown_state",
    .severity = SEVERITY_INFO,
    .description = "states of other tracing sessions that Sonde does not know",
};

static const TrackKind session_kind = {.type = "concurrent_tracing_sessions",
                                       .name = "Session %n",
                                       .number_key = "session_id",
                                       .is_state = true};

static RowId track_of(TraceContext *trace, const Message *event)
{
    Model *model = trace->model;
    RowId first_new = track_row_count(model);
    TrackKey key = {.kind = &session_kind, .number = message_int(event, SESSION_ID)};
    RowId track = tracks_get(trace->trackers->tracks, key);
    if (track == first_new) {
        Bytes name = message_bytes(event, SESSION_NAME);
        const char *whole =
            arena_printf(trace->arena, "%.*s%s",
                         BYTES_ARG(name.len ? name : model_text(model, track_name(model, track))),
                         message_uint(event, SESSION_STATE) == CLONED ? " (clone)" : "");
        track_set_name(model, track, model_intern_cstring(model, whole));
    }
    return track;
}

static void replay(void *state, const Queued *queued)
{
    TraceContext *trace = state;
    Model *model = trace->model;
    Message event;
    message_read(&event, queued->payload);
    uint64_t code = message_uint(&event, SESSION_STATE);
    StrId value = message_name(model, code, state_names, COUNT_OF(state_names));
    if (!value.index) {
        stats_add(model, &stat_unknown_state, 1);
        return;
    }
    Arg args[] = {
        arg_int(model_intern(model, BYTES("consumer_uid")), message_i32(&event, SESSION_UID)),
        arg_int(model_intern(model, BYTES("num_data_sources")),
                message_u32(&event, SESSION_SOURCE_COUNT)),
    };
    StateChange change = {.ts = queued->ts,
                          .track = track_of(trace, &event),
                          .value = value,
                          .args = args_store(model, args, COUNT_OF(args))};
    states_change(trace->trackers->states, &change);
    if (code == DISABLED) { /* Nothing follows it. */
        change.value = NO_STR;
        states_change(trace->trackers->states, &change);
    }
}

const PacketModule other_sessions_module = {.fields = {PACKET_OTHER_SESSION}, .replay = replay};
