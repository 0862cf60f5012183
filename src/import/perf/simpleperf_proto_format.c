/* What `simpleperf report-sample --protobuf` writes, and Android Studio saves as a .trace file.
 * Its files, threads and events come after the samples, so it is read twice. */
#include "base/cursor.h"
#include "base/intmap.h"
#include "codec/proto.h"
#include "import/format.h"
#include "import/perf/waits.h"
#include "model/notes.h"
#include "model/sampled_event.h"
#include "model/stacks.h"
#include "model/threads.h"
#include "symbols/unwind_errors.h"

#define MAGIC "SIMPLEPERF"
enum { KNOWN_VERSION = 1 };

enum { ENTRY_SAMPLE = 1, ENTRY_LOST, ENTRY_FILE, ENTRY_THREAD, ENTRY_META, ENTRY_SWITCH };
enum { SAMPLE_TIME = 1, SAMPLE_TID, SAMPLE_FRAME, SAMPLE_WEIGHT, SAMPLE_EVENT, SAMPLE_UNWINDING };
enum { FRAME_ADDRESS = 1, FRAME_FILE, FRAME_SYMBOL };
enum { FILE_ID = 1, FILE_PATH, FILE_SYMBOL, FILE_MANGLED_SYMBOL };
enum { THREAD_TID = 1, THREAD_PID, THREAD_NAME };
enum { META_EVENT = 1, META_APP, META_SDK = 4, META_OFF_CPU = 6 };
enum { SWITCH_IS_ON = 1, SWITCH_TIME, SWITCH_TID };
enum { LOST_COUNT = 2, UNWINDING_ERROR = 1 };

typedef struct {
    RowId mapping;
    VEC(Bytes) symbols, mangled_symbols;
} Library;

typedef struct {
    Arena *arena;
    Model *model;
    Threads *threads;
    Stacks *stacks;
    Waits waits;
    VEC(Library) libraries;
    IntMap library_by_id;
    VEC(RowId) frames;
    int64_t lost;
} Reader;

static void read_library(Reader *reader, Bytes message)
{
    Library library = {0};
    ProtoReader fields = proto_reader(message);
    for (ProtoField field; proto_next(&fields, &field);) {
        if (field.number == FILE_SYMBOL)
            VEC_PUSH(reader->arena, &library.symbols, field.bytes);
        else if (field.number == FILE_MANGLED_SYMBOL)
            VEC_PUSH(reader->arena, &library.mangled_symbols, field.bytes);
    }
    Bytes path = proto_find(message, FILE_PATH).bytes;
    MappingRow row = stack_profile_mapping_blank();
    row.build_id = model_intern(reader->model, BYTES(""));
    row.name = model_intern(reader->model, path);
    row.kind = stacks_guess_kind(path);
    row.address_kind = row.kind == MAPPING_NATIVE ? ADDRESS_ELF_VIRTUAL : ADDRESS_NONE;
    library.mapping = stacks_mapping(reader->stacks, &row);
    intmap_put(reader->arena, &reader->library_by_id, proto_find(message, FILE_ID).value,
               reader->libraries.len);
    VEC_PUSH(reader->arena, &reader->libraries, library);
}

static void read_thread(Reader *reader, Bytes message)
{
    int32_t tid = (int32_t)proto_find(message, THREAD_TID).value;
    int32_t pid = (int32_t)proto_find(message, THREAD_PID).value;
    StrId name = model_intern(reader->model, proto_find(message, THREAD_NAME).bytes);
    thread_set_name(reader->model, threads_get_in(reader->threads, tid, pid), name);
    if (tid == pid)
        process_set_name(reader->model, threads_get_process(reader->threads, pid), name);
}

static void read_meta(Reader *reader, Bytes message)
{
    Model *model = reader->model;
    bool traces_off_cpu = proto_find(message, META_OFF_CPU).value;
    ProtoReader fields = proto_reader(message);
    int64_t version;
    for (ProtoField field; proto_next(&fields, &field);) {
        if (field.number == META_EVENT && perf_event_row_count(model) < SAMPLED_EVENTS_MAX) {
            bool is_wait = traces_off_cpu && bytes_is(field.bytes, "sched:sched_switch");
            sampled_event_add(model, is_wait ? BYTES(EVENT_NAME_OFF_CPU) : field.bytes);
        } else if (field.number == META_APP && field.bytes.len) {
            notes_set_text(model, METADATA_APP, field.bytes);
        } else if (field.number == META_SDK && bytes_to_int(field.bytes, &version)) {
            notes_set_int(model, METADATA_SDK_VERSION, version);
        }
    }
}

static void read_description(Reader *reader, ProtoField entry)
{
    if (entry.number == ENTRY_FILE)
        read_library(reader, entry.bytes);
    else if (entry.number == ENTRY_THREAD)
        read_thread(reader, entry.bytes);
    else if (entry.number == ENTRY_META)
        read_meta(reader, entry.bytes);
    else if (entry.number == ENTRY_LOST)
        reader->lost = (int64_t)proto_find(entry.bytes, LOST_COUNT).value;
}

