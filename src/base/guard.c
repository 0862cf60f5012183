#include "base/guard.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/os/types.h"

typedef struct Guard {
    OsLanding landing;
    Error *err;
    struct Guard *outer;
} Guard;

static _Thread_local Guard *innermost;

bool guard_run(GuardedFunction function, void *context, Error *err)
{
    Guard guard = {.err = err, .outer = innermost};
    if (OS_SET_LANDING(guard.landing)) {
        innermost = guard.outer;
        return false;
    }
    innermost = &guard;
    bool ok = function(context, err);
    innermost = guard.outer;
    return ok;
}

void guard_escape(const char *format, ...)
{
    if (!innermost)
        abort();

    va_list args;
    va_start(args, format);
    innermost->err->kind = ERROR_LIMIT;
    vsnprintf(innermost->err->message, sizeof innermost->err->message, format, args);
    va_end(args);
    OS_JUMP_TO(innermost->landing);
}
