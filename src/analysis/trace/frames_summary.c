/* Frame times and jank. */
#include "analysis/facts/app.h"
#include "analysis/facts/frames.h"
#include "analysis/facts/identity.h"
#include "analysis/summary/summary.h"
#include "model/schema_trace.h"

typedef struct {
    RowId first; /* A frame of the group. */
    int64_t frames, late, by_fault[FAULT_COUNT];
} FrameGroup;

typedef VEC(FrameGroup) FrameGroups;

static uint64_t jank_type_key(const Model *model, RowId frame)
{
    return (uint64_t)frame_timeline_jank_bits(model, frame);
}

static uint64_t layer_key(const Model *model, RowId frame)
{
    return intmap_pair(frame_timeline_upid(model, frame),
                       frame_timeline_layer_name(model, frame).index);
}

static FrameGroups group_frames(const Summary *summary, const FrameSet *set,
                                uint64_t (*key_of)(const Model *, RowId))
{
    FrameGroups groups = {0};
    IntMap positions = {0};
    for (size_t i = 0; i < set->frames.len; i++) {
        RowId frame = set->frames.items[i]->entry;
        uint64_t key = key_of(summary->model, frame);
        size_t at = intmap_get(&positions, key, groups.len);
        if (at >= groups.len) {
            intmap_put(summary->scratch, &positions, key, at);
            VEC_PUSH(summary->scratch, &groups, (FrameGroup){frame});
        }
        FrameGroup *group = &groups.items[at];
        JankFault fault = set->frames.items[i]->fault;
        group->frames++;
        group->late += fault != FAULT_NOBODY;
        group->by_fault[fault]++;
    }
    return groups;
}

static int compare_by_frames(const void *left, const void *right)
{
    const FrameGroup *a = left, *b = right;
    return a->frames != b->frames ? COMPARE(b->frames, a->frames) : COMPARE(a->first, b->first);
}

static int compare_by_late(const void *left, const void *right)
{
    const FrameGroup *a = left, *b = right;
    return a->late != b->late ? COMPARE(b->late, a->late) : compare_by_frames(a, b);
}

static void add_jank_types(const Summary *summary, Section *section, const FrameSet *set)
{
    static const RowColumn columns[] = {
        {"frames", "Frames", UNIT_COUNT}, {"is_late", "Late"}, {"jank_type", "Jank type"}};
    Sheet *sheet =
        document_table(section, "by_jank_type", "By jank type", columns, COUNT_OF(columns));
    FrameGroups groups = group_frames(summary, set, jank_type_key);
    VEC_SORT(&groups, compare_by_frames);
    for (size_t i = 0; i < groups.len; i++) {
        const FrameGroup *group = &groups.items[i];
        StrId name = frame_timeline_jank_type(summary->model, group->first);
        document_row(sheet, (Value[]){value_int(group->frames), value_bool(group->late > 0),
                                      value_text(model_text(summary->model, name))});
    }
}

static void add_layers(const Summary *summary, Section *section, const FrameSet *set)
{
    static const RowColumn columns[] = {{"late", "Late", UNIT_COUNT},
                                        {"frames", "Frames", UNIT_COUNT},
                                        {"late_by_app", "By app", UNIT_COUNT},
                                        {"late_by_compositor", "By compositor", UNIT_COUNT},
                                        {"pid", "Pid"},
                                        {"process", ""},
                                        {"layer", "Layer"}};
    const Model *model = summary->model;
    Sheet *sheet = document_table(section, "late_by_layer", "Late frames by layer", columns,
                                  COUNT_OF(columns));
    FrameGroups groups = group_frames(summary, set, layer_key);
    VEC_SORT(&groups, compare_by_late);
    for (size_t i = 0; i < MIN_OF(groups.len, summary->rows) && groups.items[i].late; i++) {
        const FrameGroup *group = &groups.items[i];
        FrameTimelineRow frame = frame_timeline_row(model, group->first);
        document_row(sheet, (Value[]){value_int(group->late), value_int(group->frames),
                                      value_int(group->by_fault[FAULT_APP]),
                                      value_int(group->by_fault[FAULT_COMPOSITOR]),
                                      identity_pid(model, frame.upid),
                                      identity_process_name(model, frame.upid),
                                      value_text(model_text(model, frame.layer_name))});
    }
}

