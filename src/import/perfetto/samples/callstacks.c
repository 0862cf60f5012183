#include "import/perfetto/samples/callstacks.h"

#include <ctype.h>

#include "codec/perfetto/profile_fields.h"
#include "import/message.h"
#include "model/stats.h"

static const Stat stat_no_callstack = {"stackprofile_invalid_callstack_id", SEVERITY_ERROR,
                                       "references to call stacks that the trace does not hold"};
static const Stat stat_no_frame = {"stackprofile_invalid_frame_id", SEVERITY_ERROR,
                                   "references to frames that the trace does not hold"};
static const Stat stat_no_mapping = {"stackprofile_invalid_mapping_id", SEVERITY_ERROR,
                                     "references to mappings that the trace does not hold"};
static const Stat stat_empty = {"stackprofile_empty_callstack", SEVERITY_INFO,
                                "call stacks without a frame"};
static const Stat stat_no_build_id = {
    "symbolization_tmp_build_id_not_found", SEVERITY_INFO,
    "programs in /data/local/tmp that were linked without a build id"};

typedef RowId (*EntryReader)(TraceContext *trace, Sequence *sequence, Bytes message);

/* An entry's `cached` is its row plus one, which is never zero even for NO_ROW. */
static RowId find_row(TraceContext *trace, Sequence *sequence, uint32_t field, uint64_t iid,
                      EntryReader read, const Stat *if_missing)
{
    Interned *entry = sequence_find(sequence, field, iid);
    if (!entry) {
        stats_add(trace->model, if_missing, 1);
        return NO_ROW;
    }
    if (entry->cached == 0)
        entry->cached = (uint64_t)read(trace, sequence, entry->message) + 1;
    return (RowId)(entry->cached - 1);
}

static Bytes interned_bytes(const Sequence *sequence, uint32_t field, uint64_t iid)
{
    const Interned *entry = sequence_find(sequence, field, iid);
    return entry ? proto_find(entry->message, ENTRY_TEXT).bytes : (Bytes){0};
}

/* Some writers give the id as hex text already. */
static void write_build_id(Out *out, Bytes id)
{
    enum { SHORTEST_HEX_ID = 32 };
    bool is_hex = id.len >= SHORTEST_HEX_ID;
    for (size_t i = 0; i < id.len && is_hex; i++)
        is_hex = isxdigit(id.ptr[i]);
    if (!is_hex)
        out_hex(out, id);
    for (size_t i = 0; i < id.len && is_hex; i++)
        out_byte(out, (uint8_t)tolower(id.ptr[i]));
}

static RowId read_mapping(TraceContext *trace, Sequence *sequence, Bytes bytes)
{
    enum { MAX_PATH_LENGTH = 64 * 1024 };
    Message mapping;
    message_read(&mapping, bytes);
    MappingRow row = stack_profile_mapping_blank();
    Arena *scratch = arena_new(trace->arena);
    Out *text = out_to_memory(scratch);
    uint64_t part;
    for (MessageInts parts = message_ints(bytes, MAPPING_PATH_PARTS);
         text->len < MAX_PATH_LENGTH && message_next_int(&parts, &part);) {
        Bytes name = interned_bytes(sequence, INTERNED_MAPPING_PATHS, part);
        if (text->len || !bytes_starts_with(name, "/"))
            out_byte(text, '/');
        out_bytes(text, name);
    }
    row.name = model_intern(trace->model, out_contents(text));
    row.kind = bytes_is(out_contents(text), "/kernel") ? MAPPING_KERNEL
                                                       : stacks_guess_kind(out_contents(text));
    text->len = 0;
    write_build_id(text, interned_bytes(sequence, INTERNED_BUILD_IDS,
                                        message_uint(&mapping, MAPPING_BUILD_ID)));
    row.build_id = model_intern(trace->model, out_contents(text));
    arena_free(scratch);
    row.exact_offset = message_int(&mapping, MAPPING_EXACT_OFFSET);
    row.start_offset = message_int(&mapping, MAPPING_START_OFFSET);
    row.start = message_int(&mapping, MAPPING_START);
    row.end = message_int(&mapping, MAPPING_END);
    row.load_bias = message_int(&mapping, MAPPING_LOAD_BIAS);
    /* Only native code has a build id, and older Android names just the APK that holds it. */
    if (row.kind == MAPPING_DEX && model_text(trace->model, row.build_id).len)
        row.kind = MAPPING_NATIVE;
    row.address_kind = row.kind == MAPPING_NATIVE ? ADDRESS_UNWINDSTACK : ADDRESS_NONE;
    RowId known = stack_profile_mapping_row_count(trace->model),
          id = stacks_mapping(trace->stacks, &row);
    if (id == known && !model_text(trace->model, row.build_id).len &&
        bytes_starts_with(model_text(trace->model, row.name), "/data/local/tmp/"))
        stats_add(trace->model, &stat_no_build_id, 1);
    return id;
}

