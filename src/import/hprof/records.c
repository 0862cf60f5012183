#include "import/hprof/records.h"

enum {
    TAG_LOAD_CLASS = 0x02,
    TAG_HEAP_DUMP = 0x0c,
    TAG_HEAP_SEGMENT = 0x1c,
    TAG_HEAP_END = 0x2c,
};

/* Inside a heap dump. Those from 0x89 to 0xfe are Android's. */
enum {
    TAG_CLASS = 0x20,
    TAG_INSTANCE = 0x21,
    TAG_OBJECT_ARRAY = 0x22,
    TAG_PRIMITIVE_ARRAY = 0x23,
    TAG_FIRST_ANDROID_ROOT = 0x89,
    TAG_LAST_ANDROID_ROOT = 0x8e,
    TAG_UNREACHABLE = 0x90,
    TAG_EMPTIED_ARRAY = 0xc3,
    TAG_HEAP_NAME = 0xfe,
    TAG_UNKNOWN_ROOT = 0xff,
};

enum { SERIAL_SIZE = 4 }; /* Of a thread, class or stack trace. */

static uint64_t read_id(Cursor *cursor, size_t id_size)
{
    return id_size == 8 ? cursor_be(cursor, 8) : cursor_be(cursor, 4);
}

bool hprof_open(HprofReader *reader, Bytes file, Error *err)
{
    Cursor cursor = cursor_of(file);
    cursor_cstring(&cursor);
    *reader = (HprofReader){.file = file, .id_size = cursor_be(&cursor, 4)};
    reader->time_ms = (int64_t)cursor_be(&cursor, 8);
    reader->at = file.len - cursor.rest.len;
    if (cursor.failed)
        return error_set(err, ERROR_CORRUPT, "the heap dump is truncated inside its header");
    if (reader->id_size != 4 && reader->id_size != 8)
        return error_set(err, ERROR_CORRUPT, "its header gives ids %zu bytes, instead of 4 or 8",
                         reader->id_size);
    return true;
}

HprofFields hprof_fields(Bytes data, size_t id_size)
{
    HprofFields fields = {cursor_of(data), id_size, .in_statics = true};
    fields.left = (uint32_t)cursor_be(&fields.cursor, 2);
    return fields;
}

bool hprof_next_field(HprofFields *fields, HprofField *field)
{
    Cursor *cursor = &fields->cursor;
    if (fields->left == 0 && fields->in_statics) {
        fields->in_statics = false;
        fields->left = (uint32_t)cursor_be(cursor, 2);
    }
    if (fields->left == 0)
        return false;
    *field = (HprofField){read_id(cursor, fields->id_size), .is_static = fields->in_statics};
    field->type = cursor_u8(cursor);
    field->size = hprof_type_size(fields->id_size, field->type);
    if (field->size == 0)
        return false;
    if (field->is_static)
        field->value = cursor_be(cursor, field->size);
    fields->left--;
    return !cursor->failed;
}

static bool read_class(Cursor *cursor, size_t id_size, HprofRecord *record)
{
    enum { UNUSED_IDS = 4 }; /* Signers, protection domain, and two reserved. */
    record->kind = RECORD_CLASS;
    record->other_id = read_id(cursor, id_size);
    record->loader_id = read_id(cursor, id_size);
    cursor_bytes(cursor, UNUSED_IDS * id_size);
    record->count = (uint32_t)cursor_be(cursor, 4);
    for (uint64_t constants = cursor_be(cursor, 2); constants > 0; constants--) {
        cursor_u16(cursor);
        size_t size = hprof_type_size(id_size, cursor_u8(cursor));
        if (size == 0)
            return false;
        cursor_bytes(cursor, size);
    }
    HprofFields fields = hprof_fields(cursor->rest, id_size);
    for (HprofField field; hprof_next_field(&fields, &field);)
        continue;
    record->data = bytes_take(cursor->rest, cursor->rest.len - fields.cursor.rest.len);
    *cursor = cursor->failed ? *cursor : fields.cursor;
    return fields.left == 0;
}

static bool read_root(Cursor *cursor, size_t id_size, unsigned tag, HprofRecord *record)
{
    static const uint8_t serials[ROOT_KIND_COUNT] = {
        [ROOT_JNI_LOCAL] = 2,    [ROOT_JAVA_FRAME] = 2,    [ROOT_NATIVE_STACK] = 1,
        [ROOT_THREAD_BLOCK] = 1, [ROOT_THREAD_OBJECT] = 2, [ROOT_JNI_MONITOR] = 2};
    if (tag >= ROOT_JNI_GLOBAL && tag <= ROOT_THREAD_OBJECT)
        record->root = tag;
    else if (tag >= TAG_FIRST_ANDROID_ROOT && tag <= TAG_LAST_ANDROID_ROOT)
        record->root = tag - TAG_FIRST_ANDROID_ROOT + ROOT_INTERNED_STRING;
    else if (tag != TAG_UNKNOWN_ROOT && tag != TAG_UNREACHABLE)
        return false;
    record->kind = tag == TAG_UNREACHABLE ? RECORD_OTHER : RECORD_ROOT;
    record->id = read_id(cursor, id_size);
    cursor_bytes(cursor, tag == ROOT_JNI_GLOBAL ? id_size : serials[record->root] * SERIAL_SIZE);
    return true;
}

