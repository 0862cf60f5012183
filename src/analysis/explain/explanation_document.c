/* An explanation for people. */
#include <inttypes.h>

#include "analysis/explain/explanation.h"
#include "analysis/facts/identity.h"
#include "analysis/math/ranking.h"
#include "model/schema_core.h"

#define MINOR_SHARE 0.03 /* Smaller causes are added into one line. */
#define DETAILED_SHARE 0.1

enum { MOST_FRAMES_LISTED = 5 };

static void add_budget(Arena *arena, Section *section, const Finding *finding)
{
    bool has_excess = finding->budget.len && finding->budget.items[0].excess != CELL_NULL;
    const RowColumn columns[] = {{"duration_ns", "Time", UNIT_NS},
                                 {"share", "Share", UNIT_SHARE},
                                 {"excess_ns", has_excess ? "Excess" : "", UNIT_NS},
                                 {"cause", "Cause"}};
    Sheet *sheet = document_table(section, "budget", NULL, columns, COUNT_OF(columns));
    double total = (double)finding->total;
    int64_t minor = 0;
    for (size_t i = 0; i < finding->budget.len; i++) {
        const BudgetLine *line = &finding->budget.items[i];
        bool is_main = line->cause == finding->cause;
        if (!is_main && (double)line->dur < total * MINOR_SHARE) {
            minor = wrapping_add(minor, line->dur);
            continue;
        }
        document_row(sheet, (Value[]){value_int(line->dur), value_share((double)line->dur, total),
                                      value_optional(line->excess),
                                      value_string(cause_label(line->cause))});
        bool is_detailed = is_main || (double)line->dur >= total * DETAILED_SHARE;
        for (size_t k = 0; is_detailed && k < line->culprits.len; k++) {
            const Culprit *culprit = &line->culprits.items[k];
            const char *text = arena_printf(
                arena, "  %s %s", units_format(UNIT_NS, (double)culprit->dur).text, culprit->text);
            document_row(sheet,
                         (Value[]){value_null(), value_null(), value_null(), value_string(text)});
        }
    }
    if (minor)
        document_row(sheet, (Value[]){value_int(minor), value_share((double)minor, total),
                                      value_null(), value_string("Smaller causes")});
}

static void add_portions(Arena *arena, Section *section, const char *title, Portions portions,
                         Unit unit)
{
    Out *text = out_to_memory(arena);
    for (size_t i = 0; i < portions.len; i++)
        out_printf(text, "%s%s %s", i ? ", " : "", portions.items[i].name,
                   units_format(unit, (double)portions.items[i].amount).text);
    if (portions.len)
        document_note(section, "%s: %s", title, out_cstring(text));
}

static void add_worst_frames(Arena *arena, Section *section, const Finding *finding)
{
    Ranking worst = {0};
    for (uint32_t i = 0; i < finding->frames.len; i++)
        VEC_PUSH(arena, &worst, (Ranked){i, finding->frames.items[i].lost});
    ranking_sort(&worst);
    Out *text = out_to_memory(arena);
    for (size_t i = 0; i < MIN_OF(worst.len, (size_t)MOST_FRAMES_LISTED); i++) {
        const Frame *frame = finding->frames.items[worst.items[i].id].frame;
        out_printf(text, "%s%" PRId64 " (%s)", i ? ", " : "", frame->number,
                   units_format(UNIT_NS, (double)frame->span.end - (double)frame->span.start).text);
    }
    if (worst.len)
        document_note(section, "Frames: %s%s", out_cstring(text),
                      worst.len > MOST_FRAMES_LISTED ? ", …" : "");
}

static void add_finding(Arena *arena, const Model *model, Section *section, const Finding *finding)
{
    document_fact(section, (RowColumn){"ts", "", UNIT_TIMESTAMP}, value_int(finding->span.start));
    document_fact(section, (RowColumn){"duration_ns", "", UNIT_NS},
                  value_int(wrapping_sub(finding->span.end, finding->span.start)));
    document_fact(section, (RowColumn){"utid", ""}, value_optional(cell_from_ref(finding->utid)));
    add_budget(arena, section, finding);

    const char *thread =
        finding->utid == NO_ROW
            ? ""
            : arena_printf(arena, " on %s",
                           identity_describe_thread(arena, model, finding->utid,
                                                    thread_upid(model, finding->utid)));
    document_note(section, "%s: %s to %s%s", finding->count > 1 ? "Worst" : "When",
                  units_format(UNIT_TIMESTAMP, (double)finding->span.start).text,
                  units_format(UNIT_TIMESTAMP, (double)finding->span.end).text, thread);
    add_worst_frames(arena, section, finding);
    add_portions(arena, section, "Phases", finding->phases, UNIT_NS);
    add_portions(arena, section, "Samples", finding->functions, UNIT_COUNT);
    for (size_t i = 0; i < finding->notes.len; i++)
        document_note(section, "%s", finding->notes.items[i]);
    if (finding->is_inferred)
        document_note(section,
                      "Inferred from slices alone: without scheduling data, work may be waiting.");
    if (finding->lost || finding->kind == FINDING_MEMORY_GROWTH)
        document_note(section, "Next: %s", finding->next_step);
    document_note(section, "Evidence:\n  %s", finding->evidence);
}

