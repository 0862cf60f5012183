/* Turns a recording's callsites, which are addresses, into a profile's stacks of functions. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "analysis/profile/owner.h"
#include "analysis/profile/source.h"
#include "model/schema_profile.h"
#include "symbols/demangle.h"

#define UNKNOWN "[unknown]"
#define JIT_LIBRARY "[JIT cache]"

/* What a frame is to Android's runtime, whose own frames are hidden next to a Java method's. */
typedef enum { ROLE_UNREAD, ROLE_NATIVE, ROLE_ART, ROLE_TRAMPOLINE, ROLE_DEX, ROLE_JIT } Role;

typedef struct {
    uint32_t first, count; /* In `inlined`: its functions, outermost first. */
    Role role;
    bool nameless;
} Frame;

/* How a callsite's stack ends, where the recording has Java. */
typedef struct {
    uint32_t without_art; /* The stack less the ART frames at its end. */
    Role role;
    bool in_java; /* Only hidden frames have followed the last Java method. */
} JavaEnd;

struct ProfileFrames {
    Frame *frames;
    VEC(uint32_t) inlined;
    uint32_t *stacks;   /* By callsite: one more than its stack, or zero if not yet read. */
    JavaEnd *java_ends; /* By callsite, or NULL if no frames are hidden. */
    VEC(RowId) unread;
    RowId first_unread;  /* No callsite before it is. */
    StrId *names;        /* By the model's id: the name as shown. */
    IntMap functions;    /* By name and mapping. */
    IntMap dex_mappings; /* By name of an interpreted method. */
    Demangler *demangler;
    Bytes package;
};

static MappingKind kind_of(const Model *model, RowId mapping)
{
    return mapping == NO_ROW ? MAPPING_NATIVE
                             : (MappingKind)stack_profile_mapping_kind(model, mapping);
}

static Bytes library_of(const Model *model, RowId mapping)
{
    return mapping == NO_ROW ? BYTES("")
                             : model_text(model, stack_profile_mapping_name(model, mapping));
}

static StrId name_of(const Model *model, RowId frame)
{
    StrId name = stack_profile_frame_deobfuscated_name(model, frame);
    return name.index ? name : stack_profile_frame_name(model, frame);
}

static bool has_java(const Model *model)
{
    for (RowId mapping = 0; mapping < stack_profile_mapping_row_count(model); mapping++) {
        if (kind_of(model, mapping) == MAPPING_DEX || kind_of(model, mapping) == MAPPING_JIT)
            return true;
    }
    return false;
}

static RowId mapping_at(const Model *model, RowId callsite)
{
    return stack_profile_frame_mapping(model, stack_profile_callsite_frame_id(model, callsite));
}

/* As recorded, the interpreter lies above each interpreted method. Where such methods mostly call
 * each other directly, an earlier tool has hidden ART's frames, and those left are JNI methods. */
static bool art_is_already_hidden(const Model *model)
{
    int64_t balance = 0;
    for (RowId callsite = 0; callsite < stack_profile_callsite_row_count(model); callsite++) {
        RowId parent = stack_profile_callsite_parent_id(model, callsite);
        if (parent != NO_ROW && kind_of(model, mapping_at(model, callsite)) == MAPPING_DEX) {
            RowId caller = mapping_at(model, parent);
            balance +=
                (kind_of(model, caller) == MAPPING_DEX) - owner_is_art(library_of(model, caller));
        }
    }
    return balance > 0;
}

static ProfileFrames *frames_new(const ProfileReader *reader)
{
    const Model *model = reader->model;
    Arena *arena = reader->scratch;
    ProfileFrames *frames = ARENA_NEW(arena, ProfileFrames);
    frames->frames = ARENA_ARRAY(arena, Frame, stack_profile_frame_row_count(model));
    frames->stacks =
        arena_alloc_touched(arena, stack_profile_callsite_row_count(model), sizeof *frames->stacks);
    frames->names = ARENA_ARRAY(arena, StrId, strpool_id_limit(model->store.strings));
    frames->demangler = demangler_new(arena);
    frames->package = notes_text(model, METADATA_APP);
    if (reader->options->raw || !has_java(model))
        return frames;

    if (!art_is_already_hidden(model))
        frames->java_ends = ARENA_ARRAY(arena, JavaEnd, stack_profile_callsite_row_count(model));
    for (RowId frame = 0; frame < stack_profile_frame_row_count(model); frame++) {
        RowId mapping = stack_profile_frame_mapping(model, frame);
        StrId name = name_of(model, frame);
        if (kind_of(model, mapping) == MAPPING_DEX && model_text(model, name).len > 0)
            intmap_put(arena, &frames->dex_mappings, name.index, mapping);
    }
    return frames;
}

