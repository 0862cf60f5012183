/* An explanation for people. */
#include <inttypes.h>
#include <stdio.h>

#include "analysis/explain/explanation.h"
#include "analysis/facts/identity.h"
#include "analysis/heap/leaks.h"
#include "analysis/math/ranking.h"
#include "analysis/power/power_document.h"
#include "base/clock.h"
#include "model/schema_core.h"

#define MINOR_SHARE 0.03 /* Smaller causes are added into one line. */
#define DETAILED_SHARE 0.1

enum { MOST_FRAMES_LISTED = 5, MOST_POWER_ROWS = 5 };

UnitText describe_time(const Model *model, int64_t ts)
{
    UnitText time;
    int64_t since = MAX_OF(wrapping_sub(ts, notes_bounds(model).start), 0);
    snprintf(time.text, sizeof time.text, "%.6fs", (double)since / NS_PER_SECOND);
    return time;
}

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

static void add_leak(Arena *arena, const Model *model, Section *section, const Finding *finding)
{
    leak_describe(arena, model, finding->leak, section);
    document_note(section, "Evidence:\n  %s", finding->evidence);
}

static void add_snapshot(Section *section, const Finding *finding)
{
    for (size_t i = 0; i < finding->notes.len; i++)
        document_note(section, "%s", finding->notes.items[i]);
    document_note(section, "Next: %s", finding->next_step);
    document_note(section, "Evidence:\n  %s", finding->evidence);
}

static void add_finding(Arena *arena, const Model *model, Section *section, const Finding *finding)
{
    if (finding->is_snapshot) {
        add_snapshot(section, finding);
        return;
    }
    if (finding->leak) {
        add_leak(arena, model, section, finding);
        return;
    }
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
                  describe_time(model, finding->span.start).text,
                  describe_time(model, finding->span.end).text, thread);
    add_worst_frames(arena, section, finding);
    add_portions(arena, section, "Phases", finding->phases, UNIT_NS);
    add_portions(arena, section, "Samples", finding->functions, UNIT_COUNT);
    for (size_t i = 0; i < finding->notes.len; i++)
        document_note(section, "%s", finding->notes.items[i]);
    if (finding->is_inferred)
        document_note(section,
                      "This is inferred: the trace lacks what would prove it. See \"Not tested\".");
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

static void add_cpu_use(const CpuUse *use, Document *document)
{
    static const RowColumn threads[] = {{"cpu_time_ns", "Time", UNIT_NS},
                                        {"share", "Share", UNIT_SHARE},
                                        {"threads", "Threads", UNIT_COUNT},
                                        {"name", "Name"},
                                        {"role", "Role"}};
    static const RowColumn slices[] = {{"cpu_time_ns", "Time", UNIT_NS},
                                       {"share", "Share", UNIT_SHARE},
                                       {"count", "Count", UNIT_COUNT},
                                       {"name", "Name"}};
    if (use->total == 0)
        return;
    Section *section = document_section(document, "cpu", "Where the CPU time went");
    document_fact(section, (RowColumn){"cpu_time_ns", "In all", UNIT_NS}, value_int(use->total));
    const struct {
        Sheet *sheet;
        CpuUsers users;
    } tables[] = {
        {document_table(section, "by_thread", "By thread", threads, COUNT_OF(threads)),
         use->threads},
        {document_table(section, "by_slice", "By the app's own slices", slices, COUNT_OF(slices)),
         use->slices},
    };
    for (size_t t = 0; t < COUNT_OF(tables); t++) {
        for (size_t i = 0; i < tables[t].users.len; i++) {
            const CpuUser *user = &tables[t].users.items[i];
            document_row(tables[t].sheet,
                         (Value[]){value_int(user->time),
                                   value_share((double)user->time, (double)use->total),
                                   value_int(user->count), value_text(user->name),
                                   value_string(user->role)});
        }
    }
}

