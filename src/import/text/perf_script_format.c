/* The text of `perf script`, and of simpleperf's report_sample.py. It is streamed, and each
 * distinct line of a stack is parsed only once. */
#include "base/intmap.h"
#include "base/units.h"
#include "codec/lines.h"
#include "import/format.h"
#include "import/text/dump_lines.h"
#include "import/text/scan.h"
#include "import/text/script_lines.h"
#include "model/attributes.h"
#include "model/notes.h"
#include "model/sampled_event.h"
#include "model/stacks.h"
#include "model/threads.h"

enum { LINES_PER_PROGRESS = 1 << 14, LINES_TO_MATCH = 20 };

/* An inlined function has no row until its caller, on a later line, names the library. */
typedef struct {
    RowId row;
    StrId name;
    uint64_t address;
} LineFrame;

typedef struct {
    Arena *arena;
    Model *model;
    Threads *threads;
    Stacks *stacks;
    Out *plain_line, *plain_frame;
    IntMap events; /* By name. */

    StrPool *known_lines;
    VEC(uint32_t) frame_ends; /* By a known line's id: the end of its part of `line_frames`. */
    VEC(LineFrame) line_frames;

    bool in_sample;
    PerfSampleRow sample;
    VEC(RowId) stack;
    VEC(LineFrame) inlined;
    Out *own_frame; /* What followed the sample's header. */
    bool has_libraries, has_tids;
    int64_t lost;
    SkippedLines skipped;
    Out *stray; /* The line last skipped, and its number. */
    uint64_t stray_number;
} Script;

static void add_line_frame(Script *script, const ScriptFrame *frame, Bytes symbol, MappingKind kind)
{
    bool is_named = symbol.len && !bytes_is(symbol, "[unknown]");
    LineFrame result = {NO_ROW, is_named ? model_intern(script->model, symbol) : NO_STR,
                        frame->address};
    if (!bytes_is(frame->library, "inlined")) {
        Bytes library = frame->library.len ? frame->library : BYTES("[unknown]");
        RowId mapping = stacks_named_mapping(script->stacks, library, kind);
        result.row = stacks_frame(script->stacks, mapping, frame->address, result.name);
    }
    VEC_PUSH(script->arena, &script->line_frames, result);
}

/* Java's perf-map-agent names inlined code "outer->middle->inner". */
static void add_line_frames(Script *script, const ScriptFrame *frame)
{
    MappingKind kind = stacks_guess_kind(frame->library);
    Bytes symbol = frame->symbol;
    for (size_t at = symbol.len; kind == MAPPING_JIT && at > 2; at--) {
        if (bytes_starts_with(bytes_skip(symbol, at - 2), "->L")) {
            add_line_frame(script, frame, bytes_skip(symbol, at), kind);
            symbol.len = at - 2;
        }
    }
    add_line_frame(script, frame, symbol, kind);
    script->has_libraries |= frame->library.len > 0;
}

static void place_inlined(Script *script, RowId mapping)
{
    for (size_t index = 0; index < script->inlined.len; index++) {
        LineFrame frame = script->inlined.items[index];
        VEC_PUSH(script->arena, &script->stack,
                 stacks_frame(script->stacks, mapping, frame.address, frame.name));
    }
    script->inlined.len = 0;
}

static void push_known_line(Script *script, StrId id)
{
    if (script->stack.len + script->inlined.len >= STACKS_MAX_DEPTH)
        return;
    for (uint32_t at = script->frame_ends.items[id.index - 1];
         at < script->frame_ends.items[id.index]; at++) {
        const LineFrame *frame = &script->line_frames.items[at];
        if (UNLIKELY(frame->row == NO_ROW)) {
            VEC_PUSH(script->arena, &script->inlined, *frame);
            continue;
        }
        if (UNLIKELY(script->inlined.len))
            place_inlined(script, stack_profile_frame_mapping(script->model, frame->row));
        VEC_PUSH(script->arena, &script->stack, frame->row);
    }
}

static void push_line(Script *script, Bytes line)
{
    StrId id = strpool_find(script->known_lines, line);
    if (!id.index) {
        ScriptFrame frame;
        /* Source lines, registers and the like may stand between frames. */
        if (!script_parse_frame(scan_plain_spaces(script->plain_frame, line), &frame))
            return;
        add_line_frames(script, &frame);
        id = strpool_intern(script->known_lines, line);
        VEC_PUSH(script->arena, &script->frame_ends, (uint32_t)script->line_frames.len);
    }
    push_known_line(script, id);
}

