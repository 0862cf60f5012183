/* Message types that a trace describes itself, in FileDescriptorSets. */
#pragma once

#include "base/intmap.h"
#include "store/strpool.h"

/* The fields of protobuf's DescriptorProto, and of its FieldDescriptorProto. */
enum { DESCRIPTOR_NAME = 1, DESCRIPTOR_FIELDS = 2 };
enum {
    DECLARED_NAME = 1,
    DECLARED_EXTENDEE = 2,
    DECLARED_NUMBER = 3,
    DECLARED_LABEL = 4,
    DECLARED_TYPE = 5,
    DECLARED_TYPE_NAME = 6,
};

/* The numbers of protobuf's FieldDescriptorProto.Type. */
typedef enum {
    WIRE_DOUBLE = 1,
    WIRE_FLOAT,
    WIRE_INT64,
    WIRE_UINT64,
    WIRE_INT32,
    WIRE_FIXED64,
    WIRE_FIXED32,
    WIRE_BOOL,
    WIRE_STRING,
    WIRE_GROUP,
    WIRE_MESSAGE,
    WIRE_BYTES,
    WIRE_UINT32,
    WIRE_ENUM,
    WIRE_SFIXED32,
    WIRE_SFIXED64,
    WIRE_SINT32,
    WIRE_SINT64,
} DeclaredType;

/* A message with its fields, or an enum with its values. Empty if it was only referred to. */
typedef struct {
    IntMap members; /* To SchemaMember, by number. */
} SchemaType;

typedef struct {
    Bytes name;
    DeclaredType type;
    bool is_repeated;
    const SchemaType *target; /* Of a message or enum field. */
} SchemaMember;

typedef struct ProtoSchema ProtoSchema;

/* Lives as long as `arena`. */
ProtoSchema *proto_schema_new(Arena *arena);
/* Copies what it needs. Extensions become fields of the message that they extend. */
void proto_schema_add(ProtoSchema *schema, Bytes file_descriptor_set);
/* Adds TrackEvent's fields for GPU work, unless the trace has described those numbers. */
void proto_schema_add_gpu_fields(ProtoSchema *schema);

/* `name` is in full: ".package.Message". Never NULL. */
const SchemaType *proto_schema_type(ProtoSchema *schema, Bytes name);

static inline const SchemaMember *proto_schema_member(const SchemaType *type, uint32_t number)
{
    return (const SchemaMember *)(uintptr_t)intmap_get(&type->members, number, 0);
}
