#include "import/perfetto/track_event/event_args.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>

#include "base/guard.h"
#include "codec/perfetto/track_fields.h"
#include "import/message.h"
#include "model/stats.h"

static const Stat stat_too_deep = {"track_event_args_too_deep", SEVERITY_DATA_LOSS,
                                   "arguments left out for nesting too deep or a key too long"};
static const Stat stat_undescribed = {"unknown_extension_fields", SEVERITY_INFO,
                                      "typed arguments that the trace does not describe"};

/* What to cut the keys back to. */
typedef struct {
    size_t key, flat_key;
} KeyMark;

#define NO_INDEX SIZE_MAX

EventArgs event_args_new(Arena *arena, Model *model)
{
    return (EventArgs){arena, model, .key = out_to_memory(arena), .flat_key = out_to_memory(arena)};
}

static void add_under(EventArgs *args, const char *key, Arg value)
{
    value.key = model_intern_cstring(args->model, key);
    VEC_PUSH(args->arena, &args->list, value);
}

static void leave(EventArgs *args, KeyMark mark)
{
    args->key->len = mark.key;
    args->flat_key->len = mark.flat_key;
    args->depth--;
}

/* Extends the keys by a name, an index or both. If that passes a limit it is undone, and false.
 * A name's own dots and brackets are replaced where `is_free_text`. */
static bool enter(EventArgs *args, Bytes name, bool is_free_text, size_t index, KeyMark *mark)
{
    *mark = (KeyMark){args->key->len, args->flat_key->len};
    if (args->depth++ >= EVENT_ARGS_MAX_DEPTH || mark->key + name.len > EVENT_ARGS_MAX_KEY) {
        stats_add(args->model, &stat_too_deep, 1);
        leave(args, *mark);
        return false;
    }
    if (name.ptr) {
        if (mark->key)
            out_byte(args->key, '.');
        uint8_t *copy = out_reserve(args->key, name.len);
        for (size_t i = 0; i < name.len; i++) {
            uint8_t byte = name.ptr[i];
            copy[i] = is_free_text && (byte == '.' || byte == '[' || byte == ']') ? '_' : byte;
        }
        args->key->len += name.len;
        out_write(args->flat_key, args->key->data + mark->key, args->key->len - mark->key);
    }
    if (index != NO_INDEX) {
        out_byte(args->key, '[');
        out_uint(args->key, index);
        out_byte(args->key, ']');
    }
    return true;
}

static void add_here(EventArgs *args, Arg value)
{
    value.key = model_intern(args->model, out_contents(args->key));
    if (args->flat_key->len != args->key->len)
        value.flat_key = model_intern(args->model, out_contents(args->flat_key));
    VEC_PUSH(args->arena, &args->list, value);
}

static Arg text_arg(const EventArgs *args, Bytes text)
{
    return arg_text(NO_STR, model_intern(args->model, text));
}

static Arg number_arg(ArgType type, uint64_t value)
{
    return (Arg){.type = type, .integer = (int64_t)value};
}

static void add_json(EventArgs *args, json_t *value)
{
    KeyMark mark;
    if (json_is_object(value)) {
        for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
            if (enter(args, bytes_of(json_object_iter_key(at)), false, NO_INDEX, &mark)) {
                add_json(args, json_object_iter_value(at));
                leave(args, mark);
            }
        }
    } else if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value) && enter(args, (Bytes){0}, false, i, &mark);
             i++) {
            add_json(args, json_array_get(value, i));
            leave(args, mark);
        }
    } else if (json_is_string(value)) {
        add_here(args, text_arg(args, (Bytes){(const uint8_t *)json_string_value(value),
                                              json_string_length(value)}));
    } else if (json_is_integer(value)) {
        add_here(args, arg_int(NO_STR, json_integer_value(value)));
    } else if (json_is_real(value)) {
        add_here(args, arg_real(NO_STR, json_real_value(value)));
    } else if (json_is_boolean(value)) {
        add_here(args, arg_bool(NO_STR, json_is_true(value)));
    }
}

static void release_json(void *value)
{
    json_decref(value);
}

