#include "symbols/stack_walk.h"

enum { PERF_REGISTER_COUNT = 64, CHAIN_ENTRY_SIZE = sizeof(uint64_t) };

/* Pointer authentication keeps a signature above these bits of a return address. */
#define ARM64_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)
/* The low bit marks Thumb code. */
#define ARM_ADDRESS_MASK UINT64_C(0xfffffffe)

typedef struct {
    const Architecture *architecture;
    const StackSample *sample;
    StackCopy copy;
    FrameState state;
    uint64_t sampled_frame_pointer;
    /* The entry of the kernel's walk that `state.pc` came from, once the copy has been left. */
    size_t kernel_entry;
    bool is_at_root;
} Walk;

static bool read_registers(const Architecture *architecture, const StackSample *sample,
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
    /* A 64-bit kernel gives a 32-bit process's registers in its own order. */
    unsigned pc = architecture->perf_pc, wide_pc = architecture_of(MACHINE_ARM64)->perf_pc;
    if (architecture->machine == MACHINE_ARM && (sample->register_mask >> wide_pc & 1))
        pc = wide_pc;
    *state = (FrameState){.pc = values[pc], .was_interrupted = true};
    for (unsigned i = 0; i < architecture->register_count; i++)
        state->registers[i] = values[architecture->perf_numbers[i]];
    return (sample->register_mask & needed) == needed;
}

/* A frame pointer leads to a record of the caller's frame pointer and the return address. */
static bool read_frame_record(const StackCopy *copy, uint64_t at, uint64_t *outer, uint64_t *pc)
{
    return stack_copy_read(copy, at + copy->word, pc) && stack_copy_read(copy, at, outer);
}

/* Retraces the kernel's walk through the copy, to see whether it left the copy at this frame. */
static bool join_kernel_walk(Walk *walk)
{
    uint64_t frame = walk->sampled_frame_pointer, pc;
    size_t entry = 0, count = walk->sample->kernel_walk.len / CHAIN_ENTRY_SIZE;
    while (entry < count && read_frame_record(&walk->copy, frame, &frame, &pc))
        entry++;
    if (entry + 1 >= count || frame != walk->state.registers[walk->architecture->frame_pointer])
        return false;
    walk->kernel_entry = entry + 1;
    return true;
}

static UnwindError take_kernel_entry(Walk *walk)
{
    Bytes entry = bytes_skip(walk->sample->kernel_walk, walk->kernel_entry * CHAIN_ENTRY_SIZE);
    if (entry.len < CHAIN_ENTRY_SIZE)
        return walk->sample->kernel_walk_is_cut ? UNWIND_TOO_DEEP : UNWIND_PAST_COPY;
    walk->state.pc = load_le64(entry.ptr);
    walk->state.was_interrupted = false;
    return UNWIND_WHOLE;
}

static UnwindError step_by_frame_pointer(Walk *walk, UnwindError otherwise)
{
    FrameState *state = &walk->state;
    uint64_t *frame = &state->registers[walk->architecture->frame_pointer];
    uint64_t *stack = &state->registers[walk->architecture->stack_pointer];
    uint64_t outer, pc;
    /* On 32-bit Arm, compilers and instruction sets disagree on the register and the record. */
    if (*frame % walk->copy.word != 0 || walk->architecture->machine == MACHINE_ARM)
        return otherwise;
    if (!read_frame_record(&walk->copy, *frame, &outer, &pc))
        return join_kernel_walk(walk) ? take_kernel_entry(walk) : otherwise;
    if (*frame < *stack)
        return otherwise;
    *stack = *frame + 2 * walk->copy.word;
    *frame = outer;
    state->pc = pc;
    state->was_interrupted = false;
    state->stack_pointer_is_guess = walk->architecture->machine == MACHINE_ARM64;
    return UNWIND_WHOLE;
}

/* The frame pointer is still the caller's in a function that makes no frame, and for a moment at
 * either end of one that does. The former can be a caller too, when Go preempts it. */
static bool lacks_frame_record(const Walk *walk, const FrameState *caller)
{
    const Architecture *architecture = walk->architecture;
    uint64_t top = caller->registers[architecture->stack_pointer];
    uint64_t size = top - walk->state.registers[architecture->stack_pointer];
    uint64_t frame = walk->state.registers[architecture->frame_pointer], outer;
    if (architecture->machine == MACHINE_ARM64)
        return size == 0 && walk->state.was_interrupted;
    if (!walk->state.was_interrupted)
        return size == walk->copy.word && frame != 0;
    return size == walk->copy.word || (frame >= top && stack_copy_read(&walk->copy, frame, &outer));
}

