#include "cli/compare/benchmark_traces.h"

#include <ctype.h>

#include "base/file.h"

enum { MOST_BENCHMARKS = 3, MOST_TRACES = 5, MOST_CAUSES = 3 };

#define ITERATION_MARK "_iter"

/* A file's name has other punctuation than its benchmark's. */
static Bytes letters_of(Arena *arena, Bytes name)
{
    Out *letters = out_to_memory(arena);
    for (size_t at = 0; at < name.len; at++)
        if (isalnum(name.ptr[at]) || !isascii(name.ptr[at]))
            out_bytes(letters, bytes_slice(name, at, 1));
    return out_contents(letters);
}

/* Of CLASS_METHOD_iter000_DATE.perfetto-trace, the length before the mark; otherwise zero. */
static size_t stem_length(Bytes file)
{
    size_t mark = strlen(ITERATION_MARK);
    for (size_t at = bytes_ends_with(file, ".perfetto-trace") ? file.len - mark : 0; at-- > 0;)
        if (bytes_starts_with(bytes_skip(file, at), ITERATION_MARK) && isdigit(file.ptr[at + mark]))
            return at;
    return 0;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Earlier runs may have left their traces, so each iteration's is the one with the last date. */
static void add_traces_in(Arena *arena, const char *folder, Bytes benchmark, StringList *traces)
{
    Error has_none;
    StringList files = {0};
    if (!file_is_folder(folder) || !file_list(arena, folder, &files, &has_none))
        return;
    VEC_SORT(&files, compare_names);
    Bytes wanted = letters_of(arena, benchmark), last = {0};
    for (size_t i = 0; i < files.len; i++) {
        Bytes file = bytes_of(files.items[i]);
        size_t stem = stem_length(file);
        if (!stem || !bytes_equal(letters_of(arena, bytes_take(file, stem)), wanted))
            continue;
        Bytes rest = bytes_skip(file, stem + 1), iteration = bytes_cut(&rest, '_');
        const char *path = file_join(arena, folder, files.items[i]);
        if (traces->len && bytes_equal(iteration, last))
            VEC_LAST(traces) = path;
        else
            VEC_PUSH(arena, traces, path);
        last = iteration;
    }
}

static StringList traces_of(Arena *arena, StringList folders, Bytes benchmark)
{
    StringList traces = {0};
    for (size_t i = 0; i < folders.len; i++)
        add_traces_in(arena, folders.items[i], benchmark, &traces);
    traces.len = MIN_OF(traces.len, (size_t)MOST_TRACES);
    return traces;
}

static bool add_runs(Arena *arena, Comparison *comparison, Runs *runs, StringList traces,
                     const OpenOptions *open, Error *err)
{
    for (size_t i = 0; i < traces.len; i++) {
        Arena *scratch = arena_new(arena);
        const Model *model = recording_open(scratch, traces.items[i], open, err);
        if (!model || !comparison_add_run(arena, comparison, runs, model, err))
            return false;
        arena_free(scratch);
    }
    return true;
}

/* The largest changes that go the benchmark's way, of the most telling kind that has any. */
static const char *describe(Arena *arena, const Comparison *traces, bool rose)
{
    static const struct {
        FigureKind kind;
        const char *title;
    } kinds[] = {{FIGURE_STARTUP_SLICE, "on the main thread during start-up"},
                 {FIGURE_SLICE_SELF, "in slices' self time"},
                 {FIGURE_THREAD, "in threads"}};
    Out *text = out_to_memory(arena);
    size_t count = 0;
    for (size_t at = 0; at < COUNT_OF(kinds) && !count; at++) {
        for (size_t i = 0; i < traces->changes.len && count < MOST_CAUSES; i++) {
            const Change *change = &traces->changes.items[i];
            if (change->figure->kind != kinds[at].kind || change->verdict == VERDICT_UNCHANGED ||
                change->verdict == VERDICT_UNSURE || (change->after > change->before) != rose)
                continue;
            if (count++ == 0)
                out_printf(text, "show a %s %s", rose ? "rise" : "fall", kinds[at].title);
            out_printf(text, "%s %.*s, from %s to %s", count == 1 ? ":" : ";",
                       BYTES_ARG(change->figure->name),
                       units_format(change->figure->unit, change->before).text,
                       units_format(change->figure->unit, change->after).text);
        }
    }
    return count ? out_cstring(text) : "show no slice or thread that clearly changed that way";
}

/* NULL if a side has no traces. */
static const char *explain(Arena *arena, const Comparison *results, const Change *change,
                           Bytes benchmark, StringList before, StringList after,
                           const OpenOptions *open)
{
    before = traces_of(arena, before, benchmark);
    after = traces_of(arena, after, benchmark);
    if (!before.len || !after.len)
        return NULL;
    Comparison traces = {
        .threshold = results->threshold, .app = results->app, .is_system = results->is_system};
    Error err;
    if (!add_runs(arena, &traces, &traces.before, before, open, &err) ||
        !add_runs(arena, &traces, &traces.after, after, open, &err) ||
        !comparison_run(arena, &traces, &err)) {
        Bytes message = bytes_of(err.message), cause = bytes_cut(&message, '\n');
        return arena_printf(arena, "The traces of %.*s could not be compared: %.*s.",
                            BYTES_ARG(benchmark), BYTES_ARG(cause));
    }
    return arena_printf(arena, "The traces of %.*s (%zu before and %zu after, %s) %s.",
                        BYTES_ARG(benchmark), before.len, after.len,
                        traces.app ? traces.app : "every process",
                        describe(arena, &traces, change->after > change->before));
}

void benchmark_traces_explain(Arena *arena, Comparison *results, StringList before,
                              StringList after, const OpenOptions *open)
{
    static const Verdict verdicts[] = {VERDICT_WORSE, VERDICT_BETTER};
    IntMap seen = {0};
    size_t count = 0;
    for (size_t at = 0; at < COUNT_OF(verdicts); at++) {
        for (size_t i = 0; i < results->changes.len && count < MOST_BENCHMARKS; i++) {
            const Change *change = &results->changes.items[i];
            if (change->figure->kind != FIGURE_BENCHMARK || change->verdict != verdicts[at])
                continue;
            Bytes name = change->figure->name; /* "CLASS.METHOD: METRIC" */
            Bytes benchmark = bytes_take(name, bytes_find(name, BYTES(": ")));
            bool is_new;
            intmap_slot(arena, &seen, hash_bytes(benchmark), &is_new);
            const char *note =
                is_new ? explain(arena, results, change, benchmark, before, after, open) : NULL;
            if (note)
                VEC_PUSH(arena, &results->notes, note);
            count += note != NULL;
        }
    }
}
