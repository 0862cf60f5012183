/* Applies the obfuscation maps inside a trace. Each is for one package, since two apps may both
 * have a class "a"; code whose package is unknown takes whichever map has its name. */
#include "import/message.h"
#include "import/perfetto/heap/heap_packets.h"
#include "model/heap_names.h"

#define EVERY_PACKAGE "*" /* Stands for the package of a map that names none. */

enum { MAPPING_PACKAGE = 1, MAPPING_CLASSES = 3 };
enum { NAME_OBFUSCATED = 1, NAME_ORIGINAL, CLASS_FIELDS, CLASS_METHODS };
enum { METHOD_FIRST_LINE = 3, METHOD_LAST_LINE, METHOD_SOURCE_FIRST, METHOD_SOURCE_LAST };
enum { MAX_NAME_LENGTH = 2048 };

typedef enum { NAME_OF_CLASS = 'c', NAME_OF_FIELD = 'f', NAME_OF_METHOD = 'm' } NameKind;

/* Some lines of an obfuscated method. Of those that cover one line, each was inlined into the next.
 */
typedef struct {
    StrId original;
    uint32_t first, last;
    int64_t source_first, source_last; /* CELL_NULL if not given. */
} LineRange;

typedef struct {
    Bytes name;
    VEC(LineRange) lines;
} Original;

typedef struct {
    Arena *arena;
    Model *model;
    Out *key, *text;
    StrPool *keys;
    VEC(Original) originals; /* By key. */
    Upid *process_of_class;  /* One more than it. */
    IntMap package_of_appid; /* Strings' ids. */
} Names;

static Bytes make_key(const Names *names, NameKind kind, Bytes package, Bytes name)
{
    names->key->len = 0;
    out_byte(names->key, (uint8_t)kind);
    out_bytes(names->key, bytes_take(package, MAX_NAME_LENGTH));
    out_byte(names->key, '\0');
    out_bytes(names->key, name);
    return out_contents(names->key);
}

/* Empty if there is none. */
static Original look_up(const Names *names, NameKind kind, Bytes package, Bytes name)
{
    StrId key = strpool_find(names->keys, make_key(names, kind, package, name));
    if (!key.index)
        key = strpool_find(names->keys, make_key(names, kind, BYTES(EVERY_PACKAGE), name));
    return key.index ? names->originals.items[key.index] : (Original){0};
}

/* "A | B | C", in order and each once. */
static Bytes add_choice(Arena *arena, Bytes choices, Bytes name)
{
    for (Bytes rest = choices; rest.len > 0;) {
        Bytes before = bytes_take(choices, choices.len - rest.len), after = rest;
        int order = bytes_compare(name, bytes_trim(bytes_cut(&rest, '|')));
        if (order == 0)
            return choices;
        if (order < 0)
            return bytes_of(arena_printf(arena, "%.*s%.*s | %.*s", BYTES_ARG(before),
                                         BYTES_ARG(name), BYTES_ARG(after)));
        bytes_eat(&rest, " ");
    }
    return bytes_of(arena_printf(arena, "%.*s | %.*s", BYTES_ARG(choices), BYTES_ARG(name)));
}

/* Overloads can share an obfuscated name. A frame without a line does not say which it was, so it
 * gets all. The result lasts until the next call. */
static Original *remember(Names *names, NameKind kind, Bytes package, Bytes name, Bytes original)
{
    StrId key = strpool_intern(names->keys, make_key(names, kind, package, name));
    VEC_EXTEND_TO(names->arena, &names->originals, (size_t)key.index + 1);
    Original *known = &names->originals.items[key.index];
    if (kind != NAME_OF_METHOD || known->name.len == 0)
        known->name = arena_copy(names->arena, original);
    else if (known->name.len < MAX_NAME_LENGTH)
        known->name = add_choice(names->arena, known->name, original);
    return known;
}

/* Gives the package's own entry, since lines mean nothing in another's code. */
static Original *remember_both_ways(Names *names, NameKind kind, Bytes package, Bytes name,
                                    Bytes original)
{
    remember(names, kind, BYTES(""), name, original);
    return remember(names, kind, package, name, original);
}

static Bytes name_in(const Message *message, uint32_t number)
{
    return bytes_take(message_bytes(message, number), MAX_NAME_LENGTH);
}

static LineRange read_lines(const Message *method, StrId original)
{
    return (LineRange){.original = original,
                       .first = message_u32(method, METHOD_FIRST_LINE),
                       .last = message_has(method, METHOD_LAST_LINE)
                                   ? message_u32(method, METHOD_LAST_LINE)
                                   : UINT32_MAX,
                       .source_first = message_has(method, METHOD_SOURCE_FIRST)
                                           ? message_u32(method, METHOD_SOURCE_FIRST)
                                           : CELL_NULL,
                       .source_last = message_has(method, METHOD_SOURCE_LAST)
                                          ? message_u32(method, METHOD_SOURCE_LAST)
                                          : CELL_NULL};
}

