/* Walks the records of an hprof file, and those inside its heap dumps, as one sequence.
 * Everything in the format is big-endian, and ids are 4 or 8 bytes as the header says. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "model/heap_import.h"

#define HPROF_MAGIC "JAVA PROFILE "

enum { HPROF_TAG_STRING = 0x01 };

typedef enum {
    HPROF_OBJECT = 2,
    HPROF_BOOLEAN = 4,
    HPROF_CHAR,
    HPROF_FLOAT,
    HPROF_DOUBLE,
    HPROF_BYTE,
    HPROF_SHORT,
    HPROF_INT,
    HPROF_LONG,
    HPROF_TYPE_LIMIT,
} HprofType;

typedef enum {
    RECORD_OTHER,
    RECORD_STRING,          /* id, data */
    RECORD_CLASS_NAME,      /* id, other_id: the name's string */
    RECORD_HEAP_NAME,       /* other_id: the string that names the heap of what follows */
    RECORD_ROOT,            /* id, root */
    RECORD_CLASS,           /* id, other_id: the superclass, count: an instance's size, data,
                               loader_id */
    RECORD_INSTANCE,        /* id, other_id: the class, data */
    RECORD_OBJECT_ARRAY,    /* id, other_id: the class, count, data */
    RECORD_PRIMITIVE_ARRAY, /* id, type, count, data: empty if the dump left it out */
} HprofRecordKind;

typedef struct {
    HprofRecordKind kind;
    uint64_t id, other_id, loader_id;
    uint32_t count;
    HeapRootKind root;
    HprofType type;
    Bytes data;
} HprofRecord;

typedef struct {
    Bytes file; /* Loses any file that was joined to it, once that is reached. */
    size_t id_size;
    int64_t time_ms; /* Since 1970. */

    size_t at;
    uint64_t segment_end;
    bool awaits_end;        /* Segments have begun, and the record that ends them has not come. */
    uint64_t skipped_bytes; /* Of segments, after a record that made no sense. */
    bool has_more_dumps;    /* Only the first is read. */
} HprofReader;

/* Borrows `file`. Copy the reader to walk the file again. */
bool hprof_open(HprofReader *reader, Bytes file, Error *err);
/* False at the end. If the file was cut short, `at` is then short of its length. */
bool hprof_next(HprofReader *reader, HprofRecord *record);

/* Zero for an invalid type. */
static inline size_t hprof_type_size(size_t id_size, unsigned type)
{
    static const uint8_t sizes[HPROF_TYPE_LIMIT] = {
        [HPROF_BOOLEAN] = 1, [HPROF_CHAR] = 2,  [HPROF_FLOAT] = 4, [HPROF_DOUBLE] = 8,
        [HPROF_BYTE] = 1,    [HPROF_SHORT] = 2, [HPROF_INT] = 4,   [HPROF_LONG] = 8};
    return type == HPROF_OBJECT ? id_size : type < HPROF_TYPE_LIMIT ? sizes[type] : 0;
}

static inline uint64_t hprof_load_id(const uint8_t *at, size_t id_size)
{
    return id_size == 8 ? __builtin_bswap64(load_le64(at)) : __builtin_bswap32(load_le32(at));
}

typedef struct {
    uint64_t name_id;
    HprofType type;
    size_t size;
    bool is_static;
    uint64_t value; /* If it is static. */
} HprofField;

/* Walks the `data` of a RECORD_CLASS: its static fields, then those of its instances. */
typedef struct {
    Cursor cursor;
    size_t id_size;
    uint32_t left;
    bool in_statics;
} HprofFields;

HprofFields hprof_fields(Bytes data, size_t id_size);
bool hprof_next_field(HprofFields *fields, HprofField *field);
