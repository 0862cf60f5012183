#include "analysis/profile/filter.h"

#include "base/out.h"
#include "base/suggest.h"
#include "codec/wildcard.h"

static bool name_matches(const char *name, const char *pattern)
{
    return wildcard_match(bytes_of(pattern), bytes_of(name));
}

static bool number_matches(int64_t number, const char *pattern)
{
    int64_t wanted;
    return bytes_to_int(bytes_of(pattern), &wanted) && wanted == number;
}

static const char *file_name(const char *path)
{
    return (const char *)bytes_basename(bytes_of(path)).ptr;
}

static bool comm_matches(const Profile *profile, const void *thread, const char *pattern)
{
    return name_matches(profile_cstring(profile, ((const ProfileThread *)thread)->name), pattern);
}

static bool pid_matches(const Profile *profile, const void *thread, const char *pattern)
{
    (void)profile;
    return number_matches(((const ProfileThread *)thread)->pid, pattern);
}

static bool tid_matches(const Profile *profile, const void *thread, const char *pattern)
{
    (void)profile;
    return number_matches(((const ProfileThread *)thread)->tid, pattern);
}

static bool library_matches(const Profile *profile, const void *function, const char *pattern)
{
    const char *path = profile_cstring(profile, ((const ProfileFunction *)function)->library);
    return name_matches(path, pattern) || name_matches(file_name(path), pattern);
}

/* A C++ function may be named without its parameters. */
static bool symbol_matches(const Profile *profile, const void *function, const char *pattern)
{
    const char *name = profile_cstring(profile, ((const ProfileFunction *)function)->name);
    size_t len = strlen(pattern);
    return name_matches(name, pattern) || (strncmp(name, pattern, len) == 0 && name[len] == '(');
}

typedef bool (*Matcher)(const Profile *profile, const void *item, const char *pattern);

static bool passes(const Profile *profile, const void *item, StringList patterns, Matcher matches)
{
    for (size_t i = 0; i < patterns.len; i++) {
        if (matches(profile, item, patterns.items[i]))
            return true;
    }
    return patterns.len == 0;
}

bool filter_keeps_thread(const Profile *profile, const ProfileOptions *options,
                         const ProfileThread *thread)
{
    return passes(profile, thread, options->comms, comm_matches) &&
           passes(profile, thread, options->pids, pid_matches) &&
           passes(profile, thread, options->tids, tid_matches);
}

bool filter_names_function(const Profile *profile, StringList patterns,
                           const ProfileFunction *function)
{
    return passes(profile, function, patterns, symbol_matches);
}

static void keep_entries(ProfileEntries *entries, const bool *kept_stacks)
{
    size_t kept = 0;
    for (size_t i = 0; i < entries->len; i++) {
        if (kept_stacks[entries->items[i].stack])
            entries->items[kept++] = entries->items[i];
    }
    entries->len = kept;
}

static void keep_samples(ProfileMeasure *measure, const bool *kept_stacks)
{
    size_t kept = 0;
    for (size_t i = 0; i < measure->timeline.len; i++) {
        if (kept_stacks[measure->timeline.items[i].entry.stack])
            measure->timeline.items[kept++] = measure->timeline.items[i];
    }
    measure->timeline.len = kept;
}

void filter_functions(Profile *profile, const ProfileOptions *options)
{
    if (options->libraries.len == 0 && options->symbols.len == 0)
        return;
    for (size_t i = 0; i < profile->functions.len; i++) {
        ProfileFunction *function = &profile->functions.items[i];
        function->excluded = !passes(profile, function, options->libraries, library_matches) ||
                             !passes(profile, function, options->symbols, symbol_matches);
    }
    bool *kept = ARENA_ARRAY(profile->arena, bool, profile->stacks.len);
    for (uint32_t stack = 0; stack < profile->stacks.len; stack++) {
        uint32_t parent = profile->stacks.items[stack].parent;
        kept[stack] =
            !profile_leaf(profile, stack)->excluded || (parent != PROFILE_ROOT && kept[parent]);
    }
    for (size_t i = 0; i < profile->measures.len; i++) {
        ProfileMeasure *measure = &profile->measures.items[i];
        keep_entries(&measure->entries, kept);
        for (size_t dump = 0; dump < measure->dumps.len; dump++)
            keep_entries(&measure->dumps.items[dump].entries, kept);
        keep_samples(measure, kept);
        measure->activity.len = 0;
    }
}

