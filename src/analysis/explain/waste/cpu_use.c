/* Adds up the app's CPU time by thread, and by its own slices. */
#include "analysis/explain/waste/waste.h"
#include <assert.h>

#include "analysis/facts/stable_names.h"
#include "analysis/math/ranking.h"
#include "model/schema_core.h"

enum { MOST_LISTED = 5, LISTED_FROM_ONE_IN = 200 };

typedef struct {
    Arena *arena;
    StrPool *names;
    CpuUsers users; /* By the id of the name, from 1. */
} Ledger;

static CpuUser *user_named(Ledger *ledger, Bytes name)
{
    StrId id = strpool_intern(ledger->names, name);
    if (id.index > ledger->users.len)
        VEC_PUSH(ledger->arena, &ledger->users, (CpuUser){.name = strpool_get(ledger->names, id)});
    return &ledger->users.items[id.index - 1];
}

static CpuUsers largest(Arena *arena, const Ledger *ledger, int64_t total)
{
    Ranking ranking = {0};
    for (uint32_t i = 0; i < ledger->users.len; i++)
        VEC_PUSH(ledger->arena, &ranking, (Ranked){i, ledger->users.items[i].time});
    ranking_sort(&ranking);
    CpuUsers top = {0};
    for (size_t i = 0; i < MIN_OF(ledger->users.len, (size_t)MOST_LISTED) &&
                       ranking.items[i].amount > total / LISTED_FROM_ONE_IN;
         i++) {
        CpuUser user = ledger->users.items[ranking.items[i].id];
        user.name = arena_copy(arena, user.name);
        VEC_PUSH(arena, &top, user);
    }
    return top;
}

/* Each instant counts for the innermost of the app's own slices. */
static void add_slices(Lookup *lookup, const AppThread *thread, Ledger *ledger, IntMap *positions,
                       Out *buffer)
{
    RowId last = NO_ROW;
    for (size_t i = 0; i < thread->runs.len; i++) {
        TimeSpan run = thread->runs.items[i];
        for (int64_t ts = run.start, until; ts < run.end; ts = until) {
            RowId slice =
                lookup_own_slice(lookup, lookup_slice_at(lookup, thread->utid, ts, &until));
            if (slice == NO_ROW)
                continue;
            bool is_new;
            uint64_t *at = intmap_slot(ledger->arena, positions,
                                       slice_name(lookup->model, slice).index, &is_new);
            if (is_new) {
                const CpuUser *named =
                    user_named(ledger, stable_short_name(lookup_slice_name(lookup, slice), buffer));
                *at = (uint64_t)(named - ledger->users.items);
            }
            assert(*at < ledger->users.len);
            CpuUser *user = &ledger->users.items[*at];
            user->time =
                wrapping_add(user->time, span_length((TimeSpan){ts, MIN_OF(until, run.end)}));
            user->count += last == NO_ROW || slice > last;
            last = last == NO_ROW ? slice : MAX_OF(last, slice);
        }
    }
}

void waste_tell_cpu_use(const Waste *waste)
{
    const Explainer *explainer = waste->explainer;
    const Model *model = explainer->model;
    Ledger threads = {waste->scratch, strpool_new(waste->scratch)},
           slices = {waste->scratch, strpool_new(waste->scratch)};
    IntMap positions = {0}; /* In `slices`, by the id of a slice's name. */
    Out *buffer = out_to_memory(waste->scratch);
    CpuUse *use = &explainer->explanation->cpu;
    for (size_t i = 0; i < waste->threads.len; i++) {
        const AppThread *thread = &waste->threads.items[i];
        if (thread->running == 0)
            continue;
        Bytes name =
            thread->utid == explainer->main_thread
                ? BYTES("the main thread")
                : stable_thread_name(model_text(model, thread_name(model, thread->utid)), buffer);
        CpuUser *user = user_named(&threads, name.len ? name : BYTES("[unnamed]"));
        user->role = thread_role_name(thread->role);
        user->count++;
        user->time = wrapping_add(user->time, thread->running);
        use->total = wrapping_add(use->total, thread->running);
        if ((thread->role == THREAD_OWN || thread->role == THREAD_GAME_LOOP) &&
            lookup_thread_slices(explainer->lookup, thread->utid).len)
            add_slices(explainer->lookup, thread, &slices, &positions, buffer);
    }
    use->threads = largest(explainer->arena, &threads, use->total);
    use->slices = largest(explainer->arena, &slices, use->total);
}
