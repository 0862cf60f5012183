#include "record/host/linux/perf/counters.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"

/* The highest values of kernel.perf_event_paranoid that let any user do each thing. */
enum { PARANOID_FOR_SYSTEM = 0, PARANOID_FOR_KERNEL = 1, PARANOID_FOR_USER = 2 };

static void add_running_threads(const Session *session, Scope *scope)
{
    IdList family = proc_family(session->arena, session->pids);
    for (size_t i = 0; i < family.len; i++) {
        /* Sonde itself descends from the shell that a user may name. */
        if (family.items[i] == getpid() || family.items[i] == session->child)
            continue;
        VEC_PUSH(session->arena, &scope->processes, family.items[i]);
        IdList threads = proc_threads(session->arena, family.items[i]);
        for (size_t j = 0; j < threads.len; j++)
            VEC_PUSH(session->arena, &scope->threads, threads.items[j]);
    }
}

/* Threads times CPUs soon passes the usual limit of 1,024. */
static void allow_many_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

bool counters_scope(const Session *session, bool per_cpu, Scope *scope, Error *err)
{
    Arena *arena = session->arena;
    *scope = (Scope){0};
    if (session->target->system) {
        VEC_PUSH(arena, &scope->threads, ANY_THREAD);
    } else if (session->pids.len) {
        add_running_threads(session, scope);
    } else if (session->child) {
        VEC_PUSH(arena, &scope->threads, session->child);
        scope->starts_later = true;
    } else {
        error_set(err, ERROR_USAGE, "nothing to record");
        return error_hint(err, "Give a command after --, a process with -p, or --system.");
    }
    if (per_cpu || session->target->system)
        scope->cpus = proc_cpus(arena);
    else
        VEC_PUSH(arena, &scope->cpus, ANY_CPU);
    allow_many_descriptors();
    return true;
}

static bool refuse(Arena *arena, const Event *event, int32_t thread, Error *err)
{
    int needed = thread == ANY_THREAD              ? PARANOID_FOR_SYSTEM
                 : event->spec.attr.exclude_kernel ? PARANOID_FOR_USER
                                                   : PARANOID_FOR_KERNEL;
    int64_t paranoid = proc_kernel_setting(arena, "perf_event_paranoid", needed);
    if (paranoid > needed) {
        error_set(err, ERROR_PERMISSION,
                  "no permission to watch %s: kernel.perf_event_paranoid is %" PRId64,
                  thread == ANY_THREAD ? "the whole system" : event->spec.name, paranoid);
        return error_hint(err,
                          "Run `sudo sysctl kernel.perf_event_paranoid=%d`, or run Sonde as "
                          "root or with CAP_PERFMON.",
                          needed);
    }
    Bytes status = proc_read(arena, "/proc/%d/status", thread);
    int64_t owner = proc_number(proc_field(status, "Uid"), getuid());
    if (owner != getuid() && geteuid() != 0) {
        error_set(err, ERROR_PERMISSION,
                  "no permission to watch process %d, which belongs to user %" PRId64, thread,
                  owner);
        return error_hint(err, "Run Sonde as that user, or with sudo.");
    }
    error_set(err, ERROR_PERMISSION,
              "no permission to call perf_event_open, though kernel.perf_event_paranoid (%" PRId64
              ") allows it",
              paranoid);
    return error_hint(err,
                      "A container's seccomp filter does this: start it with --cap-add PERFMON. "
                      "Otherwise try sudo.");
}

static bool explain_failure(Arena *arena, const Event *event, int32_t thread, Error *err)
{
    switch (errno) {
    case EACCES:
    case EPERM:
        return refuse(arena, event, thread, err);
    case ENOSYS:
        error_set(err, ERROR_PERMISSION, "this kernel or sandbox has no perf_event_open");
        return error_hint(err, "Use a kernel built with CONFIG_PERF_EVENTS, outside the sandbox.");
    case ENOENT:
    case ENODEV:
    case ENXIO:
    case EOPNOTSUPP:
    case EINVAL:
        error_set(err, ERROR_UNSUPPORTED, "this machine cannot %s %s",
                  event->spec.attr.sample_period ? "sample" : "count", event->spec.name);
        return error_hint(err, "`sonde stat --list` shows its events. Virtual machines often have "
                               "no hardware counters.");
    case EMFILE:
        error_set(err, ERROR_LIMIT, "too many open files: each thread needs one for each CPU");
        return error_hint(err, "Raise the limit with `ulimit -n`, or use --system.");
    default:
        return error_errno(err, "opening the event %s", event->spec.name);
    }
}

