#include "symbols/arm_exidx.h"

enum { WORD = 4, DOUBLE = 8, ENTRY_SIZE = 2 * WORD, CANNOT_UNWIND = 1, FINISH = 0xb0 };

#define IS_COMPACT UINT32_C(0x80000000)

/* Opcodes fill words from the most significant byte down. */
typedef struct {
    Bytes words;
    size_t at;
} Opcodes;

static unsigned next_opcode(Opcodes *opcodes)
{
    size_t at = opcodes->at++ ^ (WORD - 1);
    return at < opcodes->words.len ? opcodes->words.ptr[at] : FINISH;
}

ArmTables arm_exidx_tables(const ElfFile *elf)
{
    return (ArmTables){.index = elf_section_named(elf, ".ARM.exidx"),
                       .table = elf_section_named(elf, ".ARM.extab"),
                       .text = elf_section_named(elf, ".text")};
}

/* A word of the index holds a signed distance of 31 bits from itself. */
static uint32_t target_of(const ArmTables *tables, size_t offset)
{
    uint32_t word = load_le32(tables->index.contents.ptr + offset) & ~IS_COMPACT;
    return (uint32_t)(tables->index.address + offset) + (word | (word << 1 & IS_COMPACT));
}

static bool find_opcodes(const ArmTables *tables, size_t entry, Opcodes *opcodes)
{
    Bytes words = bytes_slice(tables->index.contents, entry + WORD, WORD);
    uint32_t first = load_le32(words.ptr);
    if (first == CANNOT_UNWIND)
        return false;
    if (!(first & IS_COMPACT))
        words = bytes_skip(tables->table.contents,
                           (uint32_t)(target_of(tables, entry + WORD) - tables->table.address));
    if (words.len < WORD)
        return false;
    first = load_le32(words.ptr);
    size_t more_words = 0, header = 1;
    if (!(first & IS_COMPACT)) { /* The address of C++'s personality routine comes first. */
        words = bytes_skip(words, WORD);
        more_words = words.len >= WORD ? load_le32(words.ptr) >> 24 : 0;
    } else if (first >> 24 == 0x81 || first >> 24 == 0x82) {
        more_words = first >> 16 & 0xff;
        header = 2;
    } else if (first >> 24 != 0x80) {
        return false;
    }
    *opcodes = (Opcodes){.words = bytes_take(words, (1 + more_words) * WORD), .at = header};
    return opcodes->words.len == (1 + more_words) * WORD;
}

static void pop(ArmFrame *frame, uint32_t mask)
{
    frame->saved |= mask;
    for (; mask != 0; mask &= mask - 1, frame->size += WORD)
        frame->offsets[__builtin_ctz(mask)] = frame->size;
}

static uint32_t read_uleb(Opcodes *opcodes)
{
    uint32_t value = 0;
    for (unsigned shift = 0, byte = 0x80; (byte & 0x80) && shift < 28; shift += 7) {
        byte = next_opcode(opcodes);
        value |= (byte & 0x7f) << shift;
    }
    return value;
}

/* Floating-point registers are only stepped over. Those of Wireless MMX fail, as spare codes do. */
static bool perform(ArmFrame *frame, unsigned code, Opcodes *opcodes)
{
    uint32_t low = code & 0x0f;
    if (code < 0x80) {
        uint32_t distance = ((code & 0x3f) + 1) * WORD;
        frame->size += code < 0x40 ? distance : -distance;
    } else if (code < 0x90) {
        uint32_t mask = (low << 8 | next_opcode(opcodes)) << 4;
        pop(frame, mask);
        return mask != 0;
    } else if (code < 0xa0) {
        frame->base_register = low;
        frame->size = 0;
        return frame->saved == 0 && low != ARM_SP && low != ARM_PC;
    } else if (code < FINISH) {
        pop(frame, ((2U << (code & 7)) - 1) << 4 | (code & 8 ? 1U << ARM_LR : 0));
    } else if (code == 0xb1) {
        uint32_t mask = next_opcode(opcodes);
        pop(frame, mask);
        return mask != 0 && mask <= 0x0f;
    } else if (code == 0xb2) {
        frame->size += 0x204 + read_uleb(opcodes) * WORD;
    } else if (code == 0xb3 || code == 0xc8 || code == 0xc9) {
        frame->size += ((next_opcode(opcodes) & 0x0f) + 1) * DOUBLE + (code == 0xb3 ? WORD : 0);
    } else if ((code & 0xf8) == 0xb8 || (code & 0xf8) == 0xd0) {
        frame->size += ((code & 7) + 1) * DOUBLE + (code < 0xd0 ? WORD : 0);
    } else {
        return false;
    }
    return true;
}

