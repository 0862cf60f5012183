#include "record/host/linux/perf/mapped_code.h"

#include <fcntl.h>
#include <sys/uio.h>

#include "base/file.h"
#include "record/host/linux/perf/existing.h"
#include "record/host/linux/proc.h"
#include "symbols/address_space.h"
#include "symbols/symbol_lists.h"

enum { PLACE_CACHE_BITS = 14 };

typedef struct {
    Code *code;
    uint64_t start;
    uint64_t bias; /* An address less its key in `reached`. */
} Mapping;

typedef struct {
    uint64_t address;
    uint32_t version; /* Of the address space. An empty one has version zero. */
    bool is_mapped;
    CodePlace place;
} CachedPlace;

struct MappedCode {
    Arena *arena;
    Binaries *binaries;
    RuleReader *rules;
    SpacePool pool;
    IntMap space_of; /* From a pid to its AddressSpace. */
    StrPool *code_keys;
    CodeList code_by_key, reached;
    Code kernel;
    int32_t chosen_pid;
    const AddressSpace *chosen;
    CachedPlace cache[1 << PLACE_CACHE_BITS];
};

MappedCode *mapped_code_new(Arena *arena, Binaries *binaries, RuleReader *rules)
{
    MappedCode *mapped = ARENA_NEW(arena, MappedCode);
    mapped->arena = mapped->pool.arena = arena;
    mapped->binaries = binaries;
    mapped->rules = rules;
    mapped->code_keys = strpool_new(arena);
    mapped->kernel = (Code){.kind = CODE_OF_KERNEL,
                            .path = KERNEL_MAPPING_NAME,
                            .build_id = kernel_build_id_of_this_machine(arena)};
    return mapped;
}

static AddressSpace *space_of(MappedCode *mapped, int32_t pid)
{
    uint64_t *slot = intmap_slot(mapped->arena, &mapped->space_of, (uint32_t)pid, NULL);
    if (!*slot)
        *slot = (uintptr_t)ARENA_NEW(mapped->arena, AddressSpace);
    return (AddressSpace *)(uintptr_t)*slot;
}

static Code *intern_code(MappedCode *mapped, Arena *scratch, Code code)
{
    const char *key = arena_printf(scratch, "%u %.*s %s", code.local ? code.local->number : 0,
                                   BYTES_ARG(code.build_id), code.path);
    uint32_t id = strpool_intern(mapped->code_keys, bytes_of(key)).index;
    VEC_EXTEND_TO(mapped->arena, &mapped->code_by_key, id + 1);
    Code **known = &mapped->code_by_key.items[id];
    if (!*known) {
        code.path = arena_cstring(mapped->arena, bytes_of(code.path));
        code.build_id = arena_copy(mapped->arena, code.build_id);
        *known = ARENA_NEW(mapped->arena, Code);
        **known = code;
    }
    return *known;
}

/* A compiler writes to its own /tmp, under the pid that it has in its own namespace, and perhaps
 * only as it exits. An open folder outlasts both. */
static const char *find_symbol_map(Arena *arena, Arena *scratch, int32_t pid)
{
    const char *folder = arena_printf(scratch, "/proc/%d/root/tmp", pid);
    int64_t own_pid = pid;
    for (Bytes ids = proc_field(proc_read(scratch, "/proc/%d/status", pid), "NSpid"); ids.len;)
        own_pid = proc_number(bytes_cut(&ids, '\t'), own_pid);
    int fd = file_is_same(folder, "/tmp") ? -1 : open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0)
        file_close_with(arena, fd);
    return arena_printf(arena, "%s/perf-%d.map",
                        fd < 0 ? "/tmp" : proc_descriptor_path(scratch, fd), (int)own_pid);
}

const Code *mapped_code_map(MappedCode *mapped, const MappedFile *file, uint64_t offset)
{
    Arena *scratch = arena_new(mapped->arena);
    Mapping *mapping = ARENA_NEW(mapped->arena, Mapping);
    mapping->start = file->start;
    if (perf_map_covers(bytes_of(file->path))) {
        const char *name = arena_printf(scratch, "perf-%d.map", file->pid);
        mapping->code = intern_code(mapped, scratch, (Code){.kind = CODE_OF_JIT, .path = name});
        if (!mapping->code->symbol_map)
            mapping->code->symbol_map = find_symbol_map(mapped->arena, scratch, file->pid);
    } else {
        LocalBinary *local = binaries_open(mapped->binaries, file);
        mapping->bias = file->start - offset;
        mapping->code =
            intern_code(mapped, scratch,
                        (Code){.kind = CODE_OF_FILE,
                               .path = file->path,
                               .build_id = local ? local->binary->build_id : file->build_id,
                               .local = local});
        mapping->code->told_by_build_id |= file->build_id.len > 0;
        mapping->code->told_by_number |= file->build_id.len == 0;
    }
    arena_free(scratch);
    space_insert(&mapped->pool, space_of(mapped, file->pid), file->start, file->end, mapping);
    return mapping->code;
}