/* Text that is not JSON after all is kept as text. */
static void add_json_text(EventArgs *args, Bytes text)
{
    Arena *scratch = arena_new(args->arena);
    errno = 0; /* jansson reports most failures to allocate as faults in the text. */
    json_t *value =
        json_loadb((const char *)text.ptr, text.len, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    bool ran_out = errno == ENOMEM;
    arena_on_free(scratch, release_json, value);
    if (ran_out && !value)
        guard_escape("out of memory");
    if (value)
        add_json(args, value);
    else
        add_here(args, text_arg(args, text));
    arena_free(scratch);
}

/* DebugAnnotation.NestedValue, which older writers use for dictionaries and arrays. */
static void add_nested(EventArgs *args, Bytes bytes)
{
    enum { KEYS = 2, VALUES = 3, ARRAY_ITEMS = 4, INTEGER = 5, REAL = 6, BOOLEAN = 7, TEXT = 8 };
    KeyMark mark;
    Bytes key, child;
    ProtoReader keys = proto_reader(bytes), values = keys, items = keys;
    while (message_next_bytes(&keys, KEYS, &key) && message_next_bytes(&values, VALUES, &child)) {
        if (enter(args, key, true, NO_INDEX, &mark)) {
            add_nested(args, child);
            leave(args, mark);
        }
    }
    for (size_t index = 0; message_next_bytes(&items, ARRAY_ITEMS, &child) &&
                           enter(args, (Bytes){0}, false, index, &mark);) {
        size_t before = args->list.len;
        add_nested(args, child);
        leave(args, mark);
        index += args->list.len > before;
    }
    Message value;
    message_read(&value, bytes);
    if (message_has(&value, BOOLEAN))
        add_here(args, arg_bool(NO_STR, message_uint(&value, BOOLEAN)));
    else if (message_has(&value, INTEGER))
        add_here(args, arg_int(NO_STR, message_int(&value, INTEGER)));
    else if (message_has(&value, REAL))
        add_here(args, arg_real(NO_STR, message_double(&value, REAL)));
    else if (message_has(&value, TEXT))
        add_here(args, text_arg(args, message_bytes(&value, TEXT)));
}

static Arg scalar_arg(const EventArgs *args, uint32_t field, uint64_t value, Bytes text)
{
    if (field == ANNOTATION_TEXT)
        value = model_intern(args->model, text).index;
    else if (field == ANNOTATION_TEXT_IID)
        value = sequence_text(args->sequence, args->model, INTERNED_STRINGS, value).index;
    return event_args_scalar(NO_STR, field, value);
}

/* False if the annotation holds no single value. */
static bool read_scalar(const EventArgs *args, const Message *annotation, Arg *value)
{
    static const uint8_t fields[] = {ANNOTATION_TEXT,    ANNOTATION_INT,  ANNOTATION_UINT,
                                     ANNOTATION_BOOL,    ANNOTATION_REAL, ANNOTATION_POINTER,
                                     ANNOTATION_TEXT_IID};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (message_has(annotation, fields[i])) {
            *value = scalar_arg(args, fields[i], message_uint(annotation, fields[i]),
                                message_bytes(annotation, fields[i]));
            return true;
        }
    }
    return false;
}

/* Text that is either in `field` or interned. A NULL pointer if it is neither. */
static Bytes text_or_interned(const EventArgs *args, const Message *message, uint32_t field,
                              uint32_t iid_field, uint32_t interned)
{
    const Interned *entry =
        message_has(message, iid_field)
            ? sequence_find(args->sequence, interned, message_uint(message, iid_field))
            : NULL;
    return entry ? proto_find(entry->message, ENTRY_TEXT).bytes : message_bytes(message, field);
}

static void add_message(EventArgs *args, const SchemaType *type, Bytes message,
                        bool (*is_wanted)(uint32_t));
static void add_named(EventArgs *args, Bytes annotation);