/* A member that was moved from another class has its full name already. */
static void read_member(Names *names, NameKind kind, Bytes package, const Message *class,
                        const Message *member)
{
    Out *text = names->text;
    text->len = 0;
    out_printf(text, "%.*s.%.*s", BYTES_ARG(name_in(class, NAME_OBFUSCATED)),
               BYTES_ARG(name_in(member, NAME_OBFUSCATED)));
    size_t length = text->len;
    if (!bytes_contains(name_in(member, NAME_ORIGINAL), "."))
        out_printf(text, "%.*s.", BYTES_ARG(name_in(class, NAME_ORIGINAL)));
    out_bytes(text, name_in(member, NAME_ORIGINAL));
    Bytes both = out_contents(text);
    Bytes name = bytes_take(both, length), original = bytes_skip(both, length);
    Original *known = remember_both_ways(names, kind, package, name, original);
    if (kind == NAME_OF_METHOD && message_has(member, METHOD_FIRST_LINE))
        VEC_PUSH(names->arena, &known->lines,
                 read_lines(member, model_intern(names->model, original)));
}

static void read_mapping(Names *names, Bytes mapping)
{
    Bytes package = proto_find(mapping, MAPPING_PACKAGE).bytes, bytes;
    package = package.len ? package : BYTES(EVERY_PACKAGE);
    for (ProtoReader all = proto_reader(mapping);
         message_next_bytes(&all, MAPPING_CLASSES, &bytes);) {
        Message class, member;
        message_read(&class, bytes);
        remember_both_ways(names, NAME_OF_CLASS, package, name_in(&class, NAME_OBFUSCATED),
                           name_in(&class, NAME_ORIGINAL));
        for (ProtoReader each = proto_reader(bytes); message_next(&each, CLASS_FIELDS, &member);)
            read_member(names, NAME_OF_FIELD, package, &class, &member);
        for (ProtoReader each = proto_reader(bytes); message_next(&each, CLASS_METHODS, &member);)
            read_member(names, NAME_OF_METHOD, package, &class, &member);
    }
}

/* An installed app is in /data/app/PACKAGE-SUFFIX/, from Android 11 on below a ~~RANDOM folder. */
static Bytes package_of_path(Bytes path)
{
    Bytes apps = BYTES("/data/app/");
    size_t at = bytes_find(path, apps);
    if (at == BYTES_NOT_FOUND)
        return BYTES("");
    path = bytes_skip(path, at + apps.len);
    if (bytes_starts_with(path, "~"))
        bytes_cut(&path, '/');
    Bytes folder = bytes_cut(&path, '/');
    return bytes_contains(folder, "-") ? bytes_cut(&folder, '-') : BYTES("");
}

static StrId package_of_process(const Names *names, Upid upid)
{
    uint64_t appid = (uint64_t)process_android_appid(names->model, upid);
    return (StrId){(uint32_t)intmap_get(&names->package_of_appid, appid, 0)};
}

static Bytes original_class(void *context, RowId class_id, Bytes obfuscated)
{
    const Names *names = context;
    const Model *model = names->model;
    Bytes package = package_of_path(model_text(model, heap_graph_class_location(model, class_id)));
    Upid process = names->process_of_class[class_id];
    if (package.len == 0 && process != 0)
        package = model_text(model, package_of_process(names, process - 1));
    return look_up(names, NAME_OF_CLASS, package, obfuscated).name;
}

static Bytes original_field(void *context, Bytes obfuscated)
{
    return look_up(context, NAME_OF_FIELD, BYTES(""), obfuscated).name;
}

/* What is known of the package that ran a callsite or a frame. */
typedef struct {
    StrId package;
    bool is_shared;
} Runner;

static void add_runner(Runner *known, Runner more)
{
    known->is_shared |= more.is_shared || (known->package.index && more.package.index &&
                                           !str_same(known->package, more.package));
    known->package = more.package.index ? more.package : known->package;
}

static void note_runner(const Names *names, Runner *of_callsites, RowId callsite, Upid upid)
{
    if (callsite != NO_ROW && upid != NO_ROW)
        add_runner(&of_callsites[callsite], (Runner){.package = package_of_process(names, upid)});
}

