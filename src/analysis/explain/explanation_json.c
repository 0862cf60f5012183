/* An explanation for programs. */
#include "analysis/explain/explanation.h"
#include "analysis/heap/leaks.h"
#include "model/schema_core.h"

static void write_thread(JsonWriter *json, const Model *model, Utid utid)
{
    json_put(json, "utid", value_optional(cell_from_ref(utid)));
    json_put(json, "tid", utid == NO_ROW ? value_null() : value_int(thread_tid(model, utid)));
    json_put_text(json, "thread",
                  model_text(model, utid == NO_ROW ? NO_STR : thread_name(model, utid)));
}

static void write_span(JsonWriter *json, TimeSpan span)
{
    json_put_int(json, "ts", span.start);
    json_put_int(json, "duration_ns", wrapping_sub(span.end, span.start));
}

static void write_budget(JsonWriter *json, const Model *model, BudgetLines budget)
{
    json_begin_array(json, "budget");
    for (size_t i = 0; i < budget.len; i++) {
        const BudgetLine *line = &budget.items[i];
        json_begin_object(json, NULL);
        json_put_string(json, "cause", cause_name(line->cause));
        json_put_string(json, "label", cause_label(line->cause));
        json_put_int(json, "duration_ns", line->dur);
        json_put(json, "excess_ns", value_optional(line->excess));
        json_begin_array(json, "culprits");
        for (size_t k = 0; k < line->culprits.len; k++) {
            const Culprit *culprit = &line->culprits.items[k];
            json_begin_object(json, NULL);
            json_put_int(json, "duration_ns", culprit->dur);
            json_put_int(json, "ts", culprit->ts);
            write_thread(json, model, culprit->utid);
            json_put_text(json, "slice", culprit->slice);
            json_put_string(json, "text", culprit->text);
            json_end_object(json);
        }
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_portions(JsonWriter *json, const char *key, Portions portions, bool are_phases)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < portions.len; i++) {
        json_begin_object(json, NULL);
        json_put_string(json, "name", portions.items[i].name);
        json_put_int(json, are_phases ? "duration_ns" : "samples", portions.items[i].amount);
        if (are_phases)
            json_put_string(json, "cause", cause_name(portions.items[i].cause));
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_frame(JsonWriter *json, const Model *model, const ExplainedFrame *frame)
{
    json_begin_object(json, NULL);
    frames_write_keys(json, model, frame->frame, frame->lost);
    json_put_int(json, "budget_ts", frame->frame->whole.start);
    json_put_int(json, "total_ns", span_length(frame->frame->whole));
    write_budget(json, model, frame->budget);
    json_end_object(json);
}

void explanation_write_finding(Arena *arena, JsonWriter *json, const char *key, const Model *model,
                               const Finding *finding)
{
    json_begin_object(json, key);
    json_put_string(json, "kind", explanation_kind_name(finding->kind));
    json_put_string(json, "cause",
                    finding->cause < CAUSE_COUNT ? cause_name(finding->cause) : NULL);
    json_put_string(json, "title", finding->title);
    write_span(json, finding->span);
    write_thread(json, model, finding->utid);
    json_put_int(json, "count", finding->count);
    json_put_int(json, "lost_ns", finding->lost);
    json_put_int(json, "total_ns", finding->total);
    json_put_bool(json, "is_inferred", finding->is_inferred);
    write_budget(json, model, finding->budget);
    write_portions(json, "phases", finding->phases, true);
    write_portions(json, "functions", finding->functions, false);
    json_begin_array(json, "frames");
    for (size_t i = 0; i < finding->frames.len; i++)
        write_frame(json, model, &finding->frames.items[i]);
    json_end_array(json);
    if (finding->leak)
        leak_write_json(arena, model, finding->leak, json, "leak");
    json_begin_array(json, "notes");
    for (size_t i = 0; i < finding->notes.len; i++)
        json_put_string(json, NULL, finding->notes.items[i]);
    json_end_array(json);
    json_put_string(json, "evidence", finding->evidence);
    json_put_string(json, "next_step", finding->next_step);
    json_end_object(json);
}

void explanation_write_json(Arena *arena, const Explanation *explanation, JsonWriter *json)
{
    json_begin_object(json, NULL);
    json_begin_array(json, "findings");
    for (size_t i = 0; i < explanation->findings.len; i++)
        explanation_write_finding(arena, json, NULL, explanation->model,
                                  &explanation->findings.items[i]);
    json_end_array(json);
    if (explanation->selection)
        explanation_write_finding(arena, json, "selection", explanation->model,
                                  explanation->selection);

    json_begin_array(json, "tested");
    for (size_t i = 0; i < explanation->tested.len; i++)
        json_put_string(json, NULL, explanation->tested.items[i]);
    json_end_array(json);

    Document *overview = document_new(arena);
    explanation_add_overview(arena, explanation, overview);
    document_write_json(overview, json, "overview");
    json_end_object(json);
}
