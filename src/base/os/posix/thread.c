#include "base/os/thread.h"

#include <errno.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"

bool os_thread_start(OsThread *thread, size_t stack_size, void *(*function)(void *), void *context)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (stack_size)
        pthread_attr_setstacksize(&attributes, stack_size);
    int failure = pthread_create(thread, &attributes, function, context);
    pthread_attr_destroy(&attributes);
    errno = failure;
    return failure == 0;
}

void os_thread_join(OsThread thread)
{
    pthread_join(thread, NULL);
}

int64_t os_usable_cores(void)
{
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    return sysconf(_SC_NPROCESSORS_ONLN);
}

void os_mutex_lock(OsMutex *mutex)
{
    pthread_mutex_lock(mutex);
}

void os_mutex_unlock(OsMutex *mutex)
{
    pthread_mutex_unlock(mutex);
}

void os_mutex_destroy(OsMutex *mutex)
{
    pthread_mutex_destroy(mutex);
}

void os_condition_wait(OsCondition *condition, OsMutex *mutex)
{
    pthread_cond_wait(condition, mutex);
}

void os_condition_wait_for(OsCondition *condition, OsMutex *mutex, int64_t timeout)
{
    int64_t until = clock_wall() + timeout;
    pthread_cond_timedwait(condition, mutex,
                           &(struct timespec){until / NS_PER_SECOND, until % NS_PER_SECOND});
}

void os_condition_wake_one(OsCondition *condition)
{
    pthread_cond_signal(condition);
}

void os_condition_wake_all(OsCondition *condition)
{
    pthread_cond_broadcast(condition);
}

void os_condition_destroy(OsCondition *condition)
{
    pthread_cond_destroy(condition);
}

void os_once(OsOnce *once, void (*function)(void))
{
    pthread_once(once, function);
}
