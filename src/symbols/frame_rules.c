#include "symbols/frame_rules.h"

#include "base/dynlib.h"

// clang-format off
static const Architecture architectures[] = {
    {.machine = MACHINE_X86_64, .word = 8, .register_count = 17, .stack_pointer = 7,
     .frame_pointer = 6, .return_register = 16, .perf_pc = 8,
     .perf_numbers = {0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8}},
    {.machine = MACHINE_X86, .word = 4, .register_count = 9, .stack_pointer = 4,
     .frame_pointer = 5, .return_register = 8, .perf_pc = 8,
     .perf_numbers = {0, 2, 3, 1, 7, 6, 4, 5, 8}},
    {.machine = MACHINE_ARM64, .word = 8, .register_count = 32, .stack_pointer = 31,
     .frame_pointer = 29, .return_register = 30, .perf_pc = 32,
     .perf_numbers = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
                      17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31}},
    {.machine = MACHINE_ARM, .word = 4, .register_count = 16, .stack_pointer = 13,
     .frame_pointer = 11, .return_register = 14, .perf_pc = 15,
     .perf_numbers = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}},
};
// clang-format on

const Architecture *architecture_of(Machine machine)
{
    for (size_t i = 0; i < COUNT_OF(architectures); i++)
        if (architectures[i].machine == machine)
            return &architectures[i];
    return NULL;
}

#ifdef SONDE_LIBDW

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/intmap.h"
#include "symbols/arm_exidx.h"

// clang-format off
#define LIBDW_FUNCTIONS(X) \
    X(elf_version) X(elf_memory) X(elf_end) X(dwarf_begin_elf) X(dwarf_end) X(dwarf_getcfi) \
    X(dwarf_getcfi_elf) X(dwarf_cfi_end) X(dwarf_cfi_addrframe) X(dwarf_frame_info) \
    X(dwarf_frame_cfa) X(dwarf_frame_register)
// clang-format on
DYNLIB_DECLARE(Libdw, LIBDW_FUNCTIONS);

enum {
    EXPRESSION_MAX_DEPTH = 16,
    ENTRY_CODE_SIZE = 64, /* The few instructions with which a program or loader starts. */
};

/* Nearly all are a base plus an offset, which need no evaluating and have no operations. */
typedef struct {
    uint64_t offset;
    const Dwarf_Op *operations;
    size_t count;
} Expression;

typedef struct {
    unsigned number;
    Expression place; /* Its base is the frame's address. */
} SavedRegister;

typedef struct Recipe {
    const Architecture *architecture;
    unsigned base_register, return_register;
    Expression frame_address;
    VEC(SavedRegister) saved;
    uint64_t frame_record_offset; /* From the frame's address, if there is a record. */
    bool is_signal_frame;
    bool calls_nothing; /* Its return address stays in a register. */
} Recipe;

typedef struct {
    uint64_t address, size;
} CodeRange;

struct RuleReader {
    Arena *arena;
    Libdw libdw;
    Dwarf_Frame *frame; /* From malloc, while a rule is being read. */
};

struct FrameRules {
    RuleReader *reader;
    FoundLibrary library;
    const Architecture *architecture;
    bool is_go;
    uint64_t entry;
    VEC(CodeRange) stubs;
    Elf *elf, *debug_elf;
    Dwarf_CFI *eh_frame;
    Dwarf *debug;
    ArmTables arm_tables;
    bool looked_for_debug_frame;
    IntMap by_address; /* To a FrameRule, or to NULL. */
};

static void free_frame(void *context)
{
    RuleReader *reader = context;
    free(reader->frame);
    reader->frame = NULL;
}

RuleReader *rule_reader_new(Arena *arena, Error *err)
{
    RuleReader *reader = ARENA_NEW(arena, RuleReader);
    reader->arena = arena;
    if (!DYNLIB_LOAD(&reader->libdw, LIBDW_FUNCTIONS, SONDE_LIBDW, err))
        return NULL;
    reader->libdw.elf_version(EV_CURRENT);
    arena_on_free(arena, free_frame, reader);
    return reader;
}

