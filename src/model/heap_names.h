/* Names of Java classes and fields in heap graphs, and undoing their obfuscation. */
#pragma once

#include "model/schema_heap.h"

/* The class of a class's own object, which holds its static fields, is "java.lang.Class<NAME>". */
#define HEAP_CLASS_OBJECT_PREFIX "java.lang.Class<"

/* "java.lang.Class<a.b[]>" has the base "a.b", a prefix and a suffix. */
typedef struct {
    Bytes prefix, base, suffix;
} HeapClassName;

HeapClassName heap_names_split(Bytes name);

/* As people should see them: deobfuscated where that is known. NO_STR if the dump has none. */
StrId heap_names_class(const Model *model, RowId class_id);
StrId heap_names_field(const Model *model, RowId reference);

/* Each function gives the original name, or empty text. That need last only until the next call. */
typedef struct {
    void *context;
    Bytes (*class_name)(void *context, RowId class_id, Bytes obfuscated);
    /* Both are qualified: "a.b.c" may give "com.example.Cache.entries". */
    Bytes (*field_name)(void *context, Bytes obfuscated);
} HeapRenamer;

/* Fills deobfuscated_name and deobfuscated_field_name, asking once for each distinct field. */
void heap_names_apply(Model *model, Arena *scratch, const HeapRenamer *renamer);
