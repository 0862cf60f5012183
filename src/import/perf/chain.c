/* Assembles a sample's stack from the kernel's call chain, the CPU's branch stack, or a copy of
 * the stack's memory. */
#include "import/perf/reader.h"
#include "model/notes.h"

enum { WORD = sizeof(uint64_t), REGISTER_ABI_32 = 1 };

static CpuMode mode_of_context(uint64_t context)
{
    switch (context) {
    case CONTEXT_KERNEL:
        return MODE_KERNEL;
    case CONTEXT_USER:
        return MODE_USER;
    case CONTEXT_HYPERVISOR:
        return MODE_HYPERVISOR;
    case CONTEXT_GUEST_KERNEL:
        return MODE_GUEST_KERNEL;
    default:
        return MODE_GUEST_USER;
    }
}

/* NULL for modes whose mappings are never recorded. */
static const AddressSpace *space_of(const PerfReader *reader, const Task *task, CpuMode mode)
{
    if (mode == MODE_KERNEL)
        return &reader->tasks.kernel;
    return mode == MODE_USER || mode == MODE_UNKNOWN ? task->space : NULL;
}

static void push_unmapped(PerfReader *reader, const AddressSpace *space, uint64_t address)
{
    Chain *chain = &reader->chain;
    /* Linux perf maps only part of the kernel's code, and no recorder maps a kernel that hides
     * its addresses. A stack from simpleperf otherwise ends at a stray one, as in its reports. */
    bool in_kernel = space == &reader->tasks.kernel;
    if (chain->len == 0 || (in_kernel && !(reader->from_simpleperf && space->root)))
        chain->frames[chain->len++] = frames_in_map(
            &reader->frames, in_kernel ? &reader->kernel_map : &reader->unknown_map, address);
    else
        chain->is_cut = true;
}

static inline void push(PerfReader *reader, const AddressSpace *space, uint64_t address)
{
    Chain *chain = &reader->chain;
    if (UNLIKELY(chain->is_cut || chain->len == CHAIN_MAX_DEPTH))
        return;
    RowId frame = space ? frames_find(&reader->frames, space, address) : NO_ROW;
    if (LIKELY(frame != NO_ROW))
        chain->frames[chain->len++] = frame;
    else
        push_unmapped(reader, space, address);
}

/* The common case, kept tight: pushes addresses while they are mapped. Returns the bytes used. */
static size_t push_run(PerfReader *reader, const AddressSpace *space, Bytes addresses,
                       uint64_t step_back)
{
    Chain *chain = &reader->chain;
    const AddressSpace fixed = *space;
    RowId *frames = chain->frames + chain->len;
    size_t most = chain->is_cut ? 0 : MIN_OF(addresses.len / WORD, CHAIN_MAX_DEPTH - chain->len);
    size_t count = 0;
    for (; count < most; count++) {
        uint64_t address = load_le64(addresses.ptr + count * WORD);
        if (address >= CONTEXT_FIRST ||
            (frames[count] = frames_find(&reader->frames, &fixed, address - step_back)) == NO_ROW)
            break;
    }
    chain->len += count;
    return count * WORD;
}

/* The return addresses of the user's part. A group's sample may turn out to stand for nothing, and
 * its callers must not become callsites then. */
Bytes perf_callers_of(const PerfSample *sample)
{
    if (sample->counters.len || sample->chain.len > (size_t)CALLERS_MAX_COUNT * WORD)
        return (Bytes){0};
    size_t at = 0;
    while (at < sample->chain.len && load_le64(sample->chain.ptr + at) != CONTEXT_USER)
        at += WORD;
    return bytes_skip(sample->chain, at + 2 * WORD);
}

static bool has_context(Bytes addresses)
{
    bool found = false;
    for (size_t at = 0; at < addresses.len; at += WORD)
        found |= load_le64(addresses.ptr + at) >= CONTEXT_FIRST;
    return found;
}

