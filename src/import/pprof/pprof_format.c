/* pprof's protobuf profiles. Their parts refer to each other and come in any order, so the file
 * is walked once for each kind. Each type of value becomes an event. */
#include "base/clock.h"
#include "base/intmap.h"
#include "base/units.h"
#include "codec/pprof_fields.h"
#include "codec/proto.h"
#include "import/format.h"
#include "import/message.h"
#include "model/attributes.h"
#include "model/notes.h"
#include "model/sampled_event.h"
#include "model/stacks.h"
#include "model/threads.h"

enum { MOST_TYPES = 256, MOST_NUMBERS = 8 };

typedef struct {
    Bytes name, unit;
    RowId event;          /* NO_ROW for the type that counts samples. */
    RowId decrease_event; /* For its negative values. NO_ROW until there is one. */
    int64_t scale;
} ValueColumn;

typedef struct {
    Arena *arena;
    Model *model;
    Threads *threads;
    Stacks *stacks;
    VEC(Bytes) strings;
    VEC(ValueColumn) columns;
    IntMap mappings;  /* By id: a row. */
    IntMap functions; /* By id: a pair of StrIds, the name and the file. */
    IntMap locations; /* By id: where its frames start in `location_frames`, and their number. */
    VEC(RowId) location_frames;
    VEC(RowId) stack;
} Pprof;

/* A message's numeric fields, by their numbers. */
typedef struct {
    uint64_t of[MOST_NUMBERS];
} Numbers;

static Numbers numbers_in(Bytes message)
{
    Numbers numbers = {0};
    ProtoReader reader = proto_reader(message);
    for (ProtoField field; proto_next(&reader, &field);)
        if (field.number < MOST_NUMBERS)
            numbers.of[field.number] = field.value;
    return numbers;
}

static Bytes string_at(const Pprof *pprof, uint64_t index)
{
    return index < pprof->strings.len ? pprof->strings.items[index] : (Bytes){0};
}

static StrId intern_string(const Pprof *pprof, uint64_t index)
{
    Bytes text = string_at(pprof, index);
    return text.len ? model_intern(pprof->model, text) : NO_STR;
}

static void read_string(Pprof *pprof, Bytes text)
{
    VEC_PUSH(pprof->arena, &pprof->strings, text);
}

static void read_type(Pprof *pprof, Bytes message)
{
    Numbers type = numbers_in(message);
    ValueColumn column = {.name = string_at(pprof, type.of[PPROF_TYPE_NAME]),
                          .unit = string_at(pprof, type.of[PPROF_TYPE_UNIT]),
                          .event = NO_ROW,
                          .decrease_event = NO_ROW,
                          .scale = 1};
    if (pprof->columns.len < MOST_TYPES)
        VEC_PUSH(pprof->arena, &pprof->columns, column);
}

static void add_event(Model *model, ValueColumn *column)
{
    static const struct {
        const char *name;
        Unit unit;
        int64_t scale;
    } units[] = {
        {"nanoseconds", UNIT_NS, 1},          {"ns", UNIT_NS, 1},
        {"microseconds", UNIT_NS, NS_PER_US}, {"milliseconds", UNIT_NS, NS_PER_MS},
        {"seconds", UNIT_NS, NS_PER_SECOND},  {"bytes", UNIT_BYTES, 1},
        {"kilobytes", UNIT_BYTES, 1 << 10},   {"megabytes", UNIT_BYTES, 1 << 20},
    };
    Unit unit = UNIT_COUNT;
    for (size_t index = 0; index < COUNT_OF(units); index++) {
        if (bytes_is_ignoring_case(column->unit, units[index].name)) {
            unit = units[index].unit;
            column->scale = units[index].scale;
        }
    }
    column->event =
        sampled_event_get(model, column->name.len ? column->name : BYTES("samples"), unit);
    if (bytes_is(column->name, "cpu"))
        perf_event_set_kind(model, column->event, EVENT_ON_CPU);
}

/* The type that pprof would show, the named one or else the last, becomes the first event. */
static void add_events(Pprof *pprof, Bytes default_name)
{
    ValueColumn *columns = pprof->columns.items;
    size_t count = pprof->columns.len;
    size_t first =
        count > 1 && (bytes_is(columns[0].name, "samples") || bytes_is(columns[0].name, "sample"));
    size_t shown = count - 1;
    for (size_t index = first; index < count; index++)
        if (default_name.len && bytes_equal(columns[index].name, default_name))
            shown = index;
    add_event(pprof->model, &columns[shown]);
    for (size_t index = first; index < count; index++)
        if (index != shown)
            add_event(pprof->model, &columns[index]);
}

