/* The tables are .eh_frame: DWARF's call frame information, as the x86-64 ABI amends it. */
#include "preload/frame_rule.h"

#include "base/cursor.h"
#include "codec/proto.h"

/* libgcc's search for the entry that describes a function. It is in no installed header. */
typedef struct {
    void *text, *data, *function;
} Bases;
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
const uint8_t *_Unwind_Find_FDE(void *address, Bases *bases);

enum { WORD = 8, REGISTER_RBP = 6, REGISTER_RSP = 7, REGISTER_RETURN = 16, MAX_REMEMBERED = 4 };

typedef enum {
    OP_NOP = 0x00,
    OP_ADVANCE_1 = 0x02,
    OP_ADVANCE_2 = 0x03,
    OP_ADVANCE_4 = 0x04,
    OP_UNDEFINED = 0x07,
    OP_REMEMBER = 0x0a,
    OP_RECALL = 0x0b,
    OP_DEFINE_FRAME = 0x0c,
    OP_FRAME_REGISTER = 0x0d,
    OP_FRAME_OFFSET = 0x0e,
    OP_ARGUMENTS_SIZE = 0x2e,
    /* These have an operand in their low bits. */
    OP_ADVANCE = 0x40,
    OP_SAVED_AT = 0x80,
    OP_RESTORED = 0xc0,
    OPERAND_MASK = 0x3f,
} Op;

typedef struct {
    uint64_t frame_register, frame_offset;
    uint64_t rbp_words, return_words; /* Below the frame's top. Zero if not saved. */
} Row;

typedef struct {
    uint64_t distance; /* From the row's address to the one that is wanted. */
    bool reached;
    Row row;
    Row remembered[MAX_REMEMBERED];
    size_t depth;
} Machine;

/* DWARF's ULEB128 is protobuf's varint. */
static uint64_t read_uleb(Cursor *cursor)
{
    ProtoReader reader = proto_reader(cursor->rest);
    uint64_t value = proto_varint(&reader);
    cursor_bytes(cursor, reader.failed ? UINT64_MAX : (uint64_t)(reader.at - cursor->rest.ptr));
    return value;
}

static void advance(Machine *machine, uint64_t bytes)
{
    machine->reached = bytes > machine->distance;
    machine->distance -= bytes;
}

static void set_saved(Row *row, uint64_t which, uint64_t words)
{
    if (which == REGISTER_RBP)
        row->rbp_words = words;
    else if (which == REGISTER_RETURN)
        row->return_words = words;
}

/* False for an instruction that is not understood. */
static bool step(Machine *machine, Cursor *code)
{
    uint8_t byte = cursor_u8(code);
    uint8_t operand = byte & OPERAND_MASK;
    Row *row = &machine->row;
    switch (byte == operand ? byte : byte - operand) {
    case OP_NOP:
        return true;
    case OP_ADVANCE:
        advance(machine, operand);
        return true;
    case OP_ADVANCE_1:
    case OP_ADVANCE_2:
    case OP_ADVANCE_4:
        advance(machine, cursor_le(code, (size_t)1 << (byte - OP_ADVANCE_1)));
        return true;
    case OP_SAVED_AT:
        set_saved(row, operand, read_uleb(code));
        return true;
    case OP_RESTORED:
        set_saved(row, operand, operand == REGISTER_RETURN);
        return true;
    case OP_UNDEFINED:
        set_saved(row, read_uleb(code), 0);
        return true;
    case OP_REMEMBER:
        if (machine->depth == MAX_REMEMBERED)
            return false;
        machine->remembered[machine->depth++] = *row;
        return true;
    case OP_RECALL:
        if (machine->depth == 0)
            return false;
        *row = machine->remembered[--machine->depth];
        return true;
    case OP_DEFINE_FRAME:
        row->frame_register = read_uleb(code);
        row->frame_offset = read_uleb(code);
        return true;
    case OP_FRAME_REGISTER:
        row->frame_register = read_uleb(code);
        return true;
    case OP_FRAME_OFFSET:
        row->frame_offset = read_uleb(code);
        return true;
    case OP_ARGUMENTS_SIZE:
        read_uleb(code);
        return true;
    default:
        return false;
    }
}

static bool run(Machine *machine, Cursor code)
{
    while (code.rest.len && !machine->reached)
        if (!step(machine, &code))
            return false;
    return !code.failed;
}

/* An entry starts with its length and an id. */
static Cursor open_entry(const uint8_t *entry)
{
    return cursor_of(bytes_skip((Bytes){entry + sizeof(uint32_t), load_le32(entry)}, 4));
}

/* Leaves `common` at the instructions that all its functions start with. Accepts only what
 * toolchains write: the ABI's factors, no signal frame, and addresses of four bytes. */
static bool read_common_entry(Cursor *common)
{
    enum { VERSION = 1, MINUS_EIGHT = 0x78, SIZE_MASK = 0x07, FOUR_BYTES = 0x03 };
    if (cursor_u8(common) != VERSION)
        return false;
    Bytes augmentation = cursor_cstring(common);
    if (!bytes_is(augmentation, "zR") && !bytes_is(augmentation, "zPLR"))
        return false;
    uint64_t code_factor = read_uleb(common);
    uint64_t data_factor = read_uleb(common);
    if (code_factor != 1 || data_factor != MINUS_EIGHT || cursor_u8(common) != REGISTER_RETURN)
        return false;
    Bytes data = cursor_bytes(common, read_uleb(common));
    return data.len && (data.ptr[data.len - 1] & SIZE_MASK) == FOUR_BYTES;
}

static FrameRule rule_of(Row row)
{
    if (row.return_words == 0)
        return (FrameRule){RULE_LAST};
    if (row.return_words != 1 || row.frame_offset % WORD ||
        row.frame_offset / WORD >> RULE_FRAME_BITS || row.rbp_words >> RULE_SAVED_RBP_BITS ||
        (row.frame_register != REGISTER_RSP && row.frame_register != REGISTER_RBP))
        return (FrameRule){RULE_UNUSUAL};
    return (FrameRule){row.frame_register == REGISTER_RSP ? RULE_FROM_RSP : RULE_FROM_RBP,
                       (uint32_t)(row.frame_offset / WORD), (uint32_t)row.rbp_words};
}

FrameRule frame_rule_find(uintptr_t return_address)
{
    Bases bases;
    uintptr_t call = return_address - 1;
    const uint8_t *entry = _Unwind_Find_FDE((void *)call, &bases);
    if (!entry)
        return (FrameRule){RULE_LAST};
    /* A function's id is the distance back to its common entry. */
    const uint8_t *id = entry + sizeof(uint32_t);
    Cursor common = open_entry(id - load_le32(id));
    Cursor function = open_entry(entry);
    cursor_bytes(&function, 2 * sizeof(uint32_t)); /* Its address and size. */
    cursor_bytes(&function, read_uleb(&function)); /* For exceptions. */

    Machine machine = {.distance = call - (uintptr_t)bases.function};
    if (!read_common_entry(&common) || !run(&machine, common))
        return (FrameRule){RULE_UNUSUAL};
    return run(&machine, function) ? rule_of(machine.row) : (FrameRule){RULE_UNUSUAL};
}
