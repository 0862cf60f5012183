#include "analysis/explain/explanation.h"
#include "cli/options/open_options.h"

enum { DEFAULT_FINDINGS = 5 };

static const Option OPTIONS[] = {
    {"app", 'a', OPTION_TEXT, "APP", "The package, process name or pid (default: guessed)"},
    {"launch", 0, OPTION_FLAG, NULL, "The budget of each launch, slow or not"},
    {"frame", 0, OPTION_INT, "ID", "The budget of one frame", .least = INT64_MIN},
    {"layer", 0, OPTION_TEXT, "TEXT", "With --frame: the one whose layer's name holds this"},
    {"slice", 0, OPTION_TEXT, "NAME", "The budget of the slices of this name; * and ? match"},
    {"thread", 0, OPTION_TEXT, "NAME|TID", "The budget of this thread, or only its slices"},
    {"start", 0, OPTION_DURATION, "TIME", "Only from this long after the recording's start"},
    {"end", 0, OPTION_DURATION, "TIME", "Only until this long after the recording's start"},
    {"top", 0, OPTION_INT, "N", "Findings in a table; 0 is all (default: 5)"},
    {0},
};

static bool run(Invocation *call, Error *err)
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
    if (wanted.launches &&
        (wanted.has_frame || wanted.slice || wanted.thread || wanted.start || wanted.end))
        return error_set(err, ERROR_USAGE,
                         "--launch already says which threads and time to look at");
    if (wanted.layer && !wanted.has_frame)
        return error_set(err, ERROR_USAGE,
                         "--layer picks among the frames of one id, so it needs --frame");
    if (wanted.has_frame && (wanted.slice || wanted.thread || wanted.start || wanted.end))
        return error_set(err, ERROR_USAGE,
                         "--frame already says which threads and time to look at");

    const Model *model = open_recording(call, call->arguments.items[0], err);
    const Explanation *explanation =
        model ? explanation_find(call->arena, model, &wanted, err) : NULL;
    if (!explanation)
        return false;
    if (call->style.format == OUTPUT_JSON) {
        explanation_write_json(call->arena, explanation, &(JsonWriter){call->out});
        out_byte(call->out, '\n');
    } else {
        OutputStyle style = call->style;
        style.width = 0; /* The end of a culprit's line is what matters most. */
        document_write(
            explanation_document(call->arena, explanation, option_top(call, DEFAULT_FINDINGS)),
            call->out, style);
    }
    return true;
}

const Command explain_command = {
    .name = "explain",
    .group = GROUP_UNDERSTAND,
    .summary = "Say why frames were late, a start was slow, a thread stalled or memory grew",
    .usage = "RECORDING [options]",
    .examples = "sonde explain frames.pftrace\n"
                "sonde explain last --app com.example.app --frame 123456\n"
                "sonde explain host.pftrace --slice 'load_*'\n"
                "sonde explain host.pftrace --thread worker --start 1s --end 1.5s",
    .options = {OPTIONS, markdown_format_options, open_options, symbol_options},
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
