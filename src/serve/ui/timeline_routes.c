/* The timeline: its tracks, what they show, and its items. */
#include "analysis/timeline/critical_path.h"
#include "analysis/timeline/labels.h"
#include "analysis/timeline/logs.h"
#include "analysis/timeline/range.h"
#include "analysis/timeline/visible.h"
#include "model/schema_core.h"
#include "serve/ui/routes.h"

/* A list such as "3,4,17". */
static bool read_tracks(const View *view, TrackIds *tracks, Error *err)
{
    Arena *arena = view->call->arena;
    size_t count = timeline_of(view->model)->tracks.len;
    bool *seen = ARENA_ARRAY(arena, bool, count);
    for (Bytes text = bytes_of(http_param(view->call, "tracks", "")); text.len > 0;) {
        Bytes word = bytes_cut(&text, ',');
        int64_t id;
        if (!bytes_to_int(word, &id) || (uint64_t)id >= count)
            return error_set(err, ERROR_NOT_FOUND, "there is no track \"%.*s\"", BYTES_ARG(word));
        if (!seen[id])
            VEC_PUSH(arena, tracks, (uint32_t)id);
        seen[id] = true;
    }
    return true;
}

bool ui_read_range(const View *view, TimelineRange *range, Error *err)
{
    *range = (TimelineRange){.end = INT64_MAX};
    if (!http_param_int(view->call, "start", &range->start, err) ||
        !http_param_int(view->call, "end", &range->end, err) ||
        !read_tracks(view, &range->tracks, err))
        return false;
    range->start = MAX_OF(range->start, 0);
    return range->end >= range->start ||
           error_set(err, ERROR_USAGE, "the range ends before it starts");
}

static void put_idle_states(HttpCall *call, CounterUnit unit)
{
    json_begin_array(&call->json, "states");
    for (int level = -1; level < IDLE_MOST_STATES; level++)
        json_put_string(&call->json, NULL, counter_unit_format(call->arena, unit, level));
    json_end_array(&call->json);
}

static void write_track(HttpCall *call, const Timeline *timeline, uint32_t id)
{
    JsonWriter *json = &call->json;
    const TimelineTrack *track = &timeline->tracks.items[id];
    json_begin_object(json, NULL);
    json_put_int(json, "id", id);
    json_put_string(json, "kind", timeline_kind_name(track->kind));
    json_put_string(json, "name", track->name);
    json_put_int(json, "depth", track->depth);
    if (track->utid != NO_ROW) {
        json_put_int(json, "utid", track->utid);
        json_put_int(json, "tid", thread_tid(timeline->model, track->utid));
    }
    if (track->kind == TIMELINE_COUNTER) {
        json_put_string(json, "unit", units_name(track->unit.unit));
        json_put_real(json, "scale", track->unit.scale);
        json_put_string(json, "symbol", track->unit.symbol);
        if (strcmp(track->unit.symbol, COUNTER_IDLE) == 0)
            put_idle_states(call, track->unit);
    }
    json_end_object(json);
}

