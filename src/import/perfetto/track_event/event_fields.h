/* The fields of a TrackEvent, and what can be told of one from its bytes alone. */
#pragma once

#include "codec/proto.h"

/* The fields of TrackEvent. */
enum {
    EVENT_TIME_DELTA_US = 1,
    EVENT_THREAD_TIME_DELTA_US = 2,
    EVENT_CATEGORY_IIDS = 3,
    EVENT_ANNOTATIONS = 4,
    EVENT_TASK = 5,
    EVENT_LEGACY = 6,
    EVENT_INSTRUCTIONS_DELTA = 8,
    EVENT_TYPE = 9,
    EVENT_NAME_IID = 10,
    EVENT_TRACK = 11,
    EVENT_EXTRA_VALUES = 12,
    EVENT_TIME_US = 16,
    EVENT_THREAD_TIME_US = 17,
    EVENT_INSTRUCTIONS = 20,
    EVENT_LOG = 21,
    EVENT_CATEGORIES = 22,
    EVENT_NAME = 23,
    EVENT_FIRST_TYPED = 24,
    EVENT_VALUE = 30,
    EVENT_EXTRA_TRACKS = 31,
    EVENT_LOCATION = 33,
    EVENT_LOCATION_IID = 34,
    EVENT_OLD_FLOWS = 36,
    EVENT_OLD_ENDING_FLOWS = 42,
    EVENT_REAL_VALUE = 44,
    EVENT_EXTRA_REAL_TRACKS = 45,
    EVENT_EXTRA_REAL_VALUES = 46,
    EVENT_FLOWS = 47,
    EVENT_ENDING_FLOWS = 48,
    EVENT_LAST_TYPED = 50,
    EVENT_CORRELATION = 52,
    EVENT_CORRELATION_TEXT = 53,
    EVENT_CORRELATION_IID = 54,
    EVENT_FIRST_EXTENSION = 1000,
};

typedef enum {
    TYPE_BEGIN = 1,
    TYPE_END,
    TYPE_INSTANT,
    TYPE_COUNTER,
    TYPE_STATE,
    TYPE_UNKNOWN
} EventType;

/* The fields of TrackEvent.LegacyEvent, which carries the phases of Chrome's JSON format. */
enum {
    LEGACY_NAME_IID = 1,
    LEGACY_PHASE = 2,
    LEGACY_DURATION_US = 3,
    LEGACY_THREAD_DURATION_US = 4,
    LEGACY_ID = 6,
    LEGACY_ID_SCOPE = 7,
    LEGACY_BIND_ID = 8,
    LEGACY_LOCAL_ID = 10,
    LEGACY_GLOBAL_ID = 11,
    LEGACY_BINDS_TO_ENCLOSING = 12,
    LEGACY_FLOW_DIRECTION = 13,
    LEGACY_INSTANT_SCOPE = 14,
    LEGACY_PID = 18,
    LEGACY_TID = 19,
};

/* The fields of DebugAnnotation. */
enum {
    ANNOTATION_NAME_IID = 1,
    ANNOTATION_BOOL = 2,
    ANNOTATION_UINT = 3,
    ANNOTATION_INT = 4,
    ANNOTATION_REAL = 5,
    ANNOTATION_TEXT = 6,
    ANNOTATION_POINTER = 7,
    ANNOTATION_NESTED = 8,
    ANNOTATION_JSON = 9,
    ANNOTATION_NAME = 10,
    ANNOTATION_ENTRIES = 11,
    ANNOTATION_ITEMS = 12,
    ANNOTATION_TYPE_NAME_IID = 13,
    ANNOTATION_TYPED = 14,
    ANNOTATION_TYPE_NAME = 16,
    ANNOTATION_TEXT_IID = 17,
};

