#include "analysis/explain/cause.h"

#define CAUSE_TEXTS(constant, name, label, advice) {name, label, advice},

static const struct {
    const char *name, *label, *advice;
} texts[] = {CAUSES(CAUSE_TEXTS)};

const char *cause_name(Cause cause)
{
    return texts[cause].name;
}

const char *cause_label(Cause cause)
{
    return texts[cause].label;
}

const char *cause_advice(Cause cause)
{
    return texts[cause].advice;
}