static void read_mapping(Pprof *pprof, Bytes message)
{
    Numbers mapping = numbers_in(message);
    Bytes path = string_at(pprof, mapping.of[PPROF_MAPPING_PATH]);
    MappingRow row = stack_profile_mapping_blank();
    row.name = model_intern(pprof->model, path.len ? path : BYTES("[unknown]"));
    row.build_id = model_intern(pprof->model, string_at(pprof, mapping.of[PPROF_MAPPING_BUILD_ID]));
    row.start = (int64_t)mapping.of[PPROF_MAPPING_START];
    row.end = (int64_t)mapping.of[PPROF_MAPPING_END];
    row.exact_offset = (int64_t)mapping.of[PPROF_MAPPING_OFFSET];
    row.kind = stacks_guess_kind(path);
    bool has_addresses = path.len && row.end != 0 && row.kind == MAPPING_NATIVE;
    row.address_kind = has_addresses ? ADDRESS_FILE_OFFSET : ADDRESS_NONE;
    intmap_put(pprof->arena, &pprof->mappings, mapping.of[PPROF_ID],
               stacks_mapping(pprof->stacks, &row));
}

static void read_function(Pprof *pprof, Bytes message)
{
    Numbers function = numbers_in(message);
    StrId name = intern_string(pprof, function.of[PPROF_FUNCTION_NAME]);
    if (!name.index)
        name = intern_string(pprof, function.of[PPROF_FUNCTION_SYSTEM_NAME]);
    StrId file = intern_string(pprof, function.of[PPROF_FUNCTION_FILE]);
    intmap_put(pprof->arena, &pprof->functions, function.of[PPROF_ID],
               intmap_pair(name.index, file.index));
}

static void add_frame(Pprof *pprof, const Numbers *location, Numbers line)
{
    Model *model = pprof->model;
    uint64_t function = intmap_get(&pprof->functions, line.of[PPROF_LINE_FUNCTION], 0);
    StrId name = {(uint32_t)(function >> 32)};
    StrId file = {(uint32_t)function};
    uint64_t address = location->of[PPROF_LOCATION_ADDRESS];
    RowId mapping =
        (RowId)intmap_get(&pprof->mappings, location->of[PPROF_LOCATION_MAPPING], NO_ROW);
    if (mapping == NO_ROW) /* Interpreters have source files in place of libraries. */
        mapping = stacks_named_mapping(pprof->stacks,
                                       file.index ? model_text(model, file) : BYTES("[unknown]"),
                                       MAPPING_NATIVE);
    else if (stack_profile_mapping_address_kind(model, mapping) == ADDRESS_FILE_OFFSET)
        address += (uint64_t)wrapping_sub(stack_profile_mapping_exact_offset(model, mapping),
                                          stack_profile_mapping_start(model, mapping));

    /* Without addresses, only the line tells two places in a function apart. */
    int64_t number = (int64_t)line.of[PPROF_LINE_NUMBER];
    if (name.index && location->of[PPROF_LOCATION_ADDRESS] == 0 &&
        stack_profile_mapping_address_kind(model, mapping) == ADDRESS_NONE)
        address = (uint64_t)number;
    RowId frame = stacks_frame(pprof->stacks, mapping, address, name);
    if (name.index && file.index && stack_profile_frame_symbol_set_id(model, frame) == NO_ROW) {
        SymbolRow symbol = {stack_profile_symbol_row_count(model), name, file,
                            number > 0 ? number : CELL_NULL, 0};
        stack_profile_frame_set_symbol_set_id(model, frame,
                                              stack_profile_symbol_append(model, &symbol));
    }
    VEC_PUSH(pprof->arena, &pprof->location_frames, frame);
}

/* A location has a line for each function that was inlined there, innermost first. */
static void read_location(Pprof *pprof, Bytes message)
{
    Numbers location = numbers_in(message);
    size_t start = pprof->location_frames.len;
    ProtoReader reader = proto_reader(message);
    for (ProtoField field; proto_next(&reader, &field);)
        if (field.number == PPROF_LOCATION_LINE)
            add_frame(pprof, &location, numbers_in(field.bytes));
    if (pprof->location_frames.len == start)
        add_frame(pprof, &location, (Numbers){0});
    intmap_put(pprof->arena, &pprof->locations, location.of[PPROF_ID],
               intmap_pair((uint32_t)start, (uint32_t)(pprof->location_frames.len - start)));
}

typedef struct {
    int64_t pid, tid;
    StrId process, thread;
} Owner;

