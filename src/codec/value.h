/* One cell of a result. Text is borrowed. */
#pragma once

#include "base/bytes.h"

typedef enum { VALUE_NULL, VALUE_INT, VALUE_REAL, VALUE_BOOL, VALUE_TEXT, VALUE_BLOB } ValueType;

typedef struct {
    ValueType type;
    union {
        int64_t integer; /* Also a bool. */
        double real;
        Bytes bytes;
    };
} Value;

static inline Value value_null(void)
{
    return (Value){.type = VALUE_NULL};
}

static inline Value value_int(int64_t integer)
{
    return (Value){.type = VALUE_INT, .integer = integer};
}

/* INT64_MIN, the store's null, gives a null. */
static inline Value value_optional(int64_t integer)
{
    return integer == INT64_MIN ? value_null() : value_int(integer);
}

static inline Value value_real(double real)
{
    return (Value){.type = VALUE_REAL, .real = real};
}

static inline Value value_bool(bool truth)
{
    return (Value){.type = VALUE_BOOL, .integer = truth};
}

/* A NULL pointer gives a null. */
static inline Value value_text(Bytes text)
{
    return (Value){.type = text.ptr ? VALUE_TEXT : VALUE_NULL, .bytes = text};
}

static inline Value value_string(const char *text)
{
    return value_text(bytes_of(text));
}

/* `part` as a fraction of `whole`, or null when there is no whole. */
static inline Value value_share(double part, double whole)
{
    return whole != 0 ? value_real(part / whole) : value_null();
}
