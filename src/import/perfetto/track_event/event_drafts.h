/* Reads track events as far as that needs nothing but their bytes, so any thread may do it.
 *
 * What depends on earlier packets is left in lists, one for each kind of question. The reader goes
 * through those in the order of the file and settles each entry in place. It need not look at the
 * events themselves. */
#pragma once

#include "import/perfetto/track_event/event_fields.h"
#include "import/perfetto/track_event/event_record.h"

/* One too many, so that the excess is counted. */
enum { DRAFT_MAX_EXTRA_VALUES = EVENT_MAX_COUNTERS + 1 };

/* An event's byte in `kinds` has its EventType, and says which lists have its next entry. */
enum { DRAFT_HAS_LABEL = 8, DRAFT_HAS_EXTRAS = 16 };

/* Iids, or zero. Once settled, the indexes of StrIds. */
typedef struct {
    uint64_t name, category;
} EventLabel;

/* For an event with more than a type and a label. */
typedef struct {
    size_t name, category; /* Inline ones: their places in `texts`, counted from 1. */
    size_t rest_start;
    uint32_t rest_size, arg_count, flow_count;
    uint8_t counter_count;
    bool has_track, args_wait_for_schema;
} EventExtras;

/* One of EVENT_ARG_FIELDS. */
typedef struct {
    /* For a scalar, `key` is its name's iid or place in `arg_names`, and once settled the index of
     * its key. An inline text's `value` is its place in `texts`. Anything else is an OpenField, and
     * once settled has `value` entries of `listed_args`, from `key` on. */
    uint64_t key, value;
    uint8_t scalar; /* The annotation's field that holds it, or else zero. */
    bool has_inline_name;
} ArgDraft;

typedef enum {
    COUNTER_THREAD_TIME,
    COUNTER_INSTRUCTIONS,
    COUNTER_NAMED,       /* `track` is a uuid. */
    COUNTER_OF_DEFAULTS, /* `track` is a place in the list of the writer's defaults. */
    COUNTER_OF_DEFAULT_TRACK,
    COUNTER_OF_NO_TRACK,
} CounterSource;

typedef struct {
    size_t event;
    union {
        struct {
            uint64_t track, bits;
        };
        EventCounter settled; /* Without a track if it is left out. */
    };
    uint8_t source;
    bool is_real, is_delta;
} CounterDraft;

/* A legacy event's time, which replaces its packet's. */
typedef struct {
    size_t event;
    uint64_t microseconds;
    bool is_delta;
} OwnTime;

/* A field that cannot be read without the writer's interned data. EVENT_CATEGORIES stands for all
 * of an event's categories, which are to be joined. */
typedef struct {
    ProtoField field;
    Bytes bytes; /* Of the event. */
    size_t event, extras;
    size_t target; /* In `labels` for categories, and otherwise in `args`. */
} OpenField;

enum { DRAFT_RECENT_TEXTS = 1024 };

/* Equal texts mostly share an entry. */
typedef struct {
    VEC(StrRequest) list;
    size_t first_readable; /* The bytes of earlier ones may be gone. */
    uint32_t recent[DRAFT_RECENT_TEXTS];
} DraftTexts;

/* All zeros but for its arena at first. It borrows from the events until they are settled. */
typedef struct {
    Arena *arena;
    /* For each event. A time is its packet's, until the reader has reason to change it. */
    VEC(int64_t) times;
    VEC(uint8_t) kinds;

    VEC(EventLabel) labels;
    VEC(EventExtras) extras;
    VEC(uint64_t) tracks; /* Uuids. Once settled, the numbers of their descriptors. */
    VEC(ArgDraft) args;
    VEC(CounterDraft) counters;
    VEC(EventFlow) flows;
    VEC(OwnTime) own_times;
    VEC(OpenField) open_fields;

    DraftTexts texts, arg_names;
    size_t interned_texts;
    VEC(uint8_t) rests; /* The fields that are left for the second pass. */
    ArgList listed_args;
} EventDrafts;

/* A place in each list. */
typedef struct {
    size_t events, labels, extras, tracks, args, counters, flows, own_times, open_fields;
} DraftMarks;

/* Neighbouring events of one writer. */
typedef struct {
    DraftMarks first, end;
    size_t size; /* The most that they take when packed. */
} DraftRun;

void event_drafts_clear(EventDrafts *drafts);
DraftMarks event_drafts_mark(const EventDrafts *drafts);
/* About how many bytes its lists hold. */
size_t event_drafts_size(const EventDrafts *drafts);

/* Moves `at` past the entries that an event's extras count. */
static inline void event_drafts_pass_extras(const EventDrafts *drafts, DraftMarks *at)
{
    const EventExtras *extras = &drafts->extras.items[at->extras++];
    at->tracks += extras->has_track;
    at->flows += extras->flow_count;
    at->args += extras->arg_count;
    at->counters += extras->counter_count;
}

/* Returns the most that the event takes when packed. After it, memory is readable up to `limit`. */
size_t event_drafts_add(EventDrafts *drafts, int64_t time, Bytes event, const uint8_t *limit);
/* For an event that is settled before the next is added. */
DraftRun event_drafts_add_lone(EventDrafts *drafts, int64_t time, Bytes event);

/* Leaves the whole event to the second pass. Returns how much more that may take when packed. */
size_t event_drafts_wait_for_schema(EventDrafts *drafts, size_t extras, Bytes event);
/* Gives an id to each entry of `texts` that has none yet. */
void event_drafts_intern_texts(EventDrafts *drafts, StrPool *strings);