static void add_source_line(Model *model, RowId frame, StrId file, int64_t line)
{
    if ((!file.index && line == CELL_NULL) ||
        stack_profile_frame_symbol_set_id(model, frame) != NO_ROW)
        return;
    SymbolRow row = stack_profile_symbol_blank();
    row.symbol_set_id = stack_profile_symbol_row_count(model);
    row.name = stack_profile_frame_name(model, frame);
    row.source_file = file;
    row.line_number = line;
    stack_profile_frame_set_symbol_set_id(model, frame, stack_profile_symbol_append(model, &row));
}

static RowId unmapped(TraceContext *trace)
{
    return stacks_named_mapping(trace->stacks, BYTES(""), MAPPING_NATIVE);
}

static StrId frame_type(Model *model, const Message *frame)
{
    enum { KIND = 7, KIND_TEXT };
    static const char *const kinds[] = {NULL,  "native", "kernel", "interpreted",
                                        "jit", "gc",     "runtime"};
    return message_has(frame, KIND)
               ? message_name(model, message_uint(frame, KIND), kinds, COUNT_OF(kinds))
               : message_text(model, frame, KIND_TEXT);
}

static RowId read_frame(TraceContext *trace, Sequence *sequence, Bytes bytes)
{
    Model *model = trace->model;
    Message frame;
    message_read(&frame, bytes);
    uint64_t mapping_iid = message_uint(&frame, FRAME_MAPPING);
    RowId mapping = mapping_iid == 0 && !sequence_find(sequence, INTERNED_MAPPINGS, 0)
                        ? unmapped(trace)
                        : find_row(trace, sequence, INTERNED_MAPPINGS, mapping_iid, read_mapping,
                                   &stat_no_mapping);
    if (mapping == NO_ROW)
        return NO_ROW;
    StrId name =
        sequence_text(sequence, model, INTERNED_FUNCTION_NAMES, message_uint(&frame, FRAME_NAME));
    RowId row = stacks_frame(trace->stacks, mapping, message_uint(&frame, FRAME_ADDRESS), name);
    StrId type = frame_type(model, &frame), file = NO_STR;
    if (type.index)
        stack_profile_frame_set_type(model, row, type);
    if (message_has(&frame, FRAME_SOURCE_PATH))
        file = sequence_text(sequence, model, INTERNED_SOURCE_PATHS,
                             message_uint(&frame, FRAME_SOURCE_PATH));
    add_source_line(model, row, file,
                    message_has(&frame, FRAME_LINE) ? message_int(&frame, FRAME_LINE) : CELL_NULL);
    return row;
}