static void close_rules(void *context)
{
    FrameRules *rules = context;
    const Libdw *libdw = &rules->reader->libdw;
    if (rules->eh_frame)
        libdw->dwarf_cfi_end(rules->eh_frame);
    libdw->elf_end(rules->elf);
    libdw->dwarf_end(rules->debug);
    libdw->elf_end(rules->debug_elf);
}

FrameRules *frame_rules_new(RuleReader *reader, const FoundLibrary *library)
{
    const Binary *binary = found_layout(library);
    ElfFile elf;
    if (!binary || !architecture_of(binary->machine) || !elf_file_read(binary->data, &elf))
        return NULL;
    FrameRules *rules = ARENA_NEW(reader->arena, FrameRules);
    *rules = (FrameRules){.reader = reader,
                          .library = *library,
                          .architecture = architecture_of(binary->machine),
                          .entry = elf.entry};
    if (binary->machine == MACHINE_ARM) {
        rules->entry &= ~UINT64_C(1);
        rules->arm_tables = arm_exidx_tables(&elf);
    }
    for (size_t i = 1; i < elf.section_count; i++) {
        ElfSection section = elf_section(&elf, i);
        rules->is_go |= bytes_is(section.name, ".go.buildinfo");
        if (bytes_starts_with(section.name, ".plt") || bytes_is(section.name, ".iplt"))
            VEC_PUSH(reader->arena, &rules->stubs, (CodeRange){section.address, section.size});
        /* A library's first instruction to run is often where it waits for its page. */
        if (bytes_is(section.name, ".init") || bytes_is(section.name, ".fini"))
            VEC_PUSH(reader->arena, &rules->stubs, (CodeRange){section.address, 1});
    }
    arena_on_free(reader->arena, close_rules, rules);
    rules->elf = reader->libdw.elf_memory((char *)binary->data.ptr, binary->data.len);
    rules->eh_frame = rules->elf ? reader->libdw.dwarf_getcfi_elf(rules->elf) : NULL;
    return rules;
}

bool frame_rules_are_of_go(const FrameRules *rules)
{
    return rules->is_go;
}

static bool is_debug_frame(const ElfSection *section)
{
    return section->contents.len > 0 &&
           (bytes_is(section->name, ".debug_frame") || bytes_is(section->name, ".zdebug_frame"));
}

static bool has_debug_frame(Bytes file)
{
    ElfFile elf;
    size_t count = elf_file_read(file, &elf) ? elf.section_count : 0;
    for (size_t i = 1; i < count; i++) {
        ElfSection section = elf_section(&elf, i);
        if (is_debug_frame(&section))
            return true;
    }
    return false;
}

/* Go, and C without unwind tables, have only this. libdw gets a copy without the other debug
 * sections, since it would unpack them all, and writes to the file's headers as it does. */
static Dwarf_CFI *debug_frame(FrameRules *rules)
{
    const Libdw *libdw = &rules->reader->libdw;
    for (size_t i = 0; !rules->looked_for_debug_frame && i < rules->library.files.len; i++) {
        Bytes file = rules->library.files.items[i].binary->data;
        if (rules->debug_elf || !has_debug_frame(file))
            continue;
        Bytes copy = elf_excerpt(rules->reader->arena, file, is_debug_frame);
        rules->debug_elf = libdw->elf_memory((char *)copy.ptr, copy.len);
        if (rules->debug_elf)
            rules->debug = libdw->dwarf_begin_elf(rules->debug_elf, DWARF_C_READ, NULL);
    }
    rules->looked_for_debug_frame = true;
    return rules->debug ? libdw->dwarf_getcfi(rules->debug) : NULL;
}

static Expression copy_expression(Arena *arena, const Dwarf_Op *operations, size_t count)
{
    Dwarf_Op *copy = ARENA_ARRAY(arena, Dwarf_Op, count);
    memcpy(copy, operations, count * sizeof *copy);
    return (Expression){.operations = copy, .count = count};
}

static Expression read_place(Arena *arena, const Dwarf_Op *operations, size_t count)
{
    if (count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
        operations[1].atom == DW_OP_plus_uconst)
        return (Expression){.offset = operations[1].number};
    return copy_expression(arena, operations, count);
}