static StrId shown_name(const ProfileReader *reader, StrId name)
{
    StrId *shown = &reader->frames->names[name.index];
    if (shown->index == 0) {
        Bytes text = model_text(reader->model, name);
        if (!reader->options->no_demangle)
            text = demangle(reader->frames->demangler, text);
        *shown = profile_intern(reader->profile, text);
    }
    return *shown;
}

PRINTF_LIKE(2) static StrId intern_printf(const ProfileReader *reader, const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return profile_intern(reader->profile, bytes_of(text));
}

/* Nameless addresses become one function for each library, which keeps a graph readable. */
static StrId unknown_name(const ProfileReader *reader, Bytes library, uint64_t address)
{
    Bytes file =
        library.len == 0 || bytes_is(library, "unknown") ? BYTES(UNKNOWN) : bytes_basename(library);
    if (reader->options->raw)
        return intern_printf(reader, "%.*s+0x%" PRIx64, BYTES_ARG(file), address);
    return intern_printf(reader, bytes_starts_with(file, "[") ? "%.*s" : "[%.*s]", BYTES_ARG(file));
}

static ProfileFunction describe(const ProfileReader *reader, StrId name, RowId mapping,
                                uint64_t address)
{
    const Model *model = reader->model;
    MappingKind kind = kind_of(model, mapping);
    Bytes library = library_of(model, mapping);
    ProfileFunction function = {
        .owner = owner_of(kind, library, model_text(model, name), reader->frames->package),
        .unknown = model_text(model, name).len == 0,
        .is_jit = kind == MAPPING_JIT,
    };
    /* ART writes compiled methods to ever new temporary files. */
    if (kind == MAPPING_JIT && !reader->options->raw && !bytes_starts_with(library, "[") &&
        !bytes_ends_with(library, ".map"))
        library = BYTES(JIT_LIBRARY);
    function.library = profile_intern(reader->profile, library);
    /* Where unwinding fails, Perfetto's profilers add a frame such as "ERROR 2". */
    if (!reader->options->raw && bytes_starts_with(model_text(model, name), "ERROR ")) {
        function.name = profile_intern(reader->profile, BYTES(PROFILE_BROKEN_STACK));
        function.owner = CODE_NATIVE;
        return function;
    }
    function.name =
        function.unknown ? unknown_name(reader, library, address) : shown_name(reader, name);
    if (function.unknown && function.owner == CODE_APP && !bytes_contains(library, "/"))
        function.owner = CODE_NATIVE;
    return function;
}

/* `symbol` is the row with the function's source line, or NO_ROW. */
static uint32_t read_function(const ProfileReader *reader, RowId frame, StrId name, RowId symbol)
{
    const Model *model = reader->model;
    const ProfileOptions *options = reader->options;
    RowId mapping = stack_profile_frame_mapping(model, frame);
    uint64_t address = (uint64_t)stack_profile_frame_rel_pc(model, frame);
    if (kind_of(model, mapping) == MAPPING_JIT)
        mapping = (RowId)intmap_get(&reader->frames->dex_mappings, name.index, mapping);

    bool nameless = model_text(model, name).len == 0;
    if (!options->by_line && !options->by_address && !(nameless && options->raw)) {
        bool added;
        uint64_t *known = intmap_slot(reader->scratch, &reader->frames->functions,
                                      intmap_pair(name.index, mapping), &added);
        if (added)
            *known = profile_function(reader->profile, describe(reader, name, mapping, address));
        return (uint32_t)*known;
    }

    ProfileFunction function = describe(reader, name, mapping, address);
    function.frame = frame;
    if (options->by_address)
        function.address = intern_printf(reader, "0x%" PRIx64, address);
    if (options->by_line && symbol != NO_ROW) {
        SymbolRow row = stack_profile_symbol_row(model, symbol);
        if (row.source_file.index && row.line_number > 0)
            function.line = intern_printf(reader, "%s:%" PRId64,
                                          model_cstring(model, row.source_file), row.line_number);
    }
    return profile_function(reader->profile, function);
}

static Role role_of(const Model *model, RowId frame)
{
    RowId mapping = stack_profile_frame_mapping(model, frame);
    MappingKind kind = kind_of(model, mapping);
    if (kind == MAPPING_DEX || kind == MAPPING_JIT)
        return kind == MAPPING_DEX ? ROLE_DEX : ROLE_JIT;
    /* Perfetto gives no mapping to a method whose dex file was unpacked into memory. */
    Bytes name = model_text(model, name_of(model, frame));
    if (library_of(model, mapping).len == 0 && bytes_contains(name, "."))
        return ROLE_DEX;
    if (bytes_ends_with(name, "jni_trampoline"))
        return ROLE_TRAMPOLINE;
    /* The collector's work is no part of running a method. */
    if (bytes_starts_with(name, "art::gc::") || bytes_starts_with(name, "_ZN3art2gc") ||
        bytes_starts_with(name, "_ZNK3art2gc") || bytes_starts_with(name, "void art::gc::"))
        return ROLE_NATIVE;
    return owner_is_art(library_of(model, mapping)) ? ROLE_ART : ROLE_NATIVE;
}