static RowId read_callstack(TraceContext *trace, Sequence *sequence, Bytes bytes)
{
    size_t remaining = 0;
    uint64_t iid;
    for (MessageInts frames = message_ints(bytes, CALLSTACK_FRAMES);
         message_next_int(&frames, &iid);)
        remaining++;
    if (remaining == 0)
        stats_add(trace->model, &stat_empty, 1);
    RowId callsite = NO_ROW;
    for (MessageInts frames = message_ints(bytes, CALLSTACK_FRAMES);
         message_next_int(&frames, &iid);) {
        if (remaining-- > STACKS_MAX_DEPTH)
            continue;
        RowId frame = find_row(trace, sequence, INTERNED_FRAMES, iid, read_frame, &stat_no_frame);
        if (frame == NO_ROW)
            return NO_ROW;
        callsite = stacks_callsite(trace->stacks, callsite, frame);
    }
    return callsite;
}

RowId callstacks_find(TraceContext *trace, Sequence *sequence, uint64_t iid)
{
    return find_row(trace, sequence, INTERNED_CALLSTACKS, iid, read_callstack, &stat_no_callstack);
}

/* An InlineCallstack and a JavaStack have the same fields. */
enum { SPELLED_FRAMES = 1 };
enum { SPELLED_NAME = 1, SPELLED_FILE, SPELLED_LINE };

static RowId add_spelled_frame(TraceContext *trace, RowId caller, const Message *frame, Bytes name)
{
    Model *model = trace->model;
    /* The line stands in for the address, so that each line is a frame of its own. */
    RowId row = stacks_frame(trace->stacks, unmapped(trace), message_uint(frame, SPELLED_LINE),
                             model_intern(model, name));
    add_source_line(model, row, message_text(model, frame, SPELLED_FILE),
                    message_has(frame, SPELLED_LINE) ? message_int(frame, SPELLED_LINE)
                                                     : CELL_NULL);
    return stacks_callsite(trace->stacks, caller, row);
}

RowId callstacks_read_java(TraceContext *trace, Bytes stack)
{
    VEC(Bytes) frames = {0};
    Bytes bytes;
    for (ProtoReader all = proto_reader(stack);
         frames.len < STACKS_MAX_DEPTH && message_next_bytes(&all, SPELLED_FRAMES, &bytes);)
        VEC_PUSH(trace->arena, &frames, bytes);
    RowId callsite = NO_ROW;
    while (frames.len > 0) {
        Message frame;
        message_read(&frame, frames.items[--frames.len]);
        /* "void com.example.Cache.fill(int)" */
        Bytes signature = message_bytes(&frame, SPELLED_NAME), name = bytes_cut(&signature, '(');
        size_t space = bytes_find_last_byte(name, ' ');
        if (name.len > 0)
            callsite =
                add_spelled_frame(trace, callsite, &frame,
                                  space == BYTES_NOT_FOUND ? name : bytes_skip(name, space + 1));
    }
    return callsite;
}

RowId callstacks_read_inline(TraceContext *trace, Bytes callstack)
{
    size_t remaining = 0;
    Bytes skipped;
    for (ProtoReader all = proto_reader(callstack);
         message_next_bytes(&all, SPELLED_FRAMES, &skipped);)
        remaining++;
    RowId callsite = NO_ROW;
    Message frame;
    for (ProtoReader all = proto_reader(callstack); message_next(&all, SPELLED_FRAMES, &frame);)
        if (remaining-- <= STACKS_MAX_DEPTH)
            callsite =
                add_spelled_frame(trace, callsite, &frame, message_bytes(&frame, SPELLED_NAME));
    return callsite;
}

void callstacks_add_counter(Model *model, int64_t ts, RowId track, uint64_t value)
{
    sample_counter_append(
        model, &(SampleCounterRow){.sample_id = perf_sample_row_count(model),
                                   .counter_id = counters_add(model, ts, track, (double)value)});
}

void callstacks_add_sample(Model *model, PerfSampleRow *row)
{
    row->samples = 1;
    perf_sample_append(model, row);
    if (row->callsite_id != NO_ROW && stack_profile_callsite_depth(model, row->callsite_id) > 0)
        perf_event_set_has_stacks(model, row->perf_session_id, 1);
}
