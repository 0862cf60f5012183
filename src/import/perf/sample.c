#include "import/perf/sample.h"

#include "base/cursor.h"

enum { WORD = sizeof(uint64_t) };

static inline Bytes take_array(Cursor *cursor, uint64_t count, size_t item_size)
{
    return cursor_bytes(cursor, count <= UINT32_MAX ? count * item_size : UINT64_MAX);
}

static void parse_counters(Cursor *cursor, uint64_t format, PerfSample *sample)
{
    size_t times =
        WORD * (size_t)__builtin_popcountll(format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
    size_t size = WORD + WORD * (size_t)__builtin_popcountll(format & (READ_ID | READ_LOST));
    uint64_t count = 1;
    sample->counter_id_at = WORD;
    if (format & READ_GROUP) {
        count = cursor_u64(cursor);
        cursor_bytes(cursor, times);
    } else {
        size += times;
        sample->counter_id_at += times;
    }
    sample->counter_size = size;
    sample->counters = take_array(cursor, count, size);
}

static void parse_after_chain(Cursor *cursor, const PerfEvent *event, PerfSample *sample)
{
    if (event->fields & SAMPLE_RAW)
        cursor_bytes(cursor, cursor_u32(cursor));
    if (event->fields & SAMPLE_BRANCH_STACK) {
        uint64_t count = cursor_u64(cursor);
        if (event->branch_type & BRANCH_HW_INDEX)
            cursor_u64(cursor);
        sample->branches = take_array(cursor, count, BRANCH_ENTRY_SIZE);
        if (event->branch_type & BRANCH_COUNTERS)
            take_array(cursor, count, WORD);
    }
    if (event->fields & SAMPLE_REGS_USER && (sample->register_abi = cursor_u64(cursor)) != 0)
        sample->registers =
            take_array(cursor, (uint64_t)__builtin_popcountll(event->user_registers), WORD);
    if (event->fields & SAMPLE_STACK_USER) {
        Bytes room = cursor_bytes(cursor, cursor_u64(cursor));
        uint64_t used = room.len ? cursor_u64(cursor) : 0;
        /* Some old Android kernels fill the stack and leave its size at zero. */
        sample->stack = used ? bytes_take(room, used) : room;
    }
}

bool sample_parse(const PerfEvent *event, const uint8_t *header, PerfSample *sample)
{
    PerfRecord record = record_at(header);
    uint64_t fields = event->fields;
    Cursor cursor = cursor_of(record.body);
    cursor_bytes(&cursor, fields & SAMPLE_IDENTIFIER ? WORD : 0);
    sample->mode = (CpuMode)(record.misc & MISC_MODE_MASK);
    sample->ip = fields & SAMPLE_IP ? cursor_u64(&cursor) : 0;
    sample->pid = fields & SAMPLE_TID ? (int32_t)cursor_u32(&cursor) : -1;
    sample->tid = fields & SAMPLE_TID ? (int32_t)cursor_u32(&cursor) : -1;
    sample->time = fields & SAMPLE_TIME ? cursor_u64(&cursor) : 0;
    cursor_bytes(&cursor, (fields & SAMPLE_ADDR ? WORD : 0) + (fields & SAMPLE_ID ? WORD : 0) +
                              (fields & SAMPLE_STREAM_ID ? WORD : 0));
    sample->cpu = fields & SAMPLE_CPU ? (int32_t)cursor_u32(&cursor) : CELL_NULL;
    sample->unwind_result = fields & SAMPLE_CPU ? cursor_u32(&cursor) : 0;
    sample->period = fields & SAMPLE_PERIOD ? cursor_u64(&cursor) : event->period;
    sample->counters = sample->chain = sample->branches = (Bytes){0};
    sample->registers = sample->stack = (Bytes){0};
    if (fields & SAMPLE_READ)
        parse_counters(&cursor, event->read_format, sample);
    if (fields & SAMPLE_CALLCHAIN)
        sample->chain = take_array(&cursor, cursor_u64(&cursor), WORD);
    if (cursor.failed)
        return false;
    /* What follows only helps to find callers, so the sample is good even if that is damaged. */
    if (fields & (SAMPLE_BRANCH_STACK | SAMPLE_STACK_USER))
        parse_after_chain(&cursor, event, sample);
    return true;
}
