#include "analysis/explain/options.h"
#include "analysis/share/share_page.h"
#include "analysis/summary/summary.h"
#include "cli/options/open_options.h"
#include "cli/options/page_options.h"
#include "library/run_set.h"

enum { DEFAULT_FINDINGS = 5, FINDINGS_ON_A_PAGE = 20 };

static const Option OPTIONS[] = {
    {"app", 'a', OPTION_TEXT, "APP", "The package, process name or pid (default: guessed)"},
    {"launch", 0, OPTION_FLAG, NULL, "The budget of each launch, slow or not"},
    {"frame", 0, OPTION_INT, "ID", "The budget of one frame", .least = INT64_MIN},
    {"layer", 0, OPTION_TEXT, "TEXT", "With --frame: the one whose layer's name holds this"},
    {"slice", 0, OPTION_TEXT, "NAME", "The budget of the slices of this name; * and ? match"},
    {"thread", 0, OPTION_TEXT, "NAME|TID", "The budget of this thread, or only its slices"},
    {"start", 0, OPTION_DURATION, "TIME", "Only from this long after the recording's start"},
    {"end", 0, OPTION_DURATION, "TIME", "Only until this long after the recording's start"},
    {"top", 0, OPTION_INT, "N", "Findings to show; 0 is all (default: 5, or 20 on a page)"},
    {0},
};

static bool read_options(const Invocation *call, ExplainOptions *options, Error *err)
{
    ExplainOptions wanted = {
        .app = option_text(call, "app", NULL),
        .launches = option_given(call, "launch"),
        .has_frame = option_given(call, "frame"),
        .frame = option_int(call, "frame", 0),
        .layer = option_text(call, "layer", NULL),
        .slice = option_text(call, "slice", NULL),
        .thread = option_text(call, "thread", NULL),
        .start = option_int(call, "start", 0),
        .end = option_int(call, "end", 0),
    };
    if (option_given(call, "end") && wanted.end <= wanted.start)
        return error_set(err, ERROR_USAGE, "--end must be after --start");
    *options = wanted;
    return explain_options_check(options, err);
}

static void print(const Invocation *call, const Explanation *explanation)
{
    if (call->style.format == OUTPUT_JSON) {
        explanation_write_json(call->arena, explanation, &(JsonWriter){call->out});
        out_byte(call->out, '\n');
        return;
    }
    OutputStyle style = call->style;
    style.width = 0; /* The end of a culprit's line is what matters most. */
    document_write(
        explanation_document(call->arena, explanation, option_top(call, DEFAULT_FINDINGS)),
        call->out, style);
}

/* Without an explanation, the page has the recording's summary. */
static bool write_page(const Invocation *call, const char *path, const Model *model,
                       const ExplainOptions *wanted, const Explanation *explanation, Error *err)
{
    Arena *arena = call->arena;
    size_t most = option_top(call, FINDINGS_ON_A_PAGE);
    const char *app = explanation ? explanation->app.selector : wanted->app;
    const Document *document =
        explanation ? explanation_document(arena, explanation, most)
                    : summary_of(arena, model,
                                 &(SummaryOptions){.app = app, .rows = SUMMARY_DEFAULT_ROWS}, err);
    if (!document)
        return false;
    Flame flame = {.title = page_name_of(arena, call->arguments.items[0])};
    SharePage *page = share_page_new(arena, flame.title);
    share_page_add_warnings(page, NULL, model);
    if (explanation)
        share_page_add_findings(page, NULL, explanation, most);

    Error no_stacks;
    ProfileOptions part = {
        .for_page = true, .app = app, .start = wanted->start, .end = wanted->end};
    flame.profile = profile_is_in(model) ? profile_read(arena, model, &part, &no_stacks) : NULL;
    return share_page_write(page, document, flame.profile ? &flame : NULL, path, err);
}

/* A set of runs stands for a typical one. NULL on failure. */
/* A command's runs have profiles and no trace, so their answer is where the time went. */
static bool summarise(const Invocation *call, const Model *model, Error *err)
{
    SummaryOptions options = {.rows = option_top(call, SUMMARY_DEFAULT_ROWS)};
    const Document *summary = summary_of(call->arena, model, &options, err);
    if (summary)
        document_write(summary, call->out, call->style);
    return summary != NULL;
}

static bool run(Invocation *call, Error *err)
{
    ExplainOptions wanted;
    const char *path;
    if (!read_options(call, &wanted, err) || !page_options_read(call, &path, err))
        return false;
    const char *name = call->arguments.items[0];
    SetChoice runs;
    if (!run_set_choose(call->arena, name, &runs, err))
        return false;
    const Model *model = open_recording(call, name, err);
    if (!model)
        return false;
    bool asks_for_part = wanted.launches || wanted.has_frame || wanted.slice || wanted.thread;
    if (runs.set && !runs.set->app && !asks_for_part)
        return summarise(call, model, err) &&
               (!path || write_page(call, path, model, &wanted, NULL, err));
    if (runs.set && !wanted.app)
        wanted.app = runs.set->app;
    const Explanation *explanation = explanation_find(call->arena, model, &wanted, err);
    if (explanation) {
        print(call, explanation);
        return !path || write_page(call, path, model, &wanted, explanation, err);
    }
    if (!path || asks_for_part || err->kind != ERROR_UNSUPPORTED)
        return false;
    *err = (Error){0};
    monitor_info(call->monitor,
                 "This recording has nothing to explain, so the page shows what it holds.");
    return write_page(call, path, model, &wanted, NULL, err);
}

const Command explain_command = {
    .name = "explain",
    .group = GROUP_UNDERSTAND,
    .summary = "Say why frames were late, a start was slow, a thread stalled or memory grew",
    .usage = "RECORDING [options]",
    .examples = "sonde explain frames.pftrace\n"
                "sonde explain frames.pftrace -o why.html\n"
                "sonde explain last --app com.example.app --frame 123456\n"
                "sonde explain host.pftrace --slice 'load_*'\n"
                "sonde explain host.pftrace --thread worker --start 1s --end 1.5s",
    .options = {OPTIONS, page_options, markdown_format_options, companion_options, open_options,
                symbol_options},
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