static void add_value(EventArgs *args, const Message *annotation, Bytes bytes)
{
    Arg scalar;
    Bytes child;
    KeyMark mark;
    if (message_has(annotation, ANNOTATION_ENTRIES)) {
        for (ProtoReader all = proto_reader(bytes);
             message_next_bytes(&all, ANNOTATION_ENTRIES, &child);)
            add_named(args, child);
    } else if (message_has(annotation, ANNOTATION_ITEMS)) {
        ProtoReader all = proto_reader(bytes);
        for (size_t index = 0; message_next_bytes(&all, ANNOTATION_ITEMS, &child) &&
                               enter(args, (Bytes){0}, false, index, &mark);) {
            size_t before = args->list.len;
            Message item;
            message_read(&item, child);
            add_value(args, &item, child);
            leave(args, mark);
            index += args->list.len > before;
        }
    } else if (read_scalar(args, annotation, &scalar)) {
        add_here(args, scalar);
    } else if (message_has(annotation, ANNOTATION_JSON)) {
        add_json_text(args, message_bytes(annotation, ANNOTATION_JSON));
    } else if (message_has(annotation, ANNOTATION_NESTED)) {
        add_nested(args, message_bytes(annotation, ANNOTATION_NESTED));
    } else if (message_has(annotation, ANNOTATION_TYPED) && !args->schema) {
        args->needs_schema = true;
    } else if (message_has(annotation, ANNOTATION_TYPED)) {
        Bytes name = text_or_interned(args, annotation, ANNOTATION_TYPE_NAME,
                                      ANNOTATION_TYPE_NAME_IID, INTERNED_TYPE_NAMES);
        add_message(args, proto_schema_type(args->schema, name),
                    message_bytes(annotation, ANNOTATION_TYPED), NULL);
    }
}

static void add_named(EventArgs *args, Bytes annotation)
{
    Message fields;
    message_read(&fields, annotation);
    Bytes name = text_or_interned(args, &fields, ANNOTATION_NAME, ANNOTATION_NAME_IID,
                                  INTERNED_ANNOTATION_NAMES);
    KeyMark mark;
    if (name.ptr && enter(args, name, true, NO_INDEX, &mark)) {
        add_value(args, &fields, annotation);
        leave(args, mark);
    }
}

StrId event_args_key_of_name(EventArgs *args, Bytes name)
{
    StrId key = NO_STR;
    KeyMark outer, inner;
    enter(args, BYTES("debug"), false, NO_INDEX, &outer);
    if (name.ptr && enter(args, name, true, NO_INDEX, &inner)) {
        key = model_intern(args->model, out_contents(args->key));
        leave(args, inner);
    }
    leave(args, outer);
    return key;
}

/* The name's entry remembers the key. */
StrId event_args_key_of_iid(EventArgs *args, const Sequence *sequence, uint64_t iid)
{
    Interned *name = sequence_find(sequence, INTERNED_ANNOTATION_NAMES, iid);
    if (name && UNLIKELY(!name->cached))
        name->cached =
            event_args_key_of_name(args, proto_find(name->message, ENTRY_TEXT).bytes).index;
    return (StrId){name ? (uint32_t)name->cached : 0};
}

static void add_annotation(EventArgs *args, Bytes annotation)
{
    ScalarAnnotation scalar;
    if (!event_fields_open_scalar(annotation, &scalar)) {
        KeyMark mark;
        enter(args, BYTES("debug"), false, NO_INDEX, &mark);
        add_named(args, annotation);
        leave(args, mark);
        return;
    }
    StrId key = scalar.name.ptr ? event_args_key_of_name(args, scalar.name)
                                : event_args_key_of_iid(args, args->sequence, scalar.name_iid);
    if (!key.index)
        return;
    Arg arg = scalar_arg(args, scalar.field, scalar.value, scalar.text);
    arg.key = key;
    VEC_PUSH(args->arena, &args->list, arg);
}

static Arg typed_number(const EventArgs *args, const SchemaMember *member, uint64_t bits)
{
    switch (member->type) {
    case WIRE_DOUBLE:
    case WIRE_FLOAT:
        return arg_real(NO_STR,
                        proto_real(&(ProtoField){.type = member->type == WIRE_FLOAT ? PROTO_FIXED32
                                                                                    : PROTO_FIXED64,
                                                 .value = bits}));
    case WIRE_INT32:
    case WIRE_SFIXED32:
        return arg_int(NO_STR, (int32_t)bits);
    case WIRE_INT64:
    case WIRE_SFIXED64:
        return arg_int(NO_STR, (int64_t)bits);
    case WIRE_SINT32:
    case WIRE_SINT64:
        return arg_int(NO_STR, proto_zigzag(bits));
    case WIRE_BOOL:
        return arg_bool(NO_STR, bits);
    case WIRE_ENUM: {
        const SchemaMember *value = proto_schema_member(member->target, (uint32_t)bits);
        char number[16];
        snprintf(number, sizeof number, "%d", (int32_t)bits);
        return text_arg(args, value ? value->name : bytes_of(number));
    }
    default:
        return number_arg(ARG_UINT, bits);
    }
}

