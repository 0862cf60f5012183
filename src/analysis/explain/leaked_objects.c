/* Reports the leaks in the last dump of each of the app's Java heaps. */
#include <inttypes.h>

#include "analysis/explain/explainer.h"
#include "analysis/heap/dumps.h"
#include "analysis/heap/leaks.h"

static Finding describe_leak(const Explainer *explainer, RowId dump, const Leak *leak)
{
    Arena *arena = explainer->arena;
    int64_t ts = heap_dump_ts(explainer->model, dump);
    Finding finding = {
        .kind = FINDING_LEAK,
        .cause = CAUSE_COUNT,
        .title = leak_title(arena, explainer->model, leak),
        .span = {ts, ts},
        .utid = NO_ROW,
        .count = leak->count,
        .is_inferred = leak->doubt != NULL,
        .leak = leak,
        .evidence = arena_printf(arena,
                                 "SELECT o.* FROM sonde_leak_object o JOIN sonde_leak l ON l.id = "
                                 "o.leak_id WHERE l.object_id = %" PRIu32,
                                 leak->largest.object),
        .next_step = leak->advice,
    };
    leak_add_notes(arena, explainer->model, leak, &finding.notes);
    return finding;
}

static int compare_sizes(const void *left, const void *right)
{
    return leak_compare(((const Finding *)left)->leak, ((const Finding *)right)->leak);
}

bool explainer_leaks(Explainer *explainer)
{
    Arena *arena = explainer->arena;
    Explanation *explanation = explainer->explanation;
    HeapList list = heap_list(arena, explainer->model, HEAP_JAVA, explainer->in_app);
    size_t first = explanation->findings.len;
    const char *limit = NULL;
    bool was_tested = false;
    for (size_t i = 0; i < list.series.len; i++) {
        RowId dump = VEC_LAST(&list.series.items[i].dumps);
        const Leaks *leaks = leaks_of(explainer->model, dump);
        was_tested |= leaks->was_tested;
        limit = limit ? limit : leaks->limit;
        for (size_t k = 0; k < leaks->all.len; k++)
            VEC_PUSH(arena, &explanation->findings,
                     describe_leak(explainer, dump, &leaks->all.items[k]));
    }
    if (explanation->findings.len > first)
        qsort(explanation->findings.items + first, explanation->findings.len - first,
              sizeof(Finding), compare_sizes);
    if (limit)
        VEC_PUSH(arena, &explanation->notes, limit);
    return was_tested;
}
