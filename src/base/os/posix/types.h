#pragma once

#include <pthread.h>
#include <setjmp.h>

typedef pthread_t OsThread;
typedef pthread_mutex_t OsMutex;
typedef pthread_cond_t OsCondition;
typedef pthread_once_t OsOnce;
#define OS_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define OS_CONDITION_INIT PTHREAD_COND_INITIALIZER
#define OS_ONCE_INIT PTHREAD_ONCE_INIT

/* Saving the signal mask would cost a system call. */
typedef sigjmp_buf OsLanding;
#define OS_SET_LANDING(landing) sigsetjmp(landing, 0)
#define OS_JUMP_TO(landing) siglongjmp(landing, 1)

#define OS_SEPARATOR "/"
#define OS_PROGRAM_ENDING ""
#define OS_SHELL_EXPANDS_WILDCARDS true

typedef int OsSocket;

typedef struct {
    int id;
} OsProcess;
