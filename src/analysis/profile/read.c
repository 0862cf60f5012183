/* Runs each source over a recording. */
#include "analysis/facts/app.h"
#include "analysis/profile/filter.h"
#include "analysis/profile/game_owner.h"
#include "analysis/profile/source.h"
#include "model/schema_core.h"
#include "model/schema_profile.h"

static const ProfileOptions EVERYTHING;

bool profile_wants(const ProfileReader *reader, const ProfileMeasure *measure)
{
    const char *wanted = reader->options->measure;
    return !wanted || bytes_is(profile_text(reader->profile, measure->name), wanted);
}

static StrId copy_name(ProfileReader *reader, StrId name, StrId fallback)
{
    Bytes text = model_text(reader->model, name);
    if (text.len == 0 && fallback.index)
        return fallback;
    return profile_intern(reader->profile, text.len ? text : BYTES("[unknown]"));
}

/* Threads that are filtered out are kept too, to suggest one if no other is left. */
static uint32_t add_thread(ProfileReader *reader, ProfileThread thread)
{
    uint32_t index = profile_thread(reader->profile, thread);
    return filter_keeps_thread(reader->profile, reader->options, &thread) ? index
                                                                          : PROFILE_FILTERED;
}

uint32_t profile_read_thread(ProfileReader *reader, Utid utid, StrId comm)
{
    const Model *model = reader->model;
    if (!app_has_thread(reader->in_app, model, utid) ||
        (reader->options->threads && !reader->options->threads[utid]))
        return PROFILE_FILTERED;
    ThreadRow row = thread_row(model, utid);
    ProcessRow process = {.pid = row.tid};
    if (row.upid != NO_ROW)
        process = process_row(model, row.upid);

    StrId name = comm.index ? comm : row.name.index ? row.name : process.name;
    ProfileThread thread = {.pid = process.pid, .tid = row.tid};
    thread.name = copy_name(reader, name, NO_STR);
    thread.process = copy_name(reader, process.name, row.tid == process.pid ? thread.name : NO_STR);
    return add_thread(reader, thread);
}

uint32_t profile_read_process(ProfileReader *reader, Upid upid)
{
    if (!app_has_process(reader->in_app, upid))
        return PROFILE_FILTERED;
    ProcessRow process = process_row(reader->model, upid);
    StrId name = copy_name(reader, process.name, NO_STR);
    return add_thread(reader, (ProfileThread){process.pid, process.pid, name, name});
}

bool profile_is_in(const Model *model)
{
    for (const ProfileSource *const *source = all_profile_sources; *source; source++) {
        if ((*source)->is_in(model))
            return true;
    }
    return false;
}

static bool explain_no_profile(const Model *model, Error *err)
{
    Bytes format = notes_text(model, METADATA_FORMAT_TITLE);
    error_set(err, ERROR_NOT_FOUND, "the recording (%.*s) holds no samples or heap profile",
              BYTES_ARG(format));
    if (perf_event_row_count(model) > 0 && warning_row_count(model) > 0)
        return error_hint(err, "The likely cause: %s",
                          model_cstring(model, warning_message(model, 0)));
    if (perf_event_row_count(model) > 0)
        return error_hint(err,
                          "The program may have been idle, or too brief for the sampling rate.");
    return error_hint(err, "`sonde summary` shows what it holds, and `sonde ui` its timeline. "
                           "`sonde cpu` records samples.");
}

static int compare_sources(const void *left, const void *right)
{
    return COMPARE((*(const ProfileSource *const *)left)->order,
                   (*(const ProfileSource *const *)right)->order);
}

static bool read_sources(ProfileReader *reader, Error *err)
{
    const ProfileOptions *options = reader->options;
    if (options->app) {
        reader->in_app = app_select(reader->scratch, reader->model, options->app, err);
        if (!reader->in_app)
            return false;
    }
    TimeSpan bounds = notes_bounds(reader->model);
    reader->window = (TimeSpan){
        options->start ? wrapping_add(bounds.start, options->start) : INT64_MIN,
        options->end ? wrapping_add(bounds.start, options->end) : INT64_MAX,
    };

    VEC(const ProfileSource *) sources = {0};
    for (const ProfileSource *const *source = all_profile_sources; *source; source++) {
        if ((!options->only_samples || *source == &samples_source) &&
            (*source)->is_in(reader->model))
            VEC_PUSH(reader->scratch, &sources, *source);
    }
    VEC_SORT(&sources, compare_sources);
    for (size_t i = 0; i < sources.len; i++) {
        if (!sources.items[i]->read(reader, err))
            return false;
    }
    return sources.len > 0 || explain_no_profile(reader->model, err);
}

bool profile_add_recording(Profile *profile, const Model *model, const ProfileOptions *options,
                           Error *err)
{
    ProfileReader reader = {profile, model, options ? options : &EVERYTHING,
                            .scratch = arena_new(profile->arena)};
    bool ok = read_sources(&reader, err);
    arena_free(reader.scratch);
    profile->recordings++;
    return ok;
}

bool profile_finish(Profile *profile, const ProfileOptions *options, Error *err)
{
    options = options ? options : &EVERYTHING;
    /* Times and dumps of different recordings do not line up. */
    for (size_t i = 0; profile->recordings > 1 && i < profile->measures.len; i++)
        profile->measures.items[i].activity.len = profile->measures.items[i].dumps.len = 0;
    if (options->by_game_owner)
        game_split_by_owner(profile);
    filter_functions(profile, options);
    return profile_main_measure(profile) || filter_explain_empty(profile, options, err);
}

Profile *profile_read(Arena *arena, const Model *model, const ProfileOptions *options, Error *err)
{
    Profile *profile = profile_new(arena);
    bool ok = profile_add_recording(profile, model, options, err) &&
              profile_finish(profile, options, err);
    return ok ? profile : NULL;
}