static RowId read_frame(Reader *reader, Bytes message)
{
    uint64_t values[FRAME_SYMBOL + 1] = {0};
    ProtoReader fields = proto_reader(message);
    for (ProtoField field; proto_next(&fields, &field);)
        if (field.number < COUNT_OF(values))
            values[field.number] = field.value;

    const uint64_t *index = intmap_find(&reader->library_by_id, values[FRAME_FILE]);
    if (!index) {
        RowId unknown = stacks_named_mapping(reader->stacks, BYTES("[unknown]"), MAPPING_NATIVE);
        return stacks_frame(reader->stacks, unknown, values[FRAME_ADDRESS], NO_STR);
    }
    const Library *library = &reader->libraries.items[*index];
    uint64_t symbol = values[FRAME_SYMBOL];
    StrId name = NO_STR;
    if (symbol < library->mangled_symbols.len)
        name = model_intern(reader->model, library->mangled_symbols.items[symbol]);
    else if (symbol < library->symbols.len)
        name = model_intern(reader->model, library->symbols.items[symbol]);
    return stacks_frame(reader->stacks, library->mapping, values[FRAME_ADDRESS], name);
}

static void read_sample(Reader *reader, Bytes message)
{
    Model *model = reader->model;
    PerfSampleRow row = perf_sample_blank();
    uint64_t values[SAMPLE_EVENT + 1] = {0};
    reader->frames.len = 0;
    ProtoReader fields = proto_reader(message);
    for (ProtoField field; proto_next(&fields, &field);) {
        if (field.number == SAMPLE_FRAME)
            VEC_PUSH(reader->arena, &reader->frames, read_frame(reader, field.bytes));
        else if (field.number == SAMPLE_UNWINDING)
            row.unwind_error = model_intern_cstring(
                model, unwind_error_name(proto_find(field.bytes, UNWINDING_ERROR).value));
        else if (field.number < COUNT_OF(values))
            values[field.number] = field.value;
    }
    row.ts = (int64_t)(values[SAMPLE_TIME] & INT64_MAX);
    row.utid = threads_get(reader->threads, (int32_t)values[SAMPLE_TID]);
    row.callsite_id = stacks_path(reader->stacks, reader->frames.items, reader->frames.len);
    row.weight = (int64_t)(values[SAMPLE_WEIGHT] & INT64_MAX);
    row.samples = 1;
    row.perf_session_id =
        values[SAMPLE_EVENT] < perf_event_row_count(model) ? (RowId)values[SAMPLE_EVENT] : 0;
    if (reader->frames.len > 1)
        perf_event_set_has_stacks(model, row.perf_session_id, 1);

    RowId id = perf_sample_append(model, &row);
    if (perf_event_kind(model, row.perf_session_id) == EVENT_OFF_CPU)
        waits_begin(&reader->waits, id);
    else
        waits_end(&reader->waits, row.utid, row.ts);
}

static void read_moment(Reader *reader, ProtoField entry)
{
    if (entry.number == ENTRY_SAMPLE) {
        read_sample(reader, entry.bytes);
    } else if (entry.number == ENTRY_SWITCH && proto_find(entry.bytes, SWITCH_IS_ON).value) {
        int32_t tid = (int32_t)proto_find(entry.bytes, SWITCH_TID).value;
        waits_end(&reader->waits, threads_get(reader->threads, tid),
                  (int64_t)proto_find(entry.bytes, SWITCH_TIME).value);
    }
}

/* Each entry follows its size, and a size of zero ends the list. False if that end is missing. */
static bool read_entries(Reader *reader, Bytes list, void (*read)(Reader *, ProtoField))
{
    Cursor cursor = cursor_of(list);
    for (Bytes message; (message = cursor_bytes(&cursor, cursor_u32(&cursor))).len;) {
        ProtoReader fields = proto_reader(message);
        for (ProtoField entry; proto_next(&fields, &entry);)
            read(reader, entry);
    }
    notes_warn_unread(reader->model, cursor.rest.len);
    return !cursor.failed;
}

static bool read_report(Import *import, Error *err)
{
    Bytes file;
    if (!input_map(import->scratch, &import->input, &file, err))
        return false;
    Cursor cursor = cursor_of(bytes_skip(file, strlen(MAGIC)));
    unsigned version = cursor_u16(&cursor);
    if (version != KNOWN_VERSION)
        return error_set(err, ERROR_UNSUPPORTED,
                         "version %u of simpleperf's sample report is unknown\n"
                         "Open the perf.data that it was made from.",
                         version);

    Arena *arena = import->scratch;
    Model *model = import->model;
    Reader reader = {
        .arena = arena,
        .model = model,
        .threads = threads_new(arena, model),
        .stacks = stacks_new(arena, model),
        .waits = {.arena = arena, .model = model},
    };
    if (!read_entries(&reader, cursor.rest, read_description)) {
        notes_warn_cut_short(
            model, "the file is truncated: every complete sample was read, but the names of "
                   "functions and threads come last and may be missing");
    }
    if (perf_event_row_count(model) == 0)
        sampled_event_add(model, BYTES("samples"));
    sampled_event_set_lost(model, 0, reader.lost);
    read_entries(&reader, cursor.rest, read_moment);
    waits_finish(&reader.waits);
    return true;
}

static Match match_report(Bytes head)
{
    return bytes_starts_with(head, MAGIC) &&
                   bytes_find_byte(bytes_take(head, strlen(MAGIC) + 2), 0) != BYTES_NOT_FOUND
               ? MATCH_CERTAIN
               : MATCH_NONE;
}

const Format simpleperf_proto_format = {
    .name = "simpleperf_proto",
    .title = "simpleperf sample report",
    .match = match_report,
    .read = read_report,
};
