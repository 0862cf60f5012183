#include "export/chrome_writer.h"

#include "base/clock.h"
#include "export/profile_export.h"

void chrome_put_time(JsonWriter *json, const char *key, int64_t ns)
{
    uint64_t size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;
    uint64_t fraction = size % NS_PER_US;
    out_printf(json->out, ",\"%s\":%s", key, ns < 0 ? "-" : "");
    out_uint(json->out, size / NS_PER_US);
    if (fraction)
        out_printf(json->out, ".%03u", (unsigned)fraction);
}

void chrome_begin_event(JsonWriter *json, const char *phase, ChromeTask task, int64_t ts,
                        Bytes name)
{
    out_text(json->out, json->needs_comma ? ",\n" : "\n");
    json->needs_comma = false;
    json_begin_object(json, NULL);
    json_put_string(json, "ph", phase);
    json_put_int(json, "pid", task.pid);
    json_put_int(json, "tid", task.tid);
    chrome_put_time(json, "ts", ts);
    json_put_text(json, "name", name.ptr ? name : BYTES(""));
}

void chrome_write_name(JsonWriter *json, const char *what, ChromeTask task, Bytes name)
{
    if (!name.len)
        return;
    chrome_begin_event(json, "M", task, 0, bytes_of(what));
    json_begin_object(json, "args");
    json_put_text(json, "name", name);
    json_end_object(json);
    json_end_object(json);
}

typedef struct {
    int64_t start, end;
    uint32_t function;
} Call;

typedef struct {
    Arena *arena;
    JsonWriter *json;
    const Profile *profile;
    ChromeTask task;
    VEC(Call) calls;   /* In order of their starts, callers first. Written once all have ended. */
    VEC(size_t) open;  /* Indexes of `calls`, outermost first. */
    FunctionPath next; /* Innermost first. */
} Chart;

static void write_calls(Chart *chart)
{
    for (size_t at = 0; at < chart->calls.len; at++) {
        Call call = chart->calls.items[at];
        const ProfileFunction *function = &chart->profile->functions.items[call.function];
        chrome_begin_event(chart->json, "X", chart->task, call.start,
                           profile_text(chart->profile, function->name));
        chrome_put_time(chart->json, "dur", wrapping_sub(call.end, call.start));
        json_put_text(chart->json, "cat",
                      bytes_basename(profile_text(chart->profile, function->library)));
        json_end_object(chart->json);
    }
    chart->calls.len = 0;
}

static void move_to(Chart *chart, int64_t ts, uint32_t stack)
{
    /* With fractions, a viewer's rounding can put the end of a callee after its caller's. */
    ts -= ts % NS_PER_US;
    export_path(chart->arena, chart->profile, stack, &chart->next);
    size_t depth = chart->next.len;
    size_t shared = 0;
    while (shared < MIN_OF(depth, chart->open.len) &&
           chart->calls.items[chart->open.items[shared]].function ==
               chart->next.items[depth - 1 - shared])
        shared++;
    while (chart->open.len > shared)
        chart->calls.items[chart->open.items[--chart->open.len]].end = ts;
    if (shared == 0)
        write_calls(chart);
    for (; shared < depth; shared++) {
        VEC_PUSH(chart->arena, &chart->open, chart->calls.len);
        VEC_PUSH(chart->arena, &chart->calls,
                 (Call){ts, ts, chart->next.items[depth - 1 - shared]});
    }
}

/* Without times, stacks are laid end to end, and a count of one lasts a microsecond. */
static void write_thread(Chart *chart, const Timeline *timeline, Unit unit,
                         const ThreadSamples *thread)
{
    int64_t end = 0, length = 0;
    for (size_t at = 0; at < thread->len; at++) {
        const ProfileSample *sample = &thread->samples[at];
        int64_t ts = timeline->has_times ? sample->ts : end;
        bool was_idle = wrapping_sub(ts, end) > length;
        if (at > 0 && was_idle)
            move_to(chart, end, PROFILE_ROOT);
        move_to(chart, ts, sample->entry.stack);
        length = unit == UNIT_NS       ? sample->entry.weight
                 : timeline->has_times ? timeline->interval
                                       : (int64_t)((uint64_t)sample->entry.weight * NS_PER_US);
        end = wrapping_add(ts, length);
    }
    move_to(chart, end, PROFILE_ROOT);
}

void chrome_write_samples(Arena *arena, JsonWriter *json, const Profile *profile)
{
    const ProfileMeasure *measure = profile_main_measure(profile);
    Timeline timeline = export_timeline(arena, measure);
    Chart chart = {.arena = arena, .json = json, .profile = profile};
    for (size_t at = 0; at < timeline.threads.len; at++) {
        const ProfileThread *thread = &profile->threads.items[timeline.threads.items[at].thread];
        chart.task = (ChromeTask){MAX_OF(thread->pid, 0), MAX_OF(thread->tid, 0)};
        chrome_write_name(json, "process_name", chart.task, profile_text(profile, thread->process));
        chrome_write_name(json, "thread_name", chart.task, profile_text(profile, thread->name));
        write_thread(&chart, &timeline, measure->unit, &timeline.threads.items[at]);
    }
}
