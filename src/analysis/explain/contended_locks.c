/* Adds up the app's waits for Java monitors, on every thread, by the method that waited. */
#include <inttypes.h>

#include "analysis/android/contention.h"
#include "analysis/explain/describe.h"
#include "analysis/facts/app.h"
#include "base/clock.h"
#include "codec/escape.h"

#define HEAVY_FROM (100 * NS_PER_MS)

typedef struct {
    JavaMethod place, holder; /* Of the longest. */
    RowList waits;
    RowId longest;
    int64_t total;
} Waits;

/* ART names the method that holds a monitor unless it changed hands as it looked. Those waits
 * may be for another monitor that the same method takes, so they are told apart. */
typedef struct {
    Waits with_holder, without_holder;
} Lock;

static const char *evidence_for(const Explainer *explainer, const Waits *lock,
                                const Finding *finding)
{
    Out *sql = out_to_memory(explainer->arena);
    out_text(sql,
             "SELECT 'monitor contention' AS name, tid, instr(name, ') at ') > 0 AS holder_known, "
             "count(*) AS count, sum(dur) AS total_ns FROM thread_slice "
             "WHERE dur > 0 AND name GLOB 'monitor contention*' AND instr(name, ");
    escape_sql_text(sql, bytes_of(arena_printf(explainer->arena, "blocking from %.*s",
                                               BYTES_ARG(lock->place.signature))));
    out_printf(
        sql, ") GROUP BY 2, 3%s",
        describe_examples(explainer, finding, "SELECT name, tid, NULL, 1, dur FROM thread_slice"));
    return out_cstring(sql);
}

static bool is_in_app(const Explainer *explainer, RowId wait)
{
    return app_has_thread(explainer->in_app, explainer->model,
                          lookup_slice_thread(explainer->lookup, wait));
}

/* Where events were lost, one wait may have ended and another begun. */
static int64_t seen_time(const Explainer *explainer, RowId wait)
{
    TimeSpan span = lookup_slice_span(explainer->lookup, wait);
    return span_length(span) -
           span_set_overlap(accountant_blind_spots(explainer->accountant), span);
}

/* They belong to no method, so they cannot be a finding of their own. */
static void note_nameless_waits(Explainer *explainer, StringList *notes)
{
    RowList waits = contention_find_nameless_waits(explainer->lookup);
    int64_t total = 0;
    for (size_t i = 0; i < waits.len; i++)
        if (is_in_app(explainer, waits.items[i]))
            total = wrapping_add(total, seen_time(explainer, waits.items[i]));
    if (total >= HEAVY_FROM)
        VEC_PUSH(explainer->arena, notes,
                 arena_printf(explainer->arena,
                              "The app's threads waited %s for monitors where ART named no method. "
                              "No finding counts that.",
                              units_format(UNIT_NS, (double)total).text));
}

static void report(Explainer *explainer, Arena *scratch, const Waits *lock, const Waits *rest)
{
    Budget budget = {scratch};
    IntMap threads = {0};
    Spans waiting = {0}; /* An instant counts once, however many threads wait. */
    for (size_t i = 0; i < lock->waits.len; i++) {
        Utid utid = lookup_slice_thread(explainer->lookup, lock->waits.items[i]);
        intmap_put(scratch, &threads, utid, 1);
        TimeSpan wait = lookup_slice_span(explainer->lookup, lock->waits.items[i]);
        size_t first = waiting.len;
        span_set_subtract(scratch, accountant_blind_spots(explainer->accountant), wait, &waiting);
        for (size_t k = first; k < waiting.len; k++)
            accountant_account(explainer->accountant, &budget, subject_of(utid, CAUSE_WORK),
                               waiting.items[k]);
    }

    Finding finding = describe_finding(explainer, FINDING_CONTENTION, CAUSE_LOCK, &budget);
    finding.count = (int64_t)lock->waits.len;
    span_set_normalize(&waiting);
    finding.lost = span_set_length(waiting);
    reported_add(&explainer->reported, waiting);
    finding.span = lookup_slice_span(explainer->lookup, lock->longest);
    finding.utid = lookup_slice_thread(explainer->lookup, lock->longest);
    finding.evidence = evidence_for(explainer, lock, &finding);
    finding.title = arena_printf(
        explainer->arena, "Lock contention: %zu thread%s waited %s in all for a monitor at %.*s",
        threads.len, threads.len == 1 ? "" : "s", units_format(UNIT_NS, (double)lock->total).text,
        BYTES_ARG(lock->place.name));
    bool knows_holder = lock->holder.name.len > 0;
    finding.next_step = arena_printf(
        explainer->arena, "Do the slow work outside the lock %s %.*s, or split the lock.",
        knows_holder ? "held at" : "awaited at",
        BYTES_ARG(knows_holder ? lock->holder.source : lock->place.source));
    if (threads.len > 1)
        VEC_PUSH(explainer->arena, &finding.notes,
                 "These times are added up over the waiting threads, the holder's too.");
    if (rest->total)
        VEC_PUSH(
            explainer->arena, &finding.notes,
            arena_printf(
                explainer->arena,
                "The same method waited another %s where ART did not name the holder's method.",
                units_format(UNIT_NS, (double)rest->total).text));
    VEC_PUSH(explainer->arena, &explainer->explanation->findings, finding);
}

void explainer_contention(Explainer *explainer)
{
    const Model *model = explainer->model;
    Arena *scratch = arena_new(explainer->arena);
    StrPool *places = strpool_new(scratch);
    VEC(Lock) locks = {0}; /* By the id of their place. */
    RowList waits = contention_find_monitor_waits(explainer->lookup);
    for (size_t i = 0; i < waits.len; i++) {
        RowId wait = waits.items[i];
        int64_t dur = slice_dur(model, wait);
        if (dur <= 0 || !is_in_app(explainer, wait))
            continue;
        Contention contention;
        contention_parse(lookup_slice_name(explainer->lookup, wait), &contention);
        size_t id = strpool_intern(places, contention.blocked_method.name).index;
        VEC_EXTEND_TO(scratch, &locks, id + 1);
        Waits *lock = contention.owner_method.name.len ? &locks.items[id].with_holder
                                                       : &locks.items[id].without_holder;
        if (lock->waits.len == 0 || dur > slice_dur(model, lock->longest)) {
            lock->longest = wait;
            lock->place = contention.blocked_method;
            lock->holder = contention.owner_method;
        }
        lock->total = wrapping_add(lock->total, seen_time(explainer, wait));
        VEC_PUSH(scratch, &lock->waits, wait);
    }
    Explanation *explanation = explainer->explanation;
    size_t first = explanation->findings.len;
    for (size_t i = 0; i < locks.len; i++) {
        const Lock *lock = &locks.items[i];
        if (lock->with_holder.total >= HEAVY_FROM)
            report(explainer, scratch, &lock->with_holder, &lock->without_holder);
        else if (lock->without_holder.total >= HEAVY_FROM)
            report(explainer, scratch, &lock->without_holder, &(Waits){0});
    }
    note_nameless_waits(explainer, first < explanation->findings.len
                                       ? &explanation->findings.items[first].notes
                                       : &explanation->notes);
    arena_free(scratch);
}
