/* Keeps, for each process and call stack, an estimate of what was allocated and freed, and writes
 * it as the dumps of a heap profile. For one thread. */
#pragma once

#include "preload/channel.h"
#include "record/host/linux/proc.h"
#include "record/host/linux/trace_file.h"

typedef struct Ledger Ledger;

typedef struct {
    uint64_t programs; /* That loaded the sampler. */
    uint64_t samples;
} LedgerTotals;

/* Lives as long as `arena`. */
Ledger *ledger_new(Arena *arena, TraceFile *file, uint64_t interval_bytes);

void ledger_apply(Ledger *ledger, const Message *message, Bytes payload);

/* The processes that were still there when last asked for. */
IdList ledger_running(Ledger *ledger, Arena *arena);

/* `corrupted` marks the dump as the last of a damaged profile. */
void ledger_dump(Ledger *ledger, bool corrupted);

/* A dump that stays in the file only if the recorder is killed before the next, of either kind. */
void ledger_dump_provisionally(Ledger *ledger);

LedgerTotals ledger_totals(const Ledger *ledger);
