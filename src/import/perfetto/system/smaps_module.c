/* A process's mappings. Every packet goes to profiler_smaps, and the last to the stated figures. */
#include "codec/perfetto/packet_fields.h"
#include "import/message.h"
#include "import/perfetto/module.h"
#include "model/schema_heap.h"
#include "model/stated_figures.h"

enum { SMAPS_PID = 1, SMAPS_ENTRY, SMAPS_PACKED };
enum {
    ENTRY_PATH = 1,
    ENTRY_PRIVATE_DIRTY = 3,
    ENTRY_SWAP,
    ENTRY_FILE,
    ENTRY_DEBUG_ID = 8,
    ENTRY_DEBUG_PATH,
    ENTRY_PSS = 15
};
enum { PACKED_PATH = 1, PACKED_PATH_INDEX, PACKED_COUNT, PACKED_PSS = 13, PACKED_TYPE = 16 };
enum { TYPE_AFTER_FORK = 2 }; /* Its pages are shared with the fork, which halves their PSS. */

/* Each number's field in an entry and in packed entries, or zero where that form lacks it. */
static const struct {
    uint8_t column, in_entry, in_packed;
} numbers[] = {
    {profiler_smaps_column_aggregate_count, 0, PACKED_COUNT},
    {profiler_smaps_column_size_kb, 2, 4},
    {profiler_smaps_column_rss_kb, 0, 5},
    {profiler_smaps_column_anonymous_kb, 0, 6},
    {profiler_smaps_column_swap_kb, ENTRY_SWAP, 7},
    {profiler_smaps_column_shared_clean_resident_kb, 13, 8},
    {profiler_smaps_column_shared_dirty_resident_kb, 12, 9},
    {profiler_smaps_column_private_clean_resident_kb, 11, 10},
    {profiler_smaps_column_private_dirty_kb, ENTRY_PRIVATE_DIRTY, 11},
    {profiler_smaps_column_locked_kb, 14, 12},
    {profiler_smaps_column_proportional_resident_kb, ENTRY_PSS, PACKED_PSS},
    {profiler_smaps_column_pss_dirty_kb, 0, 14},
    {profiler_smaps_column_swap_pss_kb, 0, 15},
    {profiler_smaps_column_start_address, 6, 0},
    {profiler_smaps_column_module_timestamp, 7, 0},
    {profiler_smaps_column_protection_flags, 10, 0},
};

typedef VEC(Bytes) Paths;

typedef struct {
    TraceContext *trace;
    VEC(Bytes) latest; /* By upid. */
} Smaps;

static void *start(TraceContext *trace)
{
    Smaps *smaps = ARENA_NEW(trace->arena, Smaps);
    smaps->trace = trace;
    return smaps;
}

static SmapsRow row_of_path(Model *model, int64_t ts, Upid upid, Bytes path)
{
    static const char deleted[] = " (deleted)";
    SmapsRow row = profiler_smaps_blank();
    row.ts = ts;
    row.upid = upid;
    row.aggregate_count = 1;
    row.is_deleted = bytes_ends_with(path, deleted);
    row.path = model_intern(model, path);
    row.path_trimmed =
        model_intern(model, bytes_take(path, path.len - (row.is_deleted ? strlen(deleted) : 0)));
    return row;
}

static void set_number(Model *model, RowId row, size_t number, uint64_t value)
{
    table_set(profiler_smaps_table(model), numbers[number].column, row,
              cell_from_int((int64_t)value));
}

static void add_entries(Model *model, int64_t ts, Upid upid, Bytes packet)
{
    Message entry;
    for (ProtoReader all = proto_reader(packet); message_next(&all, SMAPS_ENTRY, &entry);) {
        SmapsRow row = row_of_path(model, ts, upid, message_bytes(&entry, ENTRY_PATH));
        row.file_name = message_text(model, &entry, ENTRY_FILE);
        row.module_debugid = message_text(model, &entry, ENTRY_DEBUG_ID);
        row.module_debug_path = message_text(model, &entry, ENTRY_DEBUG_PATH);
        RowId id = profiler_smaps_append(model, &row);
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            if (numbers[i].in_entry)
                set_number(model, id, i, message_uint(&entry, numbers[i].in_entry));
    }
}

