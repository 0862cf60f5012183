/* Works out the spans of `data_loss` from what a reader sees, whatever the format. Times and CPUs
 * that may be unknown are CELL_NULL. Every other `cpu` must be below SCHED_MAX_CPUS. */
#pragma once

#include "model/notes.h"
#include "model/stats.h"

/* Later gaps are left out. `stats` still counts them. */
enum { LOSSES_MAX_GAPS = 100000 };

/* By CPU: how many kernel events were lost, and whether any were if the count is unknown. */
extern const Stat stat_kernel_overrun, stat_cpu_lost_events;

typedef struct Losses Losses;

/* Lives as long as `arena`. One for each model. */
Losses *losses_new(Arena *arena, Model *model);
/* Writes the rows, with overlapping gaps of one kind and CPU joined. */
void losses_finish(Losses *losses);

/* Gaps whose ends are known: in what one writer wrote, and in one CPU's kernel events. */
void losses_add_packet_gap(Losses *losses, TimeSpan gap);
void losses_add_kernel_gap(Losses *losses, uint32_t cpu, TimeSpan gap);

/* Shows the kernel's events in the order of the file: singly, or as Perfetto's recorder bundles
 * them. */
void losses_see_event(Losses *losses, uint32_t cpu, int64_t ts);
void losses_see_bundle(Losses *losses, uint32_t cpu, TimeSpan span);
/* Events are missing between those shown so far and the next, on one CPU or on each seen so far. */
void losses_break_cpu(Losses *losses, uint32_t cpu);
void losses_break_all_cpus(Losses *losses);

/* The kernel's ring buffers, one for each CPU, wrapped before anything read them. */
void losses_note_kernel_wrap(Losses *losses);
/* The recorder's ring buffer wrapped. `gap` is from when tracing started to the first moment that
 * every CPU's events cover, which only newer recorders tell. */
void losses_note_trace_wrap(Losses *losses, TimeSpan gap);
/* The recorder's buffer filled up, and dropped what came until tracing ended. */
void losses_note_trace_full(Losses *losses, int64_t tracing_ended);