static void read_label(const Pprof *pprof, Bytes message, Owner *owner)
{
    Numbers label = numbers_in(message);
    Bytes key = string_at(pprof, label.of[PPROF_LABEL_KEY]);
    int64_t number;
    if (!bytes_to_int(string_at(pprof, label.of[PPROF_LABEL_TEXT]), &number))
        number = (int64_t)label.of[PPROF_LABEL_NUMBER];
    if (bytes_is(key, "pid"))
        owner->pid = number;
    else if (bytes_is(key, "tid") || bytes_is(key, "thread id") || bytes_is(key, "thread_id"))
        owner->tid = number;
    else if (bytes_is(key, "thread") || bytes_is(key, "thread name") ||
             bytes_is(key, "thread_name"))
        owner->thread = intern_string(pprof, label.of[PPROF_LABEL_TEXT]);
    else if (bytes_is(key, "process") || bytes_is(key, "comm"))
        owner->process = intern_string(pprof, label.of[PPROF_LABEL_TEXT]);
}

static void push_location(Pprof *pprof, uint64_t id)
{
    uint64_t span = intmap_get(&pprof->locations, id, 0);
    for (uint32_t at = 0; at < (uint32_t)span && pprof->stack.len < STACKS_MAX_DEPTH; at++)
        VEC_PUSH(pprof->arena, &pprof->stack, pprof->location_frames.items[(span >> 32) + at]);
}

/* A difference of two profiles has negative values, which a weight cannot be. */
static RowId decrease_event(Pprof *pprof, ValueColumn *column)
{
    if (column->decrease_event != NO_ROW)
        return column->decrease_event;
    Model *model = pprof->model;
    const char *own = model_cstring(model, perf_event_name(model, column->event));
    const char *name = arena_printf(pprof->arena, "%s-decrease", own);
    ValueColumn negated = {.name = bytes_of(name), .unit = column->unit};
    add_event(model, &negated);
    notes_warn(model, "this is a difference of two profiles: %s holds what rose, and %s what fell",
               own, name);
    return column->decrease_event = negated.event;
}

static void add_samples(Pprof *pprof, Owner owner, const int64_t *values, size_t count)
{
    Threads *threads = pprof->threads;
    PerfSampleRow row = perf_sample_blank();
    row.utid = threads_get_in(threads, owner.tid ? owner.tid : owner.pid, owner.pid);
    row.comm = owner.thread.index ? owner.thread : owner.process;
    if (owner.tid)
        threads_set_name(threads, row.utid, owner.thread, THREAD_NAME_OTHER);
    if (owner.pid)
        threads_set_process_name(threads, threads_get_process(threads, owner.pid), owner.process,
                                 PROCESS_NAME_OTHER);
    row.callsite_id = stacks_path(pprof->stacks, pprof->stack.items, pprof->stack.len);
    row.samples = 1;
    for (size_t index = 0; index < count; index++) {
        ValueColumn *column = &pprof->columns.items[index];
        int64_t size = values[index] < 0 ? wrapping_sub(0, values[index]) : values[index];
        if (size <= 0 || __builtin_mul_overflow(size, column->scale, &row.weight))
            continue;
        if (column->event == NO_ROW || bytes_is(column->name, "samples"))
            row.samples = size;
        if (column->event == NO_ROW)
            continue;
        row.perf_session_id = values[index] < 0 ? decrease_event(pprof, column) : column->event;
        perf_sample_append(pprof->model, &row);
    }
}

static void read_sample(Pprof *pprof, Bytes message)
{
    Owner owner = {0};
    int64_t values[MOST_TYPES];
    size_t count = 0;
    pprof->stack.len = 0;
    ProtoReader reader = proto_reader(message);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number == PPROF_SAMPLE_LABEL) {
            read_label(pprof, field.bytes, &owner);
            continue;
        }
        uint64_t value;
        for (ProtoList list = proto_list(&field, PROTO_VARINT); proto_list_next(&list, &value);) {
            if (field.number == PPROF_SAMPLE_LOCATION)
                push_location(pprof, value);
            else if (field.number == PPROF_SAMPLE_VALUE && count < pprof->columns.len)
                values[count++] = (int64_t)value;
        }
    }
    add_samples(pprof, owner, values, count);
}

/* False if the file ends in the middle of a field. */
static bool read_each(Pprof *pprof, Bytes file, uint32_t number, void (*read)(Pprof *, Bytes))
{
    ProtoReader reader = proto_reader(file);
    for (ProtoField field; proto_next(&reader, &field);)
        if (field.number == number)
            read(pprof, field.bytes);
    return !reader.failed;
}

static void read_comments(Pprof *pprof, Bytes file)
{
    uint64_t index;
    for (MessageInts all = message_ints(file, PPROF_COMMENT); message_next_int(&all, &index);)
        attributes_read_comment(pprof->model, string_at(pprof, index));
}

