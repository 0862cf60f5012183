/* Quantities as people type and read them. */
#pragma once

#include "base/error.h"

typedef enum {
    UNIT_NONE,      /* An id or other number shown as it is. */
    UNIT_COUNT,     /* 1,234,567 */
    UNIT_NS,        /* A duration: 12.4 ms */
    UNIT_TIMESTAMP, /* Nanoseconds on a recording's clock: 5123.004512 s */
    UNIT_BYTES,     /* 3.1 MiB */
    UNIT_SHARE,     /* A fraction of one: 12.5% */
} Unit;

/* "", "count", "ns", "timestamp", "bytes" or "share": the spelling in tables and JSON. */
const char *units_name(Unit unit);
Unit units_from_name(Bytes name);

/* Returned by value, so `units_format(...).text` can be an argument of printf. */
typedef struct {
    char text[40];
} UnitText;

UnitText units_format(Unit unit, double value);

/* "250ms", "1.5 s", "2m", "1h"; a bare number is seconds. Failures are ERROR_USAGE. */
bool units_parse_duration(Bytes text, int64_t *ns, Error *err);
/* "64mb", "512K", "1 GiB", in powers of 1024; a bare number is bytes. */
bool units_parse_size(Bytes text, int64_t *bytes, Error *err);