static const Expression *plain_place(const Recipe *recipe, unsigned number)
{
    for (size_t i = 0; i < recipe->saved.len; i++)
        if (recipe->saved.items[i].number == number && recipe->saved.items[i].place.count == 0)
            return &recipe->saved.items[i].place;
    return NULL;
}

/* x86 code that keeps a frame pointer also counts from it. GCC's Arm code counts from the stack
 * pointer, so there it is enough that the two registers are saved side by side. */
static bool find_frame_record(Recipe *recipe)
{
    const Architecture *architecture = recipe->architecture;
    const Expression *frame = plain_place(recipe, architecture->frame_pointer);
    const Expression *returns = plain_place(recipe, recipe->return_register);
    if (!frame || !returns || returns->offset != frame->offset + architecture->word ||
        recipe->frame_address.count > 0)
        return false;
    recipe->frame_record_offset = frame->offset;
    return architecture->machine == MACHINE_ARM64 ||
           (recipe->base_register == architecture->frame_pointer &&
            recipe->frame_address.offset == -frame->offset);
}

const FrameRule *frame_rule_plain(RuleReader *reader, const Architecture *architecture,
                                  uint64_t size)
{
    Recipe *recipe = ARENA_NEW(reader->arena, Recipe);
    *recipe = (Recipe){.architecture = architecture,
                       .base_register = architecture->stack_pointer,
                       .return_register = architecture->return_register};
    if (architecture->machine != MACHINE_ARM64 && architecture->machine != MACHINE_ARM) {
        recipe->frame_address.offset = size;
        VEC_PUSH(
            reader->arena, &recipe->saved,
            (SavedRegister){recipe->return_register, {.offset = -(uint64_t)architecture->word}});
    }
    FrameRule *rule = ARENA_NEW(reader->arena, FrameRule);
    rule->recipe = recipe;
    return rule;
}

static FrameRule *read_rule(const FrameRules *rules)
{
    RuleReader *reader = rules->reader;
    const Libdw *libdw = &reader->libdw;
    unsigned register_count = rules->architecture->register_count;
    FrameRule *rule = ARENA_NEW(reader->arena, FrameRule);
    Recipe *recipe = ARENA_NEW(reader->arena, Recipe);
    rule->recipe = recipe;
    recipe->architecture = rules->architecture;
    int returns = libdw->dwarf_frame_info(reader->frame, NULL, NULL, &recipe->is_signal_frame);
    Dwarf_Op room[3], *operations;
    size_t count;
    if (returns < 0 || (unsigned)returns >= register_count ||
        libdw->dwarf_frame_cfa(reader->frame, &operations, &count) != 0 || count == 0)
        return NULL;
    recipe->return_register = (unsigned)returns;
    if (count == 1 && operations->atom == DW_OP_bregx && operations->number < register_count) {
        recipe->base_register = (unsigned)operations->number;
        recipe->frame_address.offset = operations->number2;
    } else {
        recipe->frame_address = copy_expression(reader->arena, operations, count);
    }
    for (unsigned number = 0; number < register_count; number++) {
        if (libdw->dwarf_frame_register(reader->frame, (int)number, room, &operations, &count) != 0)
            return NULL;
        /* The caller's stack pointer is the frame's address, unless the table says more. */
        bool is_implied = number == rules->architecture->stack_pointer && count == 2 &&
                          operations[1].atom == DW_OP_stack_value &&
                          operations[0].atom == DW_OP_call_frame_cfa;
        if (count > 0 && !is_implied)
            VEC_PUSH(reader->arena, &recipe->saved,
                     (SavedRegister){number, read_place(reader->arena, operations, count)});
        else if (number == recipe->return_register)
            rule->is_outermost = operations != NULL; /* "Undefined", rather than "unchanged". */
    }
    rule->keeps_frame_record = find_frame_record(recipe);
    rule->makes_no_frame = recipe->frame_address.count == 0 &&
                           recipe->base_register == rules->architecture->stack_pointer &&
                           recipe->frame_address.offset <= rules->architecture->word;
    return rule;
}

