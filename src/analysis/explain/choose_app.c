/* Guesses which app a trace is about: the one that was launched, or else the one that drew,
 * waited and ran most, with the system's own processes far behind. */
#include "analysis/android/contention.h"
#include "analysis/explain/app_frames.h"
#include "analysis/facts/app.h"
#include "analysis/trace/cpu_time.h"
#include "analysis/trace/identity.h"
#include "base/clock.h"
#include "model/schema_core.h"
#include "model/schema_heap.h"

/* A process's score is in nanoseconds of CPU time, or of what counts as that. */
#define LAUNCH_WORTH 1e13
#define CHOSEN_FRAME_WORTH 1e16
#define DRAWING_WORTH 1e12
#define ACTIVE_WORTH 2e9 /* A busy main thread outweighs the status bar's drawing. */
#define FRAME_WORTH (16.0 * NS_PER_MS)
#define SLICE_WORTH (1.0 * NS_PER_MS)
#define MARKED_WORTH 1e12 /* On Linux, a program that writes slices or has its heap dumped. */

enum { ACTIVE_FROM_SLICES = 20 };

/* How likely a process of this name is to be what the user is working on. */
static double likelihood(Bytes name, bool is_android)
{
    static const char *const platform[] = {
        "com.android.",  "com.google.android.", "android.", "com.samsung.",
        "com.sec.",      "com.qualcomm.",       "vendor.",  "media.",
        "androidx.test."};
    if (!is_android)
        return bytes_is(bytes_basename(name), "sonde") || bytes_contains(name, "tracebox") ? 1e-9
                                                                                           : 1;
    if (!bytes_contains(name, ".") || bytes_contains(name, "/"))
        return 1e-4;
    if (bytes_contains(name, "systemui") || bytes_contains(name, "launcher"))
        return 1e-3;
    for (size_t i = 0; i < COUNT_OF(platform); i++)
        if (bytes_starts_with(name, platform[i]))
            return 1e-2;
    return 1;
}

static void add_for_slices(const Inquiry *inquiry, double *scores, bool (*is_wanted)(Bytes),
                           double worth)
{
    const Model *model = inquiry->model;
    RowList slices = lookup_search(inquiry->lookup, is_wanted);
    for (size_t i = 0; i < slices.len; i++) {
        Upid upid = identity_track_process(model, slice_track_id(model, slices.items[i]));
        if (upid != NO_ROW)
            scores[upid] += worth + (double)MAX_OF(slice_dur(model, slices.items[i]), 0);
    }
}

static void add_for_frames(const Inquiry *inquiry, double *scores)
{
    const Model *model = inquiry->model;
    for (RowId row = 0; row < frame_timeline_row_count(model); row++) {
        int64_t token = frame_timeline_surface_frame_token(model, row);
        bool is_chosen = inquiry->options->has_frame && token == inquiry->options->frame;
        if (token != CELL_NULL && frame_timeline_upid(model, row) != NO_ROW)
            scores[frame_timeline_upid(model, row)] += is_chosen ? CHOSEN_FRAME_WORTH : FRAME_WORTH;
    }
    /* An app in the background may still run a Choreographer, which draws nothing. */
    for (size_t i = 0; i < inquiry->ui_frames.frames.len; i++)
        if (inquiry->ui_frames.frames.items[i].draw_count)
            scores[inquiry->ui_frames.frames.items[i].upid] += FRAME_WORTH;
    add_for_slices(inquiry, scores, app_frames_is_swap, FRAME_WORTH);
}