static void end_sample(Script *script)
{
    if (!script->in_sample)
        return;
    if (script->stack.len || script->inlined.len)
        perf_event_set_has_stacks(script->model, script->sample.perf_session_id, 1);
    else
        push_line(script, out_contents(script->own_frame));
    if (script->inlined.len)
        place_inlined(script,
                      stacks_named_mapping(script->stacks, BYTES("[unknown]"), MAPPING_NATIVE));
    script->sample.callsite_id =
        stacks_path(script->stacks, script->stack.items, script->stack.len);
    perf_sample_append(script->model, &script->sample);
    script->stack.len = 0;
    script->in_sample = false;
}

static RowId event_of(Script *script, const ScriptHeader *header)
{
    Model *model = script->model;
    Bytes name = header->event.len ? header->event : BYTES("samples");
    if (script->events.len >= SAMPLED_EVENTS_MAX &&
        !intmap_find(&script->events, model_intern(model, name).index))
        name = BYTES("other events");
    bool added;
    uint64_t *row =
        intmap_slot(script->arena, &script->events, model_intern(model, name).index, &added);
    if (added) {
        *row = sampled_event_add(model, name);
        if (header->period == CELL_NULL)
            perf_event_set_unit(model, (RowId)*row,
                                model_intern_cstring(model, units_name(UNIT_COUNT)));
    }
    return (RowId)*row;
}

/* A lone id is the thread's, and leaves its process unknown. */
static Utid thread_of(Script *script, const ScriptHeader *header, StrId comm)
{
    Threads *threads = script->threads;
    int64_t tid = header->tid == CELL_NULL ? -1 : header->tid;
    Utid utid = header->pid == CELL_NULL ? threads_get(threads, tid)
                                         : threads_get_in(threads, tid, header->pid);
    if (!str_same(thread_name(script->model, utid), comm)) {
        threads_set_name(threads, utid, comm, THREAD_NAME_PROCESS_TREE);
        if (header->pid == tid)
            threads_set_process_name(threads, threads_get_process(threads, tid), comm,
                                     PROCESS_NAME_SYSTEM);
    }
    return utid;
}

static void begin_sample(Script *script, const ScriptHeader *header)
{
    /* The --show-*-events options list the other records too. */
    Bytes record = bytes_trim(header->rest);
    int64_t lost;
    if (bytes_eat(&record, "PERF_RECORD_LOST lost ") && bytes_to_int(record, &lost))
        script->lost = wrapping_add(script->lost, lost);
    if (bytes_starts_with(header->event, "PERF_RECORD_") ||
        (!header->event.len && bytes_starts_with(bytes_trim(header->rest), "PERF_RECORD_")))
        return;

    PerfSampleRow *sample = &script->sample;
    *sample = perf_sample_blank();
    sample->ts = header->ts == CELL_NULL ? 0 : header->ts;
    sample->cpu = header->cpu < 0 ? CELL_NULL : header->cpu;
    sample->comm = header->comm.len ? model_intern(script->model, header->comm) : NO_STR;
    sample->utid = thread_of(script, header, sample->comm);
    sample->perf_session_id = event_of(script, header);
    sample->weight = header->period < 0 ? 1 : header->period;
    sample->samples = 1;
    script->own_frame->len = 0;
    out_bytes(script->own_frame, header->rest);
    script->in_sample = true;
}

/* A stack may have no header, or one that only the stack after it shows to be one. */
static void begin_bare_sample(Script *script, uint64_t number)
{
    bool has_header = script->skipped.count > 0 && script->stray_number == number - 1;
    ScriptHeader header;
    script_parse_header(has_header ? out_contents(script->stray) : BYTES(""), &header);
    script->skipped.count -= has_header;
    begin_sample(script, &header);
}

/* Headers are indented too where there are no stacks, and frames may have lost their indent. */
static bool is_header_within_sample(const Script *script, Bytes line, const ScriptHeader *header)
{
    bool is_indented = scan_is_blank(line.ptr[0]);
    if (header->ts != CELL_NULL)
        return true;
    return header->event.len && (!is_indented || bytes_trim(out_contents(script->own_frame)).len);
}

/* A header may lack so much that a folded stack or a line of systrace parses as one. */
static bool is_other_format(const Script *script, Bytes line, const ScriptHeader *header)
{
    return (header->ts == CELL_NULL || (script->has_tids && header->tid == CELL_NULL)) &&
           dump_lines_format_of(bytes_trim(line));
}

