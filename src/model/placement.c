#include "model/placement.h"

#include "codec/perfetto/packet_fields.h"
#include "model/companion.h"
#include "model/notes.h"
#include "model/schema_trace.h"
#include "model/whole.h"

enum { CLOCK_KINDS = TRACE_CLOCK_BOOTTIME + 1, NODE_COUNT = WHOLE_MAX_PARTS * CLOCK_KINDS };

/* Holds from its time until the next one's. The first also holds before. */
typedef struct {
    int64_t from, offset;
} Anchor;

typedef struct {
    size_t from, to;
    VEC(Anchor) anchors;
} Edge;

typedef struct ClockHop {
    const Edge *edge;            /* NULL if the two clocks are taken to agree. */
    const struct ClockHop *next; /* NULL at the timeline. */
} ClockHop;

typedef struct {
    Arena *arena;
    VEC(Edge *) edges;
    IntMap edge_of_nodes;
    bool is_reached[NODE_COUNT];
    Placed placed[NODE_COUNT];
    const ClockHop *routes[NODE_COUNT];
    VEC(size_t) reached; /* In the order of the search. */
} Graph;

uint32_t placement_clock_of(const Model *model)
{
    Bytes format = notes_text(model, METADATA_FORMAT), name = notes_text(model, METADATA_CLOCK);
    int64_t clock = notes_int(model, METADATA_TRACE_CLOCK, TRACE_CLOCK_BOOTTIME);
    if (bytes_is(format, "proto"))
        return clock > 0 && clock < CLOCK_KINDS ? (uint32_t)clock : PLACEMENT_NO_CLOCK;
    return bytes_is(format, "systrace")       ? TRACE_CLOCK_MONOTONIC
           : bytes_is(name, CLOCK_NAME_LOCAL) ? PLACEMENT_NO_CLOCK
                                              : companion_clock_named(name);
}

static size_t node_of(PartClock clock)
{
    return (size_t)clock.owner * CLOCK_KINDS + clock.clock;
}

static void add_anchor(Graph *graph, size_t from, size_t to, Anchor anchor)
{
    uint64_t *slot = intmap_slot(graph->arena, &graph->edge_of_nodes, from * NODE_COUNT + to, NULL);
    if (!*slot) {
        Edge *edge = ARENA_NEW(graph->arena, Edge);
        *edge = (Edge){.from = from, .to = to};
        VEC_PUSH(graph->arena, &graph->edges, edge);
        *slot = graph->edges.len;
    }
    VEC_PUSH(graph->arena, &graph->edges.items[*slot - 1]->anchors, anchor);
}

static void relate(Graph *graph, PartClock a, int64_t a_reads, PartClock b, int64_t b_reads)
{
    add_anchor(graph, node_of(a), node_of(b), (Anchor){a_reads, wrapping_sub(b_reads, a_reads)});
    add_anchor(graph, node_of(b), node_of(a), (Anchor){b_reads, wrapping_sub(a_reads, b_reads)});
}

static void add_snapshots(Graph *graph, const WholePart *part)
{
    for (RowId id = 0; id < clock_snapshot_row_count(part->model); id++) {
        ClockSnapshotRow row = clock_snapshot_row(part->model, id);
        if (row.clock_id > 0 && row.clock_id < CLOCK_KINDS && row.clock_id != part->clock.clock)
            relate(graph, part->clock, row.ts, (PartClock){part->machine, (uint32_t)row.clock_id},
                   row.clock_value);
    }
}

static int compare_anchors(const void *left, const void *right)
{
    const Anchor *a = left, *b = right;
    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->offset, b->offset);
}

static void reach(Graph *graph, size_t node, ClockHop first, Placed placed)
{
    ClockHop *hop = ARENA_NEW(graph->arena, ClockHop);
    *hop = first;
    graph->is_reached[node] = true;
    graph->placed[node] = placed;
    graph->routes[node] = hop;
    VEC_PUSH(graph->arena, &graph->reached, node);
}

/* Reaches `start` and every clock that edges relate to it, the nearest first. */
static void spread(Graph *graph, size_t start, const ClockHop *next, Placed placed)
{
    size_t at = graph->reached.len;
    if (!graph->is_reached[start])
        reach(graph, start, (ClockHop){.next = next}, placed);
    for (; at < graph->reached.len; at++) {
        size_t node = graph->reached.items[at];
        for (size_t i = 0; i < graph->edges.len; i++) {
            const Edge *edge = graph->edges.items[i];
            if (edge->to == node && !graph->is_reached[edge->from])
                reach(graph, edge->from, (ClockHop){edge, graph->routes[node]}, placed);
        }
    }
}

/* Takes each machine's clock of this kind to agree with the first such clock that was reached. */
static void assume_agreement(Graph *graph, WholeParts parts, uint32_t clock, Placed placed)
{
    size_t at = 0;
    while (at < graph->reached.len && graph->reached.items[at] % CLOCK_KINDS != clock)
        at++;
    if (at == graph->reached.len)
        return;
    size_t known = graph->reached.items[at];
    for (size_t i = 0; i < parts.len; i++)
        spread(graph, node_of((PartClock){parts.items[i].machine, clock}), graph->routes[known],
               MAX_OF(placed, graph->placed[known]));
}

static bool is_pinned(ClockLinks links, PartClock clock)
{
    for (size_t i = 0; i < links.len; i++)
        if (node_of(links.items[i].from) == node_of(clock))
            return true;
    return false;
}

void placement_find(Arena *arena, WholeParts parts, ClockLinks links, PartClock timeline)
{
    Graph *graph = ARENA_NEW(arena, Graph);
    graph->arena = arena;
    for (size_t i = 0; i < links.len; i++)
        relate(graph, links.items[i].from, 0, links.items[i].to, links.items[i].offset);
    for (size_t i = 0; i < parts.len; i++)
        add_snapshots(graph, &parts.items[i]);
    for (size_t i = 0; i < graph->edges.len; i++)
        VEC_SORT(&graph->edges.items[i]->anchors, compare_anchors);

    spread(graph, node_of(timeline), NULL, PLACED_BY_LINKS);
    assume_agreement(graph, parts, TRACE_CLOCK_REALTIME, PLACED_BY_WALL_CLOCK);
    if (timeline.clock != PLACEMENT_NO_CLOCK)
        assume_agreement(graph, parts, timeline.clock, PLACED_BY_KIND_OF_CLOCK);
    for (WholePart *part = parts.items; part < parts.items + parts.len; part++)
        if (part->clock.clock == PLACEMENT_NO_CLOCK && !is_pinned(links, part->clock))
            spread(graph, node_of(part->clock), NULL, PLACED_AS_IT_IS);
    for (WholePart *part = parts.items; part < parts.items + parts.len; part++) {
        size_t node = node_of(part->clock);
        part->placed = graph->is_reached[node] ? graph->placed[node] : PLACED_NOWHERE;
        part->route = graph->routes[node];
    }
}

int64_t placement_convert(const WholePart *part, int64_t ts)
{
    for (const ClockHop *hop = part->route; hop; hop = hop->next) {
        if (!hop->edge)
            continue;
        const Anchor *anchors = hop->edge->anchors.items;
        size_t low = 0, high = hop->edge->anchors.len;
        while (high - low > 1) {
            size_t middle = low + (high - low) / 2;
            *(anchors[middle].from <= ts ? &low : &high) = middle;
        }
        ts = wrapping_add(ts, anchors[low].offset);
    }
    return ts;
}