#define EVENT_BIT(field) (UINT64_C(1) << (field))
#define EVENT_ARG_FIELDS                                                                           \
    (EVENT_BIT(EVENT_ANNOTATIONS) | EVENT_BIT(EVENT_TASK) | EVENT_BIT(EVENT_LOG) |                 \
     EVENT_BIT(EVENT_LOCATION) | EVENT_BIT(EVENT_LOCATION_IID) | EVENT_BIT(EVENT_CORRELATION) |    \
     EVENT_BIT(EVENT_CORRELATION_TEXT) | EVENT_BIT(EVENT_CORRELATION_IID))
#define EVENT_FLOW_FIELDS                                                                          \
    (EVENT_BIT(EVENT_OLD_FLOWS) | EVENT_BIT(EVENT_OLD_ENDING_FLOWS) | EVENT_BIT(EVENT_FLOWS) |     \
     EVENT_BIT(EVENT_ENDING_FLOWS))
#define EVENT_SECOND_PASS_FIELDS (EVENT_BIT(EVENT_LEGACY) | EVENT_BIT(EVENT_LOG))

#define EVENT_VALUE_FIELDS                                                                         \
    (EVENT_BIT(EVENT_THREAD_TIME_DELTA_US) | EVENT_BIT(EVENT_THREAD_TIME_US) |                     \
     EVENT_BIT(EVENT_INSTRUCTIONS_DELTA) | EVENT_BIT(EVENT_INSTRUCTIONS) |                         \
     EVENT_BIT(EVENT_VALUE) | EVENT_BIT(EVENT_REAL_VALUE) | EVENT_BIT(EVENT_EXTRA_VALUES) |        \
     EVENT_BIT(EVENT_EXTRA_REAL_VALUES))

enum { EVENT_BIT_LIMIT = 64 }; /* No field from this one on has a bit. */

/* Whether only a schema can tell what the field holds. */
static inline bool event_fields_is_typed(uint32_t field)
{
    if (field > EVENT_LAST_TYPED)
        return field >= EVENT_FIRST_EXTENSION;
    uint64_t known = EVENT_ARG_FIELDS | EVENT_FLOW_FIELDS | EVENT_VALUE_FIELDS |
                     EVENT_BIT(EVENT_EXTRA_TRACKS) | EVENT_BIT(EVENT_EXTRA_REAL_TRACKS);
    return field >= EVENT_FIRST_TYPED && !(EVENT_BIT(field) & known);
}

typedef struct {
    Bytes name; /* NULL if it is interned. */
    uint64_t name_iid;
    uint32_t field; /* That holds the scalar. */
    uint64_t value;
    Bytes text;
} ScalarAnnotation;

/* False unless the annotation is a name and a scalar, and nothing else. */
__attribute__((always_inline)) static inline bool event_fields_open_scalar(Bytes annotation,
                                                                           ScalarAnnotation *scalar)
{
    const uint64_t scalar_fields = EVENT_BIT(ANNOTATION_BOOL) | EVENT_BIT(ANNOTATION_UINT) |
                                   EVENT_BIT(ANNOTATION_INT) | EVENT_BIT(ANNOTATION_REAL) |
                                   EVENT_BIT(ANNOTATION_TEXT) | EVENT_BIT(ANNOTATION_POINTER) |
                                   EVENT_BIT(ANNOTATION_TEXT_IID);
    *scalar = (ScalarAnnotation){0};
    size_t name_count = 0;
    ProtoReader reader = proto_reader(annotation);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number == ANNOTATION_NAME_IID) {
            scalar->name_iid = field.value;
            name_count++;
        } else if (field.number == ANNOTATION_NAME) {
            if (!field.bytes.ptr)
                return false;
            scalar->name = field.bytes;
            name_count++;
        } else if (!scalar->field && field.number < EVENT_BIT_LIMIT &&
                   EVENT_BIT(field.number) & scalar_fields) {
            scalar->field = field.number;
            scalar->value = field.value;
            scalar->text = field.bytes;
        } else {
            return false;
        }
    }
    return scalar->field && name_count == 1;
}
