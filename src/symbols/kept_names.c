#include "symbols/kept_names.h"

#include "codec/proto_writer.h"
#include "model/schema_core.h"
#include "model/schema_profile.h"

#define MAGIC "sonde-names "
#define VERSION "1\n"

/* Frames belong to the library that precedes them. */
enum { FILE_LIBRARY = 1, FILE_FRAME = 2, FILE_JAVA_NAME = 3 };
enum { LIBRARY_PATH = 1, LIBRARY_BUILD_ID = 2, LIBRARY_PID = 3 };
enum { FRAME_ADDRESS = 1, FRAME_NAME = 2, FRAME_LINE = 3 };
enum { LINE_FUNCTION = 1, LINE_FILE = 2, LINE_NUMBER = 3 };
enum { JAVA_KIND = 1, JAVA_RECORDED = 2, JAVA_NAME = 3 };

typedef struct {
    StrPool *keys;
    VEC(Bytes) values; /* By id in `keys`. */
} Dictionary;

struct KeptNames {
    Arena *arena;
    StrPool *libraries; /* Their messages, as write_library spells them. */
    Dictionary frames, java_names;
    Out *key;
};

KeptNames *kept_names_new(Arena *arena)
{
    KeptNames *kept = ARENA_NEW(arena, KeptNames);
    *kept = (KeptNames){arena,
                        strpool_new(arena),
                        {strpool_new(arena)},
                        {strpool_new(arena)},
                        out_to_memory(arena)};
    return kept;
}

static void put(Arena *arena, Dictionary *dictionary, Bytes key, Bytes value)
{
    StrId id = strpool_intern(dictionary->keys, key);
    VEC_EXTEND_TO(arena, &dictionary->values, id.index + 1);
    dictionary->values.items[id.index] = value;
}

static Bytes get(const Dictionary *dictionary, Bytes key)
{
    StrId id = strpool_find(dictionary->keys, key);
    return id.index ? dictionary->values.items[id.index] : (Bytes){0};
}

static Bytes make_key(const KeptNames *kept, uint64_t group, Bytes member)
{
    kept->key->len = 0;
    proto_write_varint(kept->key, group);
    out_bytes(kept->key, member);
    return out_contents(kept->key);
}

static Bytes frame_key(const KeptNames *kept, StrId library, uint64_t address)
{
    return make_key(kept, library.index, (Bytes){(const uint8_t *)&address, sizeof address});
}

bool kept_names_add(KeptNames *kept, Bytes file, Error *err)
{
    if (!bytes_eat(&file, MAGIC))
        return error_set(err, ERROR_CORRUPT, "they are damaged");
    if (!bytes_eat(&file, VERSION))
        return error_set(err, ERROR_UNSUPPORTED, "they were written by a newer Sonde");
    StrId library = NO_STR;
    ProtoReader reader = proto_reader(file);
    for (ProtoField field; proto_next(&reader, &field);) {
        Bytes message = field.bytes;
        if (field.number == FILE_LIBRARY)
            library = strpool_intern(kept->libraries, message);
        else if (field.number == FILE_FRAME && library.index != 0)
            put(kept->arena, &kept->frames,
                frame_key(kept, library, proto_find(message, FRAME_ADDRESS).value), message);
        else if (field.number == FILE_JAVA_NAME)
            put(kept->arena, &kept->java_names,
                make_key(kept, proto_find(message, JAVA_KIND).value,
                         proto_find(message, JAVA_RECORDED).bytes),
                proto_find(message, JAVA_NAME).bytes);
    }
    return !reader.failed || error_set(err, ERROR_CORRUPT, "they are damaged");
}

static void write_library(const Model *model, RowId id, Out *out)
{
    MappingRow mapping = stack_profile_mapping_row(model, id);
    proto_put_bytes(out, LIBRARY_PATH, model_text(model, mapping.name));
    proto_put_bytes(out, LIBRARY_BUILD_ID, model_text(model, mapping.build_id));
    if (mapping.upid != NO_ROW)
        proto_put_int(out, LIBRARY_PID, process_pid(model, mapping.upid));
}

static StrId find_library(const KeptNames *kept, const Model *model, RowId mapping)
{
    kept->key->len = 0;
    write_library(model, mapping, kept->key);
    return strpool_find(kept->libraries, out_contents(kept->key));
}

static Bytes find_frame(const KeptNames *kept, const Model *model, StrId library, RowId frame)
{
    uint64_t address = (uint64_t)stack_profile_frame_rel_pc(model, frame);
    return library.index ? get(&kept->frames, frame_key(kept, library, address)) : (Bytes){0};
}

static void apply_lines(Model *model, RowId frame, Bytes message)
{
    RowId set = stack_profile_symbol_row_count(model), last = NO_ROW;
    ProtoReader reader = proto_reader(message);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number != FRAME_LINE)
            continue;
        Bytes file = proto_find(field.bytes, LINE_FILE).bytes;
        int64_t number = (int64_t)proto_find(field.bytes, LINE_NUMBER).value;
        last = stack_profile_symbol_append(
            model,
            &(SymbolRow){.symbol_set_id = set,
                         .name = model_intern(model, proto_find(field.bytes, LINE_FUNCTION).bytes),
                         .source_file = file.len ? model_intern(model, file) : NO_STR,
                         .line_number = number > 0 ? number : CELL_NULL,
                         .inlined = 1});
    }
    if (last != NO_ROW) {
        stack_profile_symbol_set_inlined(model, last, 0);
        stack_profile_frame_set_symbol_set_id(model, frame, set);
    }
}

