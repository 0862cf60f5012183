#include "import/xctrace/elements.h"

#include <stdio.h>

#include "base/intmap.h"
#include "base/out.h"
#include "base/units.h"
#include "import/xctrace/frames.h"
#include "import/xctrace/troubles.h"
#include "model/notes.h"
#include "model/stats.h"
#include "model/threads.h"

enum { MAX_DEPTH = 32, MAX_TEXT_LENGTH = 2 << 20, MAX_ID_GAP = 4096 };

static const Stat stat_unknown_references = {"xctrace_unknown_references", SEVERITY_ERROR,
                                             "references to elements that the export lacks"};

// clang-format off
#define ELEMENT_KINDS(X) \
    X(FRAME, "frame") X(ROW, "row") X(TIME, "sample-time") X(THREAD, "thread") \
    X(PROCESS, "process") X(CORE, "core") X(STATE, "thread-state") X(NANOSECONDS, "weight") \
    X(CYCLES, "cycle-weight") X(BACKTRACE, "backtrace") X(TAGGED, "tagged-backtrace") \
    X(BINARY, "binary") X(SOURCE, "source") X(PATH, "path") X(ADDRESSES, "text-addresses") \
    X(EVENTS, "pmc-event") X(TID, "tid") X(PID, "pid") X(SCHEMA, "schema") \
    X(START, "start-time") X(DURATION, "duration") X(HANG, "hang-type") X(STRING, "string")
// clang-format on

#define KIND_CONSTANT(kind, name) KIND_##kind,
#define KIND_NAME(kind, name) name,

typedef enum { KIND_OTHER, ELEMENT_KINDS(KIND_CONSTANT) KIND_COUNT } Kind;
static const char *const kind_names[KIND_COUNT] = {"", ELEMENT_KINDS(KIND_NAME)};

/* What an element stands for: a number, or a row of the model or of a list below. */
typedef struct {
    int64_t value;
    Kind kind;
} Meaning;

typedef struct {
    Kind kind;
    int64_t id, reference; /* Zero if absent. */
    /* Attributes that are needed at its end. */
    StrId label;
    uint64_t address;
    int64_t line;
    int64_t children[KIND_COUNT]; /* The last of each kind, or CELL_NULL. */
} Element;

typedef struct {
    size_t first, count;
} Fragment;

typedef enum {
    MEASURE_TIME,
    MEASURE_CYCLES,
    MEASURE_EVENTS,
    MEASURE_WAITING,
    MEASURE_COUNT
} Measure;

struct Elements {
    Arena *arena;
    Model *model;
    Threads *threads;
    XcFrames frames;
    StrPool *labels;

    Element open[MAX_DEPTH];
    size_t depth;
    Out *text;
    VEC(Meaning) meanings; /* By id. Ids count up from 1, so this has few gaps. */
    size_t defined;
    VEC(Meaning) sparse; /* Those whose ids are far larger than their number. */
    IntMap sparse_places;

    VEC(RowId) stack; /* Of the open backtrace, innermost first. */
    VEC(uint64_t) addresses;
    VEC(Fragment) fragments;
    RowId events[MEASURE_COUNT];
    XcTroubles troubles;
    bool in_profile, in_troubles, saw_profile;
    Measure table_measure;
    const char *other_table;
};

Elements *elements_new(Arena *arena, Model *model)
{
    Elements *elements = ARENA_NEW(arena, Elements);
    elements->arena = arena;
    elements->model = model;
    elements->threads = threads_new(arena, model);
    threads_treat_zero_as_ordinary(elements->threads); /* It is kernel_task. */
    elements->frames = (XcFrames){model, stacks_new(arena, model), NO_ROW};
    elements->labels = strpool_new(arena);
    elements->text = out_to_memory(arena);
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        elements->events[i] = NO_ROW;
    return elements;
}

bool elements_saw_profile(const Elements *elements)
{
    return elements->saw_profile;
}

const char *elements_other_table(const Elements *elements)
{
    return elements->other_table;
}

static void define(Elements *elements, int64_t id, Meaning meaning)
{
    if ((uint64_t)id < MAX_ID_GAP + 4 * (uint64_t)++elements->defined) {
        VEC_EXTEND_TO(elements->arena, &elements->meanings, (size_t)id + 1);
        elements->meanings.items[id] = meaning;
    } else {
        intmap_put(elements->arena, &elements->sparse_places, (uint64_t)id, elements->sparse.len);
        VEC_PUSH(elements->arena, &elements->sparse, meaning);
    }
}

