/* The method traces of ART and Dalvik. A text names the threads and methods; binary records say
 * when each method was entered and left.
 *
 *   Versions 1 to 3    The text, a header, then records of one size.
 *   Streaming 2 and 3  A header, then records with names between them, and the text last.
 *   Versions 4 and 5   A header, then packets: names, blocks of differences, and the text last. */
#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "import/art/calls.h"
#include "import/refusal.h"
#include "model/notes.h"
#include "model/stats.h"

#define MAGIC "SLOW"
#define TEXT_START "*version"

enum { STREAMING = 0xf0, FIRST_PACKET_VERSION = 4, LAST_VERSION = 5, PACKET_HEADER_SIZE = 32 };
enum { ACTION_BITS = 2, ACTION_MASK = 3, ACTION_ENTER = 0 };
enum { STREAM_METHOD = 1, STREAM_THREAD, STREAM_SUMMARY };
enum { PACKET_THREAD, PACKET_METHOD, PACKET_CALLS, PACKET_SUMMARY };

typedef enum { END_WHOLE, END_CUT, END_DAMAGED, END_UNTIMED } Ending;

typedef struct {
    Calls calls;
    Cursor data;
    Out *name;
    unsigned version;
    bool is_streaming, has_two_clocks;
    size_t record_size;
    uint64_t first_tick, ticks_per_second; /* Zero where packets count nanoseconds. */

    bool has_text, has_overflowed, counts_cpu_time;
    int64_t elapsed;
    int64_t stated_records; /* Zero if no text before them says. */
} Reader;

/* "CLASS\tMETHOD\tSIGNATURE\tFILE". Dalvik spells a class with slashes. */
static void name_method(Reader *reader, uint64_t id, Bytes line)
{
    Out *name = reader->name;
    name->len = 0;
    Bytes class = bytes_cut(&line, '\t');
    for (size_t at = 0; at < class.len; at++)
        out_byte(name, class.ptr[at] == '/' ? '.' : class.ptr[at]);
    out_byte(name, '.');
    out_bytes(name, bytes_trim(bytes_cut(&line, '\t')));
    Method method = {.name = model_intern(reader->calls.model, out_contents(name))};
    out_text(name, ": ");
    out_bytes(name, bytes_trim(bytes_cut(&line, '\t')));
    method.with_signature = model_intern(reader->calls.model, out_contents(name));
    uint32_t index = calls_method(&reader->calls, id);
    reader->calls.methods.items[index] = method;
}

static void read_method_line(Reader *reader, Bytes line)
{
    uint64_t id;
    if (bytes_to_hex(bytes_cut(&line, '\t'), &id))
        name_method(reader, id, line);
}

/* Records have room for only the low half of a thread's id. */
static void read_thread_line(Reader *reader, Bytes line)
{
    int64_t id;
    if (!bytes_to_int(bytes_cut(&line, '\t'), &id))
        return;
    CallThread *thread = calls_thread(&reader->calls, (uint16_t)id);
    thread->id = id;
    thread->name = model_intern(reader->calls.model, line);
}

static void read_setting(Reader *reader, Bytes line)
{
    Bytes key = bytes_cut(&line, '=');
    int64_t number = 0;
    bytes_to_int(line, &number);
    if (bytes_is(key, "clock"))
        reader->counts_cpu_time = bytes_is(line, "thread-cpu");
    else if (bytes_is(key, "data-file-overflow"))
        reader->has_overflowed = bytes_is(line, "true");
    else if (bytes_is(key, "num-method-calls"))
        reader->stated_records = number;
    else if (bytes_is(key, "pid"))
        reader->calls.pid = number;
    else if (bytes_is(key, "elapsed-time-nsec"))
        reader->elapsed = number;
    else if (bytes_is(key, "elapsed-time-usec") && number > 0 && number < INT64_MAX / NS_PER_US)
        reader->elapsed = number * NS_PER_US;
}

