/* Takes a TrackEvent apart, as far as that needs nothing but its bytes. Any thread may do it. */
#pragma once

#include "base/vec.h"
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
#define EVENT_SECOND_PASS_FIELDS                                                                   \
    (EVENT_BIT(EVENT_LEGACY) | EVENT_BIT(EVENT_LOG) | EVENT_BIT(EVENT_OLD_FLOWS) |                 \
     EVENT_BIT(EVENT_OLD_ENDING_FLOWS) | EVENT_BIT(EVENT_FLOWS) | EVENT_BIT(EVENT_ENDING_FLOWS))

enum { EVENT_PART_LIMIT = 64 }; /* No field from this one on is a part. */

/* The fields that nearly every event has, and that most have alone. */
typedef struct {
    Bytes bytes;
    uint64_t track;
    uint64_t name_iid, category_iid; /* Zero if absent. */
    uint32_t part_count;
    uint8_t type; /* An EventType, or at most TYPE_UNKNOWN. */
    bool has_track, has_typed;
} EventHead;

/* Any other field that is not typed. */
typedef struct {
    /* For an annotation that is one named scalar, `value` or `bytes` is that scalar. */
    ProtoField field;
    union {
        Bytes whole; /* With its tag. */
        Bytes name;  /* Of such an annotation. NULL if it is interned. */
    };
    uint64_t name_iid;
    uint32_t text_hash; /* The strpool_hash of a name, a category or a scalar that is text. */
    uint8_t scalar;     /* The annotation's field that holds it, or else zero. */
} EventPart;

typedef VEC(EventPart) EventParts;

/* Whether only a schema can tell what the field holds. */
bool event_fields_is_typed(uint32_t field);

/* Appends to `parts`. Both results borrow from `event`, after which memory is readable up to
 * `limit`. */
void event_fields_read(Arena *arena, Bytes event, const uint8_t *limit, EventHead *head,
                       EventParts *parts);