static Paths packed_paths(Arena *arena, Bytes packed)
{
    Paths paths = {0};
    Bytes path;
    for (ProtoReader all = proto_reader(packed); message_next_bytes(&all, PACKED_PATH, &path);)
        VEC_PUSH(arena, &paths, path);
    return paths;
}

/* Mappings that were added up have a row for each path, in the order of the paths. */
static void add_packed(const TraceContext *trace, int64_t ts, Upid upid, Bytes packed)
{
    Model *model = trace->model;
    Arena *scratch = arena_new(trace->arena);
    Paths paths = packed_paths(scratch, packed);
    bool is_added_up = proto_find(packed, PACKED_COUNT).number != 0;
    MessageInts indexes = message_ints(packed, PACKED_PATH_INDEX);
    RowId first = profiler_smaps_row_count(model);
    for (uint64_t at = 0; (is_added_up || message_next_int(&indexes, &at)) && at < paths.len;
         at++) {
        SmapsRow row = row_of_path(model, ts, upid, paths.items[at]);
        profiler_smaps_append(model, &row);
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        MessageInts values = message_ints(packed, numbers[i].in_packed);
        uint64_t value;
        for (RowId row = first; numbers[i].in_packed && row < profiler_smaps_row_count(model) &&
                                message_next_int(&values, &value);
             row++)
            set_number(model, row, i, value);
    }
    arena_free(scratch);
}

static void replay(void *state, const Queued *queued)
{
    Smaps *smaps = state;
    Upid upid = threads_get_process(smaps->trace->trackers->threads,
                                    (uint32_t)proto_find(queued->payload, SMAPS_PID).value);
    VEC_EXTEND_TO(smaps->trace->arena, &smaps->latest, (size_t)upid + 1);
    smaps->latest.items[upid] = queued->payload;
    add_entries(smaps->trace->model, queued->ts, upid, queued->payload);
    add_packed(smaps->trace, queued->ts, upid, proto_find(queued->payload, SMAPS_PACKED).bytes);
}

/* Android's heap dumps give no PSS. */
static void read_entries(StatedFigures *figures, Upid upid, Bytes packet)
{
    Message entry;
    bool has_pss = false;
    for (ProtoReader all = proto_reader(packet); message_next(&all, SMAPS_ENTRY, &entry);)
        has_pss |= message_has(&entry, ENTRY_PSS);
    for (ProtoReader all = proto_reader(packet); message_next(&all, SMAPS_ENTRY, &entry);) {
        double kib = has_pss ? (double)message_uint(&entry, ENTRY_PSS)
                             : (double)message_uint(&entry, ENTRY_PRIVATE_DIRTY) +
                                   (double)message_uint(&entry, ENTRY_SWAP);
        stated_figures_add_mapping(figures, upid, message_bytes(&entry, ENTRY_PATH),
                                   has_pss ? "PSS" : "dirty memory", kib);
    }
}

static void read_packed(StatedFigures *figures, Upid upid, Bytes packed)
{
    if (proto_find(packed, PACKED_TYPE).value == TYPE_AFTER_FORK)
        return;
    Paths paths = packed_paths(figures->arena, packed);
    MessageInts indexes = message_ints(packed, PACKED_PATH_INDEX);
    MessageInts sizes = message_ints(packed, PACKED_PSS);
    for (uint64_t at = 0, kib, index; message_next_int(&sizes, &kib); at++) {
        if (!message_next_int(&indexes, &index))
            index = at;
        if (index < paths.len)
            stated_figures_add_mapping(figures, upid, paths.items[index], "PSS", (double)kib);
    }
}

static void finish(void *state)
{
    const Smaps *smaps = state;
    StatedFigures figures = {.arena = smaps->trace->arena, .model = smaps->trace->model};
    for (Upid upid = 0; upid < smaps->latest.len; upid++) {
        read_entries(&figures, upid, smaps->latest.items[upid]);
        read_packed(&figures, upid, proto_find(smaps->latest.items[upid], SMAPS_PACKED).bytes);
    }
}

const PacketModule smaps_module = {
    .fields = {PACKET_SMAPS}, .start = start, .replay = replay, .finish = finish};
