#include "record/host/linux/trace_file.h"

#include <errno.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "codec/perfetto/system_fields.h"
#include "config.h"

enum { ONLY_SEQUENCE = 1, FLUSH_BYTES = 256 << 10 };

/* Perfetto numbers them from one, in this order. */
static const clockid_t trace_clocks[] = {CLOCK_REALTIME,      CLOCK_REALTIME_COARSE,
                                         CLOCK_MONOTONIC,     CLOCK_MONOTONIC_COARSE,
                                         CLOCK_MONOTONIC_RAW, CLOCK_BOOTTIME};

TraceFile *trace_file_new(Arena *arena)
{
    TraceFile *file = ARENA_NEW(arena, TraceFile);
    *file = (TraceFile){.out = out_to_memory(arena), .tail = out_to_memory(arena), .fd = -1};
    return file;
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int64_t trace_clock(void)
{
    return read_clock(CLOCK_BOOTTIME);
}

Out *trace_file_begin(TraceFile *file, uint32_t field, int64_t timestamp)
{
    file->packet_at = file->out->len;
    file->packet_mark = proto_begin(file->out, TRACE_PACKET);
    if (timestamp)
        proto_put_int(file->out, PACKET_TIMESTAMP, timestamp);
    proto_put_int(file->out, PACKET_SEQUENCE_ID, ONLY_SEQUENCE);
    if (!file->started)
        proto_put_int(file->out, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);
    file->started = true;
    file->body_mark = proto_begin(file->out, field);
    return file->out;
}

void trace_file_end(TraceFile *file)
{
    proto_end(file->out, file->body_mark);
    proto_end(file->out, file->packet_mark);
    file->full |= file->limit && file->size + file->out->len > file->limit;
    if (file->full)
        file->out->len = file->packet_at;
    if (file->out->len >= FLUSH_BYTES && !file->is_filling_tail)
        trace_file_flush(file);
}

/* A pipe can take nothing back, and so gets no tail. */
static void write_tail(TraceFile *file)
{
    if (file->failure || (!file->tail->len && !file->has_tail_in_file) ||
        lseek(file->fd, 0, SEEK_CUR) != (off_t)file->size)
        return;
    file->has_tail_in_file = file->tail->len > 0;
    if (!file_write_all(file->fd, out_contents(file->tail)) ||
        ftruncate(file->fd, (off_t)(file->size + file->tail->len)) != 0 ||
        lseek(file->fd, (off_t)file->size, SEEK_SET) < 0)
        file->failure = errno;
}

void trace_file_flush(TraceFile *file)
{
    if (file->fd < 0)
        return;
    if (!file->failure && file_write_all(file->fd, out_contents(file->out)))
        file->size += file->out->len;
    else if (!file->failure)
        file->failure = errno;
    file->out->len = 0;
    write_tail(file);
}

void trace_file_set_tail(TraceFile *file, void (*add)(void *), void *context)
{
    file->tail->len = 0;
    if (!add)
        return;
    Out *lasting = file->out;
    file->out = file->tail;
    file->is_filling_tail = true;
    add(context);
    file->is_filling_tail = false;
    file->out = lasting;
}

/* Readers need the kernel's version to decode thread states. */
void trace_file_add_system_info(TraceFile *file)
{
    struct utsname machine;
    uname(&machine);
    Out *out = trace_file_begin(file, PACKET_SYSTEM_INFO, 0);
    size_t names = proto_begin(out, INFO_UTSNAME);
    proto_put_text(out, UTSNAME_SYSTEM, machine.sysname);
    proto_put_text(out, UTSNAME_VERSION, machine.version);
    proto_put_text(out, UTSNAME_RELEASE, machine.release);
    proto_put_text(out, UTSNAME_MACHINE, machine.machine);
    proto_end(out, names);
    proto_put_text(out, INFO_SERVICE_VERSION, "Sonde " SONDE_VERSION);
    proto_put_int(out, INFO_PAGE_SIZE, getpagesize());
    proto_put_int(out, INFO_CPUS, sysconf(_SC_NPROCESSORS_CONF));
    trace_file_end(file);
}

void trace_file_add_service_event(TraceFile *file, ServiceEvent event)
{
    proto_put_int(trace_file_begin(file, PACKET_SERVICE_EVENT, trace_clock()), event, true);
    trace_file_end(file);
}

int64_t trace_file_add_clocks(TraceFile *file)
{
    int64_t times[COUNT_OF(trace_clocks)];
    for (size_t i = 0; i < COUNT_OF(trace_clocks); i++)
        times[i] = read_clock(trace_clocks[i]);
    Out *out = trace_file_begin(file, PACKET_CLOCK_SNAPSHOT, 0);
    for (size_t i = 0; i < COUNT_OF(trace_clocks); i++) {
        size_t clock = proto_begin(out, SNAPSHOT_CLOCKS);
        proto_put_int(out, READING_CLOCK, (int64_t)i + 1);
        proto_put_int(out, READING_VALUE, times[i]);
        proto_end(out, clock);
    }
    proto_put_int(out, SNAPSHOT_PRIMARY, TRACE_CLOCK_BOOTTIME);
    trace_file_end(file);
    return times[TRACE_CLOCK_MONOTONIC_COARSE - 1];
}
