#include "sql/planner/binder.h"

/* Views that each name the one before twice would otherwise take for ever. */
enum { MAX_STEPS = 50000, MAX_DEPTH = 400 };

Expr *binder_decline(Binder *binder, const char *reason)
{
    binder->declined = binder->declined ? binder->declined : reason;
    return expr_null(binder->run);
}

bool binder_enter(Binder *binder)
{
    if (++binder->depth > MAX_DEPTH || ++binder->steps > MAX_STEPS)
        run_stop(binder->run, "a very large or deeply nested statement");
    if (binder->run->stopped_by)
        binder_decline(binder, binder->run->stopped_by);
    return !binder->declined;
}
