/* Threads and what they wait on. Most code wants base/parallel.h or base/lock.h instead.
 * Initialise with OS_MUTEX_INIT, OS_CONDITION_INIT and OS_ONCE_INIT. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/os/types.h"

/* The caller joins it. A `stack_size` of zero is the system's default, which may be 512 KiB. */
bool os_thread_start(OsThread *thread, size_t stack_size, void *(*function)(void *), void *context);
void os_thread_join(OsThread thread);
/* taskset and containers give a process fewer cores than the machine has. */
int64_t os_usable_cores(void);

void os_mutex_lock(OsMutex *mutex);
void os_mutex_unlock(OsMutex *mutex);
void os_mutex_destroy(OsMutex *mutex);

/* Both may return without a reason. `timeout` is in nanoseconds. */
void os_condition_wait(OsCondition *condition, OsMutex *mutex);
void os_condition_wait_for(OsCondition *condition, OsMutex *mutex, int64_t timeout);
void os_condition_wake_one(OsCondition *condition);
void os_condition_wake_all(OsCondition *condition);
void os_condition_destroy(OsCondition *condition);

void os_once(OsOnce *once, void (*function)(void));
