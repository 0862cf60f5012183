/* Tables of native heap profiles and Java heap graphs. */
#pragma once

#include "model/model.h"

/* The name under which Android samples Java allocations. It never reports them freed. */
#define HEAP_NAME_ART "com.android.art"

// clang-format off
#define HEAP_DUMP_COLUMNS(X, T) \
    X(T, ts,                Int,  COL_PLAIN,    "When") \
    X(T, upid,              Ref,  COL_PLAIN,    "Process") \
    X(T, heap_name,         Text, COL_NULLABLE, "A native heap's name; null for a Java heap graph") \
    X(T, is_complete,       Int,  COL_PLAIN,    "0 if a part of it was lost") \
    X(T, sampling_interval, Int,  COL_NULLABLE, "Mean bytes between a native heap's samples") \
    X(T, from_startup,      Int,  COL_NULLABLE, "1 if a native heap was sampled from the process's start") \
    X(T, first_object_id,   Ref,  COL_NULLABLE, "A Java heap's objects have consecutive ids from this one") \
    X(T, object_count,      Int,  COL_NULLABLE, "How many they are") \
    X(T, allocated_bytes,   Int,  COL_NULLABLE, "A Java heap's size as the runtime counted it") \
    X(T, oom_size,          Int,  COL_NULLABLE, "If an OutOfMemoryError caused the dump, the bytes asked for") \
    X(T, oom_headroom,      Int,  COL_NULLABLE, "The bytes by which the heap could still grow then") \
    X(T, start_ts,          Int,  COL_NULLABLE, "Since when a native heap's dump counts, if it says")

#define OUT_OF_MEMORY_COLUMNS(X, T) \
    X(T, ts,          Int,  COL_PLAIN,    "When, which is also the time of the dump that it caused") \
    X(T, upid,        Ref,  COL_PLAIN,    "Process") \
    X(T, size,        Int,  COL_PLAIN,    "Bytes that were asked for") \
    X(T, free_bytes,  Int,  COL_NULLABLE, "Bytes that were free") \
    X(T, headroom,    Int,  COL_NULLABLE, "Bytes by which the heap could still grow") \
    X(T, message,     Text, COL_NULLABLE, "The error's text") \
    X(T, callsite_id, Ref,  COL_NULLABLE, "The stack that allocated")

#define PROFILER_SMAPS_COLUMNS(X, T) \
    X(T, upid,                      Ref,  COL_PLAIN,    "Process") \
    X(T, ts,                        Int,  COL_PLAIN,    "When") \
    X(T, path,                      Text, COL_PLAIN,    "What is mapped") \
    X(T, path_trimmed,              Text, COL_PLAIN,    "The same without \"(deleted)\"") \
    X(T, aggregate_count,           Int,  COL_PLAIN,    "How many mappings the row adds up") \
    X(T, is_deleted,                Int,  COL_PLAIN,    "1 if the file has been deleted") \
    X(T, size_kb,                   Int,  COL_PLAIN,    "Its size. A figure that was not recorded is 0") \
    X(T, private_dirty_kb,          Int,  COL_PLAIN,    "Resident, changed and not shared") \
    X(T, swap_kb,                   Int,  COL_PLAIN,    "Swapped out") \
    X(T, file_name,                 Text, COL_NULLABLE, "The file, from Chrome") \
    X(T, start_address,             Int,  COL_PLAIN,    "First address, from Chrome") \
    X(T, module_timestamp,          Int,  COL_PLAIN,    "When the library was linked, from Chrome") \
    X(T, module_debugid,            Text, COL_NULLABLE, "The id of its symbols, from Chrome") \
    X(T, module_debug_path,         Text, COL_NULLABLE, "Their path, from Chrome") \
    X(T, protection_flags,          Int,  COL_PLAIN,    "Its permissions, from Chrome") \
    X(T, private_clean_resident_kb, Int,  COL_PLAIN,    "Resident, unchanged and not shared") \
    X(T, shared_dirty_resident_kb,  Int,  COL_PLAIN,    "Resident, changed and shared") \
    X(T, shared_clean_resident_kb,  Int,  COL_PLAIN,    "Resident, unchanged and shared") \
    X(T, locked_kb,                 Int,  COL_PLAIN,    "Locked in memory") \
    X(T, proportional_resident_kb,  Int,  COL_PLAIN,    "PSS") \
    X(T, rss_kb,                    Int,  COL_PLAIN,    "Resident") \
    X(T, anonymous_kb,              Int,  COL_PLAIN,    "Resident and not of a file") \
    X(T, pss_dirty_kb,              Int,  COL_PLAIN,    "The changed part of PSS") \
    X(T, swap_pss_kb,               Int,  COL_PLAIN,    "Its share of what is swapped out")

