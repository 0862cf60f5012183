/* The facts that are found on several threads once a trace is large enough. */
#include "analysis/facts/frames.h"
#include "model/trackers.h"
#include "store/table_shares.h"
#include "support/test.h"

enum { FRAME_COUNT = 2 * FRAMES_WORTH_A_THREAD + 3, PERIOD = 1000, APP_COUNT = 3 };
/* Enough for two shares of the slices. */
enum { FILLERS_A_FRAME = 2 * TABLE_LEAST_BLOCKS_IN_SHARE * BLOCK_ROWS / FRAME_COUNT + 1 };

static const TrackKind timeline_kind = {"timeline", NULL, TRACK_OF_PROCESS};

static RowId add_slice(Trackers *t, RowId track, int64_t ts, int64_t dur, const char *name)
{
    return slices_complete(t->slices,
                           &(SliceEvent){ts, track, model_intern_cstring(t->model, name)}, dur);
}

/* The last app has no timeline, so its frames are found another way and merged in. */
static void add_frame(Trackers *t, int number)
{
    int64_t ts = (int64_t)number * PERIOD, pid = 100 + number % APP_COUNT;
    int token = FRAME_COUNT - number;
    Utid utid = threads_get_in(t->threads, pid, pid);
    RowId track = tracks_of_thread(t->tracks, utid);
    if (number % APP_COUNT != APP_COUNT - 1) {
        FrameTimelineRow row = frame_timeline_blank();
        row.upid = threads_process_of(t->threads, utid);
        row.is_actual = true;
        row.surface_frame_token = token;
        row.slice_id =
            add_slice(t, tracks_get(t->tracks, (TrackKey){&timeline_kind, row.upid}), ts, 30, "");
        frame_timeline_append(t->model, &row);
    }
    add_slice(t, track, ts, 10, arena_printf(t->arena, "Choreographer#doFrame %d", token));
    add_slice(t, track, ts + 10, 10, arena_printf(t->arena, "DrawFrames %d", token));
    for (int i = 0; i < FILLERS_A_FRAME; i++)
        add_slice(t, track, ts + 100 + i, 1, number + 1 < FRAME_COUNT ? "work" : "VerifyClass");
}

static void every_frame_is_found_in_order(void **state)
{
    setenv("SONDE_THREADS", "4", 1);
    Trackers *t = trackers_new(*state, model_new(*state));
    for (int number = 0; number < FRAME_COUNT; number++)
        add_frame(t, number);
    trackers_finish(t);
    store_seal(&t->model->store);

    const Frames *frames = frames_of(t->model);
    assert_int_equal(frames->len, FRAME_COUNT);
    for (size_t i = 0; i < frames->len; i++) {
        const Frame *frame = &frames->items[i];
        assert_int_equal(frame->span.start, i * PERIOD);
        assert_int_equal(frame->method == FRAMES_TIMELINE, i % APP_COUNT != APP_COUNT - 1);
        assert_int_equal(frame->ui->token, FRAME_COUNT - i);
        assert_int_equal(frame->ui->draw_count, 1);
        assert_int_equal(frame->ui->actual_count, frame->method == FRAMES_TIMELINE);
        assert_int_equal(frame->whole.end, frame->span.end);
    }
    assert_true(slice_meanings_include_runtime(slice_meanings_of(t->model)));
}

TEST_MAIN(TEST(every_frame_is_found_in_order))