static bool read_profile(Pprof *pprof, Bytes file, Error *err)
{
    if (!read_each(pprof, file, PPROF_STRING, read_string) || pprof->strings.len == 0) {
        notes_warn_cut_short(
            pprof->model,
            "the profile is truncated or damaged, so samples and names may be missing");
    }
    read_each(pprof, file, PPROF_SAMPLE_TYPE, read_type);
    if (pprof->columns.len == 0)
        return error_set(err, ERROR_CORRUPT,
                         "the profile does not say what its values are\nCopy it again.");
    add_events(pprof, string_at(pprof, proto_find(file, PPROF_DEFAULT_TYPE).value));
    read_each(pprof, file, PPROF_MAPPING, read_mapping);
    read_each(pprof, file, PPROF_FUNCTION, read_function);
    read_each(pprof, file, PPROF_LOCATION, read_location);
    read_each(pprof, file, PPROF_SAMPLE, read_sample);
    read_comments(pprof, file);
    return true;
}

/* Joined profiles parse as one, but each numbers its own strings from an empty one. The next
 * profile starts with the field that this one did, and has types of its own. */
static size_t first_profile_size(Bytes file)
{
    ProtoReader reader = proto_reader(file);
    uint32_t first = 0, last = 0;
    size_t at = 0, boundary = 0;
    bool has_strings = false, has_types = false, restarts = false, repeats_types = false;
    for (ProtoField field; proto_next(&reader, &field); at = (size_t)(reader.at - file.ptr)) {
        bool is_empty_string = field.number == PPROF_STRING && field.bytes.len == 0;
        first = first ? first : field.number;
        bool opens =
            first == PPROF_STRING ? is_empty_string : field.number == first && last != first;
        if (opens && has_strings && has_types && !restarts) {
            boundary = at;
            repeats_types = false;
        }
        restarts |= boundary && is_empty_string;
        repeats_types |= boundary && field.number == PPROF_SAMPLE_TYPE;
        if (restarts && repeats_types)
            return boundary;
        has_strings |= is_empty_string;
        has_types |= field.number == PPROF_SAMPLE_TYPE;
        last = field.number;
    }
    return file.len;
}

static bool read_pprof(Import *import, Error *err)
{
    Bytes file;
    if (!input_map(import->scratch, &import->input, &file, err))
        return false;
    Threads *threads = threads_new(import->scratch, import->model);
    Stacks *stacks = stacks_new(import->scratch, import->model);
    threads_treat_zero_as_ordinary(threads);
    for (bool ok = true; ok;) {
        Pprof pprof = {.arena = arena_new(import->scratch),
                       .model = import->model,
                       .threads = threads,
                       .stacks = stacks};
        size_t size = first_profile_size(file);
        ok = read_profile(&pprof, bytes_take(file, size), err);
        arena_free(pprof.arena);
        file = bytes_skip(file, size);
        if (ok && file.len == 0)
            return true;
    }
    return false;
}

static bool is_plausible(const ProtoField *field)
{
    if (field->number == PPROF_SAMPLE_TYPE || field->number == PPROF_PERIOD_TYPE) {
        ProtoReader reader = proto_reader(field->bytes);
        for (ProtoField part; proto_next(&reader, &part);)
            if (part.type != PROTO_VARINT || part.number > PPROF_TYPE_UNIT + 1)
                return false;
        return field->type == PROTO_BYTES && !reader.failed;
    }
    if (field->number <= PPROF_STRING)
        return field->number > 0 && field->type == PROTO_BYTES;
    return field->number <= PPROF_DOC_URL &&
           (field->type == PROTO_VARINT || field->number == PPROF_COMMENT);
}

/* There is no magic number, but little else parses as several kinds of pprof's fields. */
static Match match_pprof(Bytes head)
{
    enum { ENOUGH_FIELDS = 100 };
    size_t count = 0;
    bool has_type = false, has_table = false;
    ProtoReader reader = proto_reader(head);
    for (ProtoField field; proto_next(&reader, &field); count++) {
        if (!is_plausible(&field))
            return MATCH_NONE;
        has_type |= field.number == PPROF_SAMPLE_TYPE;
        has_table |= field.number >= PPROF_SAMPLE && field.number <= PPROF_STRING;
    }
    return has_table && (has_type || count >= ENOUGH_FIELDS) ? MATCH_LIKELY : MATCH_NONE;
}

const Format pprof_format = {
    .name = "pprof",
    .title = "pprof profile",
    .match = match_pprof,
    .read = read_pprof,
};
