/* Reads what a perf.data file says about itself: its machine, events, libraries and symbols. */
#include "base/cursor.h"
#include "import/perf/reader.h"
#include "model/attributes.h"
#include "model/companion.h"
#include "model/notes.h"

enum { UPDATE_NAME = 2 };

static Bytes counted_text(Cursor *cursor)
{
    return record_text(cursor_bytes(cursor, cursor_u32(cursor)));
}

static void note_text(PerfReader *reader, const char *name, Bytes section)
{
    Cursor cursor = cursor_of(section);
    Bytes text = counted_text(&cursor);
    if (text.len)
        notes_set_text(reader->model, name, text);
}

static void read_command_line(PerfReader *reader, Bytes section)
{
    Out *line = out_to_memory(reader->import->scratch);
    Cursor cursor = cursor_of(section);
    for (uint32_t index = 0, count = cursor_u32(&cursor); index < count && cursor.rest.len;
         index++) {
        Bytes word = counted_text(&cursor);
        if (index == 0)
            reader->from_simpleperf |= bytes_contains(bytes_basename(word), "simpleperf");
        else
            out_byte(line, ' ');
        out_bytes(line, word);
    }
    if (line->len)
        notes_set_text(reader->model, METADATA_COMMAND, out_contents(line));
}

static void read_event_descriptions(PerfReader *reader, Bytes section)
{
    Cursor cursor = cursor_of(section);
    uint32_t count = cursor_u32(&cursor);
    uint32_t attr_size = cursor_u32(&cursor);
    for (size_t index = 0; index < count && index < reader->events.list.len; index++) {
        cursor_bytes(&cursor, attr_size);
        uint64_t id_count = cursor_u32(&cursor);
        Bytes name = counted_text(&cursor);
        Bytes ids = cursor_bytes(&cursor, id_count * sizeof(uint64_t));
        if (cursor.failed)
            return;
        PerfEvent *event = ids.len ? events_find(&reader->events, load_le64(ids.ptr)) : NULL;
        (event ? event : &reader->events.list.items[index])->name = name;
    }
}

static void read_build_ids(PerfReader *reader, Bytes section)
{
    while (section.len >= RECORD_HEADER_SIZE) {
        size_t size = record_size(section.ptr);
        if (size < RECORD_HEADER_SIZE || size > section.len)
            return;
        embedded_read_build_id(&reader->embedded, record_at(section.ptr));
        section = bytes_skip(section, size);
    }
}

/* Lines of "name,type,config", one for each event. */
static void read_event_types(PerfReader *reader, Bytes lines)
{
    for (size_t index = 0; lines.len && index < reader->events.list.len; index++) {
        Bytes line = bytes_cut(&lines, '\n');
        Bytes name = bytes_cut(&line, ',');
        int64_t type, config;
        if (bytes_to_int(bytes_cut(&line, ','), &type) && bytes_to_int(line, &config))
            events_name_matching(&reader->events, (uint64_t)type, (uint64_t)config, name);
    }
}

/* Pairs of "name=count". What the kernel lost has records of its own. */
static void read_record_statistics(PerfReader *reader, Bytes pairs)
{
    while (pairs.len && reader->events.list.len) {
        Bytes pair = bytes_cut(&pairs, ',');
        if (bytes_eat(&pair, "userspace_lost_samples="))
            bytes_to_int(pair, &reader->events.list.items[0].lost_by_event);
    }
}

static void read_meta_entry(PerfReader *reader, Bytes key, Bytes value)
{
    Model *model = reader->model;
    int64_t number;
    if (bytes_is(key, "event_type_info")) {
        read_event_types(reader, value);
    } else if (bytes_is(key, "record_stat")) {
        read_record_statistics(reader, value);
    } else if (bytes_is(key, "product_props")) {
        notes_set_text(model, METADATA_MANUFACTURER, bytes_cut(&value, ':'));
        notes_set_text(model, METADATA_DEVICE, bytes_cut(&value, ':'));
    } else if (bytes_is(key, METADATA_SDK_VERSION) && bytes_to_int(value, &number)) {
        notes_set_int(model, METADATA_SDK_VERSION, number);
    } else if (value.len &&
               (bytes_starts_with(key, "android_") || bytes_starts_with(key, "app_") ||
                bytes_is(key, METADATA_CLOCK) || bytes_is(key, "simpleperf_version"))) {
        notes_set_text(model, (const char *)key.ptr, value);
    }
    reader->from_simpleperf |= bytes_is(key, "simpleperf_version");
    reader->traces_off_cpu |= bytes_is(key, "trace_offcpu") && bytes_is(value, "true");
}

