#include "record/host/linux/heap/callstacks.h"

#include "codec/perfetto/profile_fields.h"
#include "record/host/linux/binaries.h"

enum { INTERNED_LIMIT = INTERNED_MAPPINGS + 1 }; /* Above every kind that is written here. */

enum { MAX_BUILD_ID_SIZE = 64, PACKET_BYTES = 128 << 10 };

typedef struct CodeMapping {
    uint64_t start, end, offset; /* Empty once it is replaced. */
    const char *path;
    LocalBinary *local; /* Or NULL. */
    uint64_t unloads;   /* The process's count when `local` was last found to be right. */
} CodeMapping;

static const CodeMapping unknown_mapping = {.path = "[unknown]"};

struct Callstacks {
    TraceFile *file;
    Binaries *binaries;
    StrPool *pools[INTERNED_LIMIT]; /* Number the entries by their encoded fields. */
    Out *pending;                   /* Entries that are not yet in the trace. */
    Out *fields;                    /* Of the entry being made. */
};

Callstacks *callstacks_new(Arena *arena, TraceFile *file)
{
    Callstacks *stacks = ARENA_NEW(arena, Callstacks);
    *stacks = (Callstacks){.file = file,
                           .binaries = binaries_new(arena),
                           .pending = out_to_memory(arena),
                           .fields = out_to_memory(arena)};
    for (size_t i = 0; i < INTERNED_LIMIT; i++)
        stacks->pools[i] = strpool_new(arena);
    return stacks;
}

void callstacks_flush(Callstacks *stacks)
{
    if (stacks->pending->len == 0)
        return;
    out_bytes(trace_file_begin(stacks->file, PACKET_INTERNED_DATA, 0),
              out_contents(stacks->pending));
    trace_file_end(stacks->file);
    stacks->pending->len = 0;
}

/* The id of the entry whose fields were written since `start`. They are removed, so that an entry
 * can be made in the middle of another that refers to it. */
static uint32_t intern(Callstacks *stacks, InternedField kind, size_t start)
{
    Bytes fields = bytes_skip(out_contents(stacks->fields), start);
    size_t next_id = strpool_id_limit(stacks->pools[kind]);
    uint32_t id = strpool_intern(stacks->pools[kind], fields).index;
    if (id == next_id) {
        size_t entry = proto_begin(stacks->pending, kind);
        proto_put_int(stacks->pending, ENTRY_IID, id);
        out_bytes(stacks->pending, fields);
        proto_end(stacks->pending, entry);
    }
    stacks->fields->len = start;
    if (stacks->pending->len >= PACKET_BYTES)
        callstacks_flush(stacks);
    return id;
}

static void put_string(Callstacks *stacks, uint32_t number, InternedField kind, Bytes text)
{
    size_t start = stacks->fields->len;
    proto_put_bytes(stacks->fields, ENTRY_TEXT, text);
    proto_put_int(stacks->fields, number, intern(stacks, kind, start));
}

static uint32_t intern_mapping(Callstacks *stacks, const CodeMapping *mapping, uint64_t load_bias)
{
    Out *fields = stacks->fields;
    size_t start = fields->len;
    uint8_t build_id[MAX_BUILD_ID_SIZE];
    Bytes hex = mapping->local ? mapping->local->binary->build_id : (Bytes){0};
    put_string(stacks, MAPPING_BUILD_ID, INTERNED_BUILD_IDS,
               (Bytes){build_id, binaries_raw_build_id(hex, build_id, sizeof build_id)});
    proto_put_int(fields, MAPPING_START_OFFSET, 0);
    proto_put_int(fields, MAPPING_EXACT_OFFSET, (int64_t)mapping->offset);
    proto_put_int(fields, MAPPING_START, (int64_t)mapping->start);
    proto_put_int(fields, MAPPING_END, (int64_t)mapping->end);
    proto_put_int(fields, MAPPING_LOAD_BIAS, (int64_t)load_bias);
    for (Bytes path = bytes_of(mapping->path); path.len;) {
        Bytes part = bytes_cut(&path, '/');
        if (part.len)
            put_string(stacks, MAPPING_PATH_PARTS, INTERNED_MAPPING_PATHS, part);
    }
    return intern(stacks, INTERNED_MAPPINGS, start);
}

static const CodeMapping *find_mapping(const CodeSpace *space, uint64_t address)
{
    for (size_t i = 0; i < space->mappings.len; i++)
        if (space->mappings.items[i].start <= address && address < space->mappings.items[i].end)
            return &space->mappings.items[i];
    return &unknown_mapping;
}

