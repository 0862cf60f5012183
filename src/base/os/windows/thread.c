#include "base/os/thread.h"

#include <process.h>

#include "base/os/windows/win32.h"

_Static_assert(sizeof(OsMutex) == sizeof(SRWLOCK) && sizeof(OsOnce) == sizeof(INIT_ONCE) &&
                   sizeof(OsCondition) == sizeof(CONDITION_VARIABLE),
               "each stands for Windows's own");

typedef struct {
    void *(*function)(void *);
    void *context;
} Start;

static unsigned __stdcall run(void *context)
{
    Start start = *(Start *)context;
    free(context);
    start.function(start.context);
    return 0;
}

bool os_thread_start(OsThread *thread, size_t stack_size, void *(*function)(void *), void *context)
{
    Start *start = malloc(sizeof *start);
    if (!start)
        return false;
    *start = (Start){.function = function, .context = context};
    thread->handle = (void *)_beginthreadex(NULL, (unsigned)stack_size, run, start,
                                            STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!thread->handle)
        free(start);
    return thread->handle != NULL;
}

void os_thread_join(OsThread thread)
{
    WaitForSingleObject(thread.handle, INFINITE);
    CloseHandle(thread.handle);
}

int64_t os_usable_cores(void)
{
    DWORD_PTR allowed, all;
    if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && allowed)
        return __builtin_popcountll(allowed);
    return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

void os_mutex_lock(OsMutex *mutex)
{
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void os_mutex_unlock(OsMutex *mutex)
{
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void os_mutex_destroy(OsMutex *mutex)
{
    (void)mutex;
}

void os_condition_wait(OsCondition *condition, OsMutex *mutex)
{
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

void os_condition_wait_for(OsCondition *condition, OsMutex *mutex, int64_t timeout)
{
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex,
                              win32_milliseconds(timeout), 0);
}

void os_condition_wake_one(OsCondition *condition)
{
    WakeConditionVariable((CONDITION_VARIABLE *)condition);
}

void os_condition_wake_all(OsCondition *condition)
{
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

void os_condition_destroy(OsCondition *condition)
{
    (void)condition;
}

void os_once(OsOnce *once, void (*function)(void))
{
    BOOL is_first;
    if (InitOnceBeginInitialize((INIT_ONCE *)once, 0, &is_first, NULL) && is_first) {
        function();
        InitOnceComplete((INIT_ONCE *)once, 0, NULL);
    }
}
