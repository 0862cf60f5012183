#include "symbols/disassemble.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/subprocess.h"
#include "symbols/llvm_tool.h"

#define OBJDUMP_TIMEOUT (5 * NS_PER_MINUTE)
#define SECTION_NAMES "\0.text\0.shstrtab"

enum { MOST_BLOCKS_A_RUN = 10000 };

typedef struct {
    Machine machine;
    bool is_thumb;
    unsigned elf_machine;
    size_t word;
    const char *triple, *features; /* Older versions of LLVM know only those that are named. */
} InstructionSet;

static const InstructionSet INSTRUCTION_SETS[] = {
    {MACHINE_X86_64, false, 62, 8, "--triple=x86_64"},
    {MACHINE_X86, false, 3, 4, "--triple=i386"},
    {MACHINE_ARM64, false, 183, 8, "--triple=aarch64",
     "--mattr=+v8.6a,+crypto,+fullfp16,+sve2,+mte"},
    {MACHINE_ARM, false, 40, 4, "--triple=armv8a", "--mattr=+neon,+crypto"},
    {MACHINE_ARM, true, 40, 4, "--triple=thumbv8a", "--mattr=+neon,+crypto"},
};

typedef struct {
    uint32_t name, type;
    uint64_t flags, address, offset, size;
} SectionHeader;

static void put(Out *out, uint64_t value, size_t size)
{
    out_write(out, &value, size);
}

static void put_section(Out *out, size_t word, SectionHeader section)
{
    put(out, section.name, 4);
    put(out, section.type, 4);
    put(out, section.flags, word);
    put(out, section.address, word);
    put(out, section.offset, word);
    put(out, section.size, word);
    out_repeat(out, 0, 8 + 2 * word); /* Links, alignment and the size of an entry. */
}

/* An ELF file with a section for each block. The libraries themselves would need a run for each
 * function, may lie inside an APK, and once stripped do not say which code is Thumb. */
static void write_elf(const InstructionSet *set, CodeBlock *const *blocks, size_t count, Out *out)
{
    enum { EXECUTABLE = 2, PROGBITS = 1, STRTAB = 3, ALLOCATED_CODE = 6 };
    size_t word = set->word, header_size = 40 + 3 * word, section_size = 16 + 6 * word;
    out_text(out, "\177ELF");
    put(out, word / 4, 1);
    put(out, 0x0101, 8); /* Little-endian, version 1. */
    put(out, 0, 3);
    put(out, EXECUTABLE, 2);
    put(out, set->elf_machine, 2);
    put(out, 1, 4);
    out_repeat(out, 0, 2 * word); /* No entry point, and no segments. */
    put(out, header_size, word);
    put(out, 0, 4);
    put(out, header_size, 2);
    put(out, 0, 4);
    put(out, section_size, 2);
    put(out, count + 2, 2);
    put(out, 1, 2); /* The section of names. */

    uint64_t offset = header_size + (count + 2) * section_size;
    put_section(out, word, (SectionHeader){0});
    put_section(out, word,
                (SectionHeader){.name = sizeof "\0.text",
                                .type = STRTAB,
                                .offset = offset,
                                .size = sizeof SECTION_NAMES});
    offset += sizeof SECTION_NAMES;
    for (size_t i = 0; i < count; offset += blocks[i++]->bytes.len)
        put_section(out, word,
                    (SectionHeader){.name = 1,
                                    .type = PROGBITS,
                                    .flags = ALLOCATED_CODE,
                                    .address = blocks[i]->address,
                                    .offset = offset,
                                    .size = blocks[i]->bytes.len});
    out_write(out, SECTION_NAMES, sizeof SECTION_NAMES);
    for (size_t i = 0; i < count; i++)
        out_bytes(out, blocks[i]->bytes);
}

/* With single spaces, and without the labels and comments that objdump adds. */
static Bytes tidy(Arena *arena, Bytes text, Out *buffer)
{
    buffer->len = 0;
    for (Bytes word; (word = bytes_cut_word(&text)).len > 0;) {
        if (bytes_starts_with(word, "<.text") || bytes_is(word, "@") || bytes_is(word, "//") ||
            bytes_is(word, "#"))
            break;
        out_text(buffer, buffer->len ? " " : "");
        out_bytes(buffer, word);
    }
    return arena_copy(arena, out_contents(buffer));
}

static void read_listing(Arena *arena, Bytes listing, CodeBlock *const *blocks, size_t count)
{
    Out *buffer = out_to_memory(arena);
    for (size_t begun = 0; listing.len > 0;) {
        Bytes line = bytes_cut(&listing, '\n');
        line.len -= bytes_ends_with(line, "\r");
        begun += bytes_starts_with(line, "Disassembly of section");
        uint64_t address;
        if (begun > 0 && begun <= count &&
            bytes_to_hex(bytes_trim(bytes_cut(&line, ':')), &address))
            VEC_PUSH(arena, &blocks[begun - 1]->instructions,
                     (Instruction){address, tidy(arena, line, buffer)});
    }
}

static bool run_objdump(Arena *arena, const InstructionSet *set, CodeBlock *const *blocks,
                        size_t count, Error *err)
{
    const char *program = llvm_tool_find(arena, "llvm-objdump", err);
    if (!program)
        return false;
    Arena *scratch = arena_new(arena);
    Out *elf = out_to_memory(scratch);
    write_elf(set, blocks, count, elf);
    const char *argv[] = {program, "--disassemble", "--disassemble-zeroes", "--no-show-raw-insn",
                          "-",     set->triple,     set->features,          NULL};
    Subprocess *process =
        subprocess_run(scratch, &(SubprocessSpec){argv, out_contents(elf)}, OBJDUMP_TIMEOUT, err);
    bool ok = process && process->status == 0;
    if (ok) {
        read_listing(arena, out_contents(process->output), blocks, count);
    } else if (process) {
        Bytes errors = bytes_trim(out_contents(process->errors)), first = bytes_cut(&errors, '\n');
        error_set(err, ERROR_UNSUPPORTED, "%s failed: %.*s", program, BYTES_ARG(first));
    }
    arena_free(scratch);
    return ok;
}

bool disassemble(Arena *arena, CodeBlocks blocks, Error *err)
{
    for (size_t at = 0; at < COUNT_OF(INSTRUCTION_SETS); at++) {
        const InstructionSet *set = &INSTRUCTION_SETS[at];
        CodeBlocks own = {0};
        for (size_t i = 0; i < blocks.len; i++) {
            CodeBlock *block = blocks.items[i];
            if (block->machine == set->machine && block->is_thumb == set->is_thumb &&
                block->bytes.len > 0)
                VEC_PUSH(arena, &own, block);
        }
        for (size_t i = 0; i < own.len; i += MOST_BLOCKS_A_RUN)
            if (!run_objdump(arena, set, own.items + i,
                             MIN_OF(own.len - i, (size_t)MOST_BLOCKS_A_RUN), err))
                return false;
    }
    return true;
}