static const Frame *read_frame(const ProfileReader *reader, RowId id)
{
    const Model *model = reader->model;
    ProfileFrames *frames = reader->frames;
    Frame *frame = &frames->frames[id];
    frame->role = frames->java_ends ? role_of(model, id) : ROLE_NATIVE;
    frame->first = (uint32_t)frames->inlined.len;
    RowId set = stack_profile_frame_symbol_set_id(model, id);
    RowId end = set;
    while (end < stack_profile_symbol_row_count(model) &&
           stack_profile_symbol_symbol_set_id(model, end) == set)
        end++;
    /* The frame's own name is the outermost function's, and may have been deobfuscated. */
    StrId own = name_of(model, id);
    for (RowId symbol = end; symbol-- > set;) {
        bool is_own = symbol == end - 1 && model_text(model, own).len > 0;
        StrId name = is_own ? own : stack_profile_symbol_name(model, symbol);
        VEC_PUSH(reader->scratch, &frames->inlined, read_function(reader, id, name, symbol));
    }
    if (end == set)
        VEC_PUSH(reader->scratch, &frames->inlined, read_function(reader, id, own, NO_ROW));
    frame->count = (uint32_t)frames->inlined.len - frame->first;
    frame->nameless = end == set && model_text(model, own).len == 0 && !reader->options->raw;
    return frame;
}

static uint32_t extend(const ProfileReader *reader, uint32_t stack, const Frame *frame)
{
    const uint32_t *functions = reader->frames->inlined.items + frame->first;
    Profile *profile = reader->profile;
    /* A run of nameless frames in one library says no more than one does. */
    if (stack != PROFILE_ROOT && frame->nameless &&
        profile->stacks.items[stack].function == functions[0])
        return stack;
    for (uint32_t i = 0; i < frame->count; i++)
        stack = profile_stack(profile, stack, functions[i]);
    return stack;
}

/* ART's frames go where they touch a Java method, on either side. What a JNI trampoline calls
 * is a native method, and stays even if it is ART's. */
static uint32_t extend_java(const ProfileReader *reader, uint32_t stack, JavaEnd caller,
                            const Frame *frame, JavaEnd *end)
{
    *end = (JavaEnd){.without_art = caller.without_art, .role = frame->role};
    if (frame->role == ROLE_DEX || frame->role == ROLE_JIT) {
        /* The interpreter enters a method and then jumps to its compiled code. */
        bool repeats = frame->role == ROLE_JIT && caller.in_java && caller.role != ROLE_JIT &&
                       stack == caller.without_art &&
                       reader->profile->stacks.items[stack].function ==
                           reader->frames->inlined.items[frame->first];
        end->in_java = true;
        return end->without_art = repeats ? stack : extend(reader, caller.without_art, frame);
    }
    if (frame->role == ROLE_NATIVE)
        return end->without_art = extend(reader, stack, frame);

    end->in_java = caller.in_java;
    if (caller.role == ROLE_TRAMPOLINE && frame->role == ROLE_ART)
        end->without_art = extend(reader, caller.without_art, frame);
    return caller.in_java ? end->without_art : extend(reader, stack, frame);
}

/* Its caller has been read. */
static inline void read_one(const ProfileReader *reader, RowId callsite, RowId caller,
                            RowId frame_id)
{
    ProfileFrames *frames = reader->frames;
    const Frame *frame = frames->frames[frame_id].role != ROLE_UNREAD
                             ? &frames->frames[frame_id]
                             : read_frame(reader, frame_id);
    uint32_t stack = caller == NO_ROW ? PROFILE_ROOT : frames->stacks[caller] - 1;
    if (frames->java_ends) {
        JavaEnd end =
            caller == NO_ROW ? (JavaEnd){.without_art = PROFILE_ROOT} : frames->java_ends[caller];
        stack = extend_java(reader, stack, end, frame, &frames->java_ends[callsite]);
    } else {
        stack = extend(reader, stack, frame);
    }
    frames->stacks[callsite] = stack + 1;
}

