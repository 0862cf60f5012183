/* Reads numbers, text and pictures out of a heap's contents, which must not be absent. Objects are
 * rows of heap_graph_object. */
#pragma once

#include "base/out.h"
#include "model/heap_contents.h"

typedef struct {
    const Model *model;
    const HeapContents *contents;
} HeapValues;

/* Walks an object's fields, its own class's first. An array has none. */
typedef struct {
    const HeapContents *contents;
    RowId layout;
    size_t next;
    Bytes data;
} FieldWalk;

FieldWalk values_fields(const HeapValues *values, RowId object);
/* NULL at the end. */
const HeapField *values_next_field(FieldWalk *walk, const uint8_t **value);

/* A big-endian integer, with its sign unless it is a char. */
int64_t values_load(const uint8_t *at, JavaType type, size_t size);
/* As Java source would have it. */
void values_write_primitive(Out *out, const uint8_t *at, JavaType type, size_t size);
/* `fallback` if the object has no such field. */
int64_t values_int(const HeapValues *values, RowId object, const char *field, int64_t fallback);
RowId values_follow(const HeapValues *values, RowId object, const char *field);
/* An array's elements. Empty if `array` is NO_ROW, or no array. */
Bytes values_elements(const HeapValues *values, RowId array);

/* Which element a row of heap_graph_reference is, or -1. */
int64_t values_element_index(const Model *model, RowId reference);

typedef enum { TEXT_LATIN_1, TEXT_UTF16_BIG, TEXT_UTF16_LITTLE } TextEncoding;

typedef struct {
    RowId array; /* NO_ROW if the object is no String. */
    Bytes bytes;
    TextEncoding encoding;
} JavaText;

JavaText values_text(const HeapValues *values, RowId object);
/* As UTF-8. Past `most` characters it ends with an ellipsis. */
void values_write_text(Out *out, JavaText text, size_t most);

typedef struct {
    int64_t width, height;
    RowId array;            /* That holds `bytes`, or NO_ROW if the dump has no pixels. */
    Bytes bytes;            /* An image file, or else raw pixels. */
    const char *media_type; /* Of what values_write_picture writes. */
    bool is_raw;
} JavaPicture;

/* What `am dumpheap -b` added: the image of each bitmap, by its native address. */
typedef struct {
    IntMap arrays;
    const char *media_type;
} DumpedPictures;

DumpedPictures values_dumped_pictures(Arena *arena, const HeapValues *values);
bool values_is_bitmap(const HeapValues *values, RowId object);
JavaPicture values_picture(const HeapValues *values, const DumpedPictures *dumped, RowId bitmap);
void values_write_picture(Out *out, const JavaPicture *picture);
