/* Adds up the app's waits for Java monitors, on every thread, by the method that waited. */
#include <inttypes.h>

#include "analysis/android/contention.h"
#include "analysis/explain/describe.h"
#include "analysis/facts/app.h"
#include "base/clock.h"
#include "codec/escape.h"

#define HEAVY_FROM (100 * NS_PER_MS)

typedef struct {
    JavaMethod place;
    RowList waits;
    RowId longest;
    int64_t total;
} Waits;

/* ART names the method that holds a monitor unless it changed hands as it looked. Those waits
 * may be for another monitor that the same method takes, so they are told apart. */
typedef struct {
    Waits with_holder, without_holder;
} Lock;

static const char *evidence_for(const Inquiry *inquiry, const Waits *lock)
{
    Out *sql = out_to_memory(inquiry->arena);
    out_text(
        sql,
        "SELECT tid, instr(name, ') at ') > 0 AS holder_known, count(*) AS waits, sum(dur) AS "
        "total_ns "
        "FROM thread_slice WHERE dur > 0 AND name GLOB 'monitor contention*' AND instr(name, ");
    escape_sql_text(sql, bytes_of(arena_printf(inquiry->arena, "blocking from %.*s",
                                               BYTES_ARG(lock->place.signature))));
    out_text(sql, ") GROUP BY 1, 2");
    return out_cstring(sql);
}

static void report(const Inquiry *inquiry, Arena *scratch, const Waits *lock, const Waits *rest)
{
    Budget budget = {scratch};
    IntMap threads = {0};
    for (size_t i = 0; i < lock->waits.len; i++) {
        Utid utid = lookup_slice_thread(inquiry->lookup, lock->waits.items[i]);
        intmap_put(scratch, &threads, utid, 1);
        accountant_account(inquiry->accountant, &budget, subject_of(utid, CAUSE_WORK),
                           lookup_slice_span(inquiry->lookup, lock->waits.items[i]));
    }

    Finding finding = describe_finding(inquiry, FINDING_CONTENTION, CAUSE_LOCK, &budget);
    finding.count = (int64_t)lock->waits.len;
    finding.lost = lock->total;
    finding.span = lookup_slice_span(inquiry->lookup, lock->longest);
    finding.utid = lookup_slice_thread(inquiry->lookup, lock->longest);
    finding.evidence = evidence_for(inquiry, lock);
    finding.title = arena_printf(
        inquiry->arena, "Lock contention: %zu thread%s waited %s in all for a monitor at %.*s",
        threads.len, threads.len == 1 ? "" : "s", units_format(UNIT_NS, (double)lock->total).text,
        BYTES_ARG(lock->place.name));
    finding.next_step = arena_printf(
        inquiry->arena, "Do the slow work outside the lock at %.*s, or split the lock.",
        BYTES_ARG(lock->place.source));
    if (rest->total)
        VEC_PUSH(
            inquiry->arena, &finding.notes,
            arena_printf(
                inquiry->arena,
                "The same method waited another %s where ART did not name the holder's method.",
                units_format(UNIT_NS, (double)rest->total).text));
    VEC_PUSH(inquiry->arena, &inquiry->explanation->findings, finding);
}

void inquiry_contention(Inquiry *inquiry)
{
    const Model *model = inquiry->model;
    Arena *scratch = arena_new(inquiry->arena);
    StrPool *places = strpool_new(scratch);
    VEC(Lock) locks = {0}; /* By the id of their place. */
    RowList waits = contention_find_monitor_waits(inquiry->lookup);
    for (size_t i = 0; i < waits.len; i++) {
        RowId wait = waits.items[i];
        int64_t dur = slice_dur(model, wait);
        if (dur <= 0 ||
            !app_has_thread(inquiry->in_app, model, lookup_slice_thread(inquiry->lookup, wait)))
            continue;
        Contention contention;
        contention_parse(lookup_slice_name(inquiry->lookup, wait), &contention);
        size_t id = strpool_intern(places, contention.blocked_method.name).index;
        VEC_EXTEND_TO(scratch, &locks, id + 1);
        Waits *lock = contention.owner_method.name.len ? &locks.items[id].with_holder
                                                       : &locks.items[id].without_holder;
        if (lock->waits.len == 0 || dur > slice_dur(model, lock->longest)) {
            lock->longest = wait;
            lock->place = contention.blocked_method;
        }
        lock->total = wrapping_add(lock->total, dur);
        VEC_PUSH(scratch, &lock->waits, wait);
    }
    for (size_t i = 0; i < locks.len; i++) {
        const Lock *lock = &locks.items[i];
        if (lock->with_holder.total >= HEAVY_FROM)
            report(inquiry, scratch, &lock->with_holder, &lock->without_holder);
        else if (lock->without_holder.total >= HEAVY_FROM)
            report(inquiry, scratch, &lock->without_holder, &(Waits){0});
    }
    arena_free(scratch);
}