/* Numbers a list that is not known, and those that it ends in. The store is told of each. */
static uint32_t add_callers(PerfReader *reader, const Task *task, const CallersKey *key)
{
    SampleBatch *batch = reader->batch;
    Chain *chain = &reader->chain;
    size_t first_frame = batch->frames.len + chain->len;
    Bytes piece = callers_first_piece(key->addresses);
    size_t used = push_run(reader, task->space, piece, !reader->from_simpleperf);
    CallersKey rest = {bytes_skip(key->addresses, piece.len)};
    uint32_t outer = used < piece.len ? CALLERS_CUT : NO_CALLERS;
    if (used == piece.len && rest.addresses.len) {
        callers_hash(&rest, task->pid);
        outer = callers_find(&reader->callers, &rest, task->space->version);
        outer = outer != NO_CALLERS ? outer : add_callers(reader, task, &rest);
    }
    VEC_RESERVE(batch->arena, &batch->entries, 1);
    SampleEntry *entry = &batch->entries.items[batch->entries.len++];
    entry->kind = ENTRY_CALLERS;
    entry->first_frame = (uint32_t)first_frame;
    entry->frame_count = (uint32_t)(used / WORD);
    entry->callers = outer;
    return entry->number = callers_add(&reader->callers, key, task->space->version, outer);
}

/* Ends the chain with a list of callers. False if they have to be pushed one by one. */
static bool end_with_callers(PerfReader *reader, const Task *task, const CallersKey *key)
{
    Chain *chain = &reader->chain;
    chain->callers = callers_find(&reader->callers, key, task->space->version);
    if (LIKELY(chain->callers != NO_CALLERS))
        return true;
    if (has_context(key->addresses) || !callers_make_room(&reader->callers, key->addresses))
        return false;
    size_t own = chain->len;
    chain->callers = add_callers(reader, task, key);
    reader->batch->frames.len += chain->len - own;
    chain->len = own;
    return true;
}

/* Each part of a chain starts where its code was interrupted, and goes on with return addresses,
 * which may lie past the end of the calling function. Returns whether there was a user part. */
static bool push_kernel_chain(PerfReader *reader, const PerfSample *sample,
                              const CallersKey *callers, const Task *task, bool kernel_only)
{
    const AddressSpace *sampled = space_of(reader, task, sample->mode);
    const AddressSpace *space = sampled;
    uint64_t step_back = 0;
    bool is_first = true;
    bool has_user_part = false;
    for (size_t at = 0; at < sample->chain.len; at += WORD) {
        uint64_t address = load_le64(sample->chain.ptr + at);
        if (UNLIKELY(address >= CONTEXT_FIRST)) {
            if (address == CONTEXT_USER_DEFERRED || (address == CONTEXT_USER && kernel_only))
                break;
            space = space_of(reader, task, mode_of_context(address));
            step_back = 0;
            continue;
        }
        /* A precise event's own address is a little earlier than the first of its chain. */
        bool is_sampled_frame =
            is_first && (address == sample->ip || (space == sampled && !reader->from_simpleperf));
        if (!is_sampled_frame || reader->chain.len == 0)
            push(reader, space, address - step_back);
        has_user_part |= space == task->space;
        is_first = false;
        step_back = !reader->from_simpleperf;
        Bytes rest = bytes_skip(sample->chain, at + WORD);
        if (!space || rest.len == 0)
            continue;
        if (rest.len == callers->addresses.len && space == task->space && !reader->chain.is_cut &&
            end_with_callers(reader, task, callers))
            break;
        at += push_run(reader, space, rest, step_back);
    }
    return has_user_part;
}

/* With `--call-graph lbr`, the CPU keeps the calls that have not returned, latest first. */
static void push_branches(PerfReader *reader, const PerfSample *sample, const Task *task)
{
    if (sample->mode == MODE_KERNEL)
        push(reader, task->space, load_le64(sample->branches.ptr + WORD));
    for (size_t at = 0; at < sample->branches.len; at += BRANCH_ENTRY_SIZE)
        push(reader, task->space, load_le64(sample->branches.ptr + at));
}

typedef struct {
    const Embedded *embedded;
    const AddressSpace *space;
} MapSource;

