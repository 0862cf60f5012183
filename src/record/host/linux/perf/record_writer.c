#include "record/host/linux/perf/record_writer.h"

#include <sys/utsname.h>

#include "base/cursor.h"
#include "import/perf/order.h"
#include "record/host/linux/perf/existing.h"
#include "symbols/binary_formats.h"

enum { WORD = sizeof(uint64_t), LONGEST_RECORD = UINT16_MAX / WORD * WORD };

struct RecordWriter {
    Arena *arena;
    DataFile *file;
    MappedCode *mapped;
    IntMap event_of; /* From a counter's id to its index. */
    bool has_ids;
    uint64_t first_id;
    Machine machine;
    size_t kernel_walk_limit;
    RecordOrder order;
    Out *out;
    RecordTotals totals;
    WalkedStack stack;
};

/* What every sample starts with, after its id if it has one. */
typedef struct {
    uint64_t ip;
    int32_t pid, tid;
    uint64_t time;
    uint32_t cpu, unwind_result;
} SampleStart;

typedef struct {
    struct perf_event_header header;
    Bytes id, period, raw; /* Empty where the event lacks them. */
    SampleStart start;
    Bytes kernel_chain; /* With its context's mark. */
    StackSample user;
} Sample;

RecordWriter *record_writer_new(DataFile *file, MappedCode *mapped)
{
    Arena *arena = file->arena;
    RecordWriter *writer = ARENA_NEW(arena, RecordWriter);
    writer->arena = writer->order.arena = arena;
    writer->file = file;
    writer->mapped = mapped;
    writer->out = out_to_memory(arena);
    writer->has_ids = file->events.items[0].spec.attr.sample_type & PERF_SAMPLE_IDENTIFIER;
    writer->first_id = data_file_counter_id(file->events.items[0].counters.items[0]);
    writer->kernel_walk_limit =
        (size_t)proc_kernel_setting(arena, "perf_event_max_stack", PERF_MAX_STACK_DEPTH);
    struct utsname system;
    uname(&system);
    writer->machine = machine_from_name(bytes_of(system.machine));
    for (size_t i = 0; i < file->events.len; i++)
        for (size_t j = 0; j < file->events.items[i].counters.len; j++)
            intmap_put(arena, &writer->event_of,
                       data_file_counter_id(file->events.items[i].counters.items[j]), i);
    return writer;
}

static struct perf_event_header header_of(const uint8_t *record)
{
    struct perf_event_header header;
    memcpy(&header, record, sizeof header);
    return header;
}

static void split_chain(const RecordWriter *writer, Bytes chain, Sample *sample)
{
    size_t at = 0;
    while (at < chain.len && load_le64(chain.ptr + at) != (uint64_t)PERF_CONTEXT_USER)
        at += WORD;
    sample->kernel_chain = bytes_take(chain, at);
    sample->user.kernel_walk = bytes_skip(chain, at + WORD);
    sample->user.kernel_walk_is_cut = chain.len / WORD > writer->kernel_walk_limit;
}

static void read_user_state(const RecordWriter *writer, const struct perf_event_attr *attr,
                            Cursor *cursor, StackSample *user)
{
    uint64_t abi = cursor_u64(cursor);
    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    user->machine =
        abi == PERF_SAMPLE_REGS_ABI_32 ? machine_of_32_bits(writer->machine) : writer->machine;
    user->register_mask = attr->sample_regs_user;
    user->registers =
        cursor_bytes(cursor, WORD * (size_t)__builtin_popcountll(user->register_mask));
    if (cursor_u64(cursor) != 0 && cursor->rest.len >= WORD)
        user->stack =
            bytes_take(cursor->rest, load_le64(cursor->rest.ptr + cursor->rest.len - WORD));
}

static Sample read_sample(const RecordWriter *writer, Bytes record)
{
    Sample sample = {.header = header_of(record.ptr)};
    Cursor cursor = cursor_of(bytes_skip(record, sizeof sample.header));
    sample.id = cursor_bytes(&cursor, writer->has_ids ? WORD : 0);
    size_t event = sample.id.len ? intmap_get(&writer->event_of, load_le64(sample.id.ptr), 0) : 0;
    const struct perf_event_attr *attr = &writer->file->events.items[event].spec.attr;
    Bytes start = cursor_bytes(&cursor, sizeof sample.start);
    if (start.len)
        memcpy(&sample.start, start.ptr, sizeof sample.start);
    sample.period = cursor_bytes(&cursor, attr->sample_type & PERF_SAMPLE_PERIOD ? WORD : 0);
    if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
        split_chain(writer, cursor_bytes(&cursor, WORD * cursor_u64(&cursor)), &sample);
    if (attr->sample_type & PERF_SAMPLE_RAW) {
        Cursor size = cursor;
        sample.raw = cursor_bytes(&cursor, sizeof(uint32_t) + cursor_u32(&size));
    }
    if (attr->sample_type & PERF_SAMPLE_STACK_USER)
        read_user_state(writer, attr, &cursor, &sample.user);
    return sample;
}

static void reach(RecordWriter *writer, bool in_kernel, uint64_t address)
{
    if (in_kernel)
        mapped_code_reach_kernel(writer->mapped, address);
    else
        mapped_code_reach(writer->mapped, address, &(CodePlace){0});
}

/* All but the first are return addresses, which readers move back into their calls. */
static void reach_chain(RecordWriter *writer, bool in_kernel, Bytes addresses)
{
    for (size_t at = 0; at < addresses.len; at += WORD)
        reach(writer, in_kernel, load_le64(addresses.ptr + at) - (at > 0));
}

