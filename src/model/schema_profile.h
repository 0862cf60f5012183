/* Tables of call stacks and of the samples that point at them. */
#pragma once

#include "model/model.h"

/* What a mapping's frames hold in `rel_pc`. */
typedef enum {
    ADDRESS_NONE,        /* Nothing to look up: the recording had only names. */
    ADDRESS_FILE_OFFSET, /* An offset in the mapped file, as perf gives. */
    ADDRESS_ELF_VIRTUAL, /* An address as the file's own symbols have it. */
    ADDRESS_UNWINDSTACK, /* Android's relative pc, which depends on load_bias and the offsets. */
    ADDRESS_ABSOLUTE,    /* The address at run time, as for the kernel and JIT code. */
    ADDRESS_MACHO,       /* An offset from the image's load address. */
} AddressKind;

typedef enum {
    MAPPING_NATIVE,
    MAPPING_KERNEL, /* Modules too. */
    MAPPING_JIT,
    MAPPING_DEX,
} MappingKind;

/* Waiting is never ranked among CPU time. */
typedef enum { EVENT_ON_CPU, EVENT_OFF_CPU, EVENT_OTHER } EventKind;

// clang-format off
#define STACK_PROFILE_MAPPING_COLUMNS(X, T) \
    X(T, build_id,     Text, COL_PLAIN,    "In lower-case hex; empty if unknown") \
    X(T, exact_offset, Int,  COL_PLAIN,    "Offset of the mapping in its file") \
    X(T, start_offset, Int,  COL_PLAIN,    "Offset of the library in its file, such as an APK") \
    X(T, start,        Int,  COL_PLAIN,    "First address") \
    X(T, end,          Int,  COL_PLAIN,    "Address past its end") \
    X(T, load_bias,    Int,  COL_PLAIN,    "The code segment's address less its file offset") \
    X(T, name,         Text, COL_PLAIN,    "Path") \
    X(T, kind,         Int,  COL_PLAIN,    "What code it holds") \
    X(T, address_kind, Int,  COL_PLAIN,    "How its frames' rel_pc is counted") \
    X(T, upid,         Ref,  COL_NULLABLE, "Process, for code that only it has")

#define STACK_PROFILE_FRAME_COLUMNS(X, T) \
    X(T, name,              Text, COL_NULLABLE, "Function, not demangled; null or empty if unknown") \
    X(T, mapping,           Ref,  COL_INDEXED,  "Its library") \
    X(T, rel_pc,            Int,  COL_PLAIN,    "Its address in the library") \
    X(T, symbol_set_id,     Ref,  COL_NULLABLE, "Its source lines in stack_profile_symbol") \
    X(T, deobfuscated_name, Text, COL_NULLABLE, "A Java name before R8 or ProGuard") \
    X(T, type,              Text, COL_NULLABLE, "Its kind of code, such as interpreted or gc, if the profiler says")

#define STACK_PROFILE_CALLSITE_COLUMNS(X, T) \
    X(T, depth,     Int, COL_PLAIN,                  "0 at the root") \
    X(T, parent_id, Ref, COL_NULLABLE | COL_INDEXED, "Its caller, which has a lower id") \
    X(T, frame_id,  Ref, COL_INDEXED,                "Its frame")

#define STACK_PROFILE_SYMBOL_COLUMNS(X, T) \
    X(T, symbol_set_id, Ref,  COL_SORTED,   "The id of its set's first row, the innermost function") \
    X(T, name,          Text, COL_PLAIN,    "Function") \
    X(T, source_file,   Text, COL_NULLABLE, "File") \
    X(T, line_number,   Int,  COL_NULLABLE, "Line") \
    X(T, inlined,       Int,  COL_NULLABLE, "1 if it was inlined into the next row")

#define PERF_EVENT_COLUMNS(X, T) \
    X(T, name,         Text, COL_PLAIN, "What was sampled: cpu-clock, cpu-cycles, off-cpu and so on") \
    X(T, unit,         Text, COL_PLAIN, "Of its samples' weight: ns, bytes or count") \
    X(T, kind,         Int,  COL_PLAIN, "What time it measures") \
    X(T, has_stacks,   Int,  COL_PLAIN, "1 if callers were recorded") \
    X(T, lost_samples, Int,  COL_PLAIN, "Samples that the recorder dropped") \
    X(T, is_unwound,   Int,  COL_PLAIN, "1 if a stack without an unwind_error is known to be whole") \
    X(T, source,       Text, COL_NULLABLE, "The profiler, if it gave its name") \
    X(T, stated_unit,  Text, COL_NULLABLE, "The unit in the profiler's own word, such as cycles")

#define PERF_SAMPLE_COLUMNS(X, T) \
    X(T, ts,              Int,  COL_SORTED,                 "When; 0 if the format has no times") \
    X(T, utid,            Ref,  COL_INDEXED,                "Thread") \
    X(T, cpu,             Int,  COL_NULLABLE,               "CPU") \
    X(T, cpu_mode,        Text, COL_NULLABLE,               "user, kernel and so on") \
    X(T, callsite_id,     Ref,  COL_NULLABLE | COL_INDEXED, "The innermost frame of its stack") \
    X(T, unwind_error,    Text, COL_NULLABLE,               "Why the stack is incomplete") \
    X(T, perf_session_id, Ref,  COL_PLAIN,                  "Its row of sonde_perf_event") \
    X(T, weight,          Int,  COL_PLAIN,                  "How much of the event it stands for") \
    X(T, samples,         Int,  COL_PLAIN,                  "1, or more where the format merged equal stacks") \
    X(T, comm,            Text, COL_NULLABLE,               "The thread's name at that time, if recorded")

#define SAMPLE_TASK_COLUMNS(X, T) \
    X(T, sample_id,        Ref, COL_SORTED,   "Its row of perf_sample") \
    X(T, upid,             Ref, COL_NULLABLE, "Process") \
    X(T, utid,             Ref, COL_NULLABLE, "Thread") \
    X(T, async_context_id, Ref, COL_NULLABLE, "Coroutine")

#define SAMPLE_COUNTER_COLUMNS(X, T) \
    X(T, sample_id,  Ref, COL_SORTED, "Its row of perf_sample") \
    X(T, counter_id, Ref, COL_SORTED, "Its row of counter")

#define ASYNC_CONTEXT_COLUMNS(X, T) \
    X(T, name,      Text, COL_NULLABLE, "Name") \
    X(T, kind,      Text, COL_NULLABLE, "goroutine, fiber and so on") \
    X(T, parent_id, Ref,  COL_NULLABLE, "The one that it belongs to")
// clang-format on

MODEL_TABLE(stack_profile_mapping, MappingRow, STACK_PROFILE_MAPPING_COLUMNS)
MODEL_TABLE(stack_profile_frame, FrameRow, STACK_PROFILE_FRAME_COLUMNS)
MODEL_TABLE(stack_profile_callsite, CallsiteRow, STACK_PROFILE_CALLSITE_COLUMNS)
MODEL_TABLE(stack_profile_symbol, SymbolRow, STACK_PROFILE_SYMBOL_COLUMNS)
MODEL_TABLE(perf_event, PerfEventRow, PERF_EVENT_COLUMNS)
MODEL_TABLE(perf_sample, PerfSampleRow, PERF_SAMPLE_COLUMNS)
MODEL_TABLE(sample_task, SampleTaskRow, SAMPLE_TASK_COLUMNS)
MODEL_TABLE(sample_counter, SampleCounterRow, SAMPLE_COUNTER_COLUMNS)
MODEL_TABLE(stack_sample_async_context, AsyncContextRow, ASYNC_CONTEXT_COLUMNS)
