#include "import/text/javascript.h"

#include "base/clock.h"
#include "model/notes.h"
#include "model/sampled_event.h"

#define IDLE "(idle)"

/* Only the oldest profiles nest their nodes, and each level is walked once for each above it. */
enum { MOST_NESTING = 1024 };

Scripts *scripts_new(Arena *arena, Model *model)
{
    Scripts *scripts = ARENA_NEW(arena, Scripts);
    *scripts = (Scripts){.list = sample_list_new(arena, model), .text = out_to_memory(arena)};
    return scripts;
}

ScriptProfile *scripts_profile(Scripts *scripts, uint64_t key, Utid utid, ScriptTree *tree)
{
    Arena *arena = scripts->list.arena;
    bool added;
    uint64_t *index = intmap_slot(arena, &scripts->by_key, key, &added);
    if (added) {
        *index = scripts->profiles.len;
        ScriptProfile *profile = ARENA_NEW(arena, ScriptProfile);
        *profile = (ScriptProfile){.utid = utid,
                                   .has_gaps = tree != NULL,
                                   .tree = tree ? tree : ARENA_NEW(arena, ScriptTree)};
        VEC_PUSH(arena, &scripts->profiles, profile);
    }
    return scripts->profiles.items[*index];
}

static uint32_t node_of(Scripts *scripts, ScriptTree *tree, Bytes id)
{
    id.len -= bytes_ends_with(id, ".0") ? 2 : 0; /* Some writers give every number a point. */
    bool added;
    uint64_t *index = intmap_slot(scripts->list.arena, &tree->by_id, hash_bytes(id), &added);
    if (added) {
        *index = tree->nodes.len;
        VEC_PUSH(scripts->list.arena, &tree->nodes, (ScriptNode){.frame = NO_ROW});
    }
    return (uint32_t)*index;
}

static void set_parent(Scripts *scripts, ScriptTree *tree, uint32_t node, JsonToken id)
{
    if (id.type == TOKEN_NONE || bytes_is(id.text, "null"))
        return;
    uint32_t parent = node_of(scripts, tree, id.text);
    tree->nodes.items[node].parent = parent + 1;
}

/* `line`, from 1, tells a script's nameless functions apart. */
static void describe(Scripts *scripts, ScriptNode *node, Bytes name, Bytes script, int64_t line)
{
    Model *model = scripts->list.model;
    node->state = NODE_DESCRIBED;
    node->is_idle = bytes_is(name, IDLE);
    if (bytes_is(name, "(root)") || bytes_is(name, "[root]"))
        return;
    if (name.len == 0)
        name =
            line > 0
                ? bytes_of(arena_printf(scripts->list.arena, "(anonymous:%lld)", (long long)line))
                : BYTES("(anonymous)");
    node->frame = sample_list_frame(&scripts->list, model_intern(model, name),
                                    model_intern(model, script.len ? script : BYTES("[engine]")));
}

static Bytes text_of(Scripts *scripts, JsonToken object, const char *key)
{
    Model *model = scripts->list.model;
    return model_text(model, json_intern(model, scripts->text, json_member(object, key)));
}

static uint32_t read_node(Scripts *scripts, ScriptTree *tree, JsonToken object, int depth)
{
    uint32_t node = node_of(scripts, tree, json_member(object, "id").text);
    JsonToken frame = json_member(object, "callFrame");
    bool is_old = frame.type == TOKEN_NONE; /* It counts lines from 1. */
    frame = is_old ? object : frame;
    describe(scripts, &tree->nodes.items[node], text_of(scripts, frame, "functionName"),
             text_of(scripts, frame, "url"),
             wrapping_add(json_whole(json_member(frame, "lineNumber"), -1), !is_old));
    set_parent(scripts, tree, node, json_member(object, "parent"));

    JsonScan children = json_scan_inside(json_member(object, "children"));
    for (JsonToken item; depth < MOST_NESTING && json_next_item(&children, &item);) {
        uint32_t child = item.type == TOKEN_OBJECT ? read_node(scripts, tree, item, depth + 1)
                                                   : node_of(scripts, tree, item.text);
        tree->nodes.items[child].parent = node + 1;
    }
    return node;
}

void scripts_add_sample(Scripts *scripts, ScriptProfile *profile, int64_t ts, JsonToken node_id)
{
    ScriptSample sample = {.ts = ts, .node = node_of(scripts, profile->tree, node_id.text)};
    VEC_PUSH(scripts->list.arena, &profile->samples, sample);
}

static void read_nodes(Scripts *scripts, ScriptProfile *profile, JsonToken object)
{
    JsonScan nodes = json_scan_inside(json_member(object, "nodes"));
    for (JsonToken node; json_next_item(&nodes, &node);)
        read_node(scripts, profile->tree, node, 0);
}

static void read_samples(Scripts *scripts, ScriptProfile *profile, JsonToken ids, JsonToken times,
                         bool are_differences)
{
    JsonScan next_id = json_scan_inside(ids), next_time = json_scan_inside(times);
    for (JsonToken id, time; json_next_item(&next_id, &id) && json_next_item(&next_time, &time);) {
        profile->ts =
            wrapping_add(are_differences ? profile->ts : 0, json_scaled(time, NS_PER_US, 0));
        scripts_add_sample(scripts, profile, profile->ts, id);
    }
}

/* Without times, as in a file that was cut before them, samples are spread evenly. */
static void spread_samples(Scripts *scripts, ScriptProfile *profile, JsonToken ids, TimeSpan span)
{
    JsonTokens items = json_items(scripts->list.arena, ids);
    int64_t step = items.len ? MAX_OF(span_length(span) / (int64_t)items.len, 1) : 0;
    for (size_t at = 0; at < items.len; at++)
        scripts_add_sample(scripts, profile, wrapping_add(span.start, step * (int64_t)at),
                           items.items[at]);
}

