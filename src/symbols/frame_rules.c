#include "symbols/frame_rules.h"

#include "base/dynlib.h"

#ifdef SONDE_LIBDW

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/file.h"
#include "base/intmap.h"
#include "symbols/elf_file.h"

// clang-format off
#define LIBDW_FUNCTIONS(X) \
    X(elf_version) X(elf_memory) X(elf_end) X(dwarf_begin) X(dwarf_end) X(dwarf_getcfi) \
    X(dwarf_getcfi_elf) X(dwarf_cfi_end) X(dwarf_cfi_addrframe) X(dwarf_frame_info) \
    X(dwarf_frame_cfa) X(dwarf_frame_register)
// clang-format on
DYNLIB_DECLARE(Libdw, LIBDW_FUNCTIONS);

enum { EXPRESSION_MAX_DEPTH = 16 };

typedef struct {
    const Dwarf_Op *operations;
    size_t count;
} Expression;

typedef struct {
    unsigned number;
    Expression place;
} SavedRegister;

/* Asking libdw replays a function's whole table, so each answer is kept. */
typedef struct {
    Expression frame_address;
    VEC(SavedRegister) saved;
    unsigned return_register;
    bool is_outermost, is_signal_frame;
} Rule;

struct RuleReader {
    Arena *arena;
    Libdw libdw;
    Dwarf_Frame *frame; /* From malloc, while a rule is being read. */
};

struct FrameRules {
    RuleReader *reader;
    const FoundLibrary *library;
    Elf *elf;
    Dwarf_CFI *eh_frame;
    Dwarf *debug;
    bool looked_for_debug_frame;
    IntMap by_address; /* To a Rule, or to NULL. */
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
}

FrameRules *frame_rules_new(RuleReader *reader, const FoundLibrary *library)
{
    FrameRules *rules = ARENA_NEW(reader->arena, FrameRules);
    *rules = (FrameRules){reader, library};
    arena_on_free(reader->arena, close_rules, rules);
    Bytes data = found_layout(library)->data;
    rules->elf = reader->libdw.elf_memory((char *)data.ptr, data.len);
    rules->eh_frame = rules->elf ? reader->libdw.dwarf_getcfi_elf(rules->elf) : NULL;
    return rules;
}

/* Go, and C without unwind tables, have only this. Opening it unpacks all debug sections. */
static Dwarf_CFI *debug_frame(FrameRules *rules)
{
    const Libdw *libdw = &rules->reader->libdw;
    for (size_t i = 0; !rules->looked_for_debug_frame && i < rules->library->files.len; i++) {
        const SymbolFile *file = &rules->library->files.items[i];
        ElfFile elf;
        Error unreadable;
        if (rules->debug || !file->path || !elf_file_read(file->binary->data, &elf) ||
            elf_section_named(&elf, ".debug_frame").contents.len == 0)
            continue;
        int fd = file_open(rules->reader->arena, file->path, &unreadable);
        rules->debug = fd < 0 ? NULL : libdw->dwarf_begin(fd, DWARF_C_READ);
    }
    rules->looked_for_debug_frame = true;
    return rules->debug ? libdw->dwarf_getcfi(rules->debug) : NULL;
}

static Expression copy_expression(Arena *arena, const Dwarf_Op *operations, size_t count)
{
    Dwarf_Op *copy = ARENA_ARRAY(arena, Dwarf_Op, count);
    memcpy(copy, operations, count * sizeof *copy);
    return (Expression){copy, count};
}

static const Rule *read_rule(RuleReader *reader, unsigned register_count)
{
    const Libdw *libdw = &reader->libdw;
    Rule *rule = ARENA_NEW(reader->arena, Rule);
    int returns = libdw->dwarf_frame_info(reader->frame, NULL, NULL, &rule->is_signal_frame);
    Dwarf_Op room[3], *operations;
    size_t count;
    if (returns < 0 || (unsigned)returns >= register_count ||
        libdw->dwarf_frame_cfa(reader->frame, &operations, &count) != 0 || count == 0)
        return NULL;
    rule->return_register = (unsigned)returns;
    rule->frame_address = copy_expression(reader->arena, operations, count);
    for (unsigned number = 0; number < register_count; number++) {
        if (libdw->dwarf_frame_register(reader->frame, (int)number, room, &operations, &count) != 0)
            return NULL;
        if (count > 0)
            VEC_PUSH(reader->arena, &rule->saved,
                     (SavedRegister){number, copy_expression(reader->arena, operations, count)});
        else if (number == rule->return_register)
            rule->is_outermost = operations != NULL; /* "Undefined", rather than "unchanged". */
    }
    return rule;
}

static bool find_frame(RuleReader *reader, Dwarf_CFI *table, uint64_t address)
{
    return table && reader->libdw.dwarf_cfi_addrframe(table, address, &reader->frame) == 0;
}

static const Rule *find_rule(FrameRules *rules, uint64_t address, unsigned register_count)
{
    RuleReader *reader = rules->reader;
    bool added;
    uint64_t *slot = intmap_slot(reader->arena, &rules->by_address, address, &added);
    if (added && (find_frame(reader, rules->eh_frame, address) ||
                  find_frame(reader, debug_frame(rules), address))) {
        *slot = (uintptr_t)read_rule(reader, register_count);
        free_frame(reader);
    }
    return (const Rule *)(uintptr_t)*slot;
}

typedef struct {
    const StackCopy *copy;
    const FrameState *state;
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
    return number < evaluation->copy->register_count &&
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

static bool evaluate(Evaluation *evaluation, Expression expression, uint64_t *result)
{
    evaluation->depth = 0;
    evaluation->is_value = false;
    for (size_t i = 0; i < expression.count; i++)
        if (!perform(evaluation, &expression.operations[i]))
            return false;
    if (evaluation->depth == 0)
        return false;
    *result = evaluation->values[evaluation->depth - 1];
    return true;
}

StepResult frame_rules_step(FrameRules *rules, uint64_t address, const StackCopy *copy,
                            FrameState *state)
{
    const Rule *rule = find_rule(rules, address, copy->register_count);
    if (rule && rule->is_outermost)
        return STEP_OUTERMOST;
    Evaluation evaluation = {.copy = copy, .state = state};
    if (!rule || !evaluate(&evaluation, rule->frame_address, &evaluation.frame_address))
        return STEP_NO_RULE;

    FrameState caller = *state;
    caller.registers[copy->stack_pointer] = evaluation.frame_address;
    for (size_t i = 0; i < rule->saved.len; i++) {
        const SavedRegister *saved = &rule->saved.items[i];
        uint64_t value;
        /* An epilogue's table may still list a register that it has restored and popped. */
        if (evaluate(&evaluation, saved->place, &value) &&
            (evaluation.is_value || stack_copy_read(copy, value, &value)))
            caller.registers[saved->number] = value;
        else if (saved->number == rule->return_register)
            return STEP_PAST_COPY;
    }
    caller.pc = caller.registers[rule->return_register];
    caller.was_interrupted = rule->is_signal_frame;
    *state = caller;
    return STEP_DONE;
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

StepResult frame_rules_step(FrameRules *rules, uint64_t address, const StackCopy *copy,
                            FrameState *state)
{
    (void)rules, (void)address, (void)copy, (void)state;
    return STEP_NO_RULE;
}

#endif
