/* The strings and classes of an hprof file. They may come in any order, also after their use, so
 * they are gathered first and then resolved together. Everything borrows from the file. */
#pragma once

#include "import/hprof/records.h"

/* A field that holds a reference, or a value that an analysis needs. */
typedef struct {
    StrId name;
    uint32_t offset; /* Among its own class's fields. */
    uint8_t size;
    bool is_reference;
    bool is_renamed_flag; /* Kept only where it is set. */
} HprofSlot;

typedef struct HprofClass {
    uint64_t id, name_id, superclass_id, loader_id;
    Bytes name;
    Bytes fields; /* Empty unless the class was dumped. */
    uint32_t instance_size;

    RowId row, object_row; /* In heap_graph_class: for its instances, and for its own object. */
    StrId name_text, object_name_text;
    uint32_t own_size, static_size; /* Of the fields that it declares. */
    VEC(HprofSlot) slots;
    const struct HprofClass *inherits; /* The nearest superclass that declares fields. */
} HprofClass;

typedef struct {
    Arena *arena;
    Model *model;
    size_t id_size;
    VEC(Bytes) strings;
    VEC(HprofClass) all;
    IntMap string_of_id, class_of_id;

    uint32_t array_classes[HPROF_TYPE_LIMIT]; /* One more than an index of `all`. */
    uint32_t class_object_size;               /* Before its static fields. */
    size_t unnamed_count;
    struct Out *text;
} HprofClasses;

/* For a RECORD_STRING, RECORD_CLASS_NAME or RECORD_CLASS. */
void hprof_classes_read(HprofClasses *classes, const HprofRecord *record);
/* Both give an index of `all`, adding a class if they must. */
uint32_t hprof_classes_find(HprofClasses *classes, uint64_t id);
uint32_t hprof_classes_find_array(HprofClasses *classes, HprofType element);

/* Fills heap_graph_class, and the second half of each HprofClass. */
void hprof_classes_resolve(HprofClasses *classes);

/* A JVM's letter for a primitive type. */
uint8_t hprof_type_letter(HprofType type);

/* A NULL pointer if the file lacks it. */
Bytes hprof_classes_string(const HprofClasses *classes, uint64_t id);
/* "Class.field" */
StrId hprof_classes_field_name(HprofClasses *classes, const HprofClass *owner, uint64_t name_id);