/* Drops one thing that the kernel may have objected to. False if there is none. */
static bool ask_for_less(Arena *arena, Event *event, int failure)
{
    struct perf_event_attr *attr = &event->spec.attr;
    if (failure == EINVAL && attr->read_format & READ_LOST_SAMPLES) {
        attr->read_format &= ~(uint64_t)READ_LOST_SAMPLES;
    } else if (failure == EINVAL && attr->build_id) {
        attr->build_id = false;
    } else if ((failure == EINVAL || failure == EOPNOTSUPP) && attr->precise_ip) {
        attr->precise_ip--;
    } else if (failure == EACCES && !attr->exclude_hv) {
        attr->exclude_kernel = attr->exclude_hv = true;
        event->kernel_refused = true;
        event->spec.name = arena_printf(arena, "%s:u", event->spec.name);
    } else {
        return false;
    }
    return true;
}

static int open_counter(Arena *arena, Event *event, int32_t thread, int32_t cpu)
{
    for (;;) {
        /* Recent kernels check the permission for kernel frames apart from that for samples. */
        event->spec.attr.exclude_callchain_kernel = event->spec.attr.exclude_kernel;
        int fd = (int)syscall(SYS_perf_event_open, &event->spec.attr, thread, cpu, -1,
                              PERF_FLAG_FD_CLOEXEC);
        /* All of an event's counters must be alike. */
        if (fd >= 0 || event->counters.len || !ask_for_less(arena, event, errno))
            return fd;
    }
}

bool counters_open(Arena *arena, const Scope *scope, Event *event, Error *err)
{
    event->spec.attr.disabled = true;
    event->spec.attr.enable_on_exec = scope->starts_later;
    for (size_t i = 0; i < scope->threads.len; i++) {
        int32_t thread = scope->threads.items[i];
        event->spec.attr.inherit = thread > 0;
        for (size_t cpu = 0; cpu < scope->cpus.len; cpu++) {
            int fd = open_counter(arena, event, thread, scope->cpus.items[cpu]);
            if (fd < 0 && errno == ESRCH)
                break;
            if (fd < 0)
                return explain_failure(arena, event, thread, err);
            file_close_with(arena, fd);
            VEC_PUSH(arena, &event->counters, (Counter){fd, cpu});
        }
    }
    return event->counters.len > 0 ||
           error_set(err, ERROR_NOT_FOUND, "the process ended before recording could start");
}

EventSpec counters_dummy(void)
{
    return (EventSpec){.name = "any program",
                       .attr = {.type = PERF_TYPE_SOFTWARE,
                                .size = sizeof(struct perf_event_attr),
                                .config = PERF_COUNT_SW_DUMMY,
                                .exclude_kernel = true,
                                .exclude_hv = true,
                                .use_clockid = true,
                                .clockid = CLOCK_MONOTONIC}};
}

bool counters_probe(Arena *arena, const char *name, int32_t thread, Error *err)
{
    Arena *scratch = arena_new(arena);
    Scope scope = {0};
    VEC_PUSH(scratch, &scope.threads, thread);
    VEC_PUSH(scratch, &scope.cpus, thread == ANY_THREAD ? proc_cpus(scratch).items[0] : ANY_CPU);
    Event event = {0};
    bool ok = event_names_parse(scratch, name, &event.spec, err) &&
              counters_open(scratch, &scope, &event, err);
    arena_free(scratch);
    return ok;
}

void counters_explain(Arena *arena, Events events, Monitor *monitor)
{
    bool refused = false;
    for (size_t i = 0; i < events.len; i++)
        refused |= events.items[i].kernel_refused && events.items[i].counters.len;
    if (refused)
        monitor_info(monitor,
                     "Leaving out the kernel, since kernel.perf_event_paranoid is %" PRId64
                     ". To include it: sudo sysctl kernel.perf_event_paranoid=%d",
                     proc_kernel_setting(arena, "perf_event_paranoid", PARANOID_FOR_USER),
                     PARANOID_FOR_KERNEL);
}

static void control(Events events, unsigned long request)
{
    for (size_t i = 0; i < events.len; i++)
        for (size_t j = 0; j < events.items[i].counters.len; j++)
            ioctl(events.items[i].counters.items[j].fd, request, 0);
}

void counters_start(const Scope *scope, Events events)
{
    if (!scope->starts_later)
        control(events, PERF_EVENT_IOC_ENABLE);
}

void counters_stop(Events events)
{
    control(events, PERF_EVENT_IOC_DISABLE);
}
