#include "record/host/linux/perf/existing.h"

#include <stdio.h>
#include <sys/mman.h>

#include "preload/maps_line.h"
#include "record/host/linux/binaries.h"
#include "symbols/symbol_lists.h"

typedef struct {
    int32_t pid, tid;
    uint64_t start, size, offset;
    uint8_t build_id_size, reserved[3];
    uint8_t build_id[DATA_BUILD_ID_SIZE];
    uint32_t protection, flags;
} MappingRecord;

static void add_mapping(const DataFile *file, Out *out, uint16_t mode, MappingRecord record,
                        Bytes build_id, const char *path)
{
    record.build_id_size =
        (uint8_t)binaries_raw_build_id(build_id, record.build_id, sizeof record.build_id);
    record.protection = PROT_READ | PROT_EXEC;
    record.flags = MAP_PRIVATE;
    struct perf_event_header header = {
        PERF_RECORD_MMAP2, mode | (record.build_id_size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0)};
    data_file_make_record(file, out, header, BYTES_OF_VALUE(record), path);
}

/* Reading all of kallsyms takes a tenth of a second, and this name is near its start. */
uint64_t existing_kernel_address(void)
{
    FILE *symbols = fopen("/proc/kallsyms", "re");
    if (!symbols)
        return 0;
    uint64_t address = 0;
    for (char line[BUFSIZ]; fgets(line, sizeof line, symbols);) {
        if (bytes_ends_with(bytes_of(line), " _text\n")) {
            address = strtoull(line, NULL, 16);
            break;
        }
    }
    fclose(symbols);
    return address;
}

void existing_write_kernel(DataFile *file)
{
    bool sampled = false;
    for (size_t i = 0; i < file->events.len; i++)
        sampled |= !file->events.items[i].spec.attr.exclude_kernel;
    if (!sampled)
        return;
    /* It reaches to the end of memory, so as to cover modules and BPF programs too. */
    uint64_t text = existing_kernel_address();
    MappingRecord record = {.pid = -1, .start = text, .size = UINT64_MAX - text, .offset = text};
    Out *out = out_to_memory(file->arena);
    add_mapping(file, out, PERF_RECORD_MISC_KERNEL, record,
                kernel_build_id_of_this_machine(file->arena), KERNEL_MAPPING_NAME "_text");
    data_file_append(file, out_contents(out));
}

static void add_threads(const DataFile *file, Out *out, Arena *scratch, int32_t pid)
{
    IdList threads = proc_threads(scratch, pid);
    for (size_t i = 0; i < threads.len; i++) {
        int32_t ids[] = {pid, threads.items[i]};
        Bytes name = proc_thread_name(scratch, pid, threads.items[i]);
        if (name.len)
            data_file_make_record(file, out, (struct perf_event_header){.type = PERF_RECORD_COMM},
                                  BYTES_OF_VALUE(ids), arena_cstring(scratch, name));
    }
}

static void add_mappings(const DataFile *file, Out *out, Arena *scratch, Binaries *binaries,
                         int32_t pid)
{
    Bytes lines = proc_read(scratch, "/proc/%d/maps", pid);
    while (lines.len) {
        MapsLine map;
        if (!maps_line_parse(arena_cstring(scratch, bytes_cut(&lines, '\n')), &map) ||
            !map.executable)
            continue;
        const LocalBinary *local = binaries_open(binaries, pid, map.path);
        MappingRecord record = {pid, pid, map.start, map.end - map.start, map.offset};
        add_mapping(file, out, PERF_RECORD_MISC_USER, record,
                    local ? local->binary->build_id : (Bytes){0},
                    map.path[0] ? map.path : "//anon");
    }
}

void existing_write_processes(DataFile *file, IdList processes)
{
    Arena *arena = arena_new(file->arena);
    Binaries *binaries = binaries_new(arena);
    for (size_t i = 0; i < processes.len; i++) {
        Arena *scratch = arena_new(arena);
        Out *out = out_to_memory(scratch);
        add_threads(file, out, scratch, processes.items[i]);
        add_mappings(file, out, scratch, binaries, processes.items[i]);
        data_file_append(file, out_contents(out));
        arena_free(scratch);
    }
    arena_free(arena);
}