static void add_totals(const Summary *summary, Section *section, const FrameSet *set)
{
    static const RowColumn faults[FAULT_COUNT] = {
        [FAULT_APP] = {"late_by_app", "  the app's fault", UNIT_COUNT},
        [FAULT_COMPOSITOR] = {"late_by_compositor", "  the compositor's", UNIT_COUNT},
        [FAULT_UNKNOWN] = {"late_by_unknown", "  dropped or unknown", UNIT_COUNT},
    };

    document_fact(section, (RowColumn){"method", "Found from"},
                  value_string(frames_method_name(set->method)));
    document_fact(section, (RowColumn){"count", "App frames", UNIT_COUNT},
                  value_int((int64_t)set->frames.len));
    for (size_t i = 0; i < FRAME_QUANTILE_COUNT; i++) {
        int percent = set->quantiles[i].percent;
        RowColumn name = {set->quantiles[i].key,
                          arena_printf(summary->arena, "Frame time p%d", percent), UNIT_NS};
        document_fact(section, name, value_real(set->quantiles[i].dur));
    }
    document_fact(section, (RowColumn){"late", "Late frames", UNIT_COUNT}, value_int(set->late));
    for (int fault = FAULT_APP; fault < FAULT_COUNT; fault++) {
        RowColumn name = faults[fault];
        name.label = set->by_fault[fault] && set->method == FRAMES_TIMELINE ? name.label : "";
        document_fact(section, name, value_int(set->by_fault[fault]));
    }
}

static void note_other_methods(const Summary *summary, Section *section, const FrameSet *set)
{
    const Frames *all = frames_of(summary->model);
    size_t counts[FRAME_METHOD_COUNT] = {0};
    for (size_t i = 0; i < all->len; i++)
        counts[all->items[i].method] += app_has_process(summary->in_app, all->items[i].upid);
    for (FrameMethod method = 0; method < FRAME_METHOD_COUNT; method++)
        if (method != set->method && counts[method])
            document_note(section,
                          "Frames found from %s (%zu) are measured differently, and left out; "
                          "--app shows one process's.",
                          frames_method_name(method), counts[method]);
}

static void add_flutter_threads(Section *section, const FrameSet *set)
{
    static const RowColumn columns[] = {{"mean_ns", "Mean", UNIT_NS},   {"p50_ns", "p50", UNIT_NS},
                                        {"p90_ns", "p90", UNIT_NS},     {"p99_ns", "p99", UNIT_NS},
                                        {"worst_ns", "Worst", UNIT_NS}, {"part", "Part"}};
    Sheet *sheet =
        document_table(section, "by_part", "Each frame's parts", columns, COUNT_OF(columns));
    for (FrameBound part = BOUND_UI; part <= BOUND_RASTER; part++) {
        const Numbers *times = part == BOUND_UI ? &set->ui_durations : &set->raster_durations;
        double sum = 0;
        for (size_t i = 0; i < times->len; i++)
            sum += times->items[i];
        document_row(sheet,
                     (Value[]){value_real(sum / (double)times->len),
                               value_real(quantile_of_sorted(times, 0.5)),
                               value_real(quantile_of_sorted(times, 0.9)),
                               value_real(quantile_of_sorted(times, 0.99)),
                               value_real(VEC_LAST(times)), value_string(frames_bound_name(part))});
    }
}

static void add_bounds(Section *section, const FrameSet *set)
{
    static const RowColumn columns[] = {
        {"late", "Late", UNIT_COUNT}, {"bound_by", ""}, {"label", "Held up by"}};
    Sheet *sheet = document_table(section, "late_by_bound", NULL, columns, COUNT_OF(columns));
    for (FrameBound bound = BOUND_UNKNOWN + 1; bound < FRAME_BOUND_COUNT; bound++)
        if (set->by_bound[bound])
            document_row(sheet, (Value[]){value_int(set->by_bound[bound]),
                                          value_string(frames_bound_name(bound)),
                                          value_string(frames_bound_title(bound))});
}

/* A game's frames are not on the timeline, which has only the status bar's and the like. */
static bool add_likely_app(const Summary *summary, const FrameSet *all, Error *err)
{
    AppChoice app;
    if (summary->app)
        return true;
    if (!app_choose(summary->scratch, summary->model, NULL, NULL, &app, err))
        return false;
    FrameSet set = frames_select(summary->scratch, summary->model, app.in_app);
    if (set.frames.len && set.method != all->method)
        add_totals(summary,
                   document_section(summary->document, "app_frames",
                                    arena_printf(summary->arena, "Frames of %s", app.name)),
                   &set);
    return true;
}

static bool add_frames(const Summary *summary, Error *err)
{
    FrameSet set = frames_select(summary->scratch, summary->model, summary->in_app);
    if (set.frames.len == 0)
        return true;
    Section *section = document_section(summary->document, "frames", "Frames");
    add_totals(summary, section, &set);
    note_other_methods(summary, section, &set);
    if (set.method == FRAMES_FLUTTER)
        add_flutter_threads(section, &set);
    add_bounds(section, &set);
    if (set.method == FRAMES_TIMELINE) {
        add_jank_types(summary, section, &set);
        add_layers(summary, section, &set);
    }
    return add_likely_app(summary, &set, err);
}

const SummaryPart frames_summary = {30, add_frames};