static ProtoType item_type_of(DeclaredType type)
{
    if (type == WIRE_DOUBLE || type == WIRE_FIXED64 || type == WIRE_SFIXED64)
        return PROTO_FIXED64;
    return type == WIRE_FLOAT || type == WIRE_FIXED32 || type == WIRE_SFIXED32 ? PROTO_FIXED32
                                                                               : PROTO_VARINT;
}

/* `count` is how many values the field has had, if it is repeated. */
static void add_field(EventArgs *args, const SchemaMember *member, const ProtoField *field,
                      size_t *count)
{
    bool is_bytes =
        member->type == WIRE_MESSAGE || member->type == WIRE_STRING || member->type == WIRE_BYTES;
    if (member->target ==
        proto_schema_type(args->schema, BYTES(".perfetto.protos.DebugAnnotation"))) {
        add_named(args, field->bytes);
        return;
    }
    ProtoList list = proto_list(is_bytes ? &(ProtoField){0} : field, item_type_of(member->type));
    KeyMark mark;
    for (uint64_t bits;
         proto_list_next(&list, &bits) &&
         enter(args, member->name, false, member->is_repeated ? (*count)++ : NO_INDEX, &mark);) {
        if (member->type == WIRE_MESSAGE)
            add_message(args, member->target, field->bytes, NULL);
        else
            add_here(args,
                     is_bytes ? text_arg(args, field->bytes) : typed_number(args, member, bits));
        leave(args, mark);
    }
}

static void add_message(EventArgs *args, const SchemaType *type, Bytes message,
                        bool (*is_wanted)(uint32_t))
{
    /* Repeated fields whose numbers collide here would share a count, which only leaves gaps. */
    enum { COUNTS = 61 };
    size_t counts[COUNTS] = {0};
    if (message.len == 0 && args->key->len)
        add_here(args, (Arg){.type = ARG_NULL});
    ProtoReader reader = proto_reader(message);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (is_wanted && !is_wanted(field.number))
            continue;
        const SchemaMember *member = proto_schema_member(type, field.number);
        if (member)
            add_field(args, member, &field, &counts[field.number % COUNTS]);
        else
            stats_add(args->model, &stat_undescribed, 1);
    }
}

void event_args_add_fields(EventArgs *args, const Sequence *sequence, const SchemaType *type,
                           Bytes message, bool (*is_wanted)(uint32_t field))
{
    args->sequence = sequence;
    add_message(args, type, message, is_wanted);
}

/* An interned SourceLocation has all three args, even for fields it lacks. */
static void add_location(EventArgs *args, const char *prefix, Bytes location, bool is_interned)
{
    static const char *const names[] = {[LOCATION_FILE] = "file_name",
                                        [LOCATION_FUNCTION] = "function_name",
                                        [LOCATION_LINE] = "line_number"};
    Message fields;
    message_read(&fields, location);
    KeyMark outer, inner;
    enter(args, bytes_of(prefix), false, NO_INDEX, &outer);
    for (uint32_t field = LOCATION_FILE; field <= LOCATION_LINE; field++) {
        if (!is_interned && !message_has(&fields, field))
            continue;
        enter(args, bytes_of(names[field]), false, NO_INDEX, &inner);
        add_here(args, field == LOCATION_LINE
                           ? number_arg(ARG_UINT, message_uint(&fields, LOCATION_LINE))
                           : text_arg(args, message_bytes(&fields, field)));
        leave(args, inner);
    }
    leave(args, outer);
}

static void add_interned_location(EventArgs *args, const char *prefix, uint64_t iid)
{
    const Interned *location = sequence_find(args->sequence, INTERNED_SOURCE_LOCATIONS, iid);
    if (location)
        add_location(args, prefix, location->message, true);
}

