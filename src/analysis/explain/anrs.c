/* Says what the main thread was doing when the system declared the app not responding. */
#include "analysis/explain/describe.h"
#include "analysis/facts/process_names.h"
#include "base/clock.h"
#include "model/schema_core.h"

/* An input event's time-out, which is the shortest. */
#define USUAL_TIMEOUT (5 * NS_PER_SECOND)
#define LONGEST_TIMEOUT_MS 200000
/* Reports this near each other are of one ANR: the log's can follow the marker by seconds. */
#define SAME_ANR_WITHIN (15 * NS_PER_SECOND)

typedef struct {
    int64_t ts;
    Bytes subject; /* Android's reason, or empty. */
} Anr;

typedef VEC(Anr) Anrs;

static bool names_the_app(const Explainer *explainer, Bytes process)
{
    return bytes_equal(process, process_names_get(explainer->model, explainer->upid));
}

static Bytes find_subject(const Explainer *explainer, Arena *scratch, Bytes id)
{
    const Model *model = explainer->model;
    const char *start = arena_printf(scratch, "Subject(for ErrorId %.*s):", BYTES_ARG(id));
    for (RowId track = 0; track < track_row_count(model); track++) {
        Bytes name = model_text(model, track_name(model, track));
        if (bytes_eat(&name, start))
            return name;
    }
    return BYTES("");
}

/* system_server sets a counter "ErrorId:PROCESS PID#ID". */
static void add_marked(const Explainer *explainer, Arena *scratch, Anrs *anrs)
{
    const Model *model = explainer->model;
    for (RowId track = 0; track < track_row_count(model); track++) {
        Bytes id = model_text(model, track_name(model, track));
        if (!bytes_eat(&id, "ErrorId:"))
            continue;
        Bytes process = bytes_cut(&id, '#');
        RowSpan values = lookup_counters(explainer->lookup, track);
        if (values.len && names_the_app(explainer, bytes_cut_word(&process)))
            VEC_PUSH(
                scratch, anrs,
                (Anr){counter_ts(model, values.rows[0]), find_subject(explainer, scratch, id)});
    }
}

/* ActivityManager logs "ANR in PROCESS (ACTIVITY)", with a later line "Reason: ...". */
static void add_logged(const Explainer *explainer, Arena *scratch, Anrs *anrs)
{
    const Model *model = explainer->model;
    StrId tag = model_find(model, "ActivityManager");
    for (RowId row = 0; tag.index && row < android_logs_row_count(model); row++) {
        Bytes text = model_text(model, android_logs_msg(model, row));
        if (!str_same(android_logs_tag(model, row), tag) || !bytes_eat(&text, "ANR in "))
            continue;
        Bytes reason = bytes_skip(text, bytes_find(text, BYTES("Reason: "))),
              line = bytes_cut(&text, '\n');
        bytes_eat(&reason, "Reason: ");
        if (names_the_app(explainer, bytes_cut_word(&line)))
            VEC_PUSH(scratch, anrs, (Anr){android_logs_ts(model, row), bytes_cut(&reason, '\n')});
    }
}

static int compare_anrs(const void *left, const void *right)
{
    const Anr *a = left, *b = right;
    return a->ts != b->ts ? COMPARE(a->ts, b->ts) : bytes_compare(a->subject, b->subject);
}

/* As in "... Waited 5001ms for MotionEvent". */
static int64_t time_waited(Bytes subject)
{
    Bytes rest = bytes_skip(subject, bytes_find(subject, BYTES("aited ")));
    int64_t ms;
    return bytes_eat(&rest, "aited ") && bytes_to_int(bytes_cut(&rest, 'm'), &ms) && ms > 0 &&
                   ms <= LONGEST_TIMEOUT_MS
               ? ms * NS_PER_MS
               : USUAL_TIMEOUT;
}

/* The stalls that the time-out overlaps, whole. If there are none, the time-out itself. */
static TimeSpan find_hang(const Explainer *explainer, const Anr *anr, Spans stalls,
                          bool *was_stalled)
{
    TimeSpan timeout = {
        MAX_OF(wrapping_sub(anr->ts, time_waited(anr->subject)), explainer->lookup->bounds.start),
        anr->ts};
    TimeSpan hang = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < stalls.len; i++)
        if (span_length(span_overlap(stalls.items[i], timeout)))
            hang = (TimeSpan){MIN_OF(hang.start, stalls.items[i].start),
                              MAX_OF(hang.end, stalls.items[i].end)};
    *was_stalled = hang.start < hang.end;
    return *was_stalled ? hang : timeout;
}

static void report(Explainer *explainer, Arena *scratch, const Anr *anr, Spans stalls)
{
    bool was_stalled;
    TimeSpan hang = find_hang(explainer, anr, stalls, &was_stalled);
    Spans parts = reported_claim(&explainer->reported, hang);
    if (parts.len == 0)
        return;
    Arena *arena = explainer->arena;
    Budget budget = {scratch};
    accountant_account(explainer->accountant, &budget,
                       subject_of(explainer->main_thread, CAUSE_WORK), parts.items[0]);
    Finding finding =
        describe_finding(explainer, FINDING_ANR, budget_main_cause(&budget, NULL), &budget);
    finding.span = parts.items[0];
    finding.utid = explainer->main_thread;
    finding.lost = finding.total;
    finding.evidence = describe_thread_evidence(explainer, &finding);
    finding.title = arena_printf(arena, "ANR: the app did not respond for %s",
                                 units_format(UNIT_NS, (double)finding.total).text);
    VEC_PUSH(arena, &finding.notes,
             arena_printf(arena, "Android reported it at %s%s%.*s",
                          describe_time(explainer->model, anr->ts).text,
                          anr->subject.len ? ": " : ".", BYTES_ARG(anr->subject)));
    if (!was_stalled) {
        finding.is_inferred = true;
        VEC_PUSH(arena, &finding.notes,
                 "The trace shows no long stall of the main thread. It may have been in code "
                 "without slices, or the "
                 "fault may lie with another thread or the system.");
    }
    VEC_PUSH(arena, &explainer->explanation->findings, finding);
}

void explainer_anrs(Explainer *explainer)
{
    if (explainer->main_thread == NO_ROW)
        return;
    Arena *scratch = arena_new(explainer->arena);
    Anrs anrs = {0};
    add_marked(explainer, scratch, &anrs);
    add_logged(explainer, scratch, &anrs);
    VEC_SORT(&anrs, compare_anrs);
    Spans stalls = anrs.len ? explainer_find_stalls(explainer, scratch) : (Spans){0};
    for (size_t i = 0; i < anrs.len; i++)
        if (i == 0 || wrapping_sub(anrs.items[i].ts, anrs.items[i - 1].ts) > SAME_ANR_WITHIN)
            report(explainer, scratch, &anrs.items[i], stalls);
    reported_end_pass(&explainer->reported);
    arena_free(scratch);
}
