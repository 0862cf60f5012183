#include "injector.h"

#include <errno.h>
#include <jansson.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/guard.h"

enum { MOST_FRAMES = 512 };

static FaultKind armed_kind;
static _Atomic int64_t armed_number; /* Zero when disarmed. */
static _Atomic int64_t occasions, live_blocks;
static _Atomic(const char *) crossed_library;
static sqlite3_mem_methods sqlite_allocator;
static void *in_guard_run; /* Where a guarded function returns to. */

void injector_arm(FaultKind kind, int64_t number)
{
    armed_kind = kind;
    occasions = 0;
    armed_number = number;
}

bool injector_disarm(void)
{
    return occasions >= atomic_exchange(&armed_number, 0);
}

int64_t injector_live_blocks(void)
{
    return live_blocks;
}

const char *injector_crossed_library(void)
{
    return atomic_exchange(&crossed_library, NULL);
}

static bool allocation_fails(void)
{
    if (armed_number == 0 || armed_kind == FAULT_CANCELLATION)
        return false;
    int64_t number = ++occasions;
    bool fails =
        armed_kind == FAULT_ONE_ALLOCATION ? number == armed_number : number >= armed_number;
    errno = fails ? ENOMEM : errno;
    return fails;
}

static void *counted(void *block)
{
    live_blocks += block != NULL;
    return block;
}

void *injector_calloc(size_t count, size_t size)
{
    return allocation_fails() ? NULL : counted(calloc(count, size));
}

void *injector_realloc(void *block, size_t size)
{
    if (allocation_fails())
        return NULL;
    return block ? realloc(block, size) : counted(malloc(size));
}

void injector_free(void *block)
{
    live_blocks -= block != NULL;
    free(block);
}

static void *jansson_malloc(size_t size)
{
    return injector_calloc(1, size);
}

static void *sqlite_malloc(int size)
{
    return allocation_fails() ? NULL : counted(sqlite_allocator.xMalloc(size));
}

static void *sqlite_realloc(void *block, int size)
{
    return allocation_fails() ? NULL : sqlite_allocator.xRealloc(block, size);
}

static void sqlite_free(void *block)
{
    live_blocks--;
    sqlite_allocator.xFree(block);
}

static void maybe_cancel(const Monitor *monitor)
{
    if (monitor && armed_number && armed_kind == FAULT_CANCELLATION && ++occasions == armed_number)
        ((Monitor *)monitor)->stop_requested = true;
}

bool monitor_stop_requested(const Monitor *monitor)
{
    maybe_cancel(monitor);
    return real_monitor_stop_requested(monitor);
}

bool monitor_continue(const Monitor *monitor, Error *err)
{
    maybe_cancel(monitor);
    return real_monitor_continue(monitor, err);
}

#ifdef _WIN32

/* There the libraries are linked in, so their frames cannot be told from Sonde's. */
static bool is_in_program(const void *address)
{
    return address != NULL;
}

static int backtrace(void **frames, int most)
{
    (void)frames, (void)most;
    return 0;
}

#else

#include <dlfcn.h>
#include <execinfo.h>

static bool is_in_program(const void *address)
{
    static Dl_info program;
    Dl_info place;
    if (!program.dli_fbase)
        dladdr(in_guard_run, &program);
    if (!dladdr(address, &place) || place.dli_fbase == program.dli_fbase)
        return true;
    crossed_library = place.dli_fname;
    return false;
}

#endif

/* Looks at every frame that the jump is about to cross. */
void guard_escape(const char *format, ...)
{
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    /* The first may be a sanitizer's own backtrace. */
    for (int i = 1; i < count && frames[i] != in_guard_run && is_in_program(frames[i]); i++)
        continue;

    char message[ERROR_MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    real_guard_escape("%s", message);
}

static bool find_guard_run(void *context, Error *err)
{
    (void)context, (void)err;
    in_guard_run = __builtin_return_address(0);
    return is_in_program(in_guard_run);
}

void injector_install(void)
{
    Error unused;
    guard_run(find_guard_run, NULL, &unused);
    json_set_alloc_funcs(jansson_malloc, injector_free);
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_allocator);
    sqlite3_mem_methods failing = sqlite_allocator;
    failing.xMalloc = sqlite_malloc;
    failing.xRealloc = sqlite_realloc;
    failing.xFree = sqlite_free;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &failing);
}
