#include "model/stats.h"
#include "model/trackers.h"
#include "support/test.h"

static const TrackKind lane_kind = {"lanes", "%s of %o, number %n", TRACK_OF_CPU};

static Trackers *set_up(void **state)
{
    Trackers *trackers = trackers_new(*state, model_new(*state));
    assert_int_equal(tracks_of_thread(trackers->tracks, IDLE_UTID), 0);
    return trackers;
}

static RowId begin(Trackers *t, int64_t ts, const char *name)
{
    return slices_begin(t->slices, &(SliceEvent){ts, 0, model_intern_cstring(t->model, name)});
}

static RowId end(Trackers *t, int64_t ts, const char *name)
{
    return slices_end(t->slices, &(SliceEvent){ts, 0, model_intern_cstring(t->model, name)});
}

static RowId complete(Trackers *t, int64_t ts, int64_t dur)
{
    return slices_complete(t->slices, &(SliceEvent){ts, 0}, dur);
}

static void an_end_closes_the_innermost_match(void **state)
{
    Trackers *t = set_up(state);
    assert_int_equal(end(t, 1, NULL), NO_ROW);
    RowId outer = begin(t, 10, "outer"), inner = begin(t, 20, "inner");
    assert_int_equal(slice_parent_id(t->model, inner), outer);
    assert_int_equal(end(t, 25, "neither"), NO_ROW);
    assert_int_equal(end(t, 30, "outer"), outer);

    RowId next = begin(t, 40, "next");
    assert_int_equal(slice_dur(t->model, inner), 10);
    assert_int_equal(slice_depth(t->model, next), 0);
    assert_int_equal(slice_dur(t->model, next), DUR_UNFINISHED);
    assert_int_equal(stats_total(t->model, "misplaced_end_event"), 1);
}

static void complete_slices_nest_by_time(void **state)
{
    Trackers *t = set_up(state);
    RowId outer = complete(t, 10, 20);
    assert_int_equal(slice_parent_id(t->model, complete(t, 15, 15)), outer);
    assert_int_equal(complete(t, 20, 20), NO_ROW);
    assert_int_equal(slice_depth(t->model, complete(t, 30, 0)), 0);
    assert_int_equal(slice_depth(t->model, complete(t, 30, 0)), 1);
    assert_int_equal(complete(t, 40, -5), NO_ROW);
}

static void depth_is_limited(void **state)
{
    Trackers *t = set_up(state);
    for (int64_t i = 0; i < SLICES_MAX_DEPTH + 3; i++)
        begin(t, i, "deep");
    assert_int_equal(slice_row_count(t->model), SLICES_MAX_DEPTH);
    assert_int_equal(stats_total(t->model, "slice_max_depth_exceeded"), 3);
}

static void args_gather_until_the_slice_ends(void **state)
{
    Trackers *t = set_up(state);
    StrId a = model_intern_cstring(t->model, "a"), b = model_intern_cstring(t->model, "b");
    Arg first[] = {arg_int(a, 1), arg_int(b, 2)}, later = arg_int(b, 3), found;
    RowId open = slices_begin(t->slices, &(SliceEvent){1, 0, .args = first, 2});
    RowId ended = slices_begin(t->slices, &(SliceEvent){2, 0, .args = first, 2});
    slices_end(t->slices, &(SliceEvent){3, 0, .args = &later, 1});
    trackers_finish(t);
    assert_true(args_find(t->model, slice_arg_set_id(t->model, ended), b, &found));
    assert_int_equal(found.integer, 3);
    assert_true(args_find(t->model, slice_arg_set_id(t->model, open), b, &found));
    assert_int_equal(found.integer, 2);
}

