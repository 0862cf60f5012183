#include "import/text/sample_list.h"

SampleList sample_list_new(Arena *arena, Model *model)
{
    return (SampleList){.arena = arena, .model = model, .stacks = stacks_new(arena, model)};
}

RowId sample_list_frame(SampleList *list, StrId name, StrId library)
{
    Bytes path = library.index ? model_text(list->model, library) : BYTES("[unknown]");
    RowId mapping = stacks_named_mapping(list->stacks, path, stacks_guess_kind(path));
    return stacks_frame(list->stacks, mapping, 0, name);
}

RowId sample_list_callsite(SampleList *list, RowId parent, RowId frame)
{
    bool is_full = parent != NO_ROW &&
                   stack_profile_callsite_depth(list->model, parent) == STACKS_MAX_DEPTH - 1;
    return is_full ? parent : stacks_callsite(list->stacks, parent, frame);
}

void sample_list_add(SampleList *list, ListedSample sample)
{
    sample.position = (uint32_t)list->samples.len;
    VEC_PUSH(list->arena, &list->samples, sample);
}

static int compare_samples(const void *left, const void *right)
{
    const ListedSample *a = left, *b = right;
    return a->ts != b->ts ? COMPARE(a->ts, b->ts) : COMPARE(a->position, b->position);
}

/* The last sample has no next, so it weighs what the others do on average. */
void sample_list_weigh_by_time(SampleList *list, size_t first)
{
    size_t count = list->samples.len - first;
    if (count == 0)
        return;
    ListedSample *samples = list->samples.items + first;
    qsort(samples, count, sizeof *samples, compare_samples);
    for (size_t at = 0; at + 1 < count; at++)
        samples[at].weight = MAX_OF(wrapping_sub(samples[at + 1].ts, samples[at].ts), 0);
    int64_t length = MAX_OF(wrapping_sub(samples[count - 1].ts, samples[0].ts), 0);
    samples[count - 1].weight = count > 1 ? length / (int64_t)(count - 1) : 1;
}

static int compare_weights(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

void sample_list_close_gaps(SampleList *list, size_t first)
{
    enum { LONG_GAP = 10 };
    VEC(int64_t) weights = {0};
    for (size_t at = first; at + 1 < list->samples.len; at++)
        VEC_PUSH(list->arena, &weights, list->samples.items[at].weight);
    VEC_SORT(&weights, compare_weights);
    int64_t usual = weights.len ? weights.items[(weights.len - 1) / 2] : 0;
    for (size_t at = first; usual > 0 && at < list->samples.len; at++)
        if (list->samples.items[at].weight / LONG_GAP >= usual || at + 1 == list->samples.len)
            list->samples.items[at].weight = usual;
    VEC_RELEASE(list->arena, &weights);
}

void sample_list_store(SampleList *list)
{
    VEC_SORT(&list->samples, compare_samples);
    PerfSampleRow row = perf_sample_blank();
    for (size_t at = 0; at < list->samples.len; at++) {
        const ListedSample *sample = &list->samples.items[at];
        row.ts = sample->ts;
        row.utid = sample->utid;
        row.callsite_id = sample->callsite;
        row.perf_session_id = sample->event;
        row.weight = sample->weight;
        row.samples = sample->samples;
        perf_sample_append(list->model, &row);
    }
}