static StrId correlation_of(const EventArgs *args, const ProtoField *field)
{
    if (field->number == EVENT_CORRELATION_IID)
        return sequence_text(args->sequence, args->model, INTERNED_CORRELATION_IDS, field->value);
    char number[32];
    snprintf(number, sizeof number, "tp:#%llu", (unsigned long long)field->value);
    return model_intern(args->model,
                        field->number == EVENT_CORRELATION ? bytes_of(number) : field->bytes);
}

void event_args_add_field(EventArgs *args, const Sequence *sequence, const ProtoField *field)
{
    enum { TASK_LOCATION = 1, LOG_LOCATION = 1, LOG_TEXT = 2 };
    args->sequence = sequence;
    if (field->number == EVENT_ANNOTATIONS) {
        add_annotation(args, field->bytes);
    } else if (field->number == EVENT_TASK) {
        add_interned_location(args, "task.posted_from",
                              proto_find(field->bytes, TASK_LOCATION).value);
    } else if (field->number == EVENT_LOCATION_IID) {
        add_interned_location(args, "source", field->value);
    } else if (field->number == EVENT_LOCATION) {
        add_location(args, "source_location", field->bytes, false);
    } else if (field->number == EVENT_LOG) {
        StrId text = sequence_text(sequence, args->model, INTERNED_LOG_TEXTS,
                                   proto_find(field->bytes, LOG_TEXT).value);
        add_under(args, "track_event.log_message.message", arg_text(NO_STR, text));
        add_interned_location(args, "track_event.log_message",
                              proto_find(field->bytes, LOG_LOCATION).value);
    } else if (field->number >= EVENT_CORRELATION && field->number <= EVENT_CORRELATION_IID) {
        add_under(args, "correlation_id", arg_text(NO_STR, correlation_of(args, field)));
    }
}

/* An annotation's key, cut at its outermost array. */
typedef struct {
    Bytes array, rest; /* `rest` starts at the closing bracket. */
    int64_t index;
} ArrayKey;

static bool cut_array_key(const Model *model, const Arg *arg, ArrayKey *cut)
{
    Bytes key = model_text(model, arg->key);
    if (str_same(arg->key, arg->flat_key) || !bytes_starts_with(key, "debug."))
        return false;
    size_t open = bytes_find_byte(key, '['), close = bytes_find_byte(key, ']');
    if (open >= close || close == BYTES_NOT_FOUND)
        return false;
    *cut = (ArrayKey){.array = bytes_take(key, open), .rest = bytes_skip(key, close)};
    return bytes_to_int(bytes_skip(bytes_take(key, close), open + 1), &cut->index);
}

ArgSetId event_args_join(EventArgs *args, ArgSetId begun, ArgSetId ended)
{
    Model *model = args->model;
    if (begun == NO_ROW)
        return ended;
    Arena *scratch = NULL;
    IntMap lengths = {0}; /* By the hash of an array's key. */
    Arg arg;
    ArrayKey cut;
    for (ArgReader reader = args_read(model, begun); args_next(&reader, &arg);) {
        if (!cut_array_key(model, &arg, &cut))
            continue;
        scratch = scratch ? scratch : arena_new(args->arena);
        uint64_t *length = intmap_slot(scratch, &lengths, hash_bytes(cut.array), NULL);
        *length = MAX_OF(*length, (uint64_t)cut.index + 1);
    }
    args->list.len = 0;
    for (ArgReader reader = args_read(model, ended); args_next(&reader, &arg);) {
        if (scratch && cut_array_key(model, &arg, &cut)) {
            out_bytes(args->key, cut.array);
            out_byte(args->key, '[');
            out_uint(args->key,
                     (uint64_t)cut.index + intmap_get(&lengths, hash_bytes(cut.array), 0));
            out_bytes(args->key, cut.rest);
            arg.key = model_intern(model, out_contents(args->key));
            args->key->len = 0;
        }
        VEC_PUSH(args->arena, &args->list, arg);
    }
    arena_free(scratch);
    return args_extend(model, begun, args->list.items, args->list.len);
}