static uint32_t intern_frame(Callstacks *stacks, const CodeSpace *space, uint64_t return_address)
{
    /* The call itself, which may be the last instruction of its function. */
    uint64_t call = return_address - 1;
    const CodeMapping *mapping = find_mapping(space, call);
    uint64_t offset = call - mapping->start + mapping->offset;
    uint64_t bias = mapping->local ? binaries_load_bias(mapping->local, offset) : 0;
    const Symbol *symbol =
        mapping->local ? binaries_symbol(stacks->binaries, mapping->local, offset + bias) : NULL;

    size_t start = stacks->fields->len;
    put_string(stacks, FRAME_NAME, INTERNED_FUNCTION_NAMES, symbol ? symbol->name : BYTES(""));
    proto_put_int(stacks->fields, FRAME_MAPPING, intern_mapping(stacks, mapping, bias));
    proto_put_int(stacks->fields, FRAME_ADDRESS, (int64_t)(offset + bias));
    return intern(stacks, INTERNED_FRAMES, start);
}

/* Stands for the callers that the sampler had no room for, so that what is left of the stack does
 * not pass for a whole one. */
static uint32_t intern_cut_mark(Callstacks *stacks)
{
    size_t start = stacks->fields->len;
    put_string(stacks, FRAME_NAME, INTERNED_FUNCTION_NAMES, BYTES("[outer frames cut]"));
    proto_put_int(stacks->fields, FRAME_MAPPING, intern_mapping(stacks, &unknown_mapping, 0));
    proto_put_int(stacks->fields, FRAME_ADDRESS, 0);
    return intern(stacks, INTERNED_FRAMES, start);
}

uint32_t callstacks_intern(Callstacks *stacks, CodeSpace *space, Bytes addresses)
{
    /* Perfetto lists the root first. */
    if (addresses.len / sizeof(uint64_t) == CHANNEL_MAX_FRAMES)
        proto_put_int(stacks->fields, CALLSTACK_FRAMES, intern_cut_mark(stacks));
    for (size_t i = addresses.len / sizeof(uint64_t); i-- > 0;) {
        uint64_t address = load_le64(addresses.ptr + i * sizeof(uint64_t));
        uint64_t *frame = intmap_slot(space->arena, &space->frame_at, address, NULL);
        if (*frame == 0)
            *frame = intern_frame(stacks, space, address);
        proto_put_int(stacks->fields, CALLSTACK_FRAMES, (int64_t)*frame);
    }
    return intern(stacks, INTERNED_CALLSTACKS, 0);
}

static LocalBinary *open_binary(Callstacks *stacks, const CodeSpace *space,
                                const CodeMapping *mapping)
{
    MappedFile file = {
        .pid = space->pid, .path = mapping->path, .start = mapping->start, .end = mapping->end};
    return binaries_open(stacks->binaries, &file);
}

/* A process sends all its mappings again when it finds a new one. */
static bool is_known(Callstacks *stacks, CodeSpace *space, const CodeMapping *mapping, Bytes path)
{
    size_t place = intmap_get(&space->mapping_at, mapping->start, SIZE_MAX);
    if (place >= space->mappings.len)
        return false;
    CodeMapping *known = &space->mappings.items[place];
    if (known->end != mapping->end || known->offset != mapping->offset ||
        !bytes_eat(&path, known->path))
        return false;
    if (path.len)
        return bytes_is(path, BINARIES_DELETED);
    if (known->unloads == space->unloads)
        return true;
    known->unloads = space->unloads;
    const LocalBinary *now = open_binary(stacks, space, known);
    return !now || now == known->local;
}

void callstacks_map(Callstacks *stacks, CodeSpace *space, const Message *message, Bytes path)
{
    CodeMapping added = {message->address, message->address + message->size, message->offset};
    path = path.len ? path : BYTES("[anon]");
    if (is_known(stacks, space, &added, path))
        return;

    for (size_t i = 0; i < space->mappings.len; i++) {
        CodeMapping *old = &space->mappings.items[i];
        if (old->start < added.end && added.start < old->end) {
            old->end = old->start;
            intmap_release(space->arena, &space->frame_at);
        }
    }
    added.path = arena_cstring(space->arena, path);
    added.local = open_binary(stacks, space, &added);
    added.unloads = space->unloads;
    intmap_put(space->arena, &space->mapping_at, added.start, space->mappings.len);
    VEC_PUSH(space->arena, &space->mappings, added);
}