void scripts_read_profile(Scripts *scripts, ScriptProfile *profile, JsonToken object)
{
    JsonToken head = json_member(object, "head"), ids = json_member(object, "samples");
    if (head.type)
        read_node(scripts, profile->tree, head, 0);
    read_nodes(scripts, profile, object);

    int64_t unit = head.type ? NS_PER_SECOND : NS_PER_US;
    profile->ts = json_scaled(json_member(object, "startTime"), unit, 0);
    JsonToken times = json_member(object, head.type ? "timestamps" : "timeDeltas");
    if (times.type)
        read_samples(scripts, profile, ids, times, !head.type);
    else
        spread_samples(
            scripts, profile, ids,
            (TimeSpan){profile->ts, json_scaled(json_member(object, "endTime"), unit, 0)});
}

void scripts_read_chunk(Scripts *scripts, ScriptProfile *profile, JsonToken data)
{
    JsonToken chunk = json_member(data, "cpuProfile");
    profile->ts = json_scaled(json_member(data, "startTime"), NS_PER_US, profile->ts);
    read_nodes(scripts, profile, chunk);
    read_samples(scripts, profile, json_member(chunk, "samples"), json_member(data, "timeDeltas"),
                 true);
}

/* Hermes names a frame "NAME(SCRIPT:LINE:COLUMN)", by the call that it was making. */
static Bytes cut_script(Bytes *name)
{
    size_t open = bytes_find_byte(*name, '(');
    if (open == BYTES_NOT_FOUND || !bytes_ends_with(*name, ")"))
        return (Bytes){0};
    Bytes script = bytes_slice(*name, open + 1, name->len - open - 2);
    for (int numbers = 0; numbers < 2; numbers++) {
        int64_t number;
        size_t colon = bytes_find_last_byte(script, ':');
        if (colon == BYTES_NOT_FOUND || !bytes_to_int(bytes_skip(script, colon + 1), &number))
            return (Bytes){0};
        script.len = colon;
    }
    name->len = open;
    return script;
}

void scripts_read_stack_frames(Scripts *scripts, ScriptTree *tree, JsonToken frames)
{
    JsonScan scan = json_scan_inside(frames);
    for (Bytes id; json_scan_member(&scan, &id);) {
        JsonToken frame = json_scan_value(&scan);
        if (scan.failed)
            return;
        uint32_t node = node_of(scripts, tree, id);
        Bytes name = text_of(scripts, frame, "name"), script = cut_script(&name);
        describe(scripts, &tree->nodes.items[node], name,
                 script.len ? script : text_of(scripts, frame, "category"),
                 json_whole(json_member(frame, "funcLine"), 0));
        set_parent(scripts, tree, node, json_member(frame, "parent"));
    }
}

/* Gives a node and its callers their callsites. A circle of parents is cut where it closes. */
static const ScriptNode *place(Scripts *scripts, ScriptTree *tree, uint32_t index)
{
    ScriptNode *nodes = tree->nodes.items;
    uint32_t link = index + 1;
    for (; link && nodes[link - 1].state == NODE_DESCRIBED; link = nodes[link - 1].parent) {
        nodes[link - 1].state = NODE_VISITED;
        VEC_PUSH(scripts->list.arena, &scripts->unplaced, link - 1);
    }
    RowId callsite =
        link && nodes[link - 1].state == NODE_PLACED ? nodes[link - 1].callsite : NO_ROW;
    while (scripts->unplaced.len) {
        ScriptNode *node = &nodes[scripts->unplaced.items[--scripts->unplaced.len]];
        if (node->frame != NO_ROW)
            callsite = sample_list_callsite(&scripts->list, callsite, node->frame);
        node->callsite = callsite;
        node->state = NODE_PLACED;
    }
    return &nodes[index];
}

static RowId idle_event(Model *model)
{
    RowId event = sampled_event_get(model, BYTES("idle"), UNIT_NS);
    perf_event_set_kind(model, event, EVENT_OFF_CPU);
    return event;
}

static void list_samples(Scripts *scripts, const ScriptProfile *profile)
{
    SampleList *list = &scripts->list;
    size_t first = list->samples.len;
    RowId running = sampled_event_get(list->model, BYTES(EVENT_NAME_WALL_TIME), UNIT_NS);
    perf_event_set_is_unwound(list->model, running, 1);
    for (size_t at = 0; at < profile->samples.len; at++) {
        const ScriptNode *node = place(scripts, profile->tree, profile->samples.items[at].node);
        bool is_known = node->state == NODE_PLACED;
        ListedSample sample = {.ts = profile->samples.items[at].ts,
                               .samples = 1,
                               .utid = profile->utid,
                               .callsite = is_known ? node->callsite : NO_ROW,
                               .event = running};
        /* Hermes samples its bare root when no script is running. */
        if (is_known && (node->is_idle || node->callsite == NO_ROW)) {
            ScriptNode idle;
            describe(scripts, &idle, BYTES(IDLE), (Bytes){0}, 0);
            sample.callsite = sample_list_callsite(list, NO_ROW, idle.frame);
            sample.event = idle_event(list->model);
        }
        scripts->undescribed += !is_known;
        sample_list_add(list, sample);
    }
    sample_list_weigh_by_time(list, first);
    if (profile->has_gaps)
        sample_list_close_gaps(list, first);
}

void scripts_finish(Scripts *scripts)
{
    for (size_t at = 0; at < scripts->profiles.len; at++)
        list_samples(scripts, scripts->profiles.items[at]);
    sample_list_store(&scripts->list);
    if (scripts->undescribed)
        notes_warn(scripts->list.model, "%lld samples have a stack that the file does not describe",
                   (long long)scripts->undescribed);
}
