/* How a relayed machine's clocks differ from its host's. The relay reads its clocks and then has
 * the host read its own, twice in each round. The delay is taken to be the same each way. */
#include "import/message.h"
#include "import/perfetto/module.h"
#include "model/notes.h"
#include "model/whole.h"

enum { EXCHANGES = 1, EXCHANGE_OWN = 2, EXCHANGE_HOST = 3 };
enum { CLOCK_LIMIT = TRACE_CLOCK_BOOTTIME + 1 };
#define ROUND_INTERVAL_NS INT64_C(30000000000)

/* By clock; zero if it was not read. */
typedef struct {
    int64_t own[CLOCK_LIMIT], host[CLOCK_LIMIT];
} Exchange;

/* The sum is of distances from the first, so that it stays small. */
typedef struct {
    int64_t first, sum, count;
} Mean;

static void read_clocks(Bytes snapshot, int64_t values[CLOCK_LIMIT])
{
    Message clock;
    for (ProtoReader all = proto_reader(snapshot); message_next(&all, SNAPSHOT_CLOCKS, &clock);)
        if (message_uint(&clock, READING_CLOCK) < CLOCK_LIMIT)
            values[message_uint(&clock, READING_CLOCK)] = message_int(&clock, READING_VALUE);
}

static void add_snapshot(Clocks *clocks, const Exchange *exchange)
{
    ClockReading readings[CLOCK_LIMIT];
    size_t count = 0;
    for (uint32_t clock = 1; clock < CLOCK_LIMIT; clock++)
        if (exchange->own[clock])
            readings[count++] = (ClockReading){.clock = clock, .value = exchange->own[clock]};
    clocks_add_snapshot(clocks, readings, count);
}

static int64_t halfway(int64_t earlier, int64_t later)
{
    return wrapping_add(earlier, wrapping_sub(later, earlier) / 2);
}

static void add_estimate(Mean *mean, int64_t ahead)
{
    if (mean->count++ == 0)
        mean->first = ahead;
    mean->sum = wrapping_add(mean->sum, wrapping_sub(ahead, mean->first));
}

/* Each of the two middle readings lies halfway between the other machine's. */
static void estimate(Mean means[CLOCK_LIMIT], const Exchange *a, const Exchange *b)
{
    int64_t apart = wrapping_sub(b->own[TRACE_CLOCK_BOOTTIME], a->own[TRACE_CLOCK_BOOTTIME]);
    for (size_t c = 1; c < CLOCK_LIMIT && apart >= 0 && apart < ROUND_INTERVAL_NS; c++) {
        if (!a->own[c] || !a->host[c] || !b->own[c] || !b->host[c])
            continue;
        add_estimate(&means[c], wrapping_sub(halfway(a->own[c], b->own[c]), a->host[c]));
        add_estimate(&means[c], wrapping_sub(b->own[c], halfway(a->host[c], b->host[c])));
    }
}

static void read_sync(void *state, const Packet *packet, uint32_t field, Bytes contents)
{
    (void)packet, (void)field;
    TraceContext *trace = state;
    Mean means[CLOCK_LIMIT] = {0};
    Exchange previous = {0};
    Message both;
    for (ProtoReader all = proto_reader(contents); message_next(&all, EXCHANGES, &both);) {
        Exchange exchange = {0};
        read_clocks(message_bytes(&both, EXCHANGE_OWN), exchange.own);
        read_clocks(message_bytes(&both, EXCHANGE_HOST), exchange.host);
        add_snapshot(trace->clocks, &exchange);
        estimate(means, &previous, &exchange);
        previous = exchange;
    }
    for (unsigned clock = 1; clock < CLOCK_LIMIT; clock++) {
        Mean mean = means[clock];
        if (mean.count)
            notes_set_int(trace->model,
                          arena_printf(trace->arena, METADATA_AHEAD_OF_HOST "%u", clock),
                          wrapping_add(mean.first, mean.sum / mean.count));
    }
}

const PacketModule remote_clock_module = {.fields = {PACKET_REMOTE_CLOCKS}, .read = read_sync};
