#include "serve/ui/routes.h"

static void *make_timeline(Arena *arena, OpenRecording *recording, Error *err)
{
    (void)err;
    return tracklist_new(arena, recording->model);
}

TrackList *ui_timeline(const View *view, Error *err)
{
    return shelf_part(view->recording, PART_TIMELINE, make_timeline, err);
}

TrackList *ui_timeline_range(const View *view, TrackRange *range, Error *err)
{
    const HttpCall *call = view->call;
    *range = (TrackRange){.end = INT64_MAX};
    TrackList *timeline = ui_timeline(view, err);
    if (!timeline || !http_param_int(call, "start", &range->start, err) ||
        !http_param_int(call, "end", &range->end, err) ||
        !tracklist_parse_tracks(call->arena, timeline, bytes_of(http_param(call, "tracks", "")),
                                &range->tracks, err))
        return NULL;
    range->start = MAX_OF(range->start, 0);
    if (range->end < range->start) {
        error_set(err, ERROR_USAGE, "the range ends before it starts");
        return NULL;
    }
    return timeline;
}

static bool tracks(const View *view, Error *err)
{
    const TrackList *timeline = ui_timeline(view, err);
    if (timeline)
        tracklist_write_tracks(timeline, &view->call->json);
    return timeline != NULL;
}
UI_VIEW_ROUTE(tracks)

static bool visible(const View *view, Error *err)
{
    HttpCall *call = view->call;
    TrackRange range;
    int64_t step = 0;
    TrackList *timeline = ui_timeline_range(view, &range, err);
    return timeline && http_param_int(call, "step", &step, err) &&
           tracklist_write_visible(call->arena, timeline, &range, step, &call->json, err);
}
UI_VIEW_ROUTE(visible)

static bool item(const View *view, Error *err)
{
    HttpCall *call = view->call;
    int64_t track;
    int64_t row;
    if (!bytes_to_int(bytes_of(call->wildcards[1]), &track) ||
        !bytes_to_int(bytes_of(call->wildcards[2]), &row))
        return error_set(err, ERROR_USAGE, "a track and an item are given by number");
    const TrackList *timeline = ui_timeline(view, err);
    return timeline && tracklist_write_item(call->arena, timeline, track, row, &call->json, err);
}
UI_VIEW_ROUTE(item)

static bool search(const View *view, Error *err)
{
    HttpCall *call = view->call;
    int64_t position = 1;
    const TrackList *timeline = ui_timeline(view, err);
    if (!timeline || !http_param_int(call, "position", &position, err))
        return false;
    tracklist_write_match(call->arena, timeline, bytes_of(http_param(call, "text", "")), position,
                          &call->json);
    return true;
}
UI_VIEW_ROUTE(search)

static bool totals(const View *view, Error *err)
{
    HttpCall *call = view->call;
    TrackRange range;
    TrackList *timeline = ui_timeline_range(view, &range, err);
    const Document *document =
        timeline ? tracklist_totals(call->arena, timeline, &range, err) : NULL;
    if (document)
        document_write_layout(document, &call->json, NULL);
    return document != NULL;
}
UI_VIEW_ROUTE(totals)

const HttpRoute timeline_routes[] = {
    {"GET", "/api/recordings/*/tracks", tracks_route},
    {"GET", "/api/recordings/*/tracks/*/*", item_route},
    {"GET", "/api/recordings/*/timeline", visible_route},
    {"GET", "/api/recordings/*/search", search_route},
    {"GET", "/api/recordings/*/totals", totals_route},
    {0},
};
