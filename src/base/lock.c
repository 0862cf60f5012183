#include "base/lock.h"

#include <pthread.h>
#include <time.h>

#include "base/clock.h"

struct Lock {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
};

static void destroy(void *context)
{
    Lock *lock = context;
    pthread_cond_destroy(&lock->changed);
    pthread_mutex_destroy(&lock->mutex);
}

Lock *lock_new(Arena *arena)
{
    Lock *lock = ARENA_NEW(arena, Lock);
    *lock = (Lock){.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    arena_on_free(arena, destroy, lock);
    return lock;
}

void lock_acquire(Lock *lock)
{
    pthread_mutex_lock(&lock->mutex);
}

void lock_release(Lock *lock)
{
    pthread_mutex_unlock(&lock->mutex);
}

void lock_wait(Lock *lock, int64_t timeout)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    timeout += until.tv_nsec;
    until.tv_sec += timeout / NS_PER_SECOND;
    until.tv_nsec = timeout % NS_PER_SECOND;
    pthread_cond_timedwait(&lock->changed, &lock->mutex, &until);
}

void lock_wake_all(Lock *lock)
{
    pthread_cond_broadcast(&lock->changed);
}