static bool tracks(const View *view, Error *err)
{
    (void)err;
    const Timeline *timeline = timeline_of(view->model);
    JsonWriter *json = &view->call->json;
    json_begin_object(json, NULL);
    json_put_int(json, "duration", timeline->duration);
    json_begin_array(json, "groups");
    for (size_t at = 0; at < timeline->group_order.len; at++) {
        const TimelineGroup *group = &timeline->groups.items[timeline->group_order.items[at]];
        json_begin_object(json, NULL);
        json_put_int(json, "id", timeline->group_order.items[at]);
        json_put_string(json, "name", group->name);
        json_put_bool(json, "open", group->open);
        json_begin_array(json, "tracks");
        for (size_t i = 0; i < group->tracks.len; i++)
            write_track(view->call, timeline, group->tracks.items[i]);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
    return true;
}
UI_VIEW_ROUTE(tracks)

/* Whole numbers, which most are, print several times faster. */
static void put_number(JsonWriter *json, const char *key, double value)
{
    const double exact = 0x1p53;
    if (value > -exact && value < exact && value == (double)(int64_t)value)
        json_put_int(json, key, (int64_t)value);
    else
        json_put_real(json, key, value);
}

/* One field of each item of a vector, as an array. */
#define WRITE_COLUMN(json, key, put, vec, field)                                                   \
    do {                                                                                           \
        json_begin_array(json, key);                                                               \
        for (size_t i = 0; i < (vec).len; i++)                                                     \
            put(json, NULL, (vec).items[i].field);                                                 \
        json_end_array(json);                                                                      \
    } while (false)

static void write_items(VisibleItems visible, JsonWriter *json)
{
    WRITE_COLUMN(json, "id", json_put_int, visible.items, row);
    WRITE_COLUMN(json, "start", json_put_int, visible.items, start);
    WRITE_COLUMN(json, "dur", json_put_int, visible.items, dur);
    WRITE_COLUMN(json, "depth", json_put_int, visible.items, depth);
    WRITE_COLUMN(json, "name", json_put_int, visible.items, name);
    if (visible.has_tags)
        WRITE_COLUMN(json, "tag", json_put_int, visible.items, tag);
    if (visible.has_busy)
        WRITE_COLUMN(json, "busy", json_put_int, visible.items, busy);
    json_begin_array(json, "names");
    for (size_t i = 0; i < visible.names.len; i++)
        json_put_string(json, NULL, visible.names.items[i]);
    json_end_array(json);
}

static void write_levels(VisibleLevels levels, JsonWriter *json)
{
    WRITE_COLUMN(json, "id", json_put_int, levels.steps, row);
    WRITE_COLUMN(json, "start", json_put_int, levels.steps, start);
    WRITE_COLUMN(json, "min", put_number, levels.steps, min);
    WRITE_COLUMN(json, "max", put_number, levels.steps, max);
    WRITE_COLUMN(json, "last", put_number, levels.steps, last);
    put_number(json, "lowest", levels.lowest);
    put_number(json, "highest", levels.highest);
}

static bool visible(const View *view, Error *err)
{
    HttpCall *call = view->call;
    const Timeline *timeline = timeline_of(view->model);
    TimelineRange range;
    if (!ui_read_range(view, &range, err))
        return false;
    TimelineWindow window = {.start = range.start, .end = range.end};
    if (!http_param_int(call, "step", &window.step, err) ||
        !timeline_fit_window(timeline, &window, err) ||
        !timeline_prepare(timeline, range.tracks, err))
        return false;

    json_begin_object(&call->json, NULL);
    for (size_t i = 0; i < range.tracks.len; i++) {
        const TimelineTrack *track = &timeline->tracks.items[range.tracks.items[i]];
        Arena *scratch = arena_new(call->arena);
        json_begin_object(&call->json, arena_printf(scratch, "%u", range.tracks.items[i]));
        if (track->kind == TIMELINE_COUNTER)
            write_levels(timeline_visible_levels(scratch, timeline, track, window), &call->json);
        else
            write_items(timeline_visible_items(scratch, timeline, track, window), &call->json);
        json_end_object(&call->json);
        arena_free(scratch);
    }
    json_end_object(&call->json);
    return true;
}
UI_VIEW_ROUTE(visible)

/* Writes members into an open object. */
static void put_place(JsonWriter *json, const ItemPlace *place)
{
    json_put_int(json, "track", place->track);
    json_put_int(json, "id", place->row);
    json_put_string(json, "name", place->name);
    json_put_int(json, "start", place->start);
    json_put_int(json, "dur", place->dur);
    json_put_int(json, "depth", place->depth);
}

static void write_place(JsonWriter *json, const char *key, const ItemPlace *place)
{
    json_begin_object(json, key);
    put_place(json, place);
    json_end_object(json);
}

/* Also says where it is, for a place on another track than the one that was asked about. */
static void put_far_place(const View *view, const ItemPlace *place)
{
    HttpCall *call = view->call;
    json_put_string(&call->json, "where",
                    label_track(call->arena, timeline_of(view->model), place->track));
    put_place(&call->json, place);
}

static void write_facts(JsonWriter *json, const char *key, ItemFacts facts)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < facts.len; i++) {
        json_begin_array(json, NULL);
        json_put_string(json, NULL, facts.items[i].name);
        json_put_string(json, NULL, facts.items[i].value);
        json_end_array(json);
    }
    json_end_array(json);
}

