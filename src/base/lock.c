#include "base/lock.h"

#include "base/os/thread.h"

struct Lock {
    OsMutex mutex;
    OsCondition changed;
};

static void destroy(void *context)
{
    Lock *lock = context;
    os_condition_destroy(&lock->changed);
    os_mutex_destroy(&lock->mutex);
}

Lock *lock_new(Arena *arena)
{
    Lock *lock = ARENA_NEW(arena, Lock);
    *lock = (Lock){.mutex = OS_MUTEX_INIT, .changed = OS_CONDITION_INIT};
    arena_on_free(arena, destroy, lock);
    return lock;
}

void lock_acquire(Lock *lock)
{
    os_mutex_lock(&lock->mutex);
}

void lock_release(Lock *lock)
{
    os_mutex_unlock(&lock->mutex);
}

void lock_wait(Lock *lock, int64_t timeout)
{
    os_condition_wait_for(&lock->changed, &lock->mutex, timeout);
}

void lock_wake_one(Lock *lock)
{
    os_condition_wake_one(&lock->changed);
}

void lock_wake_all(Lock *lock)
{
    os_condition_wake_all(&lock->changed);
}
