#include "export/profile_export.h"

#include "analysis/facts/outcome.h"
#include "base/clock.h"
#include "base/path.h"
#include "model/attributes.h"

bool export_profile(const Export *export, ProfileNeeds needs, void (*write)(const ProfileExport *),
                    Error *err)
{
    ProfileOptions options = export->profile;
    options.keeps_samples = needs != NEEDS_STACKS;
    options.by_address = needs == NEEDS_TIMES_AND_ADDRESSES;
    Profile *profile = profile_new(export->arena);
    Out *attributes = out_to_memory(export->arena);
    bool is_whole = true;
    for (size_t index = 0; index < export->recordings.len; index++) {
        Arena *arena = arena_new(export->arena);
        const Model *model =
            export->open(export->open_context, arena, export->recordings.items[index], err);
        if (!model || !profile_add_recording(profile, model, &options, err))
            return false;
        is_whole &= outcome_put_attributes(arena, model, attributes);
        arena_free(arena);
    }
    Out *out = profile_finish(profile, &options, err)
                   ? out_to_file(export->arena, export->destination, err)
                   : NULL;
    if (!out)
        return false;
    write(&(ProfileExport){
        .arena = export->arena,
        .out = out,
        .profile = profile,
        .main_measure = profile_main_measure(profile),
        .title = path_last_name(export->recordings.items[0]),
        .comment = attributes_comment(export->arena, out_contents(attributes)),
        .is_whole = is_whole,
        .monitor = export->monitor,
    });
    return out_finish(out, err);
}

const ProfileMeasure *export_measure(const ProfileExport *job, size_t index)
{
    if (index == 0)
        return job->main_measure;
    for (size_t at = 0; at < job->profile->measures.len; at++) {
        const ProfileMeasure *measure = &job->profile->measures.items[at];
        if (measure != job->main_measure && measure->entries.len && --index == 0)
            return measure;
    }
    return NULL;
}

void export_path(Arena *arena, const Profile *profile, uint32_t stack, FunctionPath *path)
{
    path->len = 0;
    for (; stack != PROFILE_ROOT; stack = profile->stacks.items[stack].parent)
        VEC_PUSH(arena, path, profile->stacks.items[stack].function);
}

static int compare_samples(const void *left, const void *right)
{
    const ProfileSample *a = left, *b = right;
    if (a->entry.thread != b->entry.thread)
        return COMPARE(a->entry.thread, b->entry.thread);
    if (a->ts != b->ts)
        return COMPARE(a->ts, b->ts);
    return a->entry.stack != b->entry.stack ? COMPARE(a->entry.stack, b->entry.stack)
                                            : COMPARE(a->entry.weight, b->entry.weight);
}

static int compare_threads(const void *left, const void *right)
{
    const ThreadSamples *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->thread, b->thread);
}

static int compare_gaps(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static int64_t median_gap(const ProfileSample *samples, size_t count)
{
    enum { MOST_GAPS = 1000 };
    int64_t gaps[MOST_GAPS];
    size_t len = 0;
    for (size_t at = 1; at < count && len < MOST_GAPS; at += count / MOST_GAPS + 1) {
        int64_t gap = wrapping_sub(samples[at].ts, samples[at - 1].ts);
        if (samples[at].entry.thread == samples[at - 1].entry.thread && gap > 0)
            gaps[len++] = gap;
    }
    qsort(gaps, len, sizeof *gaps, compare_gaps);
    return len ? gaps[len / 2] : NS_PER_MS;
}

Timeline export_timeline(Arena *arena, const ProfileMeasure *measure)
{
    Timeline timeline = {0};
    for (size_t at = 0; at < measure->timeline.len; at++)
        timeline.has_times |= measure->timeline.items[at].ts != 0;
    size_t count = timeline.has_times ? measure->timeline.len : measure->entries.len;
    ProfileSample *samples = ARENA_ARRAY(arena, ProfileSample, count);
    for (size_t at = 0; at < count; at++)
        samples[at] = timeline.has_times
                          ? measure->timeline.items[at]
                          : (ProfileSample){.cpu = -1, .entry = measure->entries.items[at]};
    qsort(samples, count, sizeof *samples, compare_samples);

    for (size_t at = 0; at < count; at++) {
        if (at == 0 || samples[at].entry.thread != samples[at - 1].entry.thread)
            VEC_PUSH(arena, &timeline.threads,
                     (ThreadSamples){samples[at].entry.thread, &samples[at], 0, 0});
        VEC_LAST(&timeline.threads).len++;
        VEC_LAST(&timeline.threads).weight += (double)samples[at].entry.weight;
    }
    VEC_SORT(&timeline.threads, compare_threads);
    timeline.interval = median_gap(samples, count);
    return timeline;
}

const char *export_thread_label(Arena *arena, const Profile *profile, uint32_t thread)
{
    const ProfileThread *about = &profile->threads.items[thread];
    const char *name = profile_cstring(profile, about->name.index ? about->name : about->process);
    if (about->tid <= 0)
        return *name ? name : "all threads";
    return arena_printf(arena, "%s (%lld)", *name ? name : "thread", (long long)about->tid);
}

void export_begin_own_keys(JsonWriter *json, const Profile *profile, const ProfileMeasure *measure,
                           uint32_t thread)
{
    const ProfileThread *about = &profile->threads.items[thread];
    json_begin_object(json, "sonde");
    json_put_text(json, "event", profile_text(profile, measure->name));
    json_put_int(json, "pid", about->pid);
    json_put_int(json, "tid", about->tid);
    json_put_text(json, "process", profile_text(profile, about->process));
    json_put_text(json, "thread", profile_text(profile, about->name));
}