static bool item(const View *view, Error *err)
{
    HttpCall *call = view->call;
    JsonWriter *json = &call->json;
    int64_t track;
    int64_t row;
    if (!bytes_to_int(bytes_of(call->wildcards[1]), &track) ||
        !bytes_to_int(bytes_of(call->wildcards[2]), &row))
        return error_set(err, ERROR_USAGE, "a track and an item are given by number");
    ItemDetails details;
    if (!timeline_details(call->arena, timeline_of(view->model), track, row, &details, err))
        return false;

    json_begin_object(json, NULL);
    put_place(json, &details.place);
    write_facts(json, "facts", details.facts);
    write_facts(json, "args", details.args);
    json_begin_array(json, "flows");
    for (size_t i = 0; i < details.flows.len; i++) {
        const ItemFlow *flow = &details.flows.items[i];
        json_begin_object(json, NULL);
        json_put_string(json, "direction", flow->is_incoming ? "in" : "out");
        json_put_string(json, "label", flow->label);
        put_far_place(view, &flow->place);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
    return true;
}
UI_VIEW_ROUTE(item)

static bool item_at(const View *view, Error *err)
{
    HttpCall *call = view->call;
    const Timeline *timeline = timeline_of(view->model);
    int64_t track;
    int64_t time = 0;
    if (!bytes_to_int(bytes_of(call->wildcards[1]), &track) ||
        (uint64_t)track >= timeline->tracks.len)
        return error_set(err, ERROR_NOT_FOUND, "there is no track \"%s\"", call->wildcards[1]);
    if (!http_param_int(call, "at", &time, err))
        return false;
    ItemPlace place;
    json_begin_object(&call->json, NULL);
    if (timeline_place_at(call->arena, timeline, (uint32_t)track, time, &place))
        write_place(&call->json, "place", &place);
    json_end_object(&call->json);
    return true;
}
UI_VIEW_ROUTE(item_at)

/* An `id` may be a row of any table, so it counts only if the rest agrees with that slice. */
static bool locate_row(const View *view, Error *err)
{
    HttpCall *call = view->call;
    const Model *model = view->model;
    const Timeline *timeline = timeline_of(model);
    TimelineRange range;
    int64_t id = -1;
    int64_t track_id = -1;
    if (!ui_read_range(view, &range, err) || !http_param_int(call, "id", &id, err) ||
        !http_param_int(call, "track_id", &track_id, err))
        return false;

    json_begin_object(&call->json, NULL);
    if ((uint64_t)track_id < track_row_count(model) &&
        timeline->placements[track_id].track != NO_ROW)
        json_put_int(&call->json, "track", timeline->placements[track_id].track);
    RowId owner = (uint64_t)id < slice_row_count(model) ? slice_track_id(model, (RowId)id) : NO_ROW;
    if (owner != NO_ROW && timeline->placements[owner].track != NO_ROW) {
        ItemPlace place =
            timeline_place(call->arena, timeline, timeline->placements[owner].track, (RowId)id);
        if (place.start == range.start &&
            (track_id < 0 ? MAX_OF(place.dur, 1) == range.end - range.start : track_id == owner))
            write_place(&call->json, "place", &place);
    }
    json_end_object(&call->json);
    return true;
}
UI_VIEW_ROUTE(locate_row)

static bool critical_path(const View *view, Error *err)
{
    HttpCall *call = view->call;
    JsonWriter *json = &call->json;
    TimelineRange range;
    int64_t utid = -1;
    CriticalPath path;
    if (!ui_read_range(view, &range, err) || !http_param_int(call, "utid", &utid, err) ||
        !timeline_critical_path(call->arena, timeline_of(view->model), utid, range.start, range.end,
                                &path, err))
        return false;
    json_begin_object(json, NULL);
    json_put_bool(json, "more", path.is_cut_short);
    json_begin_array(json, "steps");
    for (size_t i = 0; i < path.steps.len; i++) {
        json_begin_object(json, NULL);
        put_far_place(view, &path.steps.items[i]);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
    return true;
}
UI_VIEW_ROUTE(critical_path)

static void write_log_line(const View *view, LogLine line)
{
    const Model *model = view->model;
    Arena *arena = view->call->arena;
    JsonWriter *json = &view->call->json;
    AndroidLogRow log = android_logs_row(model, line.row);
    json_begin_object(json, NULL);
    json_put_int(json, "id", line.row);
    json_put_int(json, "start", line.start);
    json_put_string(json, "level", label_log_level(log.prio));
    json_put_string(
        json, "process",
        label_process(arena, model, log.utid == NO_ROW ? NO_ROW : thread_upid(model, log.utid)));
    json_put_string(json, "thread", label_thread(arena, model, log.utid));
    json_put_string(json, "tag", model_cstring(model, log.tag));
    json_put_string(json, "message", model_cstring(model, log.msg));
    json_end_object(json);
}

static bool logs(const View *view, Error *err)
{
    HttpCall *call = view->call;
    TimelineRange range;
    if (!ui_read_range(view, &range, err))
        return false;
    LogFilter filter = {.start = range.start,
                        .end = range.end,
                        .process = http_param(call, "process", ""),
                        .thread = http_param(call, "thread", ""),
                        .text = http_param(call, "text", "")};
    if (!http_param_int(call, "priority", &filter.least_priority, err) ||
        !http_param_int(call, "offset", &filter.offset, err))
        return false;
    LogLines found = timeline_logs(call->arena, timeline_of(view->model), &filter);
    json_begin_object(&call->json, NULL);
    json_put_int(&call->json, "count", found.count);
    json_begin_array(&call->json, "lines");
    for (size_t i = 0; i < found.lines.len; i++)
        write_log_line(view, found.lines.items[i]);
    json_end_array(&call->json);
    json_end_object(&call->json);
    return true;
}
UI_VIEW_ROUTE(logs)

static bool search(const View *view, Error *err)
{
    HttpCall *call = view->call;
    JsonWriter *json = &call->json;
    int64_t position = 1;
    if (!http_param_int(call, "position", &position, err))
        return false;
    SliceMatch match = timeline_search(call->arena, timeline_of(view->model),
                                       bytes_of(http_param(call, "text", "")), position);
    json_begin_object(json, NULL);
    json_put_int(json, "count", match.count);
    json_put_int(json, "position", match.position);
    if (match.count > 0)
        write_place(json, "place", &match.place);
    json_end_object(json);
    return true;
}
UI_VIEW_ROUTE(search)

static bool totals(const View *view, Error *err)
{
    HttpCall *call = view->call;
    TimelineRange range;
    if (!ui_read_range(view, &range, err))
        return false;
    const Document *document = timeline_totals(call->arena, timeline_of(view->model), &range, err);
    if (document)
        document_write_layout(document, &call->json, NULL);
    return document != NULL;
}
UI_VIEW_ROUTE(totals)

const HttpRoute timeline_routes[] = {
    {"GET", "/api/recordings/*/tracks", tracks_route},
    {"GET", "/api/recordings/*/tracks/*/*", item_route},
    {"GET", "/api/recordings/*/tracks/*", item_at_route},
    {"GET", "/api/recordings/*/locate", locate_row_route},
    {"GET", "/api/recordings/*/critical-path", critical_path_route},
    {"GET", "/api/recordings/*/logs", logs_route},
    {"GET", "/api/recordings/*/timeline", visible_route},
    {"GET", "/api/recordings/*/search", search_route},
    {"GET", "/api/recordings/*/totals", totals_route},
    {0},
};
