#include "import/perfetto/proto_schema.h"

#include "base/out.h"
#include "import/message.h"

enum { MAX_NESTING = 16, MAX_NAME_LENGTH = 1024 };

/* The fields in which a file or a message lists what it declares. */
typedef struct {
    uint32_t messages, enums, extensions;
} Declarations;

static const Declarations in_file = {4, 5, 7}, in_message = {3, 4, 6};

struct ProtoSchema {
    Arena *arena;
    StrPool *names;
    VEC(SchemaType *) types; /* By the id of their name. */
    Out *scope;              /* The full name of what is being read. */
};

ProtoSchema *proto_schema_new(Arena *arena)
{
    ProtoSchema *schema = ARENA_NEW(arena, ProtoSchema);
    *schema = (ProtoSchema){arena, strpool_new(arena), .scope = out_to_memory(arena)};
    return schema;
}

static SchemaType *type_named(ProtoSchema *schema, Bytes name)
{
    StrId id = strpool_intern(schema->names, name);
    VEC_EXTEND_TO(schema->arena, &schema->types, (size_t)id.index + 1);
    if (!schema->types.items[id.index])
        schema->types.items[id.index] = ARENA_NEW(schema->arena, SchemaType);
    return schema->types.items[id.index];
}

const SchemaType *proto_schema_type(ProtoSchema *schema, Bytes name)
{
    return type_named(schema, name);
}

static void add_member(ProtoSchema *schema, SchemaType *owner, uint32_t number, SchemaMember member)
{
    if (proto_schema_member(owner, number))
        return;
    SchemaMember *kept = ARENA_NEW(schema->arena, SchemaMember);
    *kept = member;
    kept->name = arena_copy(schema->arena, member.name);
    intmap_put(schema->arena, &owner->members, number, (uintptr_t)kept);
}

/* GPU drivers' libraries write these without describing them. */
void proto_schema_add_gpu_fields(ProtoSchema *schema)
{
    enum { CORRELATION = 3000, API = 3001 };
    static const char *const lists[] = {"render_stage_submission_event_ids",
                                        "render_stage_wait_event_ids"};
    static const char *const apis[] = {"GPU_API_UNDEFINED", "GPU_API_OPEN_GL", "GPU_API_VULKAN",
                                       "GPU_API_OPEN_CL",   "GPU_API_CUDA",    "GPU_API_HIP"};
    SchemaType *event = type_named(schema, BYTES(".perfetto.protos.TrackEvent"));
    SchemaType *correlation = type_named(schema, BYTES(".perfetto.protos.GpuCorrelation"));
    SchemaType *api = type_named(schema, BYTES(".perfetto.protos.GpuApi"));
    for (uint32_t i = 0; i < COUNT_OF(lists); i++)
        add_member(
            schema, correlation, i + 1,
            (SchemaMember){.name = bytes_of(lists[i]), .type = WIRE_UINT64, .is_repeated = true});
    for (uint32_t i = 0; i < COUNT_OF(apis); i++)
        add_member(schema, api, i, (SchemaMember){.name = bytes_of(apis[i])});
    add_member(schema, event, CORRELATION,
               (SchemaMember){
                   .name = BYTES("gpu_correlation"), .type = WIRE_MESSAGE, .target = correlation});
    add_member(schema, event, API,
               (SchemaMember){.name = BYTES("gpu_api"), .type = WIRE_ENUM, .target = api});
}

/* `owner` is NULL for an extension, which names its own. */
static void add_fields(ProtoSchema *schema, SchemaType *owner, Bytes parent, uint32_t list)
{
    enum { LABEL_REPEATED = 3 };
    Message field;
    for (ProtoReader all = proto_reader(parent); message_next(&all, list, &field);) {
        SchemaMember member = {message_bytes(&field, DECLARED_NAME),
                               (DeclaredType)message_u32(&field, DECLARED_TYPE),
                               message_uint(&field, DECLARED_LABEL) == LABEL_REPEATED,
                               type_named(schema, message_bytes(&field, DECLARED_TYPE_NAME))};
        add_member(schema,
                   owner ? owner : type_named(schema, message_bytes(&field, DECLARED_EXTENDEE)),
                   message_u32(&field, DECLARED_NUMBER), member);
    }
}

static SchemaType *enter(ProtoSchema *schema, Bytes descriptor)
{
    out_byte(schema->scope, '.');
    out_bytes(schema->scope,
              bytes_take(proto_find(descriptor, DESCRIPTOR_NAME).bytes, MAX_NAME_LENGTH));
    return type_named(schema, out_contents(schema->scope));
}

static void add_declarations(ProtoSchema *schema, Bytes parent, Declarations lists, size_t depth)
{
    enum { ENUM_VALUES = 2, VALUE_NAME = 1, VALUE_NUMBER = 2 };
    size_t scope_length = schema->scope->len;
    Bytes child;
    add_fields(schema, NULL, parent, lists.extensions);
    for (ProtoReader all = proto_reader(parent); message_next_bytes(&all, lists.enums, &child);) {
        SchemaType *type = enter(schema, child);
        Message value;
        for (ProtoReader values = proto_reader(child); message_next(&values, ENUM_VALUES, &value);)
            add_member(schema, type, message_u32(&value, VALUE_NUMBER),
                       (SchemaMember){message_bytes(&value, VALUE_NAME)});
        schema->scope->len = scope_length;
    }
    for (ProtoReader all = proto_reader(parent);
         depth < MAX_NESTING && message_next_bytes(&all, lists.messages, &child);) {
        add_fields(schema, enter(schema, child), child, DESCRIPTOR_FIELDS);
        add_declarations(schema, child, in_message, depth + 1);
        schema->scope->len = scope_length;
    }
}

void proto_schema_add(ProtoSchema *schema, Bytes file_descriptor_set)
{
    enum { FILES = 1, PACKAGE = 2 };
    Bytes file;
    for (ProtoReader all = proto_reader(file_descriptor_set);
         message_next_bytes(&all, FILES, &file);) {
        Bytes package = bytes_take(proto_find(file, PACKAGE).bytes, MAX_NAME_LENGTH);
        schema->scope->len = 0;
        if (package.len)
            out_printf(schema->scope, ".%.*s", BYTES_ARG(package));
        add_declarations(schema, file, in_file, 0);
    }
}