void mapped_code_fork(MappedCode *mapped, int32_t parent, int32_t child)
{
    AddressSpace copy = space_copy(space_of(mapped, parent));
    *space_of(mapped, child) = copy;
}

void mapped_code_choose(MappedCode *mapped, int32_t pid)
{
    mapped->chosen_pid = pid;
    mapped->chosen = space_of(mapped, pid);
}

static uint64_t *reach(MappedCode *mapped, Code *code, uint64_t key)
{
    if (UNLIKELY(code->reached.len == 0)) {
        VEC_PUSH(mapped->arena, &mapped->reached, code);
        if (code->local && mapped->rules)
            code->rules =
                frame_rules_new(mapped->rules, binaries_files(mapped->binaries, code->local));
    }
    return intmap_slot(mapped->arena, &code->reached, key, NULL);
}

/* `python -X perf` enters each function through a copy of these x86-64 instructions, which have
 * neither a table nor a frame pointer: sub $8, %rsp; call *%rcx; add $8, %rsp; ret. */
static const FrameRule *python_trampoline_rule(const MappedCode *mapped, const Mapping *mapping,
                                               uint64_t address)
{
    const Bytes trampoline = BYTES("\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3");
    enum { CALL_AT = 4, RETURN_AT = 10, WORD = 8 };
    uint8_t code[2 * RETURN_AT + 1];
    uint64_t before = MIN_OF(address - mapping->start, (uint64_t)RETURN_AT);
    struct iovec ours = {.iov_base = code, .iov_len = before + trampoline.len};
    struct iovec theirs = {.iov_base = (void *)(uintptr_t)(address - before),
                           .iov_len = ours.iov_len};
    ssize_t size = process_vm_readv(mapped->chosen_pid, &ours, 1, &theirs, 1, 0);
    size_t found = bytes_find((Bytes){code, (size_t)MAX_OF(size, 0)}, trampoline);
    if (found == BYTES_NOT_FOUND)
        return NULL;
    bool has_frame = before - found >= CALL_AT && before - found < RETURN_AT;
    return frame_rule_plain(mapped->rules, architecture_of(MACHINE_X86_64),
                            has_frame ? 2 * WORD : WORD);
}

static CachedPlace look_up(MappedCode *mapped, uint64_t address)
{
    const Mapping *mapping = space_find(mapped->chosen, address);
    CachedPlace found = {
        .address = address, .version = mapped->chosen->version, .is_mapped = mapping != NULL};
    if (!mapping)
        return found;
    Code *code = mapping->code;
    uint64_t key = address - mapping->bias;
    size_t reached_before = code->reached.len;
    uint64_t *rule = reach(mapped, code, key);
    if (code->kind == CODE_OF_JIT && mapped->rules && code->reached.len > reached_before)
        *rule = (uintptr_t)python_trampoline_rule(mapped, mapping, address);
    found.place =
        (CodePlace){.rules = code->rules,
                    .address = code->local ? key + binaries_load_bias(code->local, key) : 0,
                    .rule = (const FrameRule *)(uintptr_t)*rule};
    return found;
}

bool mapped_code_reach(void *context, uint64_t address, CodePlace *place)
{
    MappedCode *mapped = context;
    uint32_t version = mapped->chosen->version;
    CachedPlace *cached = &mapped->cache[hash_combine(version, address) % COUNT_OF(mapped->cache)];
    if (UNLIKELY(cached->address != address || cached->version != version))
        *cached = look_up(mapped, address);
    *place = cached->place;
    return cached->is_mapped;
}

void mapped_code_reach_kernel(MappedCode *mapped, uint64_t address)
{
    reach(mapped, &mapped->kernel, address);
}

CodeList mapped_code_reached(const MappedCode *mapped)
{
    return mapped->reached;
}
