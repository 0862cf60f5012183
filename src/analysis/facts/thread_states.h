/* sonde_thread_state: Perfetto's `thread_state`, made safe to add up and to follow.
 *
 * A thread's states never overlap, and all have an end. One whose end was lost has a length of
 * zero, and the time until the next is unknown. The last ends with the thread or the recording.
 * Where a trace has sched_wakeup but not sched_waking, those events end the sleeps, and then the
 * ids differ from those of `thread_state`. Text is in the model's strings. */
#pragma once

#include "model/derived.h"
#include "model/notes.h"

// clang-format off
#define CLOSED_STATE_COLUMNS(X, T) \
    X(T, ts,               Int,  COL_SORTED,   "Start") \
    X(T, dur,              Int,  COL_PLAIN,    "0 if its end was lost") \
    X(T, cpu,              Int,  COL_NULLABLE, "CPU, while Running") \
    X(T, utid,             Ref,  COL_INDEXED,  "The thread") \
    X(T, state,            Text, COL_PLAIN,    "Running, R, R+, S, D and so on") \
    X(T, io_wait,          Int,  COL_NULLABLE, "1 if it was blocked on I/O") \
    X(T, blocked_function, Text, COL_NULLABLE, "Kernel function it was blocked in") \
    X(T, waker_utid,       Ref,  COL_NULLABLE, "Thread that made it runnable. Never one that an interrupt only borrowed") \
    X(T, waker_id,         Ref,  COL_NULLABLE, "The waker's row of this table at that moment") \
    X(T, irq_context,      Int,  COL_NULLABLE, "1 if an interrupt woke it; null if the trace does not say")
// clang-format on

TABLE_DECLARE(sonde_thread_state, ClosedStateRow, CLOSED_STATE_COLUMNS, Table, TABLE_ITSELF)

extern const Derivation thread_states_derived;

static inline const Table *thread_states_of(const Model *model)
{
    return derived_of(model, &thread_states_derived)->tables[0];
}

static inline TimeSpan thread_states_span(const Table *states, RowId row)
{
    int64_t ts = sonde_thread_state_ts(states, row);
    return (TimeSpan){ts, wrapping_add(ts, sonde_thread_state_dur(states, row))};
}

/* Whether a thread in this state has exited. */
static inline bool thread_states_is_dead(const Model *model, StrId state)
{
    char letter = model_cstring(model, state)[0];
    return letter == 'X' || letter == 'Z' || letter == 'x';
}

/* The thread to blame for the sleep that this row ended, or NO_ROW. An interrupt borrows whichever
 * thread is running, so where the trace does not mark those, only the same process is believed. */
Utid thread_states_waker(const Model *model, const Table *states, RowId row);
