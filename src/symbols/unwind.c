#include "symbols/unwind.h"

#include "base/intmap.h"
#include "model/notes.h"
#include "model/schema_core.h"
#include "symbols/frame_rules.h"
#include "symbols/kept_names.h"
#include "symbols/placement.h"

#define METADATA_UNWOUND_WITH "unwound_with"

enum { MAX_FRAMES = 8192, PERF_REGISTER_COUNT = 64 };

/* Pointer authentication keeps a signature above these bits of a return address. */
#define ARM64_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

typedef struct {
    Machine machine;
    size_t word;
    unsigned register_count, stack_pointer, frame_pointer;
    unsigned perf_pc;
    uint8_t perf_numbers[FRAME_MAX_REGISTERS]; /* Of each DWARF register. */
} Architecture;

// clang-format off
static const Architecture architectures[] = {
    {MACHINE_X86_64, 8, 17, 7, 6, 8, {0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8}},
    {MACHINE_X86, 4, 9, 4, 5, 8, {0, 2, 3, 1, 7, 6, 4, 5, 8}},
    {MACHINE_ARM64, 8, 32, 31, 29, 32, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
                                        17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31}},
};
// clang-format on

typedef struct {
    FoundLibrary found;
    FrameRules *rules; /* NULL if no file was found. */
} Library;

struct Unwinder {
    Arena *arena;
    Model *model;
    Finder *finder;
    RuleReader *reader;
    IntMap libraries; /* By path and build id. */
    uint64_t addresses[MAX_FRAMES];
};

Unwinder *unwinder_new(Arena *arena, Model *model, const SymbolOptions *options, Error *err)
{
    Unwinder *unwinder = ARENA_NEW(arena, Unwinder);
    unwinder->arena = arena;
    unwinder->model = model;
    unwinder->reader = rule_reader_new(arena, err);
    /* Without a monitor: naming the frames searches the same files, and gives the warnings. */
    if (unwinder->reader)
        unwinder->finder = finder_new(arena, options, origin_of(model, options), NULL, err);
    if (!unwinder->finder)
        return NULL;
    if (options->bundle.len > 0)
        file_index_add_archive(&unwinder->finder->index,
                               options->recording ? options->recording : "-", options->bundle);
    return unwinder;
}

static const Library *find_library(Unwinder *unwinder, const UnwindMapping *mapping)
{
    uint64_t key = intmap_pair(mapping->path.index, mapping->build_id.index);
    Library *library = (Library *)(uintptr_t)intmap_get(&unwinder->libraries, key, 0);
    if (library)
        return library;
    library = ARENA_NEW(unwinder->arena, Library);
    intmap_put(unwinder->arena, &unwinder->libraries, key, (uintptr_t)library);
    LibraryQuery query = {model_text(unwinder->model, mapping->path),
                          model_text(unwinder->model, mapping->build_id), mapping->offset,
                          mapping->end > UINT32_MAX};
    library->found = finder_find(unwinder->finder, unwinder->arena, &query);
    for (size_t i = 0; i < library->found.files.len; i++) {
        const SymbolFile *file = &library->found.files.items[i];
        if (file->binary == found_layout(&library->found) && file->binary->format == BINARY_ELF) {
            library->rules = frame_rules_new(unwinder->reader, &library->found);
            if (file->path)
                notes_append_text(unwinder->model, METADATA_UNWOUND_WITH, bytes_of(file->name));
        }
    }
    return library;
}

StringList unwind_files_used(Arena *arena, const Model *model)
{
    StringList paths = {0};
    StrId wanted = model_find(model, METADATA_UNWOUND_WITH);
    for (RowId id = 0; wanted.index != 0 && id < metadata_row_count(model); id++)
        if (str_same(metadata_name(model, id), wanted))
            VEC_PUSH(arena, &paths, model_cstring(model, metadata_str_value(model, id)));
    return paths;
}

