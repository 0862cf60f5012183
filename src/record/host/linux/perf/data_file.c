#include "record/host/linux/perf/data_file.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"

enum { RECORD_FINISHED_ROUND = 68, RECORD_COMPRESSED = 81, COMPRESSED_WITH_ZSTD = 1 };
/* How much goes into one compressed record. It fits there even if it does not shrink. */
enum { PIECE_SIZE = 32 << 10 };

uint64_t data_file_counter_id(Counter counter)
{
    uint64_t id = 0;
    ioctl(counter.fd, PERF_EVENT_IOC_ID, &id);
    return id;
}

static void append(DataFile *file, Bytes bytes)
{
    if (file->failure)
        return;
    if (file_write_all(file->fd, bytes))
        file->size += bytes.len;
    else
        file->failure = errno;
}

/* Also tried after a failure, since it needs no more room. */
static void rewrite_header(DataFile *file)
{
    if (pwrite(file->fd, &file->header, sizeof file->header, 0) < 0 && !file->failure)
        file->failure = errno;
}

struct perf_event_attr data_file_attr(const Event *event)
{
    struct perf_event_attr attr = event->spec.attr;
    attr.read_format = 0; /* No sample depends on it, and older perf refuses newer bits. */
    attr.sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
    attr.sample_regs_user = attr.sample_stack_user = 0;
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = true;
    return attr;
}

DataFile *data_file_new(Arena *arena, int fd, Events events)
{
    DataFile *file = ARENA_NEW(arena, DataFile);
    *file = (DataFile){.arena = arena, .fd = fd, .events = events};
    Out *ids = out_to_memory(arena);
    Out *attrs = out_to_memory(arena);
    for (const Event *event = events.items; event < events.items + events.len; event++) {
        FileSection section = {sizeof file->header + ids->len,
                               event->counters.len * sizeof(uint64_t)};
        for (size_t i = 0; i < event->counters.len; i++)
            OUT_VALUE(ids, uint64_t, data_file_counter_id(event->counters.items[i]));
        struct perf_event_attr attr = data_file_attr(event);
        out_write(attrs, &attr, sizeof attr);
        out_write(attrs, &section, sizeof section);
    }
    file->header = (FileHeader){.magic = {'P', 'E', 'R', 'F', 'I', 'L', 'E', '2'},
                                .header_size = sizeof file->header,
                                .attr_size = sizeof(struct perf_event_attr) + sizeof(FileSection),
                                .attrs = {sizeof file->header + ids->len, attrs->len},
                                .data = {sizeof file->header + ids->len + attrs->len, 0}};
    append(file, BYTES_OF_VALUE(file->header));
    append(file, out_contents(ids));
    append(file, out_contents(attrs));
    return file;
}

void data_file_compress(DataFile *file)
{
    file->deflater = deflater_new(file->arena);
    file->packed = out_to_memory(file->arena);
    struct {
        uint32_t version, method, level, ratio;
        uint32_t most_unpacked; /* From one record. */
    } feature = {
        .method = COMPRESSED_WITH_ZSTD, .level = DEFLATER_LEVEL, .most_unpacked = 2 * PIECE_SIZE};
    out_bytes(data_file_feature(file, FEATURE_COMPRESSED), BYTES_OF_VALUE(feature));
}

static Bytes pack(DataFile *file, Bytes records)
{
    Out *out = file->packed;
    for (out->len = 0; records.len; records = bytes_skip(records, PIECE_SIZE)) {
        size_t start = out->len;
        struct perf_event_header header = {.type = RECORD_COMPRESSED};
        out_bytes(out, BYTES_OF_VALUE(header));
        deflater_feed(file->deflater, bytes_take(records, PIECE_SIZE), out);
        header.size = (uint16_t)(out->len - start);
        memcpy(out->data + start, &header, sizeof header);
    }
    return out_contents(out);
}

/* After a failed write of `records`, counts those that arrived whole. */
static void count_whole_records(DataFile *file, Bytes records)
{
    off_t end = lseek(file->fd, 0, SEEK_CUR);
    for (struct perf_event_header header; records.len; records = bytes_skip(records, header.size)) {
        memcpy(&header, records.ptr, sizeof header);
        if ((off_t)(file->size + header.size) > end)
            return;
        file->size += header.size;
    }
}

void data_file_add_round(DataFile *file, Bytes records)
{
    if (file->failure)
        return;
    if (file->deflater)
        records = pack(file, records);
    append(file, records);
    if (file->failure)
        count_whole_records(file, records);
    struct perf_event_header round = {.type = RECORD_FINISHED_ROUND, .size = sizeof round};
    append(file, BYTES_OF_VALUE(round));
    file->header.data.size = file->size - file->header.data.offset;
    rewrite_header(file);
}

void data_file_make_record(const DataFile *file, Out *out, struct perf_event_header header,
                           Bytes body, const char *name)
{
    size_t start = out->len;
    out_write(out, &header, sizeof header);
    out_bytes(out, body);
    if (name)
        out_padded_text(out, name);

    const Event *first = &file->events.items[0];
    uint64_t fields = first->spec.attr.sample_type;
    uint64_t zeroed = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
    out_repeat(out, 0, sizeof(uint64_t) * (size_t)__builtin_popcountll(fields & zeroed));
    if (fields & PERF_SAMPLE_IDENTIFIER)
        OUT_VALUE(out, uint64_t, data_file_counter_id(first->counters.items[0]));

    header.size = (uint16_t)(out->len - start);
    memcpy(out->data + start, &header, sizeof header);
}

Out *data_file_feature(DataFile *file, Feature feature)
{
    if (!file->features[feature])
        file->features[feature] = out_to_memory(file->arena);
    return file->features[feature];
}

void data_file_finish(DataFile *file)
{
    uint64_t offset = file->size;
    for (size_t i = 0; i < FEATURE_LIMIT; i++)
        offset += file->features[i] ? sizeof(FileSection) : 0;
    for (size_t i = 0; i < FEATURE_LIMIT; i++) {
        if (!file->features[i])
            continue;
        FileSection section = {offset, file->features[i]->len};
        append(file, BYTES_OF_VALUE(section));
        offset += section.size;
        file->header.features[i / 8] |= (uint8_t)(1 << i % 8);
    }
    for (size_t i = 0; i < FEATURE_LIMIT; i++)
        if (file->features[i])
            append(file, out_contents(file->features[i]));
    if (!file->failure) {
        rewrite_header(file);
        return;
    }
    /* Readers would take half-written features for records. */
    uint64_t records_end = file->header.data.offset + file->header.data.size;
    if (ftruncate(file->fd, (off_t)records_end) == 0)
        file->size = records_end;
}
