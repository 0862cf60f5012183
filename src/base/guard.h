/* Turns exhaustion into an ordinary Error.
 *
 * Allocation never returns NULL. When memory or row ids run out, control leaves for the
 * innermost guard_run on this thread, which returns false. Nothing leaks, since arenas own
 * all memory and, through arena_on_free, all descriptors. What was being built is then fit
 * only to be freed.
 *
 * Every way into Sonde's code opens a guard: a command, a public function, a thread, and a
 * callback from another library that allocates. Never allocate while holding a lock, except
 * inside a guard of its own. State that outlives a guard must be whole after any allocation;
 * tests/faults checks that, and that no jump crosses another library's frames. */
#pragma once

#include "base/error.h"

typedef bool (*GuardedFunction)(void *context, Error *err);

bool guard_run(GuardedFunction function, void *context, Error *err);

/* For exhaustion only: bad input is reported by returning false. Aborts without a guard. */
PRINTF_LIKE(1) _Noreturn void guard_escape(const char *format, ...);
