/* The CPU time of each Unix user on each cluster of cores, in milliseconds. */
#include "import/message.h"
#include "import/perfetto/system/polled_totals.h"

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

/* The gains of several users since the first poll. */
typedef struct {
    Total total;
    bool is_in_poll;
} Sum;

typedef struct {
    TraceContext *trace;
    bool has_polled;
    IntMap latest; /* Totals by uid and cluster, from any writer. */
    VEC(Sum) sums;
    IntMap sum_numbers; /* By the first of their uids, and cluster. */
    VEC(size_t) sums_in_poll;
    PolledTotals polled_users, polled_sums;
} CpuPerUid;

static void *start(TraceContext *trace)
{
    CpuPerUid *users = ARENA_NEW(trace->arena, CpuPerUid);
    users->trace = trace;
    return users;
}

static void add_to_sum(CpuPerUid *users, TrackKey key, uint32_t first_uid, uint64_t gain)
{
    Arena *arena = users->trace->arena;
    bool is_new;
    uint64_t *number =
        intmap_slot(arena, &users->sum_numbers, intmap_pair(first_uid, key.owner), &is_new);
    if (is_new) {
        *number = users->sums.len;
        VEC_PUSH(arena, &users->sums, ((Sum){.total.track = key}));
    }
    Sum *sum = &users->sums.items[*number];
    sum->total.value += (double)gain;
    if (!sum->is_in_poll)
        VEC_PUSH(arena, &users->sums_in_poll, (size_t)*number);
    sum->is_in_poll = true;
}

static void add_total(CpuPerUid *users, const Packet *packet, uint32_t uid, uint32_t cluster,
                      uint64_t total)
{
    TraceContext *trace = users->trace;
    uint64_t *latest = intmap_slot(trace->arena, &users->latest, intmap_pair(uid, cluster), NULL);
    uint64_t gain = users->has_polled && total > *latest ? total - *latest : 0;
    *latest = total;

    uint32_t app = uid % UIDS_PER_PROFILE;
    StrId group = model_intern_cstring(trace->model, app < FIRST_APP ? "System" : "Apps");
    add_to_sum(users, (TrackKey){.kind = &sum_kind, .owner = cluster, .label = group},
               app < FIRST_APP ? 0 : FIRST_APP, gain);
    TrackKey key = {.kind = &user_kind, .owner = cluster, .number = uid};
    if (app < FIRST_ISOLATED) {
        polled_totals_report(trace->arena, &users->polled_users, packet, intmap_pair(uid, cluster),
                             (Total){key, (double)total});
        return;
    }
    /* Each isolated process has a uid of its own, so a profile's share one track. */
    key.number = uid - app + FIRST_ISOLATED;
    add_to_sum(users, key, (uint32_t)key.number, gain);
}

static void read_poll(void *state, const Packet *packet, uint32_t field, Bytes contents)
{
    enum { CLUSTER_COUNT = 1, UIDS = 2, TIMES = 3 };
    (void)field;
    CpuPerUid *users = state;
    Writer *writer = sequence_state(packet->sequence, users, sizeof *writer);
    ProtoField cluster_count = proto_find(contents, CLUSTER_COUNT);
    if (cluster_count.number)
        writer->cluster_count = (uint32_t)cluster_count.value;
    if (writer->cluster_count == 0)
        return;

    MessageInts times = message_ints(contents, TIMES);
    uint64_t uid, time;
    for (MessageInts uids = message_ints(contents, UIDS); message_next_int(&uids, &uid);) {
        for (uint32_t cluster = 0;
             cluster < writer->cluster_count && message_next_int(&times, &time); cluster++) {
            uint64_t *total = intmap_slot(users->trace->arena, &writer->totals,
                                          intmap_pair((uint32_t)uid, cluster), NULL);
            *total += time;
            add_total(users, packet, (uint32_t)uid, cluster, *total);
        }
    }
    for (size_t i = 0; i < users->sums_in_poll.len; i++) {
        size_t number = users->sums_in_poll.items[i];
        Sum *sum = &users->sums.items[number];
        polled_totals_report(users->trace->arena, &users->polled_sums, packet, number, sum->total);
        sum->is_in_poll = false;
    }
    users->sums_in_poll.len = 0;
    polled_totals_end_poll(&users->polled_users, packet);
    polled_totals_end_poll(&users->polled_sums, packet);
    users->has_polled = true;
}

static void replay(void *state, const Queued *queued)
{
    const CpuPerUid *users = state;
    const Total *total = (const void *)queued->payload.ptr;
    trackers_count(users->trace->trackers, queued->ts, total->track, total->value);
}

const PacketModule cpu_per_uid_module = {
    .fields = {PACKET_CPU_PER_UID},
    .start = start,
    .read = read_poll,
    .replay = replay,
};
