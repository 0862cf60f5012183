#include "cli/options/profile_options.h"

#include "model/schema_core.h"

const Option profile_options[] = {
    {"event", 'e', OPTION_TEXT, "NAME", "Only this event, such as cpu-clock or off-cpu"},
    {"measure", 0, OPTION_TEXT, "NAME", "The same, for a heap: unreleased-size and so on"},
    {"dump", 0, OPTION_INT, "N", "Which dump of a heap, from 1 (default: the last)", .least = 1},
    {"since-dump", 0, OPTION_INT, "N", "Only what changed after this dump of a native heap"},
    {"app", 'a', OPTION_TEXT, "APP", "Only this package, process name or pid"},
    {"pids", 0, OPTION_TEXT, "PID,...", "Only these processes"},
    {"tids", 0, OPTION_TEXT, "TID,...", "Only these threads"},
    {"comms", 0, OPTION_TEXT, "NAME,...", "Only threads with these names; * is any text"},
    {"dsos", 0, OPTION_TEXT, "NAME,...", "Only these libraries, by path or file name"},
    {"symbols", 0, OPTION_TEXT, "NAME;...", "Only these functions"},
    {"start", 0, OPTION_DURATION, "TIME", "Only from this long after the recording's start"},
    {"end", 0, OPTION_DURATION, "TIME", "Only until this long after the recording's start"},
    {"raw", 0, OPTION_FLAG, NULL, "Leave frames as recorded: ART's own, JIT code and addresses"},
    {"no-demangle", 0, OPTION_FLAG, NULL, "Leave C++, Rust and IL2CPP names mangled"},
    {0},
};

/* Splits at semicolons, and at commas that are not among a C++ name's parameters. */
static void split_symbols(Arena *arena, Bytes text, StringList *names)
{
    size_t start = 0;
    int nesting = 0;
    for (size_t at = 0; at <= text.len; at++) {
        uint8_t byte = at < text.len ? text.ptr[at] : ';';
        nesting += (byte == '(' || byte == '<') - (byte == ')' || byte == '>');
        if (byte != ';' && (byte != ',' || nesting != 0))
            continue;
        Bytes name = bytes_trim(bytes_slice(text, start, at - start));
        if (name.len > 0)
            VEC_PUSH(arena, names, arena_cstring(arena, name));
        start = at + 1;
        nesting = 0;
    }
}

static bool read_ids(const Invocation *call, const char *option, StringList *ids, Error *err)
{
    *ids = option_split(call, option);
    for (size_t i = 0; i < ids->len; i++) {
        int64_t id;
        if (!bytes_to_int(bytes_of(ids->items[i]), &id)) {
            error_set(err, ERROR_USAGE, "--%s takes numbers, not \"%s\"", option, ids->items[i]);
            return error_hint(err, "--app and --comms take names.");
        }
    }
    return true;
}

bool profile_options_read(const Invocation *call, ProfileOptions *options, Error *err)
{
    *options = (ProfileOptions){
        .raw = option_given(call, "raw"),
        .no_demangle = option_given(call, "no-demangle"),
        .measure = option_text(call, "event", option_text(call, "measure", NULL)),
        .dump = option_int(call, "dump", 0),
        .since_dump = option_int(call, "since-dump", 0),
        .app = option_text(call, "app", NULL),
        .comms = option_split(call, "comms"),
        .libraries = option_split(call, "dsos"),
        .start = option_int(call, "start", 0),
        .end = option_int(call, "end", 0),
    };
    StringList symbols = option_all(call, "symbols");
    for (size_t i = 0; i < symbols.len; i++)
        split_symbols(call->arena, bytes_of(symbols.items[i]), &options->symbols);
    if (option_given(call, "end") && options->end <= options->start)
        return error_set(err, ERROR_USAGE, "--end must be after --start");
    return read_ids(call, "pids", &options->pids, err) &&
           read_ids(call, "tids", &options->tids, err);
}

const char *profile_options_any_given(const Invocation *call)
{
    for (const Option *option = profile_options; option->name; option++)
        if (option_given(call, option->name))
            return option->name;
    return NULL;
}

typedef struct {
    Profile *profile;
    const ProfileOptions *options;
} Reading;

/* Opens each recording once, since it may be a pipe. Returns the last one's model. */
static const Model *read_profiles(const Invocation *call, StringList recordings,
                                  const Reading *readings, size_t count, StringList *warnings,
                                  Error *err)
{
    OpenOptions open = open_options_read(call);
    for (size_t at = 0; at < count; at++)
        open.symbols.lines |= readings[at].options->by_line;
    const Model *model = NULL;
    for (size_t i = 0; i < recordings.len; i++) {
        Arena *arena = arena_new(call->arena);
        model = recording_open(arena, recordings.items[i], &open, err);
        if (!model)
            return NULL;
        for (size_t at = 0; at < count; at++) {
            if (!profile_add_recording(readings[at].profile, model, readings[at].options, err)) {
                error_wrap(err, "%s", recordings.items[i]);
                return NULL;
            }
        }
        for (RowId row = 0; warnings && row < warning_row_count(model); row++) {
            Bytes message = model_text(model, warning_message(model, row));
            VEC_PUSH(call->arena, warnings, arena_cstring(call->arena, message));
        }
        /* The last is left to the end, so that caching it does not delay the answer. */
        if (i + 1 < recordings.len)
            arena_free(arena);
    }
    for (size_t at = 0; at < count; at++)
        if (!profile_finish(readings[at].profile, readings[at].options, err))
            return NULL;
    return model;
}

Profile *open_profile(const Invocation *call, StringList recordings, const ProfileOptions *options,
                      StringList *warnings, Error *err)
{
    Reading reading = {profile_new(call->arena), options};
    return read_profiles(call, recordings, &reading, 1, warnings, err) ? reading.profile : NULL;
}

Profile *open_annotated_profile(const Invocation *call, StringList recordings,
                                const ProfileOptions *options, StringList *warnings, size_t most,
                                const Annotations **annotations, Error *err)
{
    ProfileOptions detailed = *options;
    detailed.by_line = detailed.by_address = true;
    detailed.for_page = false;
    const Reading readings[] = {{profile_new(call->arena), options},
                                {profile_new(call->arena), &detailed}};
    const Model *model =
        read_profiles(call, recordings, readings, COUNT_OF(readings), warnings, err);
    if (!model)
        return NULL;
    AnnotateRequest request = {.profile = readings[1].profile,
                               .model = recordings.len == 1 ? model : NULL,
                               .symbols = recording_symbol_options(model),
                               .sources = option_all(call, "source"),
                               .functions = option_all(call, "annotate"),
                               .most = most};
    *annotations = annotate(call->arena, &request, err);
    return *annotations ? readings[0].profile : NULL;
}
