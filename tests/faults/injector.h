/* Makes the Nth allocation fail, or the Nth check for a cancellation find one.
 *
 * The program has no hook for this. The test links its own copies of base/arena.c, base/guard.c and
 * base/monitor.c, compiled so that they call the functions of injector.c, and gives SQLite and
 * jansson another allocator. In that arena every block is an allocation of its own. */
#pragma once

#include "base/monitor.h"

typedef enum {
    FAULT_ONE_ALLOCATION,  /* Finds failures that are ignored. */
    FAULT_ALL_ALLOCATIONS, /* From the Nth on. Finds recovery that needs memory. */
    FAULT_CANCELLATION,
    FAULT_KIND_COUNT
} FaultKind;

/* Before SQLite or jansson is first used. */
void injector_install(void);

/* `number` counts from 1. */
void injector_arm(FaultKind kind, int64_t number);
/* False if there were too few allocations or checks for the fault to happen. */
bool injector_disarm(void);

/* Blocks that are allocated and not yet freed. */
int64_t injector_live_blocks(void);
/* The library whose frames guard_escape has jumped across since the last call, or NULL. */
const char *injector_crossed_library(void);

/* What the copies call, and what they are renamed to. */
void *injector_calloc(size_t count, size_t size);
void *injector_realloc(void *block, size_t size);
void injector_free(void *block);
PRINTF_LIKE(1) _Noreturn void real_guard_escape(const char *format, ...);
bool real_monitor_stop_requested(const Monitor *monitor);
bool real_monitor_continue(const Monitor *monitor, Error *err);
