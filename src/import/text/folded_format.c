/* Folded stacks, as flamegraph.pl takes them: "outer;middle;inner COUNT". */
#include "base/hash.h"
#include "base/intmap.h"
#include "codec/lines.h"
#include "import/format.h"
#include "import/text/dump_lines.h"
#include "import/text/scan.h"
#include "model/notes.h"
#include "model/sampled_event.h"
#include "model/stacks.h"
#include "model/threads.h"

enum { LINES_PER_PROGRESS = 1 << 12, MARK_LENGTH = 4, FRACTION_DIGITS = 6, MILLION = 1000000 };

/* What only the whole file tells. */
typedef struct {
    bool has_two_counts; /* Before and after, as from difffolded.pl. */
    int shift;           /* A weight is a count times ten to this power, which makes it whole. */
} FoldedShape;

typedef struct {
    Arena *arena;
    Model *model;
    Stacks *stacks;
    VEC(RowId) frames; /* By a marked name's id in `names`. */
    StrPool *names;
    FoldedShape shape;
    PerfSampleRow row;
} Folded;

typedef struct {
    Bytes stack, number;
    int64_t count; /* `number`, rounded. */
} FoldedLine;

static bool parse_line(Bytes text, FoldedLine *line)
{
    line->number = scan_cut_last_word(&text);
    line->stack = bytes_trim(text);
    return text.len && scan_decimal(line->number, 0, &line->count) && line->count >= 0;
}

static bool is_remark(Bytes line)
{
    line = bytes_trim(line);
    return line.len == 0 || bytes_starts_with(line, "# ") || bytes_is(line, "#");
}

/* By FlameGraph's custom, "_[k]" marks the kernel, "_[j]" JIT code and "_[i]" inlined code.
 * async-profiler adds "_[0]" for interpreted code and "_[1]" for its first compiler's. */
