/* Quantities as people type and read them. */
#pragma once

#include "base/error.h"

typedef enum {
    UNIT_NONE,         /* An id or other number shown as it is. */
    UNIT_COUNT,        /* 1,234,567 */
    UNIT_NS,           /* A duration: 12.4 ms */
    UNIT_TIMESTAMP,    /* Nanoseconds on a recording's clock: 5123.004512 s */
    UNIT_BYTES,        /* 3.1 MiB */
    UNIT_SHARE,        /* A fraction of one: 12.5% */
    UNIT_JOULES,       /* 41.2 mJ */
    UNIT_WATTS,        /* 1.25 W */
    UNIT_AMPERE_HOURS, /* 32.0 mAh */
} Unit;

/* "", "count", "ns", "timestamp", "bytes", "share", "J", "W" or "Ah": as in tables and JSON. */
const char *units_name(Unit unit);
Unit units_from_name(Bytes name);

static inline bool units_is_electric(Unit unit)
{
    return unit == UNIT_JOULES || unit == UNIT_WATTS || unit == UNIT_AMPERE_HOURS;
}

/* Returned by value, so `units_format(...).text` can be an argument of printf. */
typedef struct {
    char text[40];
} UnitText;

UnitText units_format(Unit unit, double value);

/* "250ms", "1.5 s", "2m", "1h"; a bare number is seconds. Failures are ERROR_USAGE. */
bool units_parse_duration(Bytes text, int64_t *ns, Error *err);
/* "5J", "250 mW", "12mAh". False, with no error, if it has none of those units. */
bool units_parse_electric(Bytes text, double *value, Unit *unit);
/* "64mb", "512K", "1 GiB", in powers of 1024; a bare number is bytes. */
bool units_parse_size(Bytes text, int64_t *bytes, Error *err);