/* Returns what follows the text. */
static Bytes read_text(Reader *reader, Bytes text)
{
    void (*read_line)(Reader *, Bytes) = read_setting;
    while (text.len && !reader->has_text) {
        Bytes line = bytes_cut(&text, '\n');
        if (bytes_is(line, "*threads"))
            read_line = read_thread_line;
        else if (bytes_is(line, "*methods"))
            read_line = read_method_line;
        else if (bytes_is(line, "*end"))
            reader->has_text = true;
        else
            read_line(reader, line);
    }
    return text;
}

static Ending read_last_text(Reader *reader, uint64_t size)
{
    read_text(reader, bytes_take(reader->data.rest, size));
    reader->data.rest = bytes_skip(reader->data.rest, size);
    return reader->has_text ? END_WHOLE : END_CUT;
}

static Bytes take_name(Cursor *data)
{
    return cursor_bytes(data, cursor_u16(data));
}

static void name_thread(Reader *reader, uint64_t id)
{
    Bytes name = take_name(&reader->data);
    if (!reader->data.failed)
        calls_thread(&reader->calls, id)->name = model_intern(reader->calls.model, name);
}

/* A record's microseconds wrap after 71 minutes. */
static int64_t widen(uint32_t us, int64_t last)
{
    if (LIKELY(us <= INT32_MAX && last <= INT32_MAX * NS_PER_US)) /* Nothing waits for `last`. */
        return us * NS_PER_US;
    int64_t last_us = last / NS_PER_US, step = (int32_t)(us - (uint32_t)last_us);
    return (int64_t)((uint64_t)(last ? last_us + step : us) * NS_PER_US);
}

static void read_record(Reader *reader, CallThread *thread, const uint8_t *fields)
{
    uint32_t word = load_le32(fields);
    const uint8_t *wall = fields + (reader->has_two_clocks ? 8 : 4);
    CallTime time = {.wall = widen(load_le32(wall), thread->last.wall)};
    if (reader->has_two_clocks)
        time.cpu = widen(load_le32(fields + 4), thread->last.cpu);
    uint32_t method = calls_method(&reader->calls, word & ~(uint32_t)ACTION_MASK);
    calls_add(&reader->calls, thread, (word & ACTION_MASK) == ACTION_ENTER, method, time);
}

static Ending read_records(Reader *reader)
{
    Cursor *data = &reader->data;
    size_t id_size = reader->version == 1 ? 1 : 2;
    CallThread *thread = NULL;
    int64_t count = 0;
    for (uint64_t last_id = UINT64_MAX; data->rest.len > id_size;) {
        uint64_t id = id_size == 1 ? data->rest.ptr[0] : load_le16(data->rest.ptr);
        if (UNLIKELY(id == 0 && reader->is_streaming)) {
            cursor_u16(data);
            uint8_t kind = cursor_u8(data);
            if (kind == STREAM_METHOD)
                read_method_line(reader, take_name(data));
            else if (kind == STREAM_THREAD)
                name_thread(reader, cursor_u16(data));
            else
                return kind == STREAM_SUMMARY ? read_last_text(reader, cursor_u32(data))
                                              : END_DAMAGED;
            continue;
        }
        if (data->rest.len < reader->record_size)
            return END_CUT;
        if (UNLIKELY(data->rest.ptr[0] == '*') && bytes_starts_with(data->rest, TEXT_START))
            return END_WHOLE;
        if (id != last_id)
            thread = calls_thread(&reader->calls, last_id = id);
        read_record(reader, thread, data->rest.ptr + id_size);
        data->rest = bytes_skip(data->rest, reader->record_size);
        if (++count == reader->stated_records)
            return END_WHOLE;
    }
    return reader->is_streaming || data->rest.len || count < reader->stated_records ? END_CUT
                                                                                    : END_WHOLE;
}

/* LEB128. A signed number's sign is extended, so that adding it wraps. */
static uint64_t take_number(Cursor *data, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(data);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed && byte & 0x40 && shift + 7 < 64 ? value | UINT64_MAX << (shift + 7)
                                                              : value;
    }
    data->failed = true;
    return 0;
}

