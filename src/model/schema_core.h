/* Tables that every kind of recording has. */
#pragma once

#include "model/model.h"

// clang-format off
#define PROCESS_COLUMNS(X, T) \
    X(T, pid,             Int,  COL_PLAIN,    "The system's id, which may be reused") \
    X(T, name,            Text, COL_NULLABLE, "Name, or an app's package") \
    X(T, start_ts,        Int,  COL_NULLABLE, "When it started, if that was seen") \
    X(T, end_ts,          Int,  COL_NULLABLE, "When it ended, if that was seen") \
    X(T, parent_upid,     Ref,  COL_NULLABLE, "Parent process") \
    X(T, uid,             Int,  COL_NULLABLE, "Unix user") \
    X(T, android_appid,   Int,  COL_NULLABLE, "The uid without its Android user") \
    X(T, android_user_id, Int,  COL_NULLABLE, "Android user") \
    X(T, cmdline,         Text, COL_NULLABLE, "Command line") \
    X(T, arg_set_id,      Ref,  COL_NULLABLE, "Further details")

#define THREAD_COLUMNS(X, T) \
    X(T, tid,            Int,  COL_PLAIN,                  "The system's id, which may be reused") \
    X(T, name,           Text, COL_NULLABLE,               "Its last name") \
    X(T, start_ts,       Int,  COL_NULLABLE,               "When it started, if that was seen") \
    X(T, end_ts,         Int,  COL_NULLABLE,               "When it ended, if that was seen") \
    X(T, upid,           Ref,  COL_NULLABLE | COL_INDEXED, "Its process, if known") \
    X(T, is_main_thread, Int,  COL_NULLABLE,               "1 if its tid is its process's pid") \
    X(T, is_idle,        Int,  COL_PLAIN,                  "1 for the kernel's idle thread") \
    X(T, arg_set_id,     Ref,  COL_NULLABLE,               "Further details")

#define METADATA_COLUMNS(X, T) \
    X(T, name,      Text, COL_PLAIN,    "What the value is") \
    X(T, key_type,  Text, COL_PLAIN,    "single, or multi where a name may repeat") \
    X(T, int_value, Int,  COL_NULLABLE, "The value, if a number") \
    X(T, str_value, Text, COL_NULLABLE, "The value, if text")

#define STATS_COLUMNS(X, T) \
    X(T, name,        Text, COL_PLAIN,    "What was counted") \
    X(T, idx,         Int,  COL_NULLABLE, "The CPU, buffer or process it was counted for") \
    X(T, severity,    Text, COL_PLAIN,    "info, data_loss or error") \
    X(T, source,      Text, COL_PLAIN,    "trace if the recorder counted it, else analysis") \
    X(T, value,       Int,  COL_PLAIN,    "The count") \
    X(T, description, Text, COL_PLAIN,    "What it means")

#define WARNING_COLUMNS(X, T) \
    X(T, message, Text, COL_PLAIN, "What was lost or assumed")
// clang-format on

MODEL_TABLE(process, ProcessRow, PROCESS_COLUMNS)
MODEL_TABLE(thread, ThreadRow, THREAD_COLUMNS)
MODEL_TABLE(metadata, MetadataRow, METADATA_COLUMNS)
MODEL_TABLE(stats, StatsRow, STATS_COLUMNS)
MODEL_TABLE(warning, WarningRow, WARNING_COLUMNS)