static bool read_registers(const Architecture *architecture, const UnwindSample *sample,
                           FrameState *state)
{
    uint64_t values[PERF_REGISTER_COUNT] = {0};
    Bytes rest = sample->registers;
    uint64_t needed = UINT64_C(1) << architecture->perf_pc |
                      UINT64_C(1) << architecture->perf_numbers[architecture->stack_pointer];
    for (uint64_t mask = sample->register_mask; mask != 0; mask &= mask - 1) {
        if (rest.len < sizeof(uint64_t))
            return false;
        values[__builtin_ctzll(mask)] = load_le64(rest.ptr);
        rest = bytes_skip(rest, sizeof(uint64_t));
    }
    *state = (FrameState){.pc = values[architecture->perf_pc], .was_interrupted = true};
    for (unsigned i = 0; i < architecture->register_count; i++)
        state->registers[i] = values[architecture->perf_numbers[i]];
    return (sample->register_mask & needed) == needed;
}

static StepResult step_by_frame_pointer(const Architecture *architecture, const StackCopy *copy,
                                        FrameState *state)
{
    uint64_t *frame = &state->registers[architecture->frame_pointer];
    uint64_t *stack = &state->registers[architecture->stack_pointer];
    uint64_t outer_frame;
    if (*frame < *stack || *frame % copy->word != 0 ||
        !stack_copy_read(copy, *frame, &outer_frame) ||
        !stack_copy_read(copy, *frame + copy->word, &state->pc))
        return STEP_NO_RULE;
    *stack = *frame + 2 * copy->word;
    *frame = outer_frame;
    state->was_interrupted = false;
    return STEP_DONE;
}

/* NULL if `state` is now the caller's, or has a `pc` of zero because there is none. */
static const char *step(Unwinder *unwinder, const Architecture *architecture,
                        const UnwindMapping *mapping, const StackCopy *copy, FrameState *state)
{
    const Library *library = find_library(unwinder, mapping);
    StepResult result = STEP_NO_RULE;
    if (library->rules) {
        uint64_t offset = state->pc - !state->was_interrupted - mapping->start + mapping->offset;
        MappedRange range = {mapping->offset, mapping->end - mapping->start};
        uint64_t address = offset + placement_bias(&library->found, range, offset);
        result = frame_rules_step(library->rules, address, copy, state);
    }
    if (result == STEP_NO_RULE)
        result = step_by_frame_pointer(architecture, copy, state);
    if (result == STEP_NO_RULE)
        return library->rules ? "unwind_info" : "invalid_elf";
    if (result == STEP_OUTERMOST)
        state->pc = 0;
    if (architecture->machine == MACHINE_ARM64)
        state->pc &= ARM64_ADDRESS_MASK;
    return result == STEP_PAST_COPY ? "memory_invalid" : NULL;
}

/* The errors have the names that Perfetto gives them. */
UnwoundStack unwind_stack(Unwinder *unwinder, const UnwindSample *sample)
{
    UnwoundStack stack = {.addresses = unwinder->addresses};
    const Architecture *architecture = NULL;
    for (size_t i = 0; i < COUNT_OF(architectures); i++)
        if (architectures[i].machine == sample->machine)
            architecture = &architectures[i];
    FrameState state;
    if (!architecture || !read_registers(architecture, sample, &state))
        return (UnwoundStack){stack.addresses, 0, "unsupported"};

    const uint64_t *stack_pointer = &state.registers[architecture->stack_pointer];
    StackCopy copy = {architecture->word, architecture->register_count, architecture->stack_pointer,
                      sample->stack, *stack_pointer};
    while (state.pc != 0 && !stack.error) {
        UnwindMapping mapping;
        bool is_mapped = sample->find_mapping(sample->context, state.pc, &mapping);
        if (is_mapped || stack.count == 0)
            unwinder->addresses[stack.count++] = state.pc;
        uint64_t inner_pc = state.pc, inner_stack = *stack_pointer;
        stack.error = !is_mapped ? "invalid_map"
                      : stack.count == MAX_FRAMES
                          ? "max_frames_exceeded"
                          : step(unwinder, architecture, &mapping, &copy, &state);
        if (!stack.error && state.pc == inner_pc && *stack_pointer == inner_stack)
            stack.error = "repeated_frame";
    }
    return stack;
}