/* The library alone gives lines of IL2CPP's C++, which must not displace kept lines of C#. */
static bool has_better_lines(const Model *model, RowId frame, Bytes message)
{
    RowId set = stack_profile_frame_symbol_set_id(model, frame);
    if (set == NO_ROW)
        return true;
    for (RowId id = set; id < stack_profile_symbol_row_count(model) &&
                         stack_profile_symbol_symbol_set_id(model, id) == set;
         id++)
        if (bytes_ends_with(model_text(model, stack_profile_symbol_source_file(model, id)), ".cs"))
            return false;
    ProtoReader reader = proto_reader(message);
    for (ProtoField field; proto_next(&reader, &field);)
        if (field.number == FRAME_LINE &&
            bytes_ends_with(proto_find(field.bytes, LINE_FILE).bytes, ".cs"))
            return true;
    return false;
}

void kept_names_apply(const KeptNames *kept, Model *model, bool with_lines, NameSource *sources)
{
    if (kept->frames.values.len == 0)
        return;
    StrId *libraries = ARENA_ARRAY(kept->arena, StrId, stack_profile_mapping_row_count(model));
    for (RowId mapping = 0; mapping < stack_profile_mapping_row_count(model); mapping++)
        libraries[mapping] = find_library(kept, model, mapping);
    for (RowId frame = 0; frame < stack_profile_frame_row_count(model); frame++) {
        RowId mapping = stack_profile_frame_mapping(model, frame);
        Bytes message =
            find_frame(kept, model, mapping == NO_ROW ? NO_STR : libraries[mapping], frame);
        Bytes name = proto_find(message, FRAME_NAME).bytes;
        if (name.len > 0 && sources[frame] < SOURCE_KEPT) {
            stack_profile_frame_set_name(model, frame, model_intern(model, name));
            sources[frame] = SOURCE_KEPT;
        }
        if (with_lines && has_better_lines(model, frame, message) &&
            bytes_equal(name, model_text(model, stack_profile_frame_name(model, frame))))
            apply_lines(model, frame, message);
    }
}

bool kept_names_have_java(const KeptNames *kept)
{
    return kept->java_names.values.len > 0;
}

Bytes kept_names_java(const KeptNames *kept, AddedKind kind, Bytes recorded)
{
    Bytes name = get(&kept->java_names, make_key(kept, kind, recorded));
    return name.len ? name : recorded;
}

static void write_lines(const Model *model, RowId set, Out *out)
{
    for (RowId id = set; id < stack_profile_symbol_row_count(model); id++) {
        SymbolRow row = stack_profile_symbol_row(model, id);
        if (row.symbol_set_id != set)
            break;
        size_t line = proto_begin(out, FRAME_LINE);
        proto_put_bytes(out, LINE_FUNCTION, model_text(model, row.name));
        proto_put_bytes(out, LINE_FILE, model_text(model, row.source_file));
        proto_put_int(out, LINE_NUMBER, MAX_OF(row.line_number, 0));
        proto_end(out, line);
    }
}

static void write_frame(const Model *model, RowId frame, Bytes earlier, Out *out)
{
    FrameRow row = stack_profile_frame_row(model, frame);
    Bytes name = model_text(model, row.name);
    if (row.symbol_set_id == NO_ROW && bytes_equal(proto_find(earlier, FRAME_NAME).bytes, name)) {
        proto_put_bytes(out, FILE_FRAME, earlier);
        return;
    }
    size_t message = proto_begin(out, FILE_FRAME);
    proto_put_int(out, FRAME_ADDRESS, row.rel_pc);
    proto_put_bytes(out, FRAME_NAME, name);
    write_lines(model, row.symbol_set_id, out);
    proto_end(out, message);
}

static void write_java_name(const Model *model, const AddedNameRow *added, Out *out)
{
    size_t message = proto_begin(out, FILE_JAVA_NAME);
    proto_put_int(out, JAVA_KIND, added->kind);
    proto_put_bytes(out, JAVA_RECORDED, model_text(model, added->recorded));
    proto_put_bytes(out, JAVA_NAME, model_text(model, added->name));
    proto_end(out, message);
}

static int compare_pairs(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void kept_names_write(const Model *model, const KeptNames *previous, Out *out)
{
    out_text(out, MAGIC VERSION);
    VEC(uint64_t) frames = {0}; /* Mapping, then frame, so that each library is written once. */
    for (RowId id = 0; id < added_name_row_count(model); id++) {
        AddedNameRow added = added_name_row(model, id);
        if (added.kind == ADDED_FRAME)
            VEC_PUSH(out->arena, &frames,
                     (uint64_t)stack_profile_frame_mapping(model, added.frame_id) << 32 |
                         added.frame_id);
        else
            write_java_name(model, &added, out);
    }
    VEC_SORT(&frames, compare_pairs);
    RowId current = NO_ROW;
    StrId library = NO_STR;
    for (size_t i = 0; i < frames.len; i++) {
        RowId mapping = (RowId)(frames.items[i] >> 32), frame = (RowId)frames.items[i];
        if (mapping != current) {
            size_t message = proto_begin(out, FILE_LIBRARY);
            write_library(model, current = mapping, out);
            proto_end(out, message);
            library = previous ? find_library(previous, model, mapping) : NO_STR;
        }
        write_frame(model, frame,
                    previous ? find_frame(previous, model, library, frame) : (Bytes){0}, out);
    }
    VEC_RELEASE(out->arena, &frames);
}
