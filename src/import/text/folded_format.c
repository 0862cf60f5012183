/* Folded stacks, as flamegraph.pl takes them: "outer;middle;inner COUNT". */
#include "codec/lines.h"
#include "import/format.h"
#include "import/text/scan.h"
#include "model/notes.h"
#include "model/sampled_event.h"
#include "model/stacks.h"
#include "model/threads.h"

enum { LINES_PER_PROGRESS = 1 << 12, MARK_LENGTH = 4 };

typedef struct {
    Arena *arena;
    Model *model;
    Stacks *stacks;
    VEC(RowId) frames; /* By a marked name's id in `names`. */
    StrPool *names;
    bool has_fractions;
    size_t line_count, with_two_counts;
} Folded;

typedef struct {
    Bytes stack;
    int64_t count;
    bool is_fraction;
} FoldedLine;

static bool parse_line(Bytes text, FoldedLine *line)
{
    Bytes count = scan_cut_last_word(&text);
    line->stack = bytes_trim(text);
    line->is_fraction = bytes_find_byte(count, '.') != BYTES_NOT_FOUND;
    return text.len && scan_decimal(count, 0, &line->count) && line->count >= 0;
}

static bool is_remark(Bytes line)
{
    line = bytes_trim(line);
    return line.len == 0 || bytes_starts_with(line, "# ") || bytes_is(line, "#");
}

/* By FlameGraph's custom, "_[k]" marks the kernel, "_[j]" JIT code and "_[i]" inlined code. */
static RowId add_frame(Folded *folded, Bytes name)
{
    Bytes library = BYTES("[unknown]");
    MappingKind kind = MAPPING_NATIVE;
    if (bytes_ends_with(name, "_[k]")) {
        library = BYTES("[kernel.kallsyms]");
        kind = MAPPING_KERNEL;
    } else if (bytes_ends_with(name, "_[j]") || bytes_ends_with(name, "_[i]")) {
        library = BYTES("[JIT]");
        kind = MAPPING_JIT;
    }
    name.len -= kind == MAPPING_NATIVE ? 0 : MARK_LENGTH;
    return stacks_frame(folded->stacks, stacks_named_mapping(folded->stacks, library, kind), 0,
                        model_intern(folded->model, name));
}

/* Drops the outermost frames of a stack that is too deep. */
static Bytes within_depth(Bytes stack)
{
    if (LIKELY(stack.len < STACKS_MAX_DEPTH))
        return stack;
    for (size_t at = stack.len, depth = 0; at > 0; at--)
        if (stack.ptr[at - 1] == ';' && ++depth == STACKS_MAX_DEPTH)
            return bytes_skip(stack, at);
    return stack;
}

static RowId read_stack(Folded *folded, Bytes stack)
{
    RowId callsite = NO_ROW;
    for (stack = within_depth(stack); stack.len;) {
        Bytes name = bytes_trim(bytes_cut(&stack, ';'));
        StrId id = strpool_intern(folded->names, name);
        if (id.index == folded->frames.len) {
            RowId frame = add_frame(folded, name);
            VEC_PUSH(folded->arena, &folded->frames, frame);
        }
        callsite = stacks_callsite(folded->stacks, callsite, folded->frames.items[id.index]);
    }
    return callsite;
}

static void note_oddities(Folded *folded, FoldedLine line)
{
    FoldedLine shorter;
    folded->has_fractions |= line.is_fraction;
    /* A name may end in a number, so only a whole file of such lines tells. */
    if (folded->with_two_counts == folded->line_count++)
        folded->with_two_counts += parse_line(line.stack, &shorter);
}

static void warn_of_oddities(const Folded *folded)
{
    if (folded->has_fractions)
        notes_warn(folded->model, "counts with a decimal point were rounded to whole numbers");
    if (folded->line_count > 1 && folded->with_two_counts == folded->line_count)
        notes_warn(folded->model,
                   "every line has two counts, as from difffolded.pl; the first was taken for part "
                   "of the name\nTo compare two profiles, give both to `sonde diff`.");
}

static bool read_folded(Import *import, Error *err)
{
    Arena *arena = import->scratch;
    Model *model = import->model;
    Folded folded = {arena, model, stacks_new(arena, model), .names = strpool_new(arena)};
    VEC_PUSH(arena, &folded.frames, NO_ROW);
    Threads *threads = threads_new(arena, model);
    threads_treat_zero_as_ordinary(threads);
    PerfSampleRow row = perf_sample_blank();
    row.utid = threads_get_in(threads, 0, 0);
    row.perf_session_id = sampled_event_add(model, BYTES("samples"));
    perf_event_set_has_stacks(model, row.perf_session_id, 1);

    SkippedLines skipped = {0};
    Out *plain = out_to_memory(arena);
    LineReader lines = lines_open(arena, &import->input);
    for (Bytes text; lines_next(&lines, &text, err);) {
        FoldedLine line;
        text = scan_plain_spaces(plain, text);
        if (is_remark(text))
            continue;
        if (!parse_line(text, &line)) {
            scan_skip_line(&skipped, lines.number);
            continue;
        }
        note_oddities(&folded, line);
        row.callsite_id = read_stack(&folded, line.stack);
        row.weight = row.samples = line.count;
        if (line.count > 0)
            perf_sample_append(model, &row);
        if (lines.number % LINES_PER_PROGRESS == 0 && !import_progress(import, lines.offset, err))
            return false;
    }
    warn_of_oddities(&folded);
    scan_report_skipped(model, skipped, "a stack followed by a count");
    return err->kind == ERROR_NONE;
}

/* Much text has a line that ends in a number, so most lines must. */
static Match judge_folded(Bytes head)
{
    bool is_long = head.len > INPUT_HEAD_SIZE / 2;
    size_t good = 0, bad = 0, nested = 0;
    if (bytes_find_byte(head, 0) != BYTES_NOT_FOUND)
        return MATCH_NONE;
    while (head.len) {
        Bytes text = lines_cut(&head);
        FoldedLine line;
        if (is_remark(text))
            continue;
        bool is_cut = !head.len && is_long;
        bool is_good = is_cut ? good > 0 || bytes_contains(text, ";") : parse_line(text, &line);
        good += is_good;
        bad += !is_good;
        nested += is_good && bytes_contains(text, ";");
    }
    return good > 0 && (bad == 0 || (nested && good >= bad)) ? MATCH_WEAK : MATCH_NONE;
}

static Match match_folded(Bytes head)
{
    return scan_match(head, judge_folded);
}

const Format folded_format = {
    .name = "collapsed_stack",
    .title = "folded stacks",
    .match = match_folded,
    .read = read_folded,
};