static uint32_t read_unread(ProfileReader *reader, RowId callsite)
{
    const Model *model = reader->model;
    ProfileFrames *frames = reader->frames;
    RowId caller = callsite;
    for (; caller != NO_ROW && frames->stacks[caller] == 0;
         caller = stack_profile_callsite_parent_id(model, caller))
        VEC_PUSH(reader->scratch, &frames->unread, caller);
    while (frames->unread.len > 0) {
        RowId next = frames->unread.items[--frames->unread.len];
        read_one(reader, next, caller, stack_profile_callsite_frame_id(model, next));
        caller = next;
    }
    return frames->stacks[callsite] - 1;
}

/* Reads callsites whose callers are read or among them, in order. */
static void read_range(const ProfileReader *reader, RowId first, const Cell *callers, size_t count)
{
    enum { SOON = 8, LATER = 2 * SOON, STACKS_IN_CACHE = 1 << 15 };
    bool is_large = reader->profile->stacks.len > STACKS_IN_CACHE;
    const ProfileFrames *frames = reader->frames;
    Cell ids[BLOCK_ROWS];
    table_read(stack_profile_callsite_table(reader->model), stack_profile_callsite_column_frame_id,
               first, count, ids);
    for (size_t at = 0; at < count; at++) {
        if (is_large && at + LATER < count && callers[at + LATER] != CELL_NULL &&
            callers[at + SOON] != CELL_NULL) {
            __builtin_prefetch(&frames->stacks[callers[at + LATER]]);
            const Frame *frame = &frames->frames[ids[at + SOON]];
            if (frame->count)
                profile_prefetch_stack(reader->profile, frames->stacks[callers[at + SOON]] - 1,
                                       frames->inlined.items[frame->first]);
        }
        read_one(reader, first + (RowId)at, cell_to_ref(callers[at]), (RowId)ids[at]);
    }
}

/* Most importers number callsites as samples first reach them. Reading those of `wanted` one by one
 * then comes to the same as going down the table, which is much faster. Reads as many as it can
 * that way, and returns how many of `wanted` that covers. */
static size_t read_in_order(const ProfileReader *reader, const RowId *wanted, size_t count)
{
    ProfileFrames *frames = reader->frames;
    const Table *table = stack_profile_callsite_table(reader->model);
    while (frames->first_unread < table->row_count && frames->stacks[frames->first_unread])
        frames->first_unread++;
    RowId first = frames->first_unread, end = first;
    bool starts_path[BLOCK_ROWS + 1] = {true};
    size_t taken = 0;
    for (; taken < count && wanted[taken] != NO_ROW && wanted[taken] < (size_t)first + BLOCK_ROWS;
         taken++) {
        end = MAX_OF(end, wanted[taken] + 1);
        starts_path[end - first] = true;
    }
    Cell callers[BLOCK_ROWS];
    table_read(table, stack_profile_callsite_column_parent_id, first, end - first, callers);
    bool is_in_order = true;
    for (RowId at = 0; at < end - first; at++)
        is_in_order &= starts_path[at] | (callers[at] == (Cell)first + at - 1);
    if (!is_in_order)
        return 0;
    read_range(reader, first, callers, end - first);
    return taken;
}

uint32_t profile_read_callsite(ProfileReader *reader, RowId callsite)
{
    if (UNLIKELY(callsite == NO_ROW)) {
        StrId name = profile_intern(reader->profile, BYTES(UNKNOWN));
        ProfileFunction unknown = {name, name, .owner = CODE_NATIVE, .unknown = true};
        return profile_stack(reader->profile, PROFILE_ROOT,
                             profile_function(reader->profile, unknown));
    }
    if (UNLIKELY(!reader->frames))
        reader->frames = frames_new(reader);
    uint32_t known = reader->frames->stacks[callsite];
    return known ? known - 1 : read_unread(reader, callsite);
}

/* The first loop has no branch that is hard to predict, so its cache misses overlap. */
void profile_read_callsites(ProfileReader *reader, const Cell *callsites, size_t count,
                            uint32_t *stacks)
{
    if (count > 0 && !reader->frames)
        reader->frames = frames_new(reader);
    uint16_t places[BLOCK_ROWS];
    RowId unread[BLOCK_ROWS];
    size_t unread_count = 0;
    for (size_t at = 0; at < count; at++) {
        RowId callsite = cell_to_ref(callsites[at]);
        uint32_t number = callsite == NO_ROW ? 0 : reader->frames->stacks[callsite];
        stacks[at] = number - 1;
        places[unread_count] = (uint16_t)at;
        unread[unread_count] = callsite;
        unread_count += number == 0;
    }
    for (size_t done = 0, taken = 1; done < unread_count && taken > 0; done += taken) {
        for (; done < unread_count && unread[done] == NO_ROW; done++)
            profile_read_callsite(reader, NO_ROW);
        taken = read_in_order(reader, unread + done, unread_count - done);
    }
    for (size_t i = 0; i < unread_count; i++)
        stacks[places[i]] = profile_read_callsite(reader, unread[i]);
}