static int64_t time_of_tick(const Reader *reader, uint64_t tick)
{
    double ns = (double)(int64_t)(tick - reader->first_tick) *
                ((double)NS_PER_SECOND / (double)reader->ticks_per_second);
    return (int64_t)__builtin_llround(MAX_OF(0, MIN_OF(ns, (double)(INT64_MAX / 2))));
}

/* Each field is a difference from the record before. At first the action went with the method.
 * Once the header had a counter's frequency, it went with the time, and exits lost their method. */
static bool read_block(Reader *reader, CallThread *thread, uint64_t count, Bytes records)
{
    Cursor block = cursor_of(records);
    bool counts_ticks = reader->ticks_per_second != 0;
    for (uint64_t first = 0, wall = 0, cpu = 0, method = 0; count > 0; count--) {
        first += take_number(&block, true);
        wall += counts_ticks ? 0 : take_number(&block, false);
        cpu += reader->has_two_clocks ? take_number(&block, false) : 0;
        bool is_entry = (first & ACTION_MASK) == ACTION_ENTER;
        if (!counts_ticks)
            method = first & ~(uint64_t)ACTION_MASK;
        else if (is_entry)
            method += take_number(&block, true);
        if (block.failed)
            return false;
        CallTime time = {.wall = counts_ticks ? time_of_tick(reader, first >> ACTION_BITS)
                                              : (int64_t)wall,
                         .cpu = (int64_t)cpu};
        calls_add(&reader->calls, thread, is_entry,
                  is_entry || !counts_ticks ? calls_method(&reader->calls, method)
                                            : METHOD_UNSTATED,
                  time);
    }
    return block.rest.len == 0;
}

/* Some builds write the later records under the earlier header. Their exits are a number short. */
static bool lacks_frequency(const Reader *reader, uint64_t count, Bytes records)
{
    if (reader->ticks_per_second)
        return false;
    uint64_t numbers = 0;
    for (size_t at = 0; at < records.len; at++)
        numbers += records.ptr[at] < 0x80;
    return numbers < count * (2 + reader->has_two_clocks);
}

static Ending read_packets(Reader *reader)
{
    Cursor *data = &reader->data;
    while (data->rest.len) {
        uint8_t kind = cursor_u8(data);
        if (kind == PACKET_THREAD) {
            name_thread(reader, cursor_u32(data));
        } else if (kind == PACKET_METHOD) {
            uint64_t id = cursor_u64(data);
            Bytes line = take_name(data);
            if (line.len)
                name_method(reader, id, line);
        } else if (kind == PACKET_CALLS) {
            uint32_t tid = cursor_u32(data);
            uint64_t count = cursor_le(data, 3), size = cursor_u32(data);
            Bytes records = bytes_take(data->rest, size);
            cursor_bytes(data, size);
            if (!data->failed && lacks_frequency(reader, count, records))
                return END_UNTIMED;
            if (records.len &&
                !read_block(reader, calls_thread(&reader->calls, tid), count, records))
                return data->failed ? END_CUT : END_DAMAGED;
        } else {
            return kind == PACKET_SUMMARY ? read_last_text(reader, cursor_u16(data)) : END_DAMAGED;
        }
    }
    return END_CUT;
}