static void write_unwound(RecordWriter *writer, Sample *sample)
{
    WalkedStack *stack = &writer->stack;
    stack_walk(&sample->user, mapped_code_reach, writer->mapped, stack);
    Bytes callers = {(const uint8_t *)stack->addresses, stack->count * WORD};
    if (stack->error == UNWIND_UNSUPPORTED) {
        /* A thread of the kernel. */
        callers = sample->user.kernel_walk;
        reach_chain(writer, false, callers);
    }
    sample->start.unwind_result =
        UNWIND_RESULT_TAG | (sample->user.registers.len ? stack->error : UNWIND_WHOLE);
    size_t size = sizeof sample->header + sample->id.len + sizeof sample->start +
                  sample->period.len + WORD + sample->kernel_chain.len + sample->raw.len;
    size_t mark = callers.len ? WORD : 0;
    if (size + mark + callers.len > LONGEST_RECORD) {
        callers.len = LONGEST_RECORD - size - mark;
        sample->start.unwind_result = UNWIND_RESULT_TAG | UNWIND_TOO_DEEP;
    }
    sample->header.size = (uint16_t)(size + mark + callers.len);

    Out *out = writer->out;
    out_bytes(out, BYTES_OF_VALUE(sample->header));
    out_bytes(out, sample->id);
    out_bytes(out, BYTES_OF_VALUE(sample->start));
    out_bytes(out, sample->period);
    OUT_VALUE(out, uint64_t, (sample->kernel_chain.len + mark + callers.len) / WORD);
    out_bytes(out, sample->kernel_chain);
    out_write(out, &(uint64_t){(uint64_t)PERF_CONTEXT_USER}, mark);
    out_bytes(out, callers);
    out_bytes(out, sample->raw);
}

static void write_sample(RecordWriter *writer, Bytes record)
{
    Sample sample = read_sample(writer, record);
    uint16_t mode = sample.header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    mapped_code_choose(writer->mapped, sample.start.pid);
    reach(writer, mode == PERF_RECORD_MISC_KERNEL, sample.start.ip);
    reach_chain(writer, true, bytes_skip(sample.kernel_chain, WORD));
    if (writer->file->events.items[0].spec.attr.sample_type & PERF_SAMPLE_STACK_USER) {
        write_unwound(writer, &sample);
    } else {
        reach_chain(writer, false, sample.user.kernel_walk);
        out_bytes(writer->out, record);
    }
    writer->totals.samples++;
}

static void follow_mapping(RecordWriter *writer, struct perf_event_header header, uint8_t *body)
{
    MappingRecord record;
    memcpy(&record, body, sizeof record);
    MappedFile file = {.pid = record.pid,
                       .path = (const char *)body + sizeof record,
                       .start = record.start,
                       .end = record.start + record.size};
    bool has_id = header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID;
    Arena *scratch = arena_new(writer->arena);
    if (has_id)
        file.build_id =
            build_id_from_bytes(scratch, (Bytes){record.build_id, record.build_id_size});
    else
        file.inode = record.inode;
    const Code *code = mapped_code_map(writer->mapped, &file, record.offset);
    arena_free(scratch);
    if (has_id || code->kind != CODE_OF_FILE)
        return;
    /* Where the kernel gave no build id, this tells the builds at one path apart. */
    record.generation = code->local ? code->local->number : 0;
    memcpy(body, &record, sizeof record);
}

static void write_other(RecordWriter *writer, Bytes record)
{
    struct perf_event_header header = header_of(record.ptr);
    out_bytes(writer->out, record);
    uint8_t *end = writer->out->data + writer->out->len;
    uint8_t *body = end - record.len + sizeof header;
    if (header.type == PERF_RECORD_MMAP2 &&
        (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER) {
        follow_mapping(writer, header, body);
    } else if (header.type == PERF_RECORD_FORK) {
        int32_t child = (int32_t)load_le32(body), parent = (int32_t)load_le32(body + sizeof child);
        if (child != parent)
            mapped_code_fork(writer->mapped, parent, child);
    } else if (header.type == PERF_RECORD_LOST) {
        writer->totals.lost += load_le64(body + WORD);
    }
    /* The event that brings news is not in the file, which credits them to its first. */
    if (writer->has_ids && !intmap_find(&writer->event_of, load_le64(end - WORD)))
        memcpy(end - WORD, &writer->first_id, WORD);
}

/* Other records end with the time, the CPU and perhaps an id. */
static uint64_t time_of(const RecordWriter *writer, const uint8_t *record)
{
    struct perf_event_header header = header_of(record);
    size_t id = writer->has_ids ? WORD : 0;
    return load_le64(header.type == PERF_RECORD_SAMPLE
                         ? record + sizeof header + id + offsetof(SampleStart, time)
                         : record + header.size - id - 2 * WORD);
}

void record_writer_add(RecordWriter *writer, Bytes records)
{
    if (records.len == 0)
        return;
    for (; records.len; records = bytes_skip(records, header_of(records.ptr).size))
        order_add(&writer->order, time_of(writer, records.ptr), records.ptr);
    RecordBatch sorted = order_drain(&writer->order);
    writer->out->len = 0;
    for (size_t i = 0; i < sorted.len; i++) {
        struct perf_event_header header = header_of(sorted.items[i].header);
        Bytes record = {sorted.items[i].header, header.size};
        (header.type == PERF_RECORD_SAMPLE ? write_sample : write_other)(writer, record);
    }
    data_file_add_round(writer->file, out_contents(writer->out));
}

RecordTotals record_writer_totals(const RecordWriter *writer)
{
    return writer->totals;
}