/* Go keeps frame pointers, also from one of its stacks to another, where its tables do not lead. */
static UnwindError step_in_go(Walk *walk, const FrameRule *rule)
{
    FrameState *state = &walk->state;
    if (rule) {
        FrameState caller = *state;
        if (frame_rule_step(rule, &walk->copy, &caller) && lacks_frame_record(walk, &caller)) {
            *state = caller;
            return UNWIND_WHOLE;
        }
    }
    walk->is_at_root = state->registers[walk->architecture->frame_pointer] == 0;
    return walk->is_at_root ? UNWIND_WHOLE : step_by_frame_pointer(walk, UNWIND_PAST_COPY);
}

static UnwindError step_beyond_copy(Walk *walk, const FrameRule *rule, bool is_go)
{
    if (rule && !is_go && !rule->keeps_frame_record)
        return UNWIND_PAST_COPY;
    walk->kernel_entry++;
    UnwindError error = take_kernel_entry(walk);
    /* The kernel stops at the null frame pointer with which Go ends a stack. */
    walk->is_at_root = is_go && error == UNWIND_PAST_COPY;
    if (walk->is_at_root)
        return UNWIND_WHOLE;
    /* Frame pointers skip the caller of a function without a frame, such as a preempted leaf. */
    return rule && rule->makes_no_frame ? UNWIND_PAST_COPY : error;
}

/* UNWIND_WHOLE if the state is now the caller's, or is the root's. */
static UnwindError step(Walk *walk, CodePlace place)
{
    const FrameRule *rule = place.rules ? frame_rules_find(place.rules, place.address) : place.rule;
    bool is_go = place.rules && frame_rules_are_of_go(place.rules) && !(rule && rule->is_eh_frame);
    walk->is_at_root = rule && rule->is_outermost;
    if (walk->is_at_root)
        return UNWIND_WHOLE;
    if (walk->kernel_entry)
        return step_beyond_copy(walk, rule, is_go);
    if (is_go)
        return step_in_go(walk, rule);
    if (!rule)
        return step_by_frame_pointer(walk, place.rules ? UNWIND_NO_RULE : UNWIND_NO_FILE);
    if (frame_rule_step(rule, &walk->copy, &walk->state)) {
        walk->is_at_root = walk->state.pc == 0;
        return UNWIND_WHOLE;
    }
    return rule->keeps_frame_record ? step_by_frame_pointer(walk, UNWIND_PAST_COPY)
                                    : UNWIND_PAST_COPY;
}

void stack_walk(const StackSample *sample, LocateCode locate, void *context, WalkedStack *stack)
{
    const Architecture *architecture = architecture_of(sample->machine);
    Walk walk = {.architecture = architecture, .sample = sample};
    FrameState *state = &walk.state;
    stack->count = 0;
    stack->error = UNWIND_UNSUPPORTED;
    if (!architecture || !read_registers(architecture, sample, state))
        return;

    const uint64_t *stack_pointer = &state->registers[architecture->stack_pointer];
    walk.copy =
        (StackCopy){.word = architecture->word, .stack = sample->stack, .address = *stack_pointer};
    walk.sampled_frame_pointer = state->registers[architecture->frame_pointer];
    for (stack->error = UNWIND_WHOLE; !stack->error && !walk.is_at_root;) {
        if (architecture->machine == MACHINE_ARM64)
            state->pc &= ARM64_ADDRESS_MASK;
        if (architecture->machine == MACHINE_ARM)
            state->pc &= ARM_ADDRESS_MASK;
        CodePlace place = {0};
        uint64_t instruction = state->pc - !state->was_interrupted;
        bool is_mapped = locate(context, instruction, &place);
        if (stack->count == 0)
            stack->addresses[stack->count++] = state->pc;
        else if (is_mapped)
            stack->addresses[stack->count++] = instruction + 1;

        uint64_t inner_pc = state->pc, inner_stack = *stack_pointer;
        stack->error = !is_mapped                              ? UNWIND_UNMAPPED
                       : stack->count == STACK_WALK_MAX_FRAMES ? UNWIND_TOO_DEEP
                                                               : step(&walk, place);
        if (!stack->error && !walk.is_at_root && !walk.kernel_entry && state->pc == inner_pc &&
            *stack_pointer == inner_stack)
            stack->error = UNWIND_REPEATED_FRAME;
    }
}