static int64_t recall(Elements *elements, Kind kind, int64_t id)
{
    if ((uint64_t)id < elements->meanings.len && elements->meanings.items[id].kind == kind)
        return elements->meanings.items[id].value;
    const uint64_t *place = intmap_find(&elements->sparse_places, (uint64_t)id);
    if (place && elements->sparse.items[*place].kind == kind)
        return elements->sparse.items[*place].value;
    stats_add(elements->model, &stat_unknown_references, 1);
    notes_warn(elements->model, "the export refers to elements that it lacks, so some samples are "
                                "incomplete; export the table again, whole");
    return CELL_NULL;
}

static Bytes attribute(const char *const *attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return bytes_of(attributes[1]);
    return (Bytes){0};
}

static int64_t number_or(Bytes text, int64_t fallback)
{
    int64_t value;
    return bytes_to_int(bytes_trim(text), &value) ? value : fallback;
}

static uint64_t address_of(const char *const *attributes, const char *name)
{
    uint64_t address;
    return bytes_to_hex(attribute(attributes, name), &address) ? address : 0;
}

static void open_table(Elements *elements, Bytes schema)
{
    elements->table_measure = bytes_is(schema, "cpu-profile")        ? MEASURE_CYCLES
                              : bytes_is(schema, "counters-profile") ? MEASURE_EVENTS
                                                                     : MEASURE_TIME;
    elements->in_profile =
        elements->table_measure != MEASURE_TIME || bytes_is(schema, "time-profile");
    elements->in_troubles = bytes_is(schema, "potential-hangs") || bytes_is(schema, "hitches");
    elements->saw_profile |= elements->in_profile || elements->in_troubles;
    if (!elements->in_profile && !elements->in_troubles && !elements->other_table)
        elements->other_table = arena_cstring(elements->arena, schema);
}

static void read_attributes(Elements *elements, Element *element, const char *const *attributes)
{
    Bytes path;
    switch (element->kind) {
    case KIND_SCHEMA:
        open_table(elements, attribute(attributes, "name"));
        break;
    case KIND_FRAME:
        element->label = strpool_intern(elements->labels, attribute(attributes, "name"));
        element->address = address_of(attributes, "addr");
        break;
    case KIND_BINARY:
        path = attribute(attributes, "path");
        element->children[KIND_BINARY] =
            xc_frames_binary(&elements->frames, path.len ? path : attribute(attributes, "name"),
                             attribute(attributes, "UUID"), address_of(attributes, "load-addr"));
        break;
    case KIND_SOURCE:
        element->line = number_or(attribute(attributes, "line"), 0);
        break;
    case KIND_BACKTRACE:
    case KIND_THREAD:
    case KIND_PROCESS:
        element->label = strpool_intern(elements->labels, attribute(attributes, "fmt"));
        break;
    default:
        break;
    }
}

bool elements_open(Elements *elements, const char *name, const char *const *attributes)
{
    if (elements->depth == MAX_DEPTH)
        return false;
    Element *element = &elements->open[elements->depth++];
    element->kind = KIND_OTHER;
    for (Kind kind = KIND_OTHER + 1; kind < KIND_COUNT && element->kind == KIND_OTHER; kind++)
        if (name[0] == kind_names[kind][0] && strcmp(name, kind_names[kind]) == 0)
            element->kind = kind;
    element->reference = number_or(attribute(attributes, "ref"), 0);
    elements->text->len = 0;
    if (element->reference != 0)
        return true;

    element->id = number_or(attribute(attributes, "id"), 0);
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        element->children[kind] = CELL_NULL;
    if (element->kind == KIND_BACKTRACE)
        elements->stack.len = 0;
    read_attributes(elements, element, attributes);
    return true;
}

void elements_add_text(Elements *elements, Bytes text)
{
    out_bytes(elements->text, bytes_take(text, MAX_TEXT_LENGTH - elements->text->len));
}

static RowId child_row(const Element *element, Kind kind)
{
    return cell_to_ref(element->children[kind]);
}

static size_t find_last(Bytes text, const char *needle)
{
    for (size_t at = text.len; at-- > 0;)
        if (bytes_starts_with(bytes_skip(text, at), needle))
            return at;
    return BYTES_NOT_FOUND;
}

/* Its label is "NAME (PID)". */
static int64_t close_process(Elements *elements, const Element *element)
{
    if (element->children[KIND_PID] == CELL_NULL)
        return CELL_NULL;
    Bytes label = strpool_get(elements->labels, element->label);
    Upid upid = threads_get_process(elements->threads, element->children[KIND_PID]);
    StrId name = model_intern(elements->model, bytes_take(label, find_last(label, " (")));
    threads_set_process_name(elements->threads, upid, name, PROCESS_NAME_SYSTEM);
    return upid;
}