typedef enum { STEP_OTHER, STEP_PUSH, STEP_POP, STEP_RETURN, STEP_SET_R7, STEP_SET_R11 } StepKind;

typedef struct {
    StepKind kind;
    uint32_t operand; /* Registers, or the distance from the stack pointer. */
} Step;

/* A sample does not say which instruction set ran, but these few encodings hardly overlap. */
static Step read_step(const ElfSection *text, uint64_t address)
{
    Bytes code = bytes_slice(text->contents, address - text->address, WORD);
    if (code.len < 2)
        return (Step){STEP_OTHER};
    uint32_t first = load_le16(code.ptr), second = code.len == WORD ? load_le16(code.ptr + 2) : 0;
    if (address % WORD == 0) {
        if (second == 0xe92d || second == 0xe8bd)
            return (Step){second == 0xe92d ? STEP_PUSH : STEP_POP, first};
        if (second == 0xe12f && first == 0xff1e)
            return (Step){STEP_RETURN};
        if ((second == 0xe28d && first >> 8 == 0xb0) || (second == 0xe1a0 && first == 0xb00d))
            return (Step){STEP_SET_R11, second == 0xe28d ? first & 0xff : 0};
    }
    if (first == 0xe92d || first == 0xe8bd)
        return (Step){first == 0xe92d ? STEP_PUSH : STEP_POP, second};
    if (first >> 8 == 0xb5)
        return (Step){STEP_PUSH, (first & 0xff) | 1U << ARM_LR};
    if (first >> 8 == 0xbd)
        return (Step){STEP_POP, (first & 0xff) | 1U << ARM_PC};
    if (first >> 8 == 0xaf || first == 0x466f)
        return (Step){STEP_SET_R7, first == 0x466f ? 0 : (first & 0xff) * WORD};
    return (Step){first == 0x4770 ? STEP_RETURN : STEP_OTHER};
}

/* Whether it moves the return address, with registers that the table lists. */
static bool moves_return_address(Step step, StepKind kind, const ArmFrame *frame)
{
    const uint32_t returns = 1U << ARM_LR | 1U << ARM_PC, scratch = 0x0f;
    return step.kind == kind && (step.operand & returns) && (frame->saved & returns) &&
           (step.operand & ~(frame->saved | returns | scratch)) == 0;
}

/* For an instruction that is about to run, where the frame is not yet or no longer whole. */
static void fit_to_instruction(const ElfSection *text, uint64_t address, ArmFrame *frame)
{
    Step step = read_step(text, address), before = read_step(text, address - WORD);
    bool before_tail_call =
        moves_return_address(before, STEP_POP, frame) && !(before.operand & 1U << ARM_PC);
    if (step.kind == STEP_RETURN || moves_return_address(step, STEP_PUSH, frame) ||
        before_tail_call) {
        *frame = (ArmFrame){.base_register = ARM_SP};
    } else if (moves_return_address(step, STEP_POP, frame)) {
        *frame = (ArmFrame){.base_register = ARM_SP};
        pop(frame, step.operand);
    } else if ((step.kind == STEP_SET_R7 && frame->base_register == 7) ||
               (step.kind == STEP_SET_R11 && frame->base_register == 11)) {
        frame->base_register = ARM_SP;
        frame->size += step.operand;
        for (size_t i = 0; i < ARM_REGISTER_COUNT; i++)
            frame->offsets[i] += step.operand;
    }
}

bool arm_exidx_find(const ArmTables *tables, uint64_t address, ArmFrame *frame)
{
    size_t low = 0, high = tables->index.contents.len / ENTRY_SIZE;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((target_of(tables, middle * ENTRY_SIZE) & ~1U) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    Opcodes opcodes;
    if (low == 0 || !find_opcodes(tables, (low - 1) * ENTRY_SIZE, &opcodes))
        return false;
    *frame = (ArmFrame){.base_register = ARM_SP};
    /* A function's first instruction has pushed nothing yet. */
    if ((target_of(tables, (low - 1) * ENTRY_SIZE) & ~1U) == address)
        return true;
    for (unsigned code; (code = next_opcode(&opcodes)) != FINISH;)
        if (frame->saved & 1U << ARM_SP || !perform(frame, code, &opcodes))
            return false;
    /* A caller's address is odd, since it lies just before the return address. */
    if (address % 2 == 0)
        fit_to_instruction(&tables->text, address, frame);
    return true;
}
