/* What the objects of an hprof hold: text, numbers and pixels. That is the private data of the
 * app's user, so it is never in a table, and with that in no cache, export or trend. It is derived
 * by reading the recording again, only for someone who asks to see it. */
#pragma once

#include "base/out.h"
#include "model/derived.h"
#include "model/heap_graph.h"

/* A JVM's letter for a primitive type, such as 'I' or 'Z'. */
typedef uint8_t JavaType;
enum { JAVA_REFERENCE = 'L' };

typedef struct {
    Bytes name; /* As recorded, with its class. A NUL follows. */
    JavaType type;
    uint8_t size;
    uint32_t offset; /* Among the fields that its class declares. */
} HeapField;

typedef struct {
    VEC(HeapField) fields; /* The static ones, for the class of a class's own object. */
    uint32_t size;
    RowId inherits; /* The class whose fields follow these, or NO_ROW. */
} HeapLayout;

/* Numbers are big-endian. */
typedef struct {
    const uint8_t *at; /* NULL for an array whose elements the dump left out. */
    uint32_t length;   /* An array's elements, or else bytes. */
    JavaType element;  /* Zero unless it is an array. */
    uint8_t element_size;
} HeapData;

struct HeapContents {
    Bytes file;
    bool is_blank;       /* They were removed from this file, and read as zeros. */
    HeapLayout *layouts; /* By row of heap_graph_class. */
    HeapData *objects;   /* By row of heap_graph_object; NULL unless the recording is an hprof. */
    size_t class_count, object_count;
    /* Writes a copy of `file` that gives the same tables, with zeros for its contents. */
    bool (*write_blank)(Arena *scratch, const Model *model, const HeapContents *contents, Out *out,
                        Error *err);
};

/* NULL on failure. */
const HeapContents *heap_contents_of(const Model *model, Monitor *monitor, Error *err);
/* Why there is nothing to read, as a clause, or NULL if there is. */
const char *heap_contents_absence(const HeapContents *contents);