/* Its label is "NAME 0xTID (PROCESS, pid: PID)", in later versions with the tid in brackets. */
static int64_t close_thread(Elements *elements, const Element *element)
{
    int64_t tid = element->children[KIND_TID];
    Upid upid = child_row(element, KIND_PROCESS);
    if (tid == CELL_NULL)
        return CELL_NULL;
    Utid utid = upid == NO_ROW
                    ? threads_get(elements->threads, tid)
                    : threads_get_in(elements->threads, tid, process_pid(elements->model, upid));
    char hex[sizeof "0x0123456789abcdef"];
    snprintf(hex, sizeof hex, "0x%llx", (unsigned long long)tid);
    Bytes label = strpool_get(elements->labels, element->label);
    Bytes name = bytes_take(label, find_last(label, hex));
    name = bytes_trim(bytes_take(name, name.len - bytes_ends_with(name, "(")));
    if (name.len > 0)
        threads_set_name(elements->threads, utid, model_intern(elements->model, name),
                         THREAD_NAME_FIXED);
    return utid;
}

static int64_t close_frame(Elements *elements, const Element *element)
{
    XcFrame frame = {strpool_get(elements->labels, element->label), element->address,
                     child_row(element, KIND_BINARY)};
    int64_t source = element->children[KIND_SOURCE];
    if (source != CELL_NULL) {
        frame.file = (StrId){(uint32_t)source};
        frame.line = source >> 32;
    }
    return xc_frames_add(&elements->frames, &frame);
}

/* Before Xcode 14.3 a stack is lists of decimal addresses, and may end with a zero. */
static int64_t close_addresses(Elements *elements)
{
    Fragment fragment = {.first = elements->addresses.len};
    Bytes text = out_contents(elements->text);
    for (Bytes word; (word = bytes_cut_word(&text)).len > 0;) {
        uint64_t address = strtoull((const char *)word.ptr, NULL, 10);
        if (address != 0)
            VEC_PUSH(elements->arena, &elements->addresses, address);
    }
    fragment.count = elements->addresses.len - fragment.first;
    VEC_PUSH(elements->arena, &elements->fragments, fragment);
    return (int64_t)elements->fragments.len - 1;
}

/* Only the innermost frame has a name then, in the label: "NAME ← (8 other frames)". */
static void add_fragment(Elements *elements, const Element *backtrace, Fragment fragment)
{
    Bytes label = strpool_get(elements->labels, backtrace->label);
    for (size_t i = 0; i < fragment.count && elements->stack.len < STACKS_MAX_DEPTH; i++) {
        XcFrame frame = {.address = elements->addresses.items[fragment.first + i],
                         .mapping = NO_ROW};
        if (elements->stack.len == 0)
            frame.name = bytes_take(label, find_last(label, " \u2190 ("));
        RowId id = xc_frames_add(&elements->frames, &frame);
        VEC_PUSH(elements->arena, &elements->stack, id);
    }
}

static int64_t close_backtrace(Elements *elements)
{
    RowId callsite = NO_ROW;
    while (elements->stack.len > 0)
        callsite = stacks_callsite(elements->frames.stacks, callsite,
                                   elements->stack.items[--elements->stack.len]);
    return cell_from_ref(callsite);
}

static RowId event_of(Elements *elements, Measure measure)
{
    static const struct {
        const char *name;
        Unit unit;
        EventKind kind;
    } events[MEASURE_COUNT] = {
        [MEASURE_TIME] = {"cpu-clock", UNIT_NS, EVENT_ON_CPU},
        [MEASURE_CYCLES] = {"cpu-cycles", UNIT_COUNT, EVENT_ON_CPU},
        [MEASURE_EVENTS] = {"pmc-event", UNIT_COUNT, EVENT_OTHER},
        [MEASURE_WAITING] = {"off-cpu", UNIT_NS, EVENT_OFF_CPU},
    };
    Model *model = elements->model;
    if (elements->events[measure] == NO_ROW) {
        PerfEventRow row = perf_event_blank();
        row.name = model_intern_cstring(model, events[measure].name);
        row.unit = model_intern_cstring(model, units_name(events[measure].unit));
        row.kind = events[measure].kind;
        row.has_stacks = 1;
        elements->events[measure] = perf_event_append(model, &row);
    }
    return elements->events[measure];
}