static FrameRule *rule_in_table(const FrameRules *rules, Dwarf_CFI *table, uint64_t address)
{
    RuleReader *reader = rules->reader;
    if (!table || reader->libdw.dwarf_cfi_addrframe(table, address, &reader->frame) != 0)
        return NULL;
    FrameRule *rule = read_rule(rules);
    free_frame(reader);
    if (rule)
        rule->is_eh_frame = table == rules->eh_frame;
    return rule;
}

static FrameRule *rule_in_exidx(const FrameRules *rules, uint64_t address)
{
    ArmFrame frame;
    if (!arm_exidx_find(&rules->arm_tables, address, &frame))
        return NULL;
    Arena *arena = rules->reader->arena;
    Recipe *recipe = ARENA_NEW(arena, Recipe);
    bool restores_pc = frame.saved & 1U << ARM_PC;
    *recipe = (Recipe){.architecture = rules->architecture,
                       .base_register = frame.base_register,
                       .return_register = restores_pc ? ARM_PC : ARM_LR,
                       .frame_address = {.offset = (uint64_t)(int32_t)frame.size},
                       .is_signal_frame = restores_pc && (frame.saved & 1U << ARM_SP),
                       .calls_nothing = !restores_pc && !(frame.saved & 1U << ARM_LR)};
    for (unsigned number = 0; number < ARM_REGISTER_COUNT; number++) {
        Expression place = {.offset = (uint64_t)(int32_t)(frame.offsets[number] - frame.size)};
        if (frame.saved & 1U << number)
            VEC_PUSH(arena, &recipe->saved, (SavedRegister){number, place});
    }
    FrameRule *rule = ARENA_NEW(arena, FrameRule);
    rule->recipe = recipe;
    return rule;
}

/* Not every linker describes its stubs, which jump on without making a frame, and not every C
 * library describes its entry point, which has no caller. */
static const FrameRule *rule_by_convention(const FrameRules *rules, uint64_t address)
{
    static const FrameRule outermost = {.is_outermost = true};
    for (size_t i = 0; i < rules->stubs.len; i++)
        if (address - rules->stubs.items[i].address < rules->stubs.items[i].size)
            return frame_rule_plain(rules->reader, rules->architecture, rules->architecture->word);
    return rules->entry != 0 && address - rules->entry < ENTRY_CODE_SIZE ? &outermost : NULL;
}

const FrameRule *frame_rules_find(FrameRules *rules, uint64_t address)
{
    const uint64_t *known = intmap_find(&rules->by_address, address);
    if (LIKELY(known))
        return (const FrameRule *)(uintptr_t)*known;
    const FrameRule *rule = rule_in_table(rules, rules->eh_frame, address);
    rule = rule ? rule : rule_in_table(rules, debug_frame(rules), address);
    rule = rule ? rule : rule_in_exidx(rules, address);
    rule = rule ? rule : rule_by_convention(rules, address);
    intmap_put(rules->reader->arena, &rules->by_address, address, (uintptr_t)rule);
    return rule;
}

typedef struct {
    const StackCopy *copy;
    const FrameState *state;
    unsigned register_count;
    uint64_t frame_address;
    uint64_t values[EXPRESSION_MAX_DEPTH];
    size_t depth;
    bool is_value; /* The result is the register's value, not the address it was saved at. */
} Evaluation;

static bool push(Evaluation *evaluation, uint64_t value)
{
    if (evaluation->depth == EXPRESSION_MAX_DEPTH)
        return false;
    evaluation->values[evaluation->depth++] = value;
    return true;
}

static bool push_register(Evaluation *evaluation, uint64_t number, uint64_t offset)
{
    return number < evaluation->register_count &&
           push(evaluation, evaluation->state->registers[number] + offset);
}