static bool any_thread(const Profile *profile, StringList patterns, Matcher matches)
{
    for (size_t i = 0; i < profile->threads.len; i++) {
        if (passes(profile, &profile->threads.items[i], patterns, matches))
            return true;
    }
    return patterns.len == 0;
}

static bool any_function(const Profile *profile, StringList patterns, Matcher matches)
{
    for (size_t i = 0; i < profile->functions.len; i++) {
        if (passes(profile, &profile->functions.items[i], patterns, matches))
            return true;
    }
    return patterns.len == 0 || profile->functions.len == 0;
}

/* Starts the message for a filter that matched nothing; the caller suggests candidates. */
static Suggestion unmatched(const char *what, StringList patterns, Error *err)
{
    error_set(err, ERROR_NOT_FOUND, "nothing was recorded in %s '%s'%s", what, patterns.items[0],
              patterns.len > 1 ? " or the others given" : "");
    return (Suggestion){.typed = bytes_of(patterns.items[0])};
}

static bool hint(const Suggestion *suggestion, const char *keys, Error *err)
{
    if (suggestion->best)
        suggest_hint(suggestion, err);
    return error_hint(err, "`sonde report --sort %s` lists those there are.", keys);
}

static bool explain_measure(const Profile *profile, const char *name, Error *err)
{
    Out *names = out_to_memory(profile->arena);
    for (size_t i = 0; i < profile->measures.len; i++)
        out_printf(names, "%s%s", i ? ", " : "",
                   profile_cstring(profile, profile->measures.items[i].name));
    error_set(err, ERROR_NOT_FOUND, "the recording has no event or measure '%s'", name);
    return error_hint(err, "It has: %s.", out_cstring(names));
}

static bool explain_functions(const Profile *profile, const ProfileOptions *options, bool libraries,
                              Error *err)
{
    Suggestion suggestion = libraries ? unmatched("a library named", options->libraries, err)
                                      : unmatched("a function named", options->symbols, err);
    for (size_t i = 0; i < profile->functions.len; i++) {
        const ProfileFunction *function = &profile->functions.items[i];
        suggest_consider(&suggestion, libraries
                                          ? file_name(profile_cstring(profile, function->library))
                                          : profile_cstring(profile, function->name));
    }
    hint(&suggestion, libraries ? "dso" : "symbol", err);
    return error_hint(err, "A * stands for any text, as in '*%s*'.", suggestion.typed.ptr);
}

static bool has_filter(const ProfileOptions *options)
{
    return options->measure || options->app || options->threads || options->cpus.len ||
           options->start || options->end || options->since_dump || options->comms.len ||
           options->pids.len || options->tids.len || options->libraries.len || options->symbols.len;
}

bool filter_explain_empty(const Profile *profile, const ProfileOptions *options, Error *err)
{
    if (!has_filter(options)) {
        error_set(err, ERROR_NOT_FOUND, "the profile is empty: no allocation or object is live");
        return error_hint(err, "`sonde summary` shows what the recording holds.");
    }
    if (options->measure && !profile_find_measure(profile, options->measure))
        return explain_measure(profile, options->measure, err);
    bool has_threads = profile->threads.len > 0;
    if (has_threads && !any_thread(profile, options->comms, comm_matches)) {
        Suggestion suggestion = unmatched("a thread named", options->comms, err);
        for (size_t i = 0; i < profile->threads.len; i++)
            suggest_consider(&suggestion, profile_cstring(profile, profile->threads.items[i].name));
        return hint(&suggestion, "comm", err);
    }
    if (has_threads && !any_thread(profile, options->pids, pid_matches)) {
        unmatched("process", options->pids, err);
        return hint(&(Suggestion){0}, "process,pid", err);
    }
    if (has_threads && !any_thread(profile, options->tids, tid_matches)) {
        unmatched("thread", options->tids, err);
        return hint(&(Suggestion){0}, "comm,tid", err);
    }
    if (!any_function(profile, options->libraries, library_matches))
        return explain_functions(profile, options, true, err);
    if (!any_function(profile, options->symbols, symbol_matches))
        return explain_functions(profile, options, false, err);

    if (!has_threads && (options->start || options->end)) {
        error_set(err, ERROR_NOT_FOUND, "nothing was recorded in that span of time");
        return error_hint(err, "Times count from the recording's start; `sonde summary` gives its "
                               "length.");
    }
    error_set(err, ERROR_NOT_FOUND, "no stack passes all the filters together");
    return error_hint(err, "Leave one out.");
}
