#include "analysis/heap/growth_ranking.h"

#include <math.h>

#include "analysis/math/ranking.h"
#include "base/clock.h"

enum { NO_CHANGE = UINT32_MAX, SPARE_CANDIDATES = 50 };
#define Z_95 1.96
#define UNSEEN_SAMPLES 3.0
#define MAX_AMOUNT 1e18
#define POOL_NOISE_SHARE 0.005

typedef struct {
    uint32_t key;
    uint32_t last_change; /* The head of a list through Ranker.earlier. */
    double rate, allocated, left;
} Candidate;

typedef struct {
    Arena *arena, *scratch;
    const HeapChanges *heap;
    size_t dump_count; /* Later dumps are left out. */
    VEC(Candidate) candidates;
    uint32_t *earlier; /* By change: the one before it with the same key. */
    int64_t *bytes;    /* By dump: room for one series. */
} Ranker;

static int64_t whole(double amount)
{
    return (int64_t)fmax(fmin(amount, MAX_AMOUNT), -MAX_AMOUNT);
}

/* Samples come at random, one for each interval's worth of bytes, so their number is Poisson's. */
static double sampling_error(const HeapChanges *heap, double bytes)
{
    return heap->sampling_interval > 1
               ? Z_95 * sqrt(fmax(bytes, 0) * (double)heap->sampling_interval)
               : 0;
}

/* A stack of which no sample is left may still hold about three intervals' worth. */
static double stated_error(const HeapChanges *heap, double bytes)
{
    return heap->sampling_interval > 1
               ? fmax(sampling_error(heap, bytes), UNSEEN_SAMPLES * (double)heap->sampling_interval)
               : 0;
}

static void gather_candidates(Ranker *ranker)
{
    const HeapChanges *heap = ranker->heap;
    double *weights = ARENA_ARRAY(ranker->scratch, double, heap->dump_count);
    growth_rate_weights(heap->times, ranker->dump_count, weights);
    ranker->candidates.len = 0;
    VEC_RESERVE(ranker->scratch, &ranker->candidates, 1);
    IntMap index_of_key = {0};
    for (uint32_t i = 0; i < heap->changes.len; i++) {
        HeapChange change = heap->changes.items[i];
        uint64_t *index = intmap_slot(ranker->scratch, &index_of_key, change.key, NULL);
        if (*index == 0) {
            VEC_PUSH(ranker->scratch, &ranker->candidates, (Candidate){change.key, NO_CHANGE});
            *index = ranker->candidates.len;
        }
        Candidate *candidate = &ranker->candidates.items[*index - 1];
        ranker->earlier[i] = candidate->last_change;
        candidate->last_change = i;
        candidate->rate += weights[change.position] * (double)change.bytes;
        candidate->left += (double)change.bytes;
        candidate->allocated += heap->counts_allocations ? fmax((double)change.bytes, 0) : 0;
    }
}

/* Of one candidate, or with NULL of the whole heap. */
static GrowthCulprit measure(const Ranker *ranker, const Candidate *candidate)
{
    const HeapChanges *heap = ranker->heap;
    int64_t *bytes = ranker->bytes;
    memset(bytes, 0, heap->dump_count * sizeof *bytes);
    double allocated = 0, turnover = 0, moved = 0;
    for (uint32_t i = candidate ? candidate->last_change : (uint32_t)heap->changes.len - 1;
         i != NO_CHANGE; i = candidate ? ranker->earlier[i] : i - 1) {
        HeapChange change = heap->changes.items[i];
        if (change.position >= ranker->dump_count)
            continue;
        double added = heap->counts_allocations ? fmax((double)change.bytes, 0) : 0;
        bytes[change.position] = wrapping_add(bytes[change.position], change.bytes);
        allocated += added;
        turnover += change.position > 0 ? added : 0;
        moved += change.position > 0 ? fabs((double)change.bytes) : 0;
    }
    for (size_t i = 1; i < ranker->dump_count; i++)
        bytes[i] = wrapping_add(bytes[i], bytes[i - 1]);

    /* Only samples that one end has and the other lacks make the change uncertain. */
    double first = (double)bytes[0], last = (double)bytes[ranker->dump_count - 1];
    double noise = sampling_error(heap, fmin(first + last, moved));
    GrowthSeries series = {heap->times, bytes, ranker->dump_count,
                           candidate ? noise : fmax(noise, POOL_NOISE_SHARE * first), turnover};
    GrowthFit fit = growth_fit(&series);
    /* Samples that happen to lie on a straight line are still only samples. */
    double minutes = ((double)fit.end_ts - (double)fit.start_ts) / (60.0 * NS_PER_SECOND);
    double error = stated_error(heap, fmin(first + last, moved)) / minutes;
    if (!isnan(fit.rate_margin)) /* hypot would make the program need glibc 2.35. */
        fit.rate_margin = sqrt(fit.rate_margin * fit.rate_margin + error * error);
    return (GrowthCulprit){.fit = fit,
                           .allocated_bytes = whole(allocated),
                           .sampling_error = whole(stated_error(heap, last))};
}

