#pragma once

#include <setjmp.h>
#include <stdint.h>

/* These stand for Windows's own types, whose header would claim thousands of names. */
typedef struct {
    void *handle;
} OsThread;
typedef struct {
    void *state;
} OsMutex, OsCondition, OsOnce;
// clang-format off
#define OS_MUTEX_INIT {0}
#define OS_CONDITION_INIT {0}
#define OS_ONCE_INIT {0}
// clang-format on

/* Given a frame, as by setjmp, a jump would go through structured exception handling, which walks
 * the stack and needs memory to do so. Given none, it only restores registers. */
typedef jmp_buf OsLanding;
#define OS_SET_LANDING(landing) _setjmp(landing, NULL)
#define OS_JUMP_TO(landing) longjmp(landing, 1)

#define OS_SEPARATOR "\\"
#define OS_PROGRAM_ENDING ".exe"
#define OS_SHELL_EXPANDS_WILDCARDS false

typedef uintptr_t OsSocket;

typedef struct {
    void *handle, *job;
} OsProcess;