static bool combine(uint8_t operation, uint64_t *left, uint64_t right)
{
    switch (operation) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right & 63;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

/* What compilers, linkers and C libraries put in these tables; any other operation fails. */
static bool perform(Evaluation *evaluation, const Dwarf_Op *operation)
{
    uint8_t code = operation->atom;
    evaluation->is_value |= code == DW_OP_stack_value || code == DW_OP_regx;
    if (code == DW_OP_call_frame_cfa)
        return push(evaluation, evaluation->frame_address);
    if (code == DW_OP_bregx || code == DW_OP_regx)
        return push_register(evaluation, operation->number,
                             code == DW_OP_bregx ? operation->number2 : 0);
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
        return push_register(evaluation, code - DW_OP_breg0, operation->number);
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31)
        return push(evaluation, code - DW_OP_lit0);
    if (code >= DW_OP_const1u && code <= DW_OP_consts)
        return push(evaluation, operation->number);

    if (evaluation->depth == 0)
        return false;
    uint64_t *top = &evaluation->values[evaluation->depth - 1];
    if (code == DW_OP_plus_uconst)
        *top += operation->number;
    else if (code == DW_OP_drop)
        evaluation->depth--;
    else if (code == DW_OP_deref)
        return stack_copy_read(evaluation->copy, *top, top);
    else if (code != DW_OP_stack_value)
        return --evaluation->depth > 0 && combine(code, top - 1, *top);
    return true;
}

static bool evaluate(Evaluation *evaluation, Expression expression, uint64_t base, uint64_t *result)
{
    evaluation->depth = 0;
    evaluation->is_value = false;
    if (LIKELY(expression.count == 0)) {
        *result = base + expression.offset;
        return true;
    }
    for (size_t i = 0; i < expression.count; i++)
        if (!perform(evaluation, &expression.operations[i]))
            return false;
    if (evaluation->depth == 0)
        return false;
    *result = evaluation->values[evaluation->depth - 1];
    return true;
}

bool frame_rule_step(const FrameRule *rule, const StackCopy *copy, FrameState *state)
{
    const Recipe *recipe = rule->recipe;
    const Architecture *architecture = recipe->architecture;
    if (recipe->calls_nothing && !state->was_interrupted)
        return false;
    Evaluation evaluation; /* Clearing its values would take longer than the step. */
    evaluation.copy = copy;
    evaluation.state = state;
    evaluation.register_count = architecture->register_count;
    evaluation.frame_address = 0;
    uint64_t *frame = &evaluation.frame_address;
    if (state->stack_pointer_is_guess && rule->keeps_frame_record)
        *frame = state->registers[architecture->frame_pointer] - recipe->frame_record_offset;
    else if (!evaluate(&evaluation, recipe->frame_address, state->registers[recipe->base_register],
                       frame))
        return false;

    uint64_t values[FRAME_MAX_REGISTERS];
    for (size_t i = 0; i < recipe->saved.len; i++) {
        const SavedRegister *saved = &recipe->saved.items[i];
        if (evaluate(&evaluation, saved->place, *frame, &values[i]) &&
            (evaluation.is_value || stack_copy_read(copy, values[i], &values[i])))
            continue;
        if (saved->number == recipe->return_register)
            return false;
        /* An epilogue's table may still list a register that it has restored and popped. */
        values[i] = state->registers[saved->number];
    }
    state->registers[architecture->stack_pointer] = *frame;
    for (size_t i = 0; i < recipe->saved.len; i++)
        state->registers[recipe->saved.items[i].number] = values[i];
    state->pc = state->registers[recipe->return_register];
    state->was_interrupted = recipe->is_signal_frame;
    state->stack_pointer_is_guess = false;
    return true;
}

#else

RuleReader *rule_reader_new(Arena *arena, Error *err)
{
    (void)arena;
    error_set(err, ERROR_UNSUPPORTED, "this Sonde was built without libdw");
    error_hint(err, "On Linux, install libdw-dev and build it again.");
    return NULL;
}

FrameRules *frame_rules_new(RuleReader *reader, const FoundLibrary *library)
{
    (void)reader, (void)library;
    return NULL;
}

bool frame_rules_are_of_go(const FrameRules *rules)
{
    (void)rules;
    return false;
}

const FrameRule *frame_rules_find(FrameRules *rules, uint64_t address)
{
    (void)rules, (void)address;
    return NULL;
}

const FrameRule *frame_rule_plain(RuleReader *reader, const Architecture *architecture,
                                  uint64_t size)
{
    (void)reader, (void)architecture, (void)size;
    return NULL;
}

bool frame_rule_step(const FrameRule *rule, const StackCopy *copy, FrameState *state)
{
    (void)rule, (void)copy, (void)state;
    return false;
}

#endif
