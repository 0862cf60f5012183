/* The columns of sonde_finding and sonde_budget. */
#pragma once

#include "store/declare.h"

// clang-format off
#define FINDING_COLUMNS(X, T) \
    X(T, kind,      Text, COL_PLAIN,    "late_frames, slow_start, repeated_work and so on") \
    X(T, cause,     Text, COL_NULLABLE, "The main cause") \
    X(T, title,     Text, COL_PLAIN,    "One line about it") \
    X(T, app,       Text, COL_PLAIN,    "The app") \
    X(T, ts,        Int,  COL_PLAIN,    "Start of its worst occurrence") \
    X(T, dur,       Int,  COL_PLAIN,    "Length of that") \
    X(T, utid,      Ref,  COL_NULLABLE, "Thread of that") \
    X(T, count,     Int,  COL_PLAIN,    "How often it occurred") \
    X(T, lost_dur,  Int,  COL_PLAIN,    "The time it cost in all") \
    X(T, evidence,  Text, COL_PLAIN,    "A query that shows it") \
    X(T, next_step, Text, COL_PLAIN,    "What to try")

#define BUDGET_COLUMNS(X, T) \
    X(T, finding_id, Ref,  COL_SORTED,   "Its row of sonde_finding") \
    X(T, frame_id,   Int,  COL_NULLABLE, "One late frame of the finding; null for the whole finding") \
    X(T, ts,         Int,  COL_PLAIN,    "Start of that frame, or of the finding") \
    X(T, cause,      Text, COL_PLAIN,    "The cause") \
    X(T, dur,        Int,  COL_PLAIN,    "Its time") \
    X(T, excess_dur, Int,  COL_NULLABLE, "Its time beyond a typical good frame's") \
    X(T, culprit,    Text, COL_NULLABLE, "Its largest part, in words")
// clang-format on

TABLE_DECLARE(sonde_finding, FindingRow, FINDING_COLUMNS, Table, TABLE_ITSELF)
TABLE_DECLARE(sonde_budget, BudgetRow, BUDGET_COLUMNS, Table, TABLE_ITSELF)