typedef enum { RANK_GROWING, RANK_CHURNING, RANK_LARGEST } RankBy;

static GrowthCulprits rank(const Ranker *ranker, RankBy by, size_t most)
{
    size_t count = ranker->candidates.len;
    int64_t *amounts = ARENA_ARRAY(ranker->scratch, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        const Candidate *candidate = &ranker->candidates.items[i];
        amounts[i] = whole(by == RANK_GROWING    ? candidate->rate
                           : by == RANK_CHURNING ? candidate->allocated - candidate->left
                                                 : candidate->left);
    }
    /* Some that rank high turn out to have the wrong shape. */
    Ranking top =
        ranking_top(ranker->scratch, amounts, count, MIN_OF(most, count) + SPARE_CANDIDATES);
    GrowthCulprits culprits = {0};
    for (size_t i = 0; i < top.len && culprits.len < most; i++) {
        Candidate candidate = ranker->candidates.items[top.items[i].id];
        GrowthCulprit culprit = measure(ranker, &candidate);
        if ((by == RANK_GROWING && !growth_kind_grows(culprit.fit.kind)) ||
            (by == RANK_CHURNING && culprit.fit.kind != GROWTH_CHURN))
            continue;
        ranker->heap->describe(ranker->heap->context, candidate.key, &culprit);
        VEC_PUSH(ranker->arena, &culprits, culprit);
    }
    return culprits;
}

/* Without frees nothing is known to stay, so all of it counts as churn. */
static void keep_only_allocations(GrowthPool *pool)
{
    pool->churning = pool->largest;
    pool->largest = pool->growing = (GrowthCulprits){0};
    pool->fit = (GrowthFit){GROWTH_CHURN, pool->fit.start_ts, pool->fit.end_ts, .rate_margin = NAN};
    for (size_t i = 0; i < pool->churning.len; i++)
        pool->churning.items[i].fit = pool->fit;
}

static void leave_out_exit(Ranker *ranker, GrowthPool *pool)
{
    enum { FEWEST_DUMPS = 4 };
    if (!ranker->heap->counts_allocations || ranker->dump_count < FEWEST_DUMPS)
        return;
    ranker->dump_count--;
    GrowthFit before = measure(ranker, NULL).fit;
    pool->was_freed_at_end =
        growth_kind_grows(before.kind) && pool->final_bytes < before.last_bytes / 2;
    if (!pool->was_freed_at_end) {
        ranker->dump_count++;
        return;
    }
    pool->fit = before;
    gather_candidates(ranker);
}

void growth_rank(Arena *arena, const HeapChanges *heap, size_t most, GrowthPool *pool)
{
    Arena *scratch = arena_new(arena);
    Ranker ranker = {arena,
                     scratch,
                     heap,
                     heap->dump_count,
                     .earlier = ARENA_ARRAY(scratch, uint32_t, heap->changes.len),
                     .bytes = ARENA_ARRAY(scratch, int64_t, heap->dump_count)};
    gather_candidates(&ranker);
    GrowthCulprit total = measure(&ranker, NULL);
    pool->measurements = heap->dump_count;
    pool->fit = total.fit;
    pool->final_bytes = total.fit.last_bytes;
    pool->allocated_bytes = total.allocated_bytes;
    pool->sampling_error = total.sampling_error;
    pool->largest = rank(&ranker, RANK_LARGEST, most);
    pool->churning = rank(&ranker, RANK_CHURNING, most);
    leave_out_exit(&ranker, pool);
    pool->growing = rank(&ranker, RANK_GROWING, most);
    if (!pool->reports_frees)
        keep_only_allocations(pool);
    arena_free(scratch);
}