/* By frame. */
static const Runner *find_runners(const Names *names)
{
    const Model *model = names->model;
    Runner *of_callsites =
        ARENA_ARRAY(names->arena, Runner, stack_profile_callsite_row_count(model));
    for (RowId row = 0; row < heap_profile_allocation_row_count(model); row++)
        note_runner(names, of_callsites, heap_profile_allocation_callsite_id(model, row),
                    heap_profile_allocation_upid(model, row));
    for (RowId row = 0; row < perf_sample_row_count(model); row++)
        note_runner(names, of_callsites, perf_sample_callsite_id(model, row),
                    thread_upid(model, perf_sample_utid(model, row)));
    for (RowId row = 0; row < out_of_memory_row_count(model); row++)
        note_runner(names, of_callsites, out_of_memory_callsite_id(model, row),
                    out_of_memory_upid(model, row));
    Runner *of_frames = ARENA_ARRAY(names->arena, Runner, stack_profile_frame_row_count(model));
    for (RowId row = stack_profile_callsite_row_count(model); row-- > 0;) {
        CallsiteRow callsite = stack_profile_callsite_row(model, row);
        add_runner(&of_frames[callsite.frame_id], of_callsites[row]);
        if (callsite.parent_id != NO_ROW)
            add_runner(&of_callsites[callsite.parent_id], of_callsites[row]);
    }
    return of_frames;
}

static int64_t source_line(const LineRange *range, int64_t line)
{
    bool is_line_for_line =
        range->source_first != CELL_NULL && range->source_last != CELL_NULL &&
        range->source_last - range->source_first == (int64_t)range->last - range->first;
    return is_line_for_line ? range->source_first + line - range->first : range->source_first;
}

/* Gives a frame that has a line the methods that were inlined there. Returns the outermost, or
 * NO_STR if the map does not cover the line. */
static StrId add_inlined(Model *model, RowId frame, const Original *method)
{
    RowId recorded = stack_profile_frame_symbol_set_id(model, frame);
    int64_t line =
        recorded == NO_ROW ? CELL_NULL : stack_profile_symbol_line_number(model, recorded);
    RowId set = stack_profile_symbol_row_count(model), last = NO_ROW;
    for (size_t i = 0; line != CELL_NULL && i < method->lines.len; i++) {
        const LineRange *range = &method->lines.items[i];
        if (line >= range->first && line <= range->last)
            last = stack_profile_symbol_append(model,
                                               &(SymbolRow){.symbol_set_id = set,
                                                            .name = range->original,
                                                            .line_number = source_line(range, line),
                                                            .inlined = 1});
    }
    if (last == NO_ROW)
        return NO_STR;
    stack_profile_symbol_set_inlined(model, last, 0);
    stack_profile_frame_set_symbol_set_id(model, frame, set);
    return stack_profile_symbol_name(model, last);
}

static void rename_frames(const Names *names)
{
    Model *model = names->model;
    const Runner *runners = find_runners(names);
    for (RowId row = 0; row < stack_profile_frame_row_count(model); row++) {
        FrameRow frame = stack_profile_frame_row(model, row);
        Bytes path = frame.mapping == NO_ROW
                         ? BYTES("")
                         : model_text(model, stack_profile_mapping_name(model, frame.mapping));
        Bytes package = package_of_path(path);
        if (package.len == 0 && !runners[row].is_shared)
            package = model_text(model, runners[row].package);
        Original method = look_up(names, NAME_OF_METHOD, package, model_text(model, frame.name));
        if (method.name.len == 0 || bytes_ends_with(path, ".so"))
            continue;
        StrId outermost = add_inlined(model, row, &method);
        stack_profile_frame_set_deobfuscated_name(
            model, row, outermost.index ? outermost : model_intern(model, method.name));
    }
}

void heap_deobfuscate(TraceContext *trace, const Bytes *mappings, size_t count)
{
    Model *model = trace->model;
    Arena *arena = arena_new(trace->arena);
    Names names = {arena,
                   model,
                   out_to_memory(arena),
                   out_to_memory(arena),
                   strpool_new(arena),
                   .process_of_class = ARENA_ARRAY(arena, Upid, heap_graph_class_row_count(model))};
    for (size_t i = 0; i < count; i++)
        read_mapping(&names, mappings[i]);
    for (RowId row = package_list_row_count(model); row-- > 0;)
        intmap_put(arena, &names.package_of_appid, (uint64_t)package_list_uid(model, row),
                   package_list_package_name(model, row).index);
    for (RowId row = 0; row < heap_graph_object_row_count(model); row++)
        names.process_of_class[heap_graph_object_type_id(model, row)] =
            heap_graph_object_upid(model, row) + 1;
    heap_names_apply(model, arena, &(HeapRenamer){&names, original_class, original_field});
    rename_frames(&names);
    arena_free(arena);
}
