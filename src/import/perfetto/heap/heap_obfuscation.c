/* Applies the obfuscation maps inside a trace. Each is for one package, since two apps may both
 * have a class "a"; code whose package is unknown takes whichever map has its name. */
#include "import/message.h"
#include "import/perfetto/heap/heap_packets.h"
#include "model/heap_names.h"

#define EVERY_PACKAGE "*" /* Stands for the package of a map that names none. */

enum { MAPPING_PACKAGE = 1, MAPPING_CLASSES = 3 };
enum { NAME_OBFUSCATED = 1, NAME_ORIGINAL, CLASS_FIELDS, CLASS_METHODS };
enum { MAX_NAME_LENGTH = 2048 };

typedef enum { NAME_OF_CLASS = 'c', NAME_OF_FIELD = 'f', NAME_OF_METHOD = 'm' } NameKind;

typedef struct {
    Arena *arena;
    Model *model;
    Out *key, *text;
    StrPool *keys;
    VEC(Bytes) originals;    /* By key. */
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

static Bytes look_up(const Names *names, NameKind kind, Bytes package, Bytes name)
{
    StrId key = strpool_find(names->keys, make_key(names, kind, package, name));
    if (!key.index)
        key = strpool_find(names->keys, make_key(names, kind, BYTES(EVERY_PACKAGE), name));
    return key.index ? names->originals.items[key.index] : (Bytes){0};
}

static bool lists(Bytes choices, Bytes name)
{
    while (choices.len > 0)
        if (bytes_equal(bytes_trim(bytes_cut(&choices, '|')), name))
            return true;
    return false;
}

/* Overloads can share an obfuscated name. A frame does not say which it was, so it gets all. */
static void remember(Names *names, NameKind kind, Bytes package, Bytes name, Bytes original)
{
    StrId key = strpool_intern(names->keys, make_key(names, kind, package, name));
    VEC_EXTEND_TO(names->arena, &names->originals, (size_t)key.index + 1);
    Bytes *known = &names->originals.items[key.index];
    if (kind != NAME_OF_METHOD || known->len == 0)
        *known = arena_copy(names->arena, original);
    else if (known->len < MAX_NAME_LENGTH && !lists(*known, original))
        *known = bytes_of(
            arena_printf(names->arena, "%.*s | %.*s", BYTES_ARG(*known), BYTES_ARG(original)));
}

static void remember_both_ways(Names *names, NameKind kind, Bytes package, Bytes name,
                               Bytes original)
{
    remember(names, kind, package, name, original);
    remember(names, kind, BYTES(""), name, original);
}

static Bytes name_in(const Message *message, uint32_t number)
{
    return bytes_take(message_bytes(message, number), MAX_NAME_LENGTH);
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
    remember_both_ways(names, kind, package, bytes_take(both, length), bytes_skip(both, length));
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

static Bytes original_class(void *context, RowId class_id, Bytes obfuscated)
{
    const Names *names = context;
    const Model *model = names->model;
    Bytes package = package_of_path(model_text(model, heap_graph_class_location(model, class_id)));
    Upid process = names->process_of_class[class_id];
    if (package.len == 0 && process != 0) {
        uint64_t appid = (uint64_t)process_android_appid(model, process - 1);
        package =
            model_text(model, (StrId){(uint32_t)intmap_get(&names->package_of_appid, appid, 0)});
    }
    return look_up(names, NAME_OF_CLASS, package, obfuscated);
}

static Bytes original_field(void *context, Bytes obfuscated)
{
    return look_up(context, NAME_OF_FIELD, BYTES(""), obfuscated);
}

static void rename_frames(const Names *names)
{
    Model *model = names->model;
    for (RowId row = 0; row < stack_profile_frame_row_count(model); row++) {
        FrameRow frame = stack_profile_frame_row(model, row);
        Bytes path = frame.mapping == NO_ROW
                         ? BYTES("")
                         : model_text(model, stack_profile_mapping_name(model, frame.mapping));
        Bytes original =
            look_up(names, NAME_OF_METHOD, package_of_path(path), model_text(model, frame.name));
        if (original.len > 0 && !bytes_ends_with(path, ".so"))
            stack_profile_frame_set_deobfuscated_name(model, row, model_intern(model, original));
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