/* False if the record makes no sense, so that its length is unknown. */
static bool read_heap_record(Cursor *cursor, size_t id_size, HprofRecord *record)
{
    unsigned tag = cursor_u8(cursor);
    if (tag == TAG_HEAP_NAME) {
        record->kind = RECORD_HEAP_NAME;
        cursor_u32(cursor);
        record->other_id = read_id(cursor, id_size);
        return true;
    }
    if ((tag < TAG_CLASS || tag > TAG_PRIMITIVE_ARRAY) && tag != TAG_EMPTIED_ARRAY)
        return read_root(cursor, id_size, tag, record);

    record->id = read_id(cursor, id_size);
    cursor_bytes(cursor, SERIAL_SIZE);
    if (tag == TAG_CLASS)
        return read_class(cursor, id_size, record);
    if (tag == TAG_INSTANCE) {
        record->kind = RECORD_INSTANCE;
        record->other_id = read_id(cursor, id_size);
        record->data = cursor_bytes(cursor, cursor_be(cursor, 4));
        return true;
    }
    record->count = (uint32_t)cursor_be(cursor, 4);
    if (tag == TAG_OBJECT_ARRAY) {
        record->kind = RECORD_OBJECT_ARRAY;
        record->other_id = read_id(cursor, id_size);
        record->data = cursor_bytes(cursor, (uint64_t)record->count * id_size);
        return true;
    }
    record->kind = RECORD_PRIMITIVE_ARRAY;
    record->type = cursor_u8(cursor);
    size_t size = hprof_type_size(0, record->type);
    record->data =
        cursor_bytes(cursor, tag == TAG_EMPTIED_ARRAY ? 0 : (uint64_t)record->count * size);
    return size != 0;
}

/* Leaves the cursor inside a heap dump, and after any other record. */
static void read_outer_record(HprofReader *reader, Cursor *cursor, HprofRecord *record)
{
    unsigned tag = cursor_u8(cursor);
    cursor_u32(cursor); /* Its time. */
    uint64_t length = cursor_be(cursor, 4);
    if (tag == TAG_HEAP_DUMP || tag == TAG_HEAP_SEGMENT) {
        reader->has_more_dumps |= reader->segment_end != 0 && !reader->awaits_end;
        if (!reader->has_more_dumps) {
            reader->segment_end = reader->file.len - cursor->rest.len + length;
            reader->awaits_end = tag == TAG_HEAP_SEGMENT;
            return;
        }
    }
    Cursor body = cursor_of(cursor_bytes(cursor, length));
    if (tag == TAG_HEAP_END && !cursor->failed) {
        reader->awaits_end = false;
    } else if (tag == HPROF_TAG_STRING) {
        record->id = read_id(&body, reader->id_size);
        record->data = body.rest;
        record->kind = body.failed ? RECORD_OTHER : RECORD_STRING;
    } else if (tag == TAG_LOAD_CLASS) {
        cursor_bytes(&body, SERIAL_SIZE);
        record->id = read_id(&body, reader->id_size);
        cursor_bytes(&body, SERIAL_SIZE);
        record->other_id = read_id(&body, reader->id_size);
        record->kind = body.failed ? RECORD_OTHER : RECORD_CLASS_NAME;
    }
}

bool hprof_next(HprofReader *reader, HprofRecord *record)
{
    *record = (HprofRecord){RECORD_OTHER};
    Cursor cursor = cursor_of(bytes_skip(reader->file, reader->at));
    /* Some writers let a record run past the end of its segment, so only its start counts. */
    if (reader->at >= reader->segment_end) {
        if (bytes_starts_with(cursor.rest, HPROF_MAGIC)) {
            reader->has_more_dumps = true;
            reader->file.len = reader->at;
            return false;
        }
        read_outer_record(reader, &cursor, record);
    } else if (!read_heap_record(&cursor, reader->id_size, record) || cursor.failed) {
        if (reader->segment_end > reader->file.len)
            return false;
        record->kind = RECORD_OTHER;
        reader->skipped_bytes += reader->segment_end - reader->at;
        reader->at = reader->segment_end;
        return true;
    }
    if (cursor.failed)
        return false;
    reader->at = reader->file.len - cursor.rest.len;
    return true;
}