static void close_row(Elements *elements, const Element *row)
{
    const int64_t *cells = row->children;
    bool is_waiting = cells[KIND_STATE] == false;
    Measure measure = cells[KIND_CYCLES] != CELL_NULL        ? MEASURE_CYCLES
                      : cells[KIND_NANOSECONDS] == CELL_NULL ? elements->table_measure
                      : is_waiting                           ? MEASURE_WAITING
                                                             : MEASURE_TIME;
    Kind weight = measure == MEASURE_CYCLES   ? KIND_CYCLES
                  : measure == MEASURE_EVENTS ? KIND_EVENTS
                                              : KIND_NANOSECONDS;
    PerfSampleRow sample = perf_sample_blank();
    sample.ts = MAX_OF(cells[KIND_TIME], 0);
    sample.utid = child_row(row, KIND_THREAD);
    if (sample.utid == NO_ROW)
        sample.utid = threads_get(elements->threads, 0);
    sample.cpu = cells[KIND_CORE];
    sample.callsite_id =
        child_row(row, cells[KIND_TAGGED] != CELL_NULL ? KIND_TAGGED : KIND_BACKTRACE);
    sample.perf_session_id = event_of(elements, measure);
    sample.weight = MAX_OF(cells[weight], 0);
    sample.samples = 1;
    perf_sample_append(elements->model, &sample);
}

/* A hitch's last string is what may have caused it, unless that is missing and it is the id. */
static void close_trouble(Elements *elements, const Element *row)
{
    const int64_t *cells = row->children;
    XcTrouble trouble = {.ts = cells[KIND_START],
                         .dur = cells[KIND_DURATION],
                         .upid = child_row(row, KIND_PROCESS),
                         .is_hang = cells[KIND_HANG] != CELL_NULL};
    trouble.name = cell_to_text(cells[trouble.is_hang ? KIND_HANG : KIND_STRING]);
    Bytes name = model_text(elements->model, trouble.name);
    if (name.len == 0 || bytes_starts_with(name, "0x"))
        trouble.name = model_intern_cstring(elements->model, trouble.is_hang ? "Hang" : "Hitch");
    if (trouble.upid == NO_ROW)
        trouble.upid = threads_get_process(elements->threads, 0);
    if (trouble.ts >= 0 && trouble.dur >= 0)
        VEC_PUSH(elements->arena, &elements->troubles, trouble);
}

void elements_finish(Elements *elements)
{
    xc_troubles_store(elements->arena, elements->model, &elements->troubles);
}

static int64_t evaluate(Elements *elements, const Element *element)
{
    Bytes text = out_contents(elements->text);
    switch (element->kind) {
    case KIND_ROW:
        if (elements->in_profile)
            close_row(elements, element);
        else if (elements->in_troubles)
            close_trouble(elements, element);
        return CELL_NULL;
    case KIND_THREAD:
        return close_thread(elements, element);
    case KIND_PROCESS:
        return close_process(elements, element);
    case KIND_STATE:
        return bytes_is(bytes_trim(text), "Running");
    case KIND_BACKTRACE:
        return close_backtrace(elements);
    case KIND_TAGGED:
        return elements->stack.len ? close_backtrace(elements) : element->children[KIND_BACKTRACE];
    case KIND_FRAME:
        return close_frame(elements, element);
    case KIND_BINARY:
        return element->children[KIND_BINARY];
    case KIND_SOURCE:
        return (int64_t)intmap_pair((uint32_t)element->line & INT32_MAX,
                                    cell_to_text(element->children[KIND_PATH]).index);
    case KIND_PATH:
    case KIND_HANG:
    case KIND_STRING:
        return model_intern(elements->model, text).index;
    case KIND_ADDRESSES:
        return close_addresses(elements);
    default:
        return number_or(text, CELL_NULL);
    }
}

void elements_close(Elements *elements)
{
    const Element *element = &elements->open[--elements->depth];
    if (element->kind == KIND_OTHER || elements->depth == 0)
        return;
    int64_t value = element->reference ? recall(elements, element->kind, element->reference)
                                       : evaluate(elements, element);
    if (!element->reference && element->id > 0)
        define(elements, element->id, (Meaning){value, element->kind});

    Element *parent = &elements->open[elements->depth - 1];
    if (value == CELL_NULL || parent->reference)
        return;
    if (element->kind == KIND_FRAME && elements->stack.len < STACKS_MAX_DEPTH)
        VEC_PUSH(elements->arena, &elements->stack, (RowId)value);
    if (element->kind == KIND_ADDRESSES && parent->kind == KIND_BACKTRACE)
        add_fragment(elements, parent, elements->fragments.items[value]);
    parent->children[element->kind] = value;
}
