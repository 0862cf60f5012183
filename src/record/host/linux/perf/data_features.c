/* The feature sections of perf.data that say where and how it was recorded. */
#include <sys/utsname.h>
#include <unistd.h>

#include "config.h"
#include "record/host/linux/perf/data_file.h"
#include "record/host/linux/tracefs.h"

static void put_string(Out *out, const char *text)
{
    OUT_VALUE(out, uint32_t, padded_text_size(text));
    out_padded_text(out, text);
}

static void describe_machine(DataFile *file)
{
    struct utsname machine;
    uname(&machine);
    put_string(data_file_feature(file, FEATURE_OS_RELEASE), machine.release);
    put_string(data_file_feature(file, FEATURE_ARCH), machine.machine);
    put_string(data_file_feature(file, FEATURE_VERSION), "sonde " SONDE_VERSION);
    Out *cpus = data_file_feature(file, FEATURE_CPU_COUNT);
    OUT_VALUE(cpus, uint32_t, sysconf(_SC_NPROCESSORS_CONF));
    OUT_VALUE(cpus, uint32_t, sysconf(_SC_NPROCESSORS_ONLN));
}

static void describe_command(Out *out, const char *const *command)
{
    static const char *const recorder[] = {"sonde", "cpu", "--"};
    size_t count = 0;
    while (command[count])
        count++;
    OUT_VALUE(out, uint32_t, COUNT_OF(recorder) + count);
    for (size_t i = 0; i < COUNT_OF(recorder); i++)
        put_string(out, recorder[i]);
    for (size_t i = 0; i < count; i++)
        put_string(out, command[i]);
}

static void describe_events(Out *out, Events events)
{
    OUT_VALUE(out, uint32_t, events.len);
    OUT_VALUE(out, uint32_t, sizeof(struct perf_event_attr));
    for (const Event *event = events.items; event < events.items + events.len; event++) {
        struct perf_event_attr attr = data_file_attr(event);
        out_write(out, &attr, sizeof attr);
        OUT_VALUE(out, uint32_t, event->counters.len);
        put_string(out, event->spec.name);
        for (size_t i = 0; i < event->counters.len; i++)
            OUT_VALUE(out, uint64_t, data_file_counter_id(event->counters.items[i]));
    }
}

static void put_terminated(Out *out, const char *text)
{
    out_write(out, text, strlen(text) + 1);
}

static void put_file(Out *out, Bytes contents)
{
    OUT_VALUE(out, uint64_t, contents.len);
    out_bytes(out, contents);
}

/* Linux perf refuses a recording of tracepoints without their formats. */
static void describe_tracepoints(DataFile *file)
{
    size_t count = 0;
    for (size_t i = 0; i < file->events.len; i++)
        count += file->events.items[i].spec.tracepoint_group != NULL;
    Error ignored;
    int root = count ? tracefs_open(file->arena, &ignored) : -1;
    if (root < 0)
        return;
    Out *out = data_file_feature(file, FEATURE_TRACING_DATA);
    put_terminated(out, "\027\010\104tracing0.6");
    out_byte(out, false); /* Big-endian. */
    out_byte(out, sizeof(long));
    OUT_VALUE(out, uint32_t, getpagesize());
    put_terminated(out, "header_page");
    put_file(out, proc_read_at(file->arena, root, "events/header_page"));
    put_terminated(out, "header_event");
    put_file(out, proc_read_at(file->arena, root, "events/header_event"));
    OUT_VALUE(out, uint32_t, 0); /* The tracer's own formats. */
    OUT_VALUE(out, uint32_t, count);
    for (size_t i = 0; i < file->events.len; i++) {
        const EventSpec *spec = &file->events.items[i].spec;
        if (!spec->tracepoint_group)
            continue;
        put_terminated(out, spec->tracepoint_group);
        OUT_VALUE(out, uint32_t, 1); /* Events in this group. */
        put_file(out, spec->tracepoint_format);
    }
    OUT_VALUE(out, uint32_t, 0); /* Kernel symbols. */
    OUT_VALUE(out, uint32_t, 0); /* printk formats. */
    OUT_VALUE(out, uint64_t, 0); /* Saved thread names. */
}

void data_file_describe(DataFile *file, const char *const *command)
{
    describe_machine(file);
    if (command)
        describe_command(data_file_feature(file, FEATURE_COMMAND_LINE), command);
    describe_events(data_file_feature(file, FEATURE_EVENT_NAMES), file->events);
    describe_tracepoints(file);
}
