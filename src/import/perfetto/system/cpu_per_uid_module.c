/* The CPU time of each Unix user on each cluster of cores, in milliseconds. */
#include "import/message.h"
#include "import/perfetto/module.h"

/* A uid is a profile's number times UIDS_PER_PROFILE, plus an app's. */
enum { UIDS_PER_PROFILE = 100000, FIRST_APP = 10000, FIRST_ISOLATED = 90000 };

/* In both, the key's owner is the cluster. */
static const TrackKind user_kind = {"android_cpu_per_uid", "CPU for UID %n CL%o", TRACK_GLOBAL,
                                    true, .number_key = "uid"};
static const TrackKind sum_kind = {"android_cpu_per_uid_totals", "CPU for %s CL%o", TRACK_GLOBAL,
                                   true, "type"};

/* A writer's first packet has the totals since boot, and the later ones what they gained. */
typedef struct {
    uint32_t cluster_count;
    IntMap totals; /* By uid and cluster. */
} Writer;

typedef struct {
    TraceContext *trace;
    bool has_polled;
    IntMap latest; /* Totals by uid and cluster, from any writer. */
    IntMap sums;   /* By track: the gains of several users since the first poll. */
    VEC(RowId) changed_sums;
    IntMap is_changed;
} CpuPerUid;

static void *start(TraceContext *trace)
{
    CpuPerUid *users = ARENA_NEW(trace->arena, CpuPerUid);
    users->trace = trace;
    return users;
}

static void add_to_sum(CpuPerUid *users, TrackKey key, uint64_t gain)
{
    Arena *arena = users->trace->arena;
    RowId track = tracks_get(users->trace->trackers->tracks, key);
    *intmap_slot(arena, &users->sums, track, NULL) += gain;
    bool is_first;
    intmap_slot(arena, &users->is_changed, track, &is_first);
    if (is_first)
        VEC_PUSH(arena, &users->changed_sums, track);
}

static void add_total(CpuPerUid *users, int64_t ts, uint32_t uid, uint32_t cluster, uint64_t total)
{
    TraceContext *trace = users->trace;
    bool is_new;
    uint64_t *latest =
        intmap_slot(trace->arena, &users->latest, intmap_pair(uid, cluster), &is_new);
    bool has_changed = is_new || total != *latest;
    uint64_t gain = users->has_polled && total > *latest ? total - *latest : 0;
    *latest = total;

    uint32_t app = uid % UIDS_PER_PROFILE;
    StrId group = model_intern_cstring(trace->model, app < FIRST_APP ? "System" : "Apps");
    add_to_sum(users, (TrackKey){.kind = &sum_kind, .owner = cluster, .label = group}, gain);
    TrackKey key = {.kind = &user_kind, .owner = cluster, .number = uid};
    if (app < FIRST_ISOLATED) {
        if (has_changed)
            trackers_count(trace->trackers, ts, key, (double)total);
        return;
    }
    /* Each isolated process has a uid of its own, so a profile's share one track. */
    key.number = uid - app + FIRST_ISOLATED;
    add_to_sum(users, key, gain);
}

static void replay(void *state, const Queued *queued)
{
    enum { CLUSTER_COUNT = 1, UIDS = 2, TIMES = 3 };
    CpuPerUid *users = state;
    Writer *writer = sequence_state(queued->sequence, users, sizeof *writer);
    ProtoField cluster_count = proto_find(queued->payload, CLUSTER_COUNT);
    if (cluster_count.number)
        writer->cluster_count = (uint32_t)cluster_count.value;
    if (writer->cluster_count == 0)
        return;

    MessageInts times = message_ints(queued->payload, TIMES);
    uint64_t uid, time;
    for (MessageInts uids = message_ints(queued->payload, UIDS); message_next_int(&uids, &uid);) {
        for (uint32_t cluster = 0;
             cluster < writer->cluster_count && message_next_int(&times, &time); cluster++) {
            uint64_t *total = intmap_slot(users->trace->arena, &writer->totals,
                                          intmap_pair((uint32_t)uid, cluster), NULL);
            *total += time;
            add_total(users, queued->ts, (uint32_t)uid, cluster, *total);
        }
    }
    for (size_t i = 0; i < users->changed_sums.len; i++) {
        RowId track = users->changed_sums.items[i];
        counters_add(users->trace->model, queued->ts, track,
                     (double)intmap_get(&users->sums, track, 0));
        intmap_remove(&users->is_changed, track);
    }
    users->changed_sums.len = 0;
    users->has_polled = true;
}

const PacketModule cpu_per_uid_module = {
    .fields = {PACKET_CPU_PER_UID},
    .start = start,
    .replay = replay,
};