#define HEAP_PROFILE_ALLOCATION_COLUMNS(X, T) \
    X(T, ts,          Int,  COL_PLAIN,   "Time of its dump") \
    X(T, upid,        Ref,  COL_PLAIN,   "Process") \
    X(T, heap_name,   Text, COL_PLAIN,   "Allocator") \
    X(T, callsite_id, Ref,  COL_INDEXED, "Stack that allocated") \
    X(T, count,       Int,  COL_PLAIN,   "Allocations since the last dump; negative for frees") \
    X(T, size,        Int,  COL_PLAIN,   "Bytes since the last dump; negative for frees") \
    X(T, dump_id,     Ref,  COL_PLAIN,   "Its row of sonde_heap_dump")

#define HEAP_GRAPH_CLASS_COLUMNS(X, T) \
    X(T, name,              Text, COL_NULLABLE, "Name; null if the dump lost it") \
    X(T, deobfuscated_name, Text, COL_NULLABLE, "Name before R8 or ProGuard") \
    X(T, location,          Text, COL_NULLABLE, "APK, dex or jar that defines it") \
    X(T, superclass_id,     Ref,  COL_NULLABLE, "Superclass") \
    X(T, classloader_id,    Ref,  COL_NULLABLE, "Its class loader") \
    X(T, kind,              Text, COL_NULLABLE, "Normal, array, weak reference and so on")

#define HEAP_GRAPH_OBJECT_COLUMNS(X, T) \
    X(T, upid,             Ref,  COL_PLAIN,    "Process") \
    X(T, graph_sample_ts,  Int,  COL_PLAIN,    "Time of its dump") \
    X(T, self_size,        Int,  COL_PLAIN,    "Bytes on the Java heap") \
    X(T, native_size,      Int,  COL_PLAIN,    "Native bytes registered with it") \
    X(T, reference_set_id, Ref,  COL_NULLABLE, "Its references") \
    X(T, reachable,        Int,  COL_PLAIN,    "1 if a root holds it") \
    X(T, heap_type,        Text, COL_NULLABLE, "App, zygote or boot image") \
    X(T, type_id,          Ref,  COL_INDEXED,  "Its class") \
    X(T, root_type,        Text, COL_NULLABLE, "Why it is a root") \
    X(T, root_distance,    Int,  COL_PLAIN,    "References from the nearest root; -1 if unreachable") \
    X(T, object_data_id,   Ref,  COL_NULLABLE, "Its row of heap_graph_object_data")

#define HEAP_GRAPH_REFERENCE_COLUMNS(X, T) \
    X(T, reference_set_id,        Ref,  COL_SORTED,                 "Shared by one owner's references") \
    X(T, owner_id,                Ref,  COL_SORTED,                 "Object that refers") \
    X(T, owned_id,                Ref,  COL_NULLABLE | COL_INDEXED, "Object referred to") \
    X(T, field_name,              Text, COL_NULLABLE,               "Field, or an array's index") \
    X(T, field_type_name,         Text, COL_NULLABLE,               "The field's type") \
    X(T, deobfuscated_field_name, Text, COL_NULLABLE,               "Name before R8 or ProGuard")

#define HEAP_GRAPH_FIELD_VALUE_COLUMNS(X, T) \
    X(T, object_id,  Ref,  COL_SORTED, "Object") \
    X(T, field_name, Text, COL_PLAIN,  "Field") \
    X(T, value,      Int,  COL_PLAIN,  "Its value")
// clang-format on

MODEL_TABLE(heap_dump, HeapDumpRow, HEAP_DUMP_COLUMNS)
MODEL_TABLE(heap_profile_allocation, AllocationRow, HEAP_PROFILE_ALLOCATION_COLUMNS)
MODEL_TABLE(heap_graph_class, HeapClassRow, HEAP_GRAPH_CLASS_COLUMNS)
MODEL_TABLE(heap_graph_object, HeapObjectRow, HEAP_GRAPH_OBJECT_COLUMNS)
MODEL_TABLE(heap_graph_reference, HeapReferenceRow, HEAP_GRAPH_REFERENCE_COLUMNS)
MODEL_TABLE(heap_graph_field_value, HeapFieldValueRow, HEAP_GRAPH_FIELD_VALUE_COLUMNS)
MODEL_TABLE(out_of_memory, OutOfMemoryRow, OUT_OF_MEMORY_COLUMNS)
MODEL_TABLE(profiler_smaps, SmapsRow, PROFILER_SMAPS_COLUMNS)
