#include "analysis/heap/dump_choice.h"

DumpRange heap_chosen_dumps(const ProfileReader *reader, const HeapSeries *series)
{
    const ProfileOptions *options = reader->options;
    const RowId *dumps = series->dumps.items;
    DumpRange range = {(size_t)options->since_dump, series->dumps.len};
    if (options->dump)
        range.end = MIN_OF(range.end, (size_t)options->dump);
    while (range.end > 0 && heap_dump_ts(reader->model, dumps[range.end - 1]) > reader->window.end)
        range.end--;
    while (range.first < range.end &&
           heap_dump_ts(reader->model, dumps[range.first]) < reader->window.start)
        range.first++;
    return range.first < range.end ? range : (DumpRange){0};
}

bool heap_check_chosen_dumps(const ProfileReader *reader, Error *err)
{
    const ProfileOptions *options = reader->options;
    HeapList native = heap_list(reader->scratch, reader->model, HEAP_NATIVE, reader->in_app);
    HeapList java = heap_list(reader->scratch, reader->model, HEAP_JAVA, reader->in_app);
    const HeapList *longest = java.most_dumps > native.most_dumps ? &java : &native;
    if (longest->most_dumps == 0)
        return true;
    int64_t last = options->dump ? options->dump : (int64_t)longest->most_dumps;
    if (!heap_check_dump(longest, last, err))
        return false;
    return options->since_dump < last ||
           error_set(err, ERROR_USAGE, "--since-dump must be below %lld, the dump that is shown",
                     (long long)last);
}

void heap_label_dumps(const ProfileReader *reader, ProfileMeasure *measure, const HeapList *list)
{
    Profile *profile = reader->profile;
    size_t count = 0;
    for (size_t i = 0; i < list->series.len; i++)
        count = MAX_OF(count, heap_chosen_dumps(reader, &list->series.items[i]).end);
    for (size_t at = measure->dumps.len; reader->options->for_page && count > 1 && at < count;
         at++) {
        const char *label = heap_dump_label(reader->scratch, reader->model, list, at);
        VEC_PUSH(profile->arena, &measure->dumps,
                 (ProfileDump){profile_intern(profile, bytes_of(label))});
    }
}