static bool find_unwind_mapping(void *context, uint64_t address, UnwindMapping *mapping)
{
    const MapSource *source = context;
    const PerfMap *map = space_find(source->space, address);
    if (!map)
        return false;
    const EmbeddedLibrary *library = embedded_library(source->embedded, map->path);
    *mapping = (UnwindMapping){map->start, map->end, map->offset, map->path,
                               library && !map->build_id.index ? library->build_id : map->build_id};
    return true;
}

static bool start_unwinder(PerfReader *reader)
{
    if (reader->unwinder || reader->cannot_unwind)
        return !reader->cannot_unwind;
    Import *import = reader->import;
    Error err;
    import->skip_cache = true;
    reader->unwinder = unwinder_new(import->scratch, reader->model, import->symbols, &err);
    reader->cannot_unwind = !reader->unwinder;
    if (reader->cannot_unwind)
        notes_warn(reader->model, "stacks were not unwound: %s", err.message);
    return !reader->cannot_unwind;
}

static Machine machine_of(const PerfReader *reader, const PerfSample *sample)
{
    Machine machine = machine_from_name(notes_text(reader->model, METADATA_MACHINE));
    return sample->register_abi == REGISTER_ABI_32 ? machine_of_32_bits(machine) : machine;
}

static void push_unwound(PerfReader *reader, PerfEvent *event, const PerfSample *sample,
                         const Task *task)
{
    event->is_unwound = true;
    if (!start_unwinder(reader)) {
        reader->chain.error = model_intern(reader->model, BYTES("not unwound"));
        return;
    }
    MapSource source = {&reader->embedded, task->space};
    StackSample input = {
        .machine = machine_of(reader, sample),
        .register_mask = event->user_registers,
        .registers = sample->registers,
        .stack = sample->stack,
    };
    const WalkedStack *stack = unwind_stack(reader->unwinder, &input, find_unwind_mapping, &source);
    for (size_t at = sample->mode == MODE_KERNEL ? 0 : 1; at < stack->count; at++)
        push(reader, task->space, stack->addresses[at] - (at > 0));
    reader->chain.error = model_intern_cstring(reader->model, unwind_error_name(stack->error));
}

/* Most chains hold only the sampled address, pushed already, and its callers in user code. */
static inline bool is_plain(const PerfReader *reader, const PerfSample *sample,
                            const CallersKey *callers)
{
    return sample->chain.len == callers->addresses.len + 2 * WORD && reader->chain.len == 1 &&
           load_le64(sample->chain.ptr) == CONTEXT_USER && sample->ip < CONTEXT_FIRST &&
           load_le64(sample->chain.ptr + WORD) == sample->ip && sample->branches.len == 0;
}

void perf_read_chain(PerfReader *reader, PerfEvent *event, const PerfSample *sample,
                     const CallersKey *callers, const Task *task)
{
    SampleBatch *batch = reader->batch;
    VEC_RESERVE(batch->arena, &batch->frames, CHAIN_MAX_DEPTH);
    reader->chain =
        (Chain){batch->frames.items + batch->frames.len, .error = reader->recorded_unwind_error};
    reader->recorded_unwind_error = NO_STR;

    if ((sample->unwind_result & ~(uint32_t)UNWIND_RESULT_ERROR_MASK) == UNWIND_RESULT_TAG) {
        const char *error = unwind_error_name(sample->unwind_result & UNWIND_RESULT_ERROR_MASK);
        reader->chain.error = error ? model_intern_cstring(reader->model, error) : NO_STR;
        event->is_unwound = true;
    }

    if (event->fields & SAMPLE_IP)
        push(reader, space_of(reader, task, sample->mode), sample->ip);
    if (LIKELY(is_plain(reader, sample, callers)) &&
        (callers->addresses.len == 0 || end_with_callers(reader, task, callers))) {
        batch->frames.len += reader->chain.len;
        return;
    }
    bool has_branches = event->branch_type & BRANCH_CALL_STACK && sample->branches.len;
    bool has_user_part = push_kernel_chain(reader, sample, callers, task, has_branches);
    if (has_branches)
        push_branches(reader, sample, task);
    else if (!has_user_part && sample->registers.len && sample->stack.len)
        push_unwound(reader, event, sample, task);
    batch->frames.len += reader->chain.len;
}
