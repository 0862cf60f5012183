#include "import/perfetto/system/polled_totals.h"

static void queue(const Packet *packet, int64_t ts, Total total)
{
    packet_queue(packet, ts, 0, (Bytes){(const uint8_t *)&total, sizeof total});
}

void polled_totals_report(Arena *arena, PolledTotals *totals, const Packet *packet, uint64_t id,
                          Total total)
{
    const uint64_t *latest = intmap_find(&totals->values, id);
    Cell value = cell_from_real(total.value);
    if (latest && (Cell)*latest == value)
        return;
    if (latest && (int64_t)intmap_get(&totals->times, id, 0) < totals->previous_poll)
        queue(packet, totals->previous_poll, (Total){total.track, cell_to_real((Cell)*latest)});
    queue(packet, packet->ts, total);
    intmap_put(arena, &totals->values, id, (uint64_t)value);
    intmap_put(arena, &totals->times, id, (uint64_t)packet->ts);
}

void polled_totals_end_poll(PolledTotals *totals, const Packet *packet)
{
    totals->previous_poll = packet->ts;
}