static RowId add_frame(Folded *folded, Bytes name)
{
    Bytes library = BYTES("[unknown]");
    MappingKind kind = MAPPING_NATIVE;
    if (bytes_ends_with(name, "_[k]")) {
        library = BYTES("[kernel.kallsyms]");
        kind = MAPPING_KERNEL;
    } else if (bytes_ends_with(name, "_[j]") || bytes_ends_with(name, "_[i]") ||
               bytes_ends_with(name, "_[0]") || bytes_ends_with(name, "_[1]")) {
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

typedef struct {
    bool has_fractions, has_huge_counts;
} Numbers;

static void note_number(Numbers *numbers, FoldedLine line)
{
    int64_t scaled;
    if (!scan_decimal(line.number, FRACTION_DIGITS, &scaled))
        numbers->has_huge_counts = true;
    else if (bytes_find_byte(line.number, '.') != BYTES_NOT_FOUND)
        numbers->has_fractions |= scaled % MILLION != 0;
}

/* A name may end in a number too, as "worker 1" does. Then some line lacks the second number, or
 * the same stack is left on several. */
static bool find_shape(Import *import, FoldedShape *shape, Error *err)
{
    Arena *scratch = arena_new(import->scratch);
    Out *plain = out_to_memory(scratch);
    LineReader lines = lines_open(scratch, &import->input);
    IntMap stacks = {0};
    Numbers numbers = {0};
    size_t count = 0;
    bool all_have_two = true;
    for (Bytes text; lines_next(&lines, &text, err);) {
        FoldedLine line, shorter;
        text = scan_plain_spaces(plain, text);
        if (is_remark(text) || !parse_line(text, &line))
            continue;
        count++;
        note_number(&numbers, line);
        all_have_two = all_have_two && parse_line(line.stack, &shorter);
        if (all_have_two)
            intmap_slot(scratch, &stacks, hash_bytes(shorter.stack), &all_have_two);
    }
    arena_free(scratch);
    shape->has_two_counts = all_have_two && count > 1;
    shape->shift = numbers.has_fractions && !numbers.has_huge_counts ? FRACTION_DIGITS : 0;
    return err->kind == ERROR_NONE;
}

/* The event of a line's last count is the first. */
static void add_events(const Folded *folded)
{
    const char *unit = folded->shape.shift ? "millionths" : "samples";
    const char *before = arena_printf(folded->arena, "%s-before", unit);
    const char *const names[] = {unit, before};
    for (size_t i = 0; i <= folded->shape.has_two_counts; i++)
        perf_event_set_has_stacks(folded->model,
                                  sampled_event_add(folded->model, bytes_of(names[i])), 1);
    if (folded->shape.has_two_counts)
        notes_warn(
            folded->model,
            "every line has two counts, as from difffolded.pl: %s is the second, and %s the first\n"
            "To compare two profiles, give both to `sonde diff`.",
            unit, before);
}

static void add_count(Folded *folded, RowId event, FoldedLine line)
{
    PerfSampleRow *row = &folded->row;
    row->perf_session_id = event;
    row->samples = MAX_OF(line.count, 1);
    if (scan_decimal(line.number, folded->shape.shift, &row->weight) && row->weight > 0)
        perf_sample_append(folded->model, row);
}

static void add_line(Folded *folded, FoldedLine line)
{
    FoldedLine before;
    bool has_before = folded->shape.has_two_counts && parse_line(line.stack, &before);
    folded->row.callsite_id = read_stack(folded, has_before ? before.stack : line.stack);
    add_count(folded, 0, line);
    if (has_before)
        add_count(folded, 1, before);
}

static bool is_telltale(Bytes line)
{
    FoldedLine folded;
    Bytes callees = bytes_skip(line, bytes_find_byte(line, ';'));
    return callees.len > 1 && !scan_is_blank(callees.ptr[1]) && parse_line(line, &folded) &&
           !bytes_contains(line, ": ") && !bytes_contains(folded.stack, "\t");
}

static bool read_folded(Import *import, Error *err)
{
    Arena *arena = import->scratch;
    Model *model = import->model;
    Folded folded = {.arena = arena,
                     .model = model,
                     .stacks = stacks_new(arena, model),
                     .names = strpool_new(arena),
                     .row = perf_sample_blank()};
    if (!find_shape(import, &folded.shape, err))
        return false;
    VEC_PUSH(arena, &folded.frames, NO_ROW);
    Threads *threads = threads_new(arena, model);
    threads_treat_zero_as_ordinary(threads);
    folded.row.utid = threads_get_in(threads, 0, 0);
    add_events(&folded);

    SkippedLines skipped = {0};
    bool in_other_format = false; /* Where a line that ends in a number is no stack. */
    Out *plain = out_to_memory(arena);
    LineReader lines = lines_open(arena, &import->input);
    for (Bytes text; lines_next(&lines, &text, err);) {
        FoldedLine line;
        text = scan_plain_spaces(plain, text);
        if (is_remark(text))
            continue;
        bool is_stack = parse_line(text, &line);
        if (in_other_format)
            in_other_format = !is_telltale(text);
        else if (!is_stack || bytes_find_byte(text, ';') == BYTES_NOT_FOUND)
            in_other_format = dump_lines_format_of(bytes_trim(text)) != NULL;
        if (is_stack && !in_other_format)
            add_line(&folded, line);
        else
            scan_skip_line(&skipped, lines.number);
        if (lines.number % LINES_PER_PROGRESS == 0 && !import_progress(import, lines.offset, err))
            return false;
    }
    scan_report_cut(model, &skipped, &lines);
    scan_report_skipped(model, skipped, "a stack followed by a count");
    return err->kind == ERROR_NONE;
}

/* Messages have spaces between plain words, or after a colon or a semicolon. A function's name has
 * spaces only among the punctuation of code, and a thread's is followed by a stack. */
static bool is_prose(Bytes stack)
{
    for (size_t at = 0; at + 1 < stack.len; at++)
        if (stack.ptr[at] == ';' && !scan_is_blank(stack.ptr[at + 1]))
            return false;
    FoldedLine numbered; /* As in "worker 1". */
    stack = parse_line(stack, &numbered) ? numbered.stack : stack;
    bool is_code = bytes_contains(stack, "(") || bytes_contains(stack, "<") ||
                   bytes_contains(stack, "::") || bytes_ends_with(stack, "]");
    return bytes_ends_with(stack, ":") || bytes_ends_with(stack, "=") ||
           bytes_contains(stack, ": ") || (bytes_contains(stack, " ") && !is_code);
}

/* Whether the text is only a line such as "exit 1", which a failed command leaves. */
static bool is_outcome(Bytes text)
{
    static const char *const words[] = {"exit",       "status",  "signal", "killed",
                                        "terminated", "aborted", "error",  "fail",
                                        "failed",     "pass",    "passed", "ok"};
    FoldedLine line;
    if (!parse_line(bytes_trim(text), &line))
        return false;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (bytes_is_ignoring_case(line.stack, words[i]))
            return true;
    return false;
}

/* Much text has a line that ends in a number, so most lines must. */
static Match judge_folded(Bytes head)
{
    bool is_long = head.len > INPUT_HEAD_SIZE / 2;
    size_t good = 0, bad = 0, nested = 0, prose = 0;
    if (bytes_find_byte(head, 0) != BYTES_NOT_FOUND || bytes_starts_with(head, "{\"") ||
        is_outcome(head))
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
        bool reads_as_prose = is_good && !is_cut && is_prose(line.stack);
        prose += reads_as_prose;
        nested += is_good && !reads_as_prose && bytes_contains(text, ";");
    }
    if (nested)
        return good >= bad ? MATCH_WEAK : MATCH_NONE;
    return good > 2 * prose && bad == 0 ? MATCH_FAINT : MATCH_NONE;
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
    .is_telltale = is_telltale,
};