static void read_line(Script *script, Bytes line, uint64_t number)
{
    if (script->in_sample && line.len) {
        StrId known = strpool_find(script->known_lines, line);
        if (LIKELY(known.index)) {
            push_known_line(script, known);
            return;
        }
    }
    Bytes plain = scan_plain_spaces(script->plain_line, line);
    if (!bytes_trim(plain).len) {
        end_sample(script);
        return;
    }
    if (bytes_starts_with(plain, "# ") || bytes_is(plain, "#")) {
        attributes_read_comment(script->model, plain);
        return;
    }
    if (!script->in_sample && script_is_stack_line(plain))
        begin_bare_sample(script, number);
    ScriptHeader header;
    bool is_header = script_parse_header(plain, &header);
    if (script->in_sample && !(is_header && is_header_within_sample(script, plain, &header))) {
        push_line(script, line);
    } else if (is_header && !is_other_format(script, plain, &header)) {
        script->has_tids |= header.tid != CELL_NULL;
        end_sample(script);
        begin_sample(script, &header);
    } else if (plain.ptr[0] != '#') {
        scan_skip_line(&script->skipped, number);
        script->stray_number = number;
        script->stray->len = 0;
        out_bytes(script->stray, plain);
    }
}

static bool is_cut_short(const Script *script, const LineReader *lines, Bytes line)
{
    if (LIKELY(!lines->unfinished))
        return false;
    line = bytes_trim(line);
    return script->has_libraries && line.len && !bytes_ends_with(line, ")");
}

static bool is_telltale(Bytes line)
{
    ScriptHeader header;
    return script_parse_header(line, &header) && header.ts != CELL_NULL &&
           header.tid != CELL_NULL && header.event.len;
}

static bool read_script(Import *import, Error *err)
{
    Arena *arena = import->scratch;
    Model *model = import->model;
    Script script = {
        .arena = arena,
        .model = model,
        .threads = threads_new(arena, model),
        .stacks = stacks_new(arena, model),
        .plain_line = out_to_memory(arena),
        .plain_frame = out_to_memory(arena),
        .own_frame = out_to_memory(arena),
        .stray = out_to_memory(arena),
        .known_lines = strpool_new(arena),
    };
    VEC_PUSH(arena, &script.frame_ends, 0);
    LineReader lines = lines_open(arena, &import->input);
    for (Bytes line; lines_next(&lines, &line, err);) {
        if (UNLIKELY(is_cut_short(&script, &lines, line))) {
            notes_warn_cut_short(
                model, "the text is truncated in line %llu, so its last sample is left out",
                (unsigned long long)lines.number);
            script.in_sample &= !scan_is_blank(line.ptr[0]);
        } else {
            read_line(&script, line, lines.number);
        }
        if (lines.number % LINES_PER_PROGRESS == 0 && !import_progress(import, lines.offset, err))
            return false;
    }
    if (err->kind != ERROR_NONE)
        return false;
    end_sample(&script);
    if (perf_event_row_count(model) > 0)
        sampled_event_set_lost(model, 0, script.lost);
    scan_report_skipped(model, script.skipped, "part of a sample");
    return true;
}

/* A header that a frame follows, on its own line or the next. */
static Match judge_script(Bytes head)
{
    Match match = bytes_starts_with(head, "# ========") ? MATCH_WEAK : MATCH_NONE;
    bool after_header = false;
    for (size_t count = 0; head.len && count < LINES_TO_MATCH && match != MATCH_LIKELY;) {
        Bytes line = lines_cut(&head);
        if (!bytes_trim(line).len || line.ptr[0] == '#')
            continue;
        ScriptHeader header;
        ScriptFrame frame;
        bool is_header = script_parse_header(line, &header);
        bool is_timed = is_header && header.ts != CELL_NULL && header.tid != CELL_NULL;
        bool is_frame = after_header && scan_is_blank(line.ptr[0]) && !is_timed &&
                        script_parse_frame(line, &frame);
        if (is_frame || script_is_stack_line(line) ||
            (is_header && script_parse_frame(header.rest, &frame) && frame.library.len))
            match = MATCH_LIKELY;
        else if (is_timed)
            match = MATCH_WEAK;
        after_header = is_header;
        count += !bytes_contains(line, "PERF_RECORD_");
    }
    return match;
}

static Match match_script(Bytes head)
{
    return scan_match(head, judge_script);
}

const Format perf_script_format = {
    .name = "perf_text",
    .title = "perf script text",
    .match = match_script,
    .read = read_script,
    .is_telltale = is_telltale,
};