static void read_meta_info(PerfReader *reader, Bytes section)
{
    enum { MOST_ENTRIES = 256 };
    Cursor cursor = cursor_of(section);
    for (size_t count = 0; count < MOST_ENTRIES && cursor.rest.len; count++) {
        Bytes key = cursor_cstring(&cursor);
        Bytes value = cursor_cstring(&cursor);
        if (!cursor.failed)
            read_meta_entry(reader, key, value);
    }
}

void perf_read_feature(PerfReader *reader, uint64_t feature, Bytes section)
{
    switch (feature) {
    case FEATURE_BUILD_ID:
        read_build_ids(reader, section);
        break;
    case FEATURE_HOSTNAME:
        note_text(reader, "system_hostname", section);
        break;
    case FEATURE_OS_RELEASE:
        note_text(reader, METADATA_RELEASE, section);
        break;
    case FEATURE_VERSION:
        note_text(reader, "perf_version", section);
        break;
    case FEATURE_ARCH:
        note_text(reader, METADATA_MACHINE, section);
        break;
    case FEATURE_CPU_DESCRIPTION:
        note_text(reader, "cpu_description", section);
        break;
    case FEATURE_COMMAND_LINE:
        read_command_line(reader, section);
        break;
    case FEATURE_EVENT_DESCRIPTIONS:
        read_event_descriptions(reader, section);
        break;
    case FEATURE_FOLDER_FORMAT:
        notes_warn(reader->model, "this is one file of a `perf record --threads` folder\nFor all "
                                  "of its samples, open the output of `perf script`.");
        break;
    case FEATURE_FILES:
        embedded_read_files(&reader->embedded, section);
        break;
    case FEATURE_FILES2:
        embedded_read_files2(&reader->embedded, section);
        break;
    case FEATURE_META_INFO:
        read_meta_info(reader, section);
        break;
    case ATTRIBUTES_PERF_FEATURE:
        attributes_read(reader->model, section);
        break;
    default:
        break;
    }
}

static void read_attr(PerfReader *reader, Bytes body)
{
    Cursor cursor = cursor_of(bytes_skip(body, sizeof(uint32_t)));
    size_t size = cursor_u32(&cursor);
    events_add(&reader->events, bytes_take(body, size), bytes_skip(body, size));
}

static void read_event_ids(PerfReader *reader, Cursor *cursor)
{
    for (uint64_t count = cursor_u64(cursor); count > 0 && cursor->rest.len; count--) {
        uint64_t index = cursor_u64(cursor);
        events_add_id(&reader->events, cursor_u64(cursor), index);
    }
}

static void read_event_update(PerfReader *reader, Cursor *cursor)
{
    uint64_t what = cursor_u64(cursor);
    PerfEvent *event = events_find(&reader->events, cursor_u64(cursor));
    if (event && what == UPDATE_NAME)
        event->name = record_text(cursor->rest);
}

void perf_read_description(PerfReader *reader, PerfRecord record)
{
    Cursor cursor = cursor_of(record.body);
    switch (record.type) {
    case RECORD_ATTR:
        read_attr(reader, record.body);
        break;
    case RECORD_EVENT_TYPE: {
        uint64_t config = cursor_u64(&cursor);
        events_name_matching(&reader->events, EVENT_TYPE_TRACEPOINT, config,
                             record_text(cursor.rest));
        break;
    }
    case RECORD_BUILD_ID:
        embedded_read_build_id(&reader->embedded, record);
        break;
    case RECORD_EVENT_UPDATE:
        read_event_update(reader, &cursor);
        break;
    case RECORD_FEATURE: {
        uint64_t feature = cursor_u64(&cursor);
        perf_read_feature(reader, feature, cursor.rest);
        break;
    }
    case RECORD_KERNEL_SYMBOLS:
    case RECORD_DSO:
    case RECORD_SYMBOL:
        embedded_read_symbols(&reader->embedded, record);
        break;
    case RECORD_EVENT_ID:
        read_event_ids(reader, &cursor);
        break;
    default:
        break;
    }
}
