/* The ftrace events that Sonde writes as Perfetto's own messages. */
#pragma once

#include <stdint.h>

enum { MESSAGE_MAX_FIELDS = 8 };

typedef struct {
    const char *event;
    uint32_t number;                        /* Its field of an FtraceEvent. */
    const char *fields[MESSAGE_MAX_FIELDS]; /* The kernel's names, by field number. */
} EventMessage;

/* NULL if there is none. */
const EventMessage *messages_find(const char *event);
