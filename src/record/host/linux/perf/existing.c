#include "record/host/linux/perf/existing.h"

#include <stdio.h>
#include <sys/mman.h>

#include "preload/maps_line.h"
#include "symbols/symbol_lists.h"

static void add_mapping(const DataFile *file, Out *out, uint16_t mode, MappingRecord record,
                        Bytes build_id, const char *path)
{
    if (build_id.len) {
        record.inode = 0;
        record.build_id_size =
            (uint8_t)binaries_raw_build_id(build_id, record.build_id, sizeof record.build_id);
    }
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

void existing_add_kernel(const DataFile *file, Out *out)
{
    bool sampled = false;
    for (size_t i = 0; i < file->events.len; i++)
        sampled |= !file->events.items[i].spec.attr.exclude_kernel;
    if (!sampled)
        return;
    /* It reaches to the end of memory, so as to cover modules and BPF programs too. */
    uint64_t text = existing_kernel_address();
    MappingRecord record = {.pid = -1, .start = text, .size = UINT64_MAX - text, .offset = text};
    add_mapping(file, out, PERF_RECORD_MISC_KERNEL, record,
                kernel_build_id_of_this_machine(file->arena), KERNEL_MAPPING_NAME "_text");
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
        MappedFile mapped = {
            .pid = pid, .path = map.path, .start = map.start, .end = map.end, .inode = map.inode};
        const LocalBinary *local =
            perf_map_covers(bytes_of(map.path)) ? NULL : binaries_open(binaries, &mapped);
        MappingRecord record = {.pid = pid,
                                .tid = pid,
                                .start = map.start,
                                .size = map.end - map.start,
                                .offset = map.offset,
                                .inode = map.inode};
        add_mapping(file, out, PERF_RECORD_MISC_USER, record,
                    local ? local->binary->build_id : (Bytes){0},
                    map.path[0] ? map.path : "//anon");
    }
}

void existing_add_processes(const DataFile *file, Out *out, Binaries *binaries, IdList processes)
{
    for (size_t i = 0; i < processes.len; i++) {
        Arena *scratch = arena_new(file->arena);
        add_threads(file, out, scratch, processes.items[i]);
        add_mappings(file, out, scratch, binaries, processes.items[i]);
        arena_free(scratch);
    }
}
