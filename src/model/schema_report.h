/* Tables of what other tools report about a run, rather than record of it. */
#pragma once

#include "model/model.h"

typedef enum {
    TOPIC_BENCHMARK,   /* A benchmark's metric. */
    TOPIC_FRAMES,      /* dumpsys gfxinfo's totals. */
    TOPIC_FRAME_STAGE, /* One stage of one frame. */
    TOPIC_MEMORY,      /* A kind of memory, or the total. */
    TOPIC_MAPPING,     /* The size of a mapped file or named region. */
    TOPIC_OBJECTS,     /* How many views, activities and so on are alive. */
} Topic;

typedef enum { WAITS_FOR_NOTHING, WAITS_FOR_LOCK, WAITS_FOR_NOTIFY, WAITS_FOR_BINDER } WaitKind;

// clang-format off
#define STATED_FIGURE_COLUMNS(X, T) \
    X(T, topic,     Int,  COL_PLAIN,    "What it is about") \
    X(T, benchmark, Text, COL_NULLABLE, "The benchmark, as CLASS.METHOD") \
    X(T, upid,      Ref,  COL_NULLABLE, "The process") \
    X(T, name,      Text, COL_PLAIN,    "The metric, stage, kind of memory or mapping") \
    X(T, iteration, Int,  COL_PLAIN,    "Which run of a benchmark, or which frame, from 0; -1 for the median that the benchmark gave") \
    X(T, unit,      Text, COL_PLAIN,    "ns, bytes or count") \
    X(T, value,     Real, COL_PLAIN,    "The figure")

#define DUMPED_THREAD_COLUMNS(X, T) \
    X(T, dump,        Int,  COL_SORTED,   "Which dump in the file, from 0") \
    X(T, utid,        Ref,  COL_PLAIN,    "The thread") \
    X(T, state,       Text, COL_NULLABLE, "As the dump says: Blocked, Native, Runnable and so on") \
    X(T, callsite_id, Ref,  COL_NULLABLE, "The innermost frame of its stack") \
    X(T, waits_for,   Int,  COL_PLAIN,    "What it is waiting for") \
    X(T, lock_class,  Text, COL_NULLABLE, "The class of the object that it waits for") \
    X(T, blocker_id,  Ref,  COL_NULLABLE, "The row of the thread that holds the lock or serves the call, if the dump says")
// clang-format on

MODEL_TABLE(stated_figure, StatedFigureRow, STATED_FIGURE_COLUMNS)
MODEL_TABLE(dumped_thread, DumpedThreadRow, DUMPED_THREAD_COLUMNS)

enum { STATED_MEDIAN = -1 };

/* Names that importers and analyses share. */
#define STATED_FRAMES "frames"
#define STATED_LATE_FRAMES "late frames"
#define STATED_FRAME_TIME "frame time p" /* A percent follows. */
#define STATED_TOTAL_PSS "total PSS"

/* Args of a doFrame slice from framestats: times on the slices' clock. */
#define STATED_FRAME_VSYNC "framestats.intended_vsync"
#define STATED_FRAME_DEADLINE "framestats.deadline"
#define STATED_FRAME_COMPLETED "framestats.completed"

/* The types of the tracks that hold Instruments' hangs and hitches. */
#define TRACK_TYPE_HANGS "instruments_hangs"
#define TRACK_TYPE_HITCHES "instruments_hitches"
