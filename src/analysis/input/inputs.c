#include "analysis/input/inputs.h"

#include "analysis/facts/app.h"

/* A game's few view frames do not stand for its input. */
enum { FEWEST_DRAWN_ONE_IN = 10 };

TimeSpan input_stage(const InputEvent *input, InputStage stage)
{
    const int64_t bounds[] = {input->span.start, input->handling.start, input->handling.end,
                              input->drawn, input->span.end};
    return (TimeSpan){bounds[stage], bounds[stage + 1]};
}

const char *input_start_name(InputStart from)
{
    static const char *const names[] = {"system", "event_time", "app"};
    return names[from];
}

const char *input_end_name(InputEnd to)
{
    static const char *const names[] = {"handled", "frame", "display"};
    return names[to];
}

static InputEnd choose_end(const InputSet *set)
{
    size_t counts[INPUT_TO_COUNT] = {0};
    for (size_t i = 0; i < set->all.len; i++)
        counts[set->all.items[i]->to]++;
    InputEnd to =
        counts[INPUT_TO_DISPLAY] >= counts[INPUT_TO_FRAME] ? INPUT_TO_DISPLAY : INPUT_TO_FRAME;
    return counts[to] * FEWEST_DRAWN_ONE_IN >= set->all.len ? to : INPUT_TO_HANDLED;
}

InputSet inputs_select(Arena *arena, const Model *model, const bool *in_app)
{
    const InputEvents *inputs = inputs_of(model);
    InputSet set = {.quantiles = {{"p50_ns", 50}, {"p90_ns", 90}, {"p99_ns", 99}}};
    for (size_t i = 0; i < inputs->len; i++)
        if (app_has_thread(in_app, model, inputs->items[i].utid))
            VEC_PUSH(arena, &set.all, &inputs->items[i]);
    set.to = choose_end(&set);

    Numbers latencies = {0};
    size_t starts[INPUT_FROM_COUNT] = {0};
    for (size_t i = 0; i < set.all.len; i++) {
        const InputEvent *input = set.all.items[i];
        if (input->to != set.to)
            continue;
        set.count++;
        if (++starts[input->from] > starts[set.from])
            set.from = input->from;
        set.worst = MAX_OF(set.worst, span_length(input->span));
        VEC_PUSH(arena, &latencies, (double)span_length(input->span));
        for (InputStage stage = 0; stage < INPUT_STAGE_COUNT; stage++)
            set.mean_stages[stage] += (double)span_length(input_stage(input, stage));
    }
    for (InputStage stage = 0; stage < INPUT_STAGE_COUNT; stage++)
        set.mean_stages[stage] /= (double)MAX_OF(set.count, 1);
    quantile_sort(&latencies);
    set.latencies = latencies;
    for (size_t i = 0; i < INPUT_QUANTILE_COUNT; i++)
        set.quantiles[i].dur = quantile_of_sorted(&latencies, set.quantiles[i].percent / 100.0);
    return set;
}

static void add_stages(const InputSet *set, Section *section)
{
    static const RowColumn columns[] = {
        {"mean_ns", "Mean", UNIT_NS}, {"stage", ""}, {"label", "Stage"}};
    static const char *const stages[INPUT_STAGE_COUNT][2] = {
        {"waiting", "Waiting for the app to take it"},
        {"handling", "Handling it"},
        {"drawing", "Until its frame was finished"},
        {"display", "Until that was on screen"}};
    static const InputStage last[] = {STAGE_HANDLING, STAGE_DRAWING, STAGE_DISPLAY};
    Sheet *sheet = document_table(section, "stages", NULL, columns, COUNT_OF(columns));
    for (InputStage stage = 0; stage <= last[set->to]; stage++)
        document_row(sheet,
                     (Value[]){value_real(set->mean_stages[stage]), value_string(stages[stage][0]),
                               value_string(stages[stage][1])});
}

void inputs_add_section(Arena *arena, const InputSet *set, Document *document)
{
    static const char *const starts[] = {"the system's reading of it", "the event's own time",
                                         "its arrival in the app"};
    static const char *const ends[] = {"the end of its handling", "the end of its frame",
                                       "the display"};
    if (set->count == 0)
        return;
    Section *section = document_section(document, "input", "Input");
    document_fact(section, (RowColumn){"events", "Events", UNIT_COUNT},
                  value_int((int64_t)set->all.len));
    bool is_part = (size_t)set->count < set->all.len;
    document_fact(section, (RowColumn){"count", is_part ? "  measured" : "", UNIT_COUNT},
                  value_int(set->count));
    document_fact(section, (RowColumn){"starts_at", ""}, value_string(input_start_name(set->from)));
    document_fact(section, (RowColumn){"ends_at", ""}, value_string(input_end_name(set->to)));
    for (size_t i = 0; i < INPUT_QUANTILE_COUNT; i++) {
        RowColumn name = {set->quantiles[i].key,
                          arena_printf(arena, "Latency p%d", set->quantiles[i].percent), UNIT_NS};
        document_fact(section, name, value_real(set->quantiles[i].dur));
    }
    document_fact(section, (RowColumn){"worst_ns", "Worst", UNIT_NS}, value_int(set->worst));
    add_stages(set, section);
    document_note(section, "An event is measured from %s to %s.", starts[set->from], ends[set->to]);
}