static void every_slice_gets_its_own_args(void **state)
{
    enum { COUNT = 1000, MOST_ARGS = 40 };
    Trackers *t = set_up(state);
    Arg args[MOST_ARGS], found;
    for (int i = 0; i < MOST_ARGS; i++)
        args[i] = arg_int(model_intern_cstring(t->model, arena_printf(*state, "%d", i)), i);
    for (RowId i = 0; i < COUNT; i++) {
        args[0].integer = i;
        slices_complete(t->slices, &(SliceEvent){i, 0, .args = args, 1 + i % MOST_ARGS}, 0);
    }
    for (RowId i = COUNT; i-- > 0;) {
        ArgSetId set = slices_args_of(t->slices, i);
        assert_int_equal(args_count(t->model, set), 1 + i % MOST_ARGS);
        assert_true(args_find(t->model, set, args[0].key, &found));
        assert_int_equal(found.integer, i);
    }
}

static void a_cookie_gets_its_own_lane_or_the_first_free_one(void **state)
{
    enum { COUNT = 7 };
    Trackers *t = set_up(state);
    TrackKey key = {&lane_kind, 3, model_intern_cstring(t->model, "work"), 9};
    RowId lanes[COUNT];
    for (int cookie = 0; cookie < COUNT; cookie++)
        lanes[cookie] = tracks_lane_begin(t->tracks, key, cookie);
    for (int i = 0; i < COUNT; i++)
        tracks_lane_end(t->tracks, key, (3 * i + 2) % COUNT);

    assert_int_equal(tracks_lane_begin(t->tracks, key, 1), lanes[1]);
    assert_int_equal(tracks_lane_begin(t->tracks, key, 100), lanes[0]);
    assert_int_equal(tracks_lane_begin(t->tracks, key, 0), lanes[2]);
    for (int lane = 3; lane < COUNT; lane++)
        assert_int_equal(tracks_lane_begin(t->tracks, key, 100 + lane), lanes[lane]);
    assert_true(tracks_lane_begin(t->tracks, key, 200) > lanes[COUNT - 1]);
}

static void free_lanes_are_reused(void **state)
{
    Trackers *t = set_up(state);
    TrackKey key = {&lane_kind, 3, model_intern_cstring(t->model, "work"), 9};
    RowId first = tracks_lane_begin(t->tracks, key, 0),
          second = tracks_lane_begin(t->tracks, key, 1);
    assert_int_not_equal(first, second);
    assert_bytes(model_text(t->model, track_name(t->model, second)), "work of 3, number 9");
    assert_int_equal(track_track_group_id(t->model, first), track_track_group_id(t->model, second));
    assert_int_equal(tracks_lane_end(t->tracks, key, 0), first);
    assert_int_equal(tracks_lane_end(t->tracks, key, 0), NO_ROW);
    assert_int_equal(tracks_lane_begin(t->tracks, key, 2), first);

    RowId timed = tracks_lane_for(t->tracks, key, 0, 10);
    assert_int_not_equal(tracks_lane_for(t->tracks, key, 5, 10), timed);
    assert_int_equal(tracks_lane_for(t->tracks, key, 10, 1), timed);
}

static void flows_hop_forwards_in_time(void **state)
{
    Trackers *t = set_up(state);
    RowId early = complete(t, 1, 1), middle = complete(t, 5, 1);
    flows_begin(t->flows, 77, middle, NO_ROW);
    flows_step(t->flows, 77, early);
    flows_finish_at_next(t->flows, 77, 0);
    RowId late = complete(t, 9, 1);
    flows_slice_started(t->flows, 0, late);
    assert_int_equal(flow_row_count(t->model), 2);
    assert_int_equal(flow_slice_out(t->model, 0), early);
    assert_int_equal(flow_slice_in(t->model, 0), middle);
    assert_int_equal(flow_slice_in(t->model, 1), late);
}

TEST_MAIN(TEST(an_end_closes_the_innermost_match), TEST(complete_slices_nest_by_time),
          TEST(depth_is_limited), TEST(args_gather_until_the_slice_ends),
          TEST(every_slice_gets_its_own_args),
          TEST(a_cookie_gets_its_own_lane_or_the_first_free_one), TEST(free_lanes_are_reused),
          TEST(flows_hop_forwards_in_time))