static bool read_header(Reader *reader, Bytes data, Error *err)
{
    enum { FIRST_RECORD_SIZE = 9, ONE_CLOCK_SIZE = 10, TWO_CLOCKS_SIZE = 14 };
    Cursor header = cursor_of(data);
    bool has_magic = bytes_is(cursor_bytes(&header, strlen(MAGIC)), MAGIC);
    unsigned version = cursor_u16(&header);
    reader->is_streaming = (version & STREAMING) == STREAMING;
    reader->version = reader->is_streaming ? version ^ STREAMING : version;
    size_t size = PACKET_HEADER_SIZE;
    if (reader->version >= FIRST_PACKET_VERSION) {
        reader->calls.start = (int64_t)cursor_u64(&header);
        reader->first_tick = cursor_u64(&header);
        reader->ticks_per_second = cursor_u64(&header);
        reader->has_two_clocks = reader->version == LAST_VERSION;
    } else {
        size = cursor_u16(&header);
        reader->calls.start = (int64_t)(cursor_u64(&header) * NS_PER_US);
        reader->record_size = reader->version == 3   ? cursor_u16(&header)
                              : reader->version == 2 ? ONE_CLOCK_SIZE
                                                     : FIRST_RECORD_SIZE;
        reader->has_two_clocks = reader->record_size >= TWO_CLOCKS_SIZE;
    }
    if (!has_magic || header.failed ||
        (reader->version == 3 && reader->record_size != ONE_CLOCK_SIZE &&
         reader->record_size != TWO_CLOCKS_SIZE))
        return error_set(err, ERROR_CORRUPT,
                         "the header of the calls is missing or damaged, so none could be read\n"
                         "Copy the file again, as binary data, after tracing has stopped.");
    if (reader->version == 0 || reader->version > LAST_VERSION)
        return error_set(err, ERROR_UNSUPPORTED,
                         "version %u of ART's method trace is unknown\nSonde reads 1 to %d.",
                         reader->version, LAST_VERSION);
    reader->data = cursor_of(bytes_skip(data, size));
    return true;
}

static void report(Reader *reader, Ending ending, size_t file_size)
{
    Model *model = reader->calls.model;
    size_t unread = reader->data.rest.len;
    if (ending == END_WHOLE) {
        notes_warn_unread(model, unread);
    } else {
        stats_add(model, &stat_truncated_bytes, (int64_t)unread);
        notes_warn_cut_short(model,
                             "the method trace is %s at byte %zu; every call before that was read",
                             ending == END_CUT ? "truncated" : "damaged", file_size - unread);
    }
    if (reader->has_overflowed) {
        notes_warn_cut_short(
            model, "ART's buffer filled up, so the later calls are missing\n"
                   "Give startMethodTracing a larger buffer, or use am profile --streaming.");
    }
    if (reader->calls.clocks == CLOCKS_CPU)
        notes_warn(model, "this trace has only each thread's CPU time, so the timeline leaves out "
                          "waiting, and its threads do not line up");
}

static bool read_method_trace(Import *import, Error *err)
{
    Bytes file;
    if (!input_map(import->scratch, &import->input, &file, err))
        return false;
    Reader reader = {.calls = {.arena = import->scratch, .model = import->model},
                     .name = out_to_memory(import->scratch)};
    if (bytes_starts_with(file, TEXT_START "\r"))
        return refusal_explain_line_ends(err);
    Bytes data = bytes_starts_with(file, TEXT_START) ? read_text(&reader, file) : file;
    Ending ending = END_WHOLE;
    if (read_header(&reader, data, err))
        ending = (reader.version >= FIRST_PACKET_VERSION ? read_packets : read_records)(&reader);
    else if (reader.has_text) /* It still names the threads. */
        notes_warn(import->model, "%s", err->message);
    else
        return false;
    if (ending == END_UNTIMED)
        return error_set(err, ERROR_UNSUPPORTED,
                         "this build of ART does not say how fast its clock ticks\n"
                         "Record again in the older format, which is ART's default.");
    file_forget_pages(file);
    Calls *calls = &reader.calls;
    calls->clocks = reader.has_two_clocks    ? CLOCKS_BOTH
                    : reader.counts_cpu_time ? CLOCKS_CPU
                                             : CLOCKS_WALL;
    if (ending == END_WHOLE && !reader.has_overflowed && calls->clocks != CLOCKS_CPU)
        calls->end = reader.elapsed;
    report(&reader, ending, file.len);
    return calls_store(calls, import->monitor, err);
}

static Match match_method_trace(Bytes head)
{
    bool is_binary = bytes_starts_with(head, MAGIC) && head.len > 5 && head.ptr[5] == 0;
    return is_binary || bytes_starts_with(head, TEXT_START "\n") ||
                   bytes_starts_with(head, TEXT_START "\r")
               ? MATCH_CERTAIN
               : MATCH_NONE;
}

const Format art_method_format = {
    .name = FORMAT_METHOD_TRACE,
    .title = "ART method trace",
    .match = match_method_trace,
    .read = read_method_trace,
};