static double *score_processes(const Inquiry *inquiry, Arena *scratch)
{
    const Model *model = inquiry->model;
    bool is_android = inquiry->explanation->evidence.is_android;
    double *scores = ARENA_ARRAY(scratch, double, process_row_count(model));
    add_for_frames(inquiry, scores);
    for (Upid upid = 0; upid < process_row_count(model); upid++)
        scores[upid] += scores[upid] > 0 ? DRAWING_WORTH : 0;
    for (size_t i = 0; i < inquiry->startups.len; i++)
        if (inquiry->startups.items[i].upid != NO_ROW)
            scores[inquiry->startups.items[i].upid] += LAUNCH_WORTH;
    for (RowId dump = 0; dump < heap_dump_row_count(model); dump++)
        scores[heap_dump_upid(model, dump)] += MARKED_WORTH;
    add_for_slices(inquiry, scores, contention_is_monitor, 0);

    for (Utid utid = 0; utid < thread_row_count(model); utid++) {
        size_t count = lookup_thread_slices(inquiry->lookup, utid).len;
        if (count && thread_upid(model, utid) != NO_ROW)
            scores[thread_upid(model, utid)] +=
                (double)count * SLICE_WORTH + (is_android ? 0 : MARKED_WORTH);
        if (count >= ACTIVE_FROM_SLICES && thread_upid(model, utid) != NO_ROW &&
            thread_is_main_thread(model, utid) == 1)
            scores[thread_upid(model, utid)] += ACTIVE_WORTH;
    }
    CpuTime time = cpu_time_measure(scratch, model, NULL);
    for (Upid upid = 0; upid < process_row_count(model); upid++) {
        scores[upid] += (double)time.by_process[upid] + (process_pid(model, upid) != 0);
        scores[upid] *= likelihood(model_text(model, process_name(model, upid)), is_android);
    }
    return scores;
}

static size_t events_of(const Inquiry *inquiry, Utid utid)
{
    return utid == NO_ROW ? 0
                          : lookup_thread_slices(inquiry->lookup, utid).len +
                                lookup_states(inquiry->lookup, utid).len;
}

/* The busiest of the chosen process's threads with a name that ends so, or NO_ROW. */
static Utid find_thread(const Inquiry *inquiry, const char *ending)
{
    const Model *model = inquiry->model;
    Utid best = NO_ROW;
    for (Utid utid = 0; utid < thread_row_count(model); utid++)
        if (thread_upid(model, utid) == inquiry->upid &&
            bytes_ends_with(model_text(model, thread_name(model, utid)), ending) &&
            events_of(inquiry, utid) > events_of(inquiry, best))
            best = utid;
    return best;
}

static void choose_threads(Inquiry *inquiry)
{
    inquiry->render_thread = find_thread(inquiry, "RenderThread");
    inquiry->main_thread = identity_main_thread(inquiry->model, inquiry->upid);
    /* Chromium's main threads, such as CrRendererMain, need not be their process's first. */
    Utid named = find_thread(inquiry, "Main");
    if (events_of(inquiry, inquiry->main_thread) == 0 && named != NO_ROW)
        inquiry->main_thread = named;
}

bool inquiry_choose_app(Inquiry *inquiry, Error *err)
{
    const Model *model = inquiry->model;
    const char *app = inquiry->options->app;
    if (app && !(inquiry->in_app = app_select(inquiry->arena, model, app, err)))
        return false;

    Arena *scratch = arena_new(inquiry->arena);
    const double *scores = score_processes(inquiry, scratch);
    Upid best = NO_ROW;
    for (Upid upid = 0; upid < process_row_count(model); upid++)
        if (app_has_process(inquiry->in_app, upid) &&
            (best == NO_ROW || scores[upid] > scores[best]))
            best = upid;
    arena_free(scratch);
    if (best == NO_ROW)
        return error_set(err, ERROR_UNSUPPORTED, "the recording has no processes to explain");

    inquiry->upid = best;
    choose_threads(inquiry);
    inquiry->explanation->app = process_pid(model, best) == 0
                                    ? "the recording"
                                    : identity_describe_process(inquiry->arena, model, best);
    inquiry->explanation->app_was_guessed = !app;
    if (app)
        return true;

    /* An Android app may have been restarted, or have further processes. */
    if (inquiry->explanation->evidence.is_android && process_name(model, best).index)
        inquiry->in_app = app_select(inquiry->arena, model, inquiry->explanation->app, err);
    if (!inquiry->in_app || !inquiry->in_app[best]) {
        bool *only = ARENA_ARRAY(inquiry->arena, bool, process_row_count(model));
        only[best] = true;
        inquiry->in_app = only;
    }
    return true;
}

const char *inquiry_guess_android_app(Inquiry *inquiry)
{
    Error none;
    bool has_apps = inquiry->startups.len || inquiry->ui_frames.frames.len ||
                    frame_timeline_row_count(inquiry->model);
    bool is_named = has_apps && inquiry_choose_app(inquiry, &none) &&
                    process_name(inquiry->model, inquiry->upid).index;
    return is_named ? inquiry->explanation->app : NULL;
}