static void add_frames(const FrameSet *frames, int64_t typical, Document *document)
{
    if (!frames->frames.len)
        return;
    Section *section = document_section(document, "frames", "Frames");
    document_fact(section, (RowColumn){"method", "Found from"},
                  value_string(frames_method_name(frames->method)));
    document_fact(section, (RowColumn){"count", "Frames", UNIT_COUNT},
                  value_int((int64_t)frames->frames.len));
    for (size_t i = 0; i < FRAME_QUANTILE_COUNT; i++)
        document_fact(section, (RowColumn){frames->quantiles[i].key, "", UNIT_NS},
                      value_real(frames->quantiles[i].dur));
    document_fact(section,
                  (RowColumn){"late", frames->pace.rate > 0 ? "Hitches" : "Late", UNIT_COUNT},
                  value_int(frames->late));
    document_fact(section, (RowColumn){"typical_ns", "A typical good one", UNIT_NS},
                  typical ? value_int(typical) : value_null());
    if (frames->pace.rate <= 0)
        return;
    document_fact(section, (RowColumn){"fps", "Frames a second", UNIT_COUNT},
                  value_real(frames->pace.rate));
    document_fact(section, (RowColumn){"low_fps", "1% low", UNIT_COUNT},
                  value_real(frames->pace.low_rate));
    Sheet *sheet = document_table(section, "targets", NULL, &(RowColumn){"fps", "Target rate"}, 1);
    for (size_t i = 0; i < frames->pace.target_rates.len; i++)
        document_row(sheet, (Value[]){value_int(frames->pace.target_rates.items[i])});
}

void explanation_add_overview(const Explanation *explanation, Document *document)
{
    static const RowColumn columns[] = {{"ts", "At", UNIT_TIMESTAMP},
                                        {"type", "Type"},
                                        {"initial_display_ns", "First display", UNIT_NS},
                                        {"full_display_ns", "Full display", UNIT_NS}};
    Section *app = document_section(document, "app", "App");
    document_fact(app, (RowColumn){"name", "Name"}, value_string(explanation->app.name));
    app_add_facts(&explanation->app, app);
    for (size_t i = 0; i < explanation->notes.len; i++)
        document_note(app, "%s", explanation->notes.items[i]);
    Sheet *sheet = document_table(app, "launches", "Launches", columns, COUNT_OF(columns));
    for (size_t i = 0; i < explanation->launches.len; i++) {
        const LaunchOverview *launch = &explanation->launches.items[i];
        document_row(sheet, (Value[]){value_int(launch->ts), value_string(launch->type),
                                      value_int(launch->to_initial_display),
                                      value_optional(launch->to_full_display)});
    }
    add_frames(&explanation->frames, explanation->typical_frame, document);
    evidence_add_gaps(&explanation->evidence, document_section(document, "untested", "Not tested"),
                      "questions", NULL);
}

Document *explanation_document(Arena *arena, const Explanation *explanation, size_t most)
{
    Document *document = document_new(arena);
    size_t count = explanation->findings.len;
    Section *head =
        document_section(document, "verdict",
                         count ? arena_printf(arena, "%zu finding%s in %s", count,
                                              count == 1 ? "" : "s", explanation->app.name)
                               : arena_printf(arena, "Nothing found in %s", explanation->app.name));
    document_fact(head, (RowColumn){"findings", ""}, value_int((int64_t)count));
    const char *guess = app_describe_guess(arena, &explanation->app);
    if (guess)
        document_note(head, "%s", guess);
    document_note(head, "%s",
                  count > most ? "The worst are shown; --top shows more."
                  : count      ? "The worst comes first."
                               : "No launch, frame, stall, lock or growth passed its limit.");

    for (size_t i = 0; i < MIN_OF(count, most); i++) {
        const Finding *finding = &explanation->findings.items[i];
        add_finding(arena, explanation->model,
                    document_section(document, arena_printf(arena, "finding_%zu", i + 1),
                                     arena_printf(arena, "%zu. %s", i + 1, finding->title)),
                    finding);
    }
    if (explanation->selection && explanation->selection->lost == 0)
        add_finding(arena, explanation->model,
                    document_section(document, "selection", explanation->selection->title),
                    explanation->selection);
    explanation_add_overview(explanation, document);
    return document;
}
