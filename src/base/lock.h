/* A mutex, with a way to sleep until what it guards has changed. */
#pragma once

#include "base/arena.h"

typedef struct Lock Lock;

/* Lives as long as `arena`. */
Lock *lock_new(Arena *arena);

void lock_acquire(Lock *lock);
void lock_release(Lock *lock);

/* Lets go of the lock until it is woken or `timeout` nanoseconds have passed. */
void lock_wait(Lock *lock, int64_t timeout);
/* The caller need not hold the lock. */
void lock_wake_one(Lock *lock);
void lock_wake_all(Lock *lock);
