#include "analysis/profile/flame.h"

#include "base/path.h"
#include "cli/options/profile_options.h"

#define DEFAULT_OUTPUT "flame.html"

enum { MOST_ANNOTATED = 200 };

static const Option OPTIONS[] = {
    {"output", 'o', OPTION_OUTPUT, "FILE",
     "A .html, .svg or .folded file (default: " DEFAULT_OUTPUT ")"},
    {"folded", 0, OPTION_FLAG, NULL, "Print folded stacks, as flamegraph.pl and speedscope read"},
    {"to", 0, OPTION_CHOICE, "html|svg|folded", "The format, whatever the file's name"},
    {"title", 0, OPTION_TEXT, "TEXT", "The heading (default: the recording's name)"},
    {"threads", 0, OPTION_FLAG, NULL, "Start folded stacks with the thread's name"},
    {"samples", 0, OPTION_FLAG, NULL, "End folded stacks with a count of samples, not a weight"},
    {"annotate", 0, OPTION_TEXT, "FUNCTION",
     "Put this function's source lines and instructions in the page; * is any text"},
    {0},
};

static bool names_format(const Invocation *call)
{
    return option_given(call, "folded") || option_given(call, "to");
}

static void imply(Invocation *call)
{
    if (!option_given(call, "output"))
        option_imply(call, "output", names_format(call) ? "-" : DEFAULT_OUTPUT);
}

static bool choose_format(const Invocation *call, const char *path, FlameFormat *format, Error *err)
{
    bool named = names_format(call);
    *format = (FlameFormat)option_int(call, "to", named ? FLAME_FOLDED : FLAME_HTML);
    if (named || strcmp(path, "-") == 0 || flame_format_of(path, format))
        return true;
    error_set(err, ERROR_USAGE, "the name %s does not tell the format", path);
    return error_hint(err, "End it in .html, .svg or .folded, or add --to.");
}

static const char *output_kind(const Invocation *call)
{
    static const char *const NAMES[] = {
        [FLAME_HTML] = "html", [FLAME_SVG] = "svg", [FLAME_FOLDED] = "folded"};
    FlameFormat format;
    Error told_by_run;
    return choose_format(call, option_text(call, "output", NULL), &format, &told_by_run)
               ? NAMES[format]
               : NULL;
}

static const char *default_title(const Invocation *call)
{
    Bytes first = path_last_name(call->arguments.items[0]);
    if (call->arguments.len == 1)
        return bytes_is(first, "-") ? "Flame graph" : arena_cstring(call->arena, first);
    return arena_printf(call->arena, "%.*s and %zu more", BYTES_ARG(first),
                        call->arguments.len - 1);
}

/* A folded file has no place for its unit, and only a page holds more than one measure. */
static void describe_measure(const Invocation *call, const Flame *flame, FlameFormat format)
{
    const Profile *profile = flame->profile;
    const ProfileMeasure *shown = flame_measure(flame);
    const char *name = profile_cstring(profile, shown->name);
    if (format == FLAME_FOLDED && !flame->count_samples && shown->weight != shown->samples) {
        bool has_unit = shown->unit == UNIT_NS || shown->unit == UNIT_BYTES;
        monitor_info(call->monitor, "The numbers are %s%s%s; --samples counts samples instead.",
                     has_unit ? units_name(shown->unit) : "", has_unit ? " of " : "", name);
    }
    Out *others = out_to_memory(call->arena);
    for (size_t i = 0; format != FLAME_HTML && i < profile->measures.len; i++) {
        const ProfileMeasure *other = &profile->measures.items[i];
        if (other != shown && other->entries.len > 0)
            out_printf(others, "%s%s", others->len ? ", " : "",
                       profile_cstring(profile, other->name));
    }
    if (others->len > 0)
        monitor_info(call->monitor, "This is %s; --event picks another: %s.", name,
                     out_cstring(others));
}

/* A page is passed on without the command that made it. */
static void note_filters(const Invocation *call, StringList *notes)
{
    Out *given = out_to_memory(call->arena);
    for (const Option *option = profile_options; option->name; option++) {
        StringList values = option_all(call, option->name);
        for (size_t i = 0; option->kind != OPTION_FLAG && i < values.len; i++)
            out_printf(given, " --%s %s", option->name, values.items[i]);
    }
    if (given->len > 0)
        VEC_PUSH(call->arena, notes,
                 arena_printf(call->arena, "Only part of the recording:%s", out_cstring(given)));
}

/* Source text is more private than names, so both the maker and the reader are told of it. */
static void note_annotations(const Invocation *call, Flame *flame)
{
    size_t files = flame->annotations->files_read;
    if (flame->annotations->left_out > 0)
        monitor_info(call->monitor, "Only the heaviest %d functions are annotated.",
                     MOST_ANNOTATED);
    if (files == 0) {
        monitor_info(call->monitor, "No source text was found; --source names its folder.");
        return;
    }
    const char *note = arena_printf(call->arena, "This page holds source code from %zu file%s.",
                                    files, files == 1 ? "" : "s");
    VEC_PUSH(call->arena, &flame->notes, note);
    monitor_info(call->monitor, "%s Share it as you would the source.", note);
}

static bool read_flame(const Invocation *call, const ProfileOptions *options, Flame *flame,
                       Error *err)
{
    if (!option_given(call, "annotate")) {
        if (option_given(call, "source"))
            return error_set(err, ERROR_USAGE,
                             "--source needs --annotate FUNCTION, or --annotate '*' for all");
        flame->profile = open_profile(call, call->arguments, options, &flame->notes, err);
        return flame->profile != NULL;
    }
    if (!options->for_page)
        return error_set(err, ERROR_USAGE, "--annotate needs an .html page");
    flame->profile = open_annotated_profile(call, call->arguments, options, &flame->notes,
                                            MOST_ANNOTATED, &flame->annotations, err);
    if (flame->profile)
        note_annotations(call, flame);
    return flame->profile != NULL;
}

static bool run(Invocation *call, Error *err)
{
    const char *path = option_text(call, "output", NULL);
    FlameFormat format;
    ProfileOptions options;
    if (!choose_format(call, path, &format, err) || !profile_options_read(call, &options, err))
        return false;
    options.for_page = format == FLAME_HTML;

    Flame flame = {
        .title = option_text(call, "title", default_title(call)),
        .by_thread = option_given(call, "threads"),
        .count_samples = option_given(call, "samples"),
    };
    note_filters(call, &flame.notes);
    if (!read_flame(call, &options, &flame, err) ||
        !flame_write_file(call->arena, &flame, format, path, err))
        return false;
    describe_measure(call, &flame, format);
    if (strcmp(path, "-") != 0)
        monitor_info(call->monitor, "Wrote %s", path);
    return true;
}

const Command flame_command = {
    .name = "flame",
    .group = GROUP_LOOK,
    .summary = "Draw a flame graph, as a page, a picture or folded stacks",
    .usage = "RECORDING... [options]",
    .description = "The page is one file that needs no network. Several recordings are merged.\n"
                   "--dsos and --symbols keep the stacks that pass through them.",
    .examples = "sonde flame perf.data -o flame.html\n"
                "sonde flame last --comms RenderThread -o render.svg\n"
                "sonde flame perf.data --folded | flamegraph.pl --countname ns > flame.svg",
    .options = {OPTIONS, profile_options, companion_options, open_options, symbol_options,
                source_options},
    .min_arguments = 1,
    .max_arguments = COMMAND_ANY_NUMBER,
    .imply = imply,
    .output_kind = output_kind,
    .run = run,
};
