/* Frame times and jank, from the frame timeline. */
#include "analysis/summary/summary.h"
#include "analysis/trace/frame_stats.h"
#include "analysis/trace/identity.h"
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

static FrameGroups group_frames(const Summary *summary, const FrameStats *stats,
                                uint64_t (*key_of)(const Model *, RowId))
{
    FrameGroups groups = {0};
    IntMap positions = {0};
    for (size_t i = 0; i < stats->frames.len; i++) {
        RowId frame = stats->frames.items[i];
        uint64_t key = key_of(summary->model, frame);
        size_t at = intmap_get(&positions, key, groups.len);
        if (at >= groups.len) {
            intmap_put(summary->scratch, &positions, key, at);
            VEC_PUSH(summary->scratch, &groups, (FrameGroup){frame});
        }
        FrameGroup *group = &groups.items[at];
        JankFault fault = jank_fault(frame_timeline_jank_bits(summary->model, frame));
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

static void add_jank_types(const Summary *summary, Section *section, const FrameStats *stats)
{
    static const RowColumn columns[] = {
        {"frames", "Frames", UNIT_COUNT}, {"is_late", "Late"}, {"jank_type", "Jank type"}};
    Sheet *sheet =
        document_table(section, "by_jank_type", "By jank type", columns, COUNT_OF(columns));
    FrameGroups groups = group_frames(summary, stats, jank_type_key);
    VEC_SORT(&groups, compare_by_frames);
    for (size_t i = 0; i < groups.len; i++) {
        const FrameGroup *group = &groups.items[i];
        StrId name = frame_timeline_jank_type(summary->model, group->first);
        document_row(sheet, (Value[]){value_int(group->frames), value_bool(group->late > 0),
                                      value_text(model_text(summary->model, name))});
    }
}

static void add_layers(const Summary *summary, Section *section, const FrameStats *stats)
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
    FrameGroups groups = group_frames(summary, stats, layer_key);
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

static void add_totals(Section *section, const FrameStats *stats)
{
    static const struct {
        RowColumn name;
        double share;
    } quantiles[] = {{{"p50_ns", "Frame time p50", UNIT_NS}, 0.5},
                     {{"p90_ns", "Frame time p90", UNIT_NS}, 0.9},
                     {{"p99_ns", "Frame time p99", UNIT_NS}, 0.99}};
    static const RowColumn faults[FAULT_COUNT] = {
        [FAULT_APP] = {"late_by_app", "  the app's fault", UNIT_COUNT},
        [FAULT_COMPOSITOR] = {"late_by_compositor", "  the compositor's", UNIT_COUNT},
        [FAULT_UNKNOWN] = {"late_by_unknown", "  dropped or unknown", UNIT_COUNT},
    };

    document_fact(section, (RowColumn){"count", "App frames", UNIT_COUNT},
                  value_int((int64_t)stats->frames.len));
    for (size_t i = 0; i < COUNT_OF(quantiles); i++)
        document_fact(section, quantiles[i].name,
                      stats->times.len
                          ? value_real(quantile_of_sorted(&stats->times, quantiles[i].share))
                          : value_null());
    document_fact(section, (RowColumn){"late", "Late frames", UNIT_COUNT}, value_int(stats->late));
    for (int fault = FAULT_APP; fault < FAULT_COUNT; fault++) {
        RowColumn name = faults[fault];
        name.label = stats->by_fault[fault] ? name.label : "";
        document_fact(section, name, value_int(stats->by_fault[fault]));
    }
}

static bool add_frames(const Summary *summary, Error *err)
{
    (void)err;
    FrameStats stats = frame_stats_measure(summary->scratch, summary->model, summary->in_app);
    if (stats.frames.len == 0)
        return true;
    Section *section = document_section(summary->document, "frames", "Frames");
    add_totals(section, &stats);
    add_jank_types(summary, section, &stats);
    add_layers(summary, section, &stats);
    return true;
}

const SummaryPart frames_summary = {30, add_frames};