void explanation_add_overview(Arena *arena, const Explanation *explanation, Document *document)
{
    static const RowColumn columns[] = {{"ts", "", UNIT_TIMESTAMP},
                                        {"at", "At"},
                                        {"type", "Type"},
                                        {"initial_display_ns", "First display", UNIT_NS},
                                        {"full_display_ns", "Full display", UNIT_NS}};
    Section *app = document_section(document, "app", "App");
    document_fact(app, (RowColumn){"name", "Name"}, value_string(explanation->app.name));
    app_add_facts(&explanation->app, app);
    document_fact(app, (RowColumn){"failure", ""}, value_string(explanation->failure));
    for (size_t i = 0; i < explanation->notes.len; i++)
        document_note(app, "%s", explanation->notes.items[i]);
    Sheet *sheet = document_table(app, "launches", "Launches", columns, COUNT_OF(columns));
    for (size_t i = 0; i < explanation->launches.len; i++) {
        const LaunchOverview *launch = &explanation->launches.items[i];
        document_row(sheet,
                     (Value[]){value_int(launch->ts),
                               value_string(describe_time(explanation->model, launch->ts).text),
                               value_string(launch->type), value_int(launch->to_initial_display),
                               value_optional(launch->to_full_display)});
    }
    add_frames(&explanation->frames, explanation->typical_frame, document);
    inputs_add_section(arena, &explanation->input, document);
    add_cpu_use(&explanation->cpu, document);
    power_document_add(arena, explanation->model, explanation->app.in_app, MOST_POWER_ROWS,
                       document);
    evidence_add_gaps(&explanation->evidence, document_section(document, "untested", "Not tested"),
                      "questions", NULL);
}

const char *explanation_headline(Arena *arena, const Explanation *explanation)
{
    size_t count = explanation->findings.len, launches = explanation->launches.len;
    const char *app = explanation->app.name;
    if (explanation->is_in_order_of_time)
        return arena_printf(arena, "%zu launch%s of %s", launches, launches == 1 ? "" : "es", app);
    if (count)
        return arena_printf(arena, "%zu finding%s in %s", count, count == 1 ? "" : "s", app);
    return arena_printf(arena,
                        explanation->tested.len || explanation->selection
                            ? "Nothing found in %s"
                            : "Nothing could be tested in %s",
                        app);
}

static void add_verdict(Arena *arena, const Explanation *explanation, size_t most,
                        Document *document)
{
    size_t count = explanation->findings.len;
    Section *head = document_section(document, "verdict", explanation_headline(arena, explanation));
    document_fact(head, (RowColumn){"findings", ""}, value_int((int64_t)count));
    if (explanation->failure)
        document_note(head, "This is not a whole run: %s.", explanation->failure);
    const char *guess = app_describe_guess(arena, &explanation->app);
    if (guess)
        document_note(head, "%s", guess);
    Out *tested = out_to_memory(arena);
    for (size_t i = 0; i < explanation->tested.len; i++)
        out_printf(tested, "%s%s",
                   i == 0                            ? ""
                   : i + 1 < explanation->tested.len ? ", "
                                                     : " and ",
                   explanation->tested.items[i]);
    if (count > most)
        document_note(head, "The %s are shown; --top shows more.",
                      explanation->is_in_order_of_time ? "first" : "worst");
    else if (count && !explanation->is_in_order_of_time)
        document_note(head, "The worst comes first.");
    else if (tested->len)
        document_note(head, "That goes only for what could be tested: %s.", out_cstring(tested));
    else if (!count)
        document_note(head, explanation->selection ? "No kind of waiting stands out."
                                                   : "The recording lacks what the tests need.");
}

Document *explanation_document(Arena *arena, const Explanation *explanation, size_t most)
{
    Document *document = document_new(arena);
    size_t count = explanation->findings.len;
    add_verdict(arena, explanation, most, document);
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
    explanation_add_overview(arena, explanation, document);
    return document;
}
