#include "record/host/linux/perf/event_names.h"

#include <errno.h>
#include <fcntl.h>

#include "base/suggest.h"
#include "record/host/linux/proc.h"
#include "record/host/linux/tracefs.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"

typedef struct {
    uint32_t type;
    uint64_t config;
    const char *name;
    const char *alias;
} NamedEvent;

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id
#define CACHE(cache, operation, result)                                                            \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |    \
                            PERF_COUNT_HW_CACHE_RESULT_##result << 16
// clang-format off
#define CACHE_EVENTS(cache, name)                              \
    {CACHE(cache, READ, ACCESS),     name "-loads"},           \
    {CACHE(cache, READ, MISS),       name "-load-misses"},     \
    {CACHE(cache, WRITE, ACCESS),    name "-stores"},          \
    {CACHE(cache, WRITE, MISS),      name "-store-misses"},    \
    {CACHE(cache, PREFETCH, ACCESS), name "-prefetches"},      \
    {CACHE(cache, PREFETCH, MISS),   name "-prefetch-misses"}
// clang-format on

static const NamedEvent named_events[] = {
    {HARDWARE(CPU_CYCLES), "cpu-cycles", "cycles"},
    {HARDWARE(INSTRUCTIONS), "instructions"},
    {HARDWARE(CACHE_REFERENCES), "cache-references"},
    {HARDWARE(CACHE_MISSES), "cache-misses"},
    {HARDWARE(BRANCH_INSTRUCTIONS), "branch-instructions", "branches"},
    {HARDWARE(BRANCH_MISSES), "branch-misses"},
    {HARDWARE(BUS_CYCLES), "bus-cycles"},
    {HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend"},
    {HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend"},
    {HARDWARE(REF_CPU_CYCLES), "ref-cycles"},
    {SOFTWARE(CPU_CLOCK), "cpu-clock"},
    {SOFTWARE(TASK_CLOCK), "task-clock"},
    {SOFTWARE(PAGE_FAULTS), "page-faults", "faults"},
    {SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs"},
    {SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations"},
    {SOFTWARE(PAGE_FAULTS_MIN), "minor-faults"},
    {SOFTWARE(PAGE_FAULTS_MAJ), "major-faults"},
    {SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults"},
    {SOFTWARE(EMULATION_FAULTS), "emulation-faults"},
    CACHE_EVENTS(L1D, "L1-dcache"),
    CACHE_EVENTS(L1I, "L1-icache"),
    CACHE_EVENTS(LL, "LLC"),
    CACHE_EVENTS(DTLB, "dTLB"),
    CACHE_EVENTS(ITLB, "iTLB"),
    CACHE_EVENTS(BPU, "branch"),
    CACHE_EVENTS(NODE, "node"),
};

static bool parse_named(Bytes name, struct perf_event_attr *attr)
{
    for (const NamedEvent *event = named_events; event < named_events + COUNT_OF(named_events);
         event++) {
        if (bytes_is_ignoring_case(name, event->name) ||
            (event->alias && bytes_is_ignoring_case(name, event->alias))) {
            attr->type = event->type;
            attr->config = event->config;
            return true;
        }
    }
    uint64_t raw;
    if (!bytes_eat(&name, "r") || !bytes_to_hex(name, &raw))
        return false;
    attr->type = PERF_TYPE_RAW;
    attr->config = raw;
    return true;
}

/* Spreads `value` over the bits that a PMU's format file names: "config:0-7,32-35". */
static bool place_term(Bytes format, uint64_t value, struct perf_event_attr *attr)
{
    enum { LAST_BIT = 63 };
    Bytes word = bytes_cut(&format, ':');
    __u64 *config = bytes_is(word, "config")    ? &attr->config
                    : bytes_is(word, "config1") ? &attr->config1
                    : bytes_is(word, "config2") ? &attr->config2
                                                : NULL;
    while (config && format.len) {
        Bytes range = bytes_cut(&format, ',');
        int64_t first = proc_number(bytes_cut(&range, '-'), 0);
        int64_t last = MIN_OF(proc_number(range, first), LAST_BIT);
        for (int64_t bit = first; bit <= last; bit++, value >>= 1)
            *config |= (value & 1) << bit;
    }
    return config != NULL;
}

static bool parse_pmu_event(Arena *arena, Bytes name, struct perf_event_attr *attr)
{
    const char *pmu = arena_cstring(arena, bytes_cut(&name, '/'));
    const char *event = arena_cstring(arena, bytes_cut(&name, '/'));
    Bytes terms = bytes_trim(proc_read(arena, PMU_FOLDER "/%s/events/%s", pmu, event));
    if (name.len || !terms.len)
        return false;
    attr->type = (uint32_t)proc_number(proc_read(arena, PMU_FOLDER "/%s/type", pmu), 0);
    while (terms.len) {
        Bytes text = bytes_cut(&terms, ',');
        Bytes term = bytes_cut(&text, '=');
        uint64_t value = text.len ? strtoull(arena_cstring(arena, text), NULL, 0) : 1;
        Bytes format = proc_read(arena, PMU_FOLDER "/%s/format/%.*s", pmu, BYTES_ARG(term));
        if (!place_term(format, value, attr))
            return false;
    }
    return true;
}

static bool refuse_unknown(const char *name, HostEvents known, Error *err)
{
    Suggestion suggestion = {.typed = bytes_of(name)};
    for (size_t i = 0; i < known.len; i++)
        suggest_consider(&suggestion, known.items[i].name);
    error_set(err, ERROR_USAGE, "there is no event named '%s'", name);
    suggest_hint(&suggestion, err);
    return error_hint(err, "`sonde stat --list` shows this machine's events.");
}

static bool parse_tracepoint(Arena *arena, Bytes name, EventSpec *spec, Error *err)
{
    int root = tracefs_open(arena, err);
    if (root < 0)
        return error_wrap(err, "%s is a tracepoint", spec->name);
    const char *group = arena_cstring(arena, bytes_cut(&name, ':'));
    spec->tracepoint_group = group;
    spec->tracepoint_format =
        tracefs_event_file(arena, root, group, arena_cstring(arena, name), "format");
    if (!spec->tracepoint_format.ptr && errno == EACCES)
        return tracefs_refused(errno, err);
    if (!spec->tracepoint_format.ptr) {
        HostEvents known = {0};
        return event_names_tracepoints(arena, &known, err) &&
               refuse_unknown(spec->name, known, err);
    }
    spec->attr.type = PERF_TYPE_TRACEPOINT;
    spec->attr.config = (uint64_t)proc_number(proc_field(spec->tracepoint_format, "ID"), 0);
    return true;
}

/* Applies a final ":upp" or the like, and returns the rest. */
static Bytes take_modifiers(const char *name, struct perf_event_attr *attr)
{
    enum { MOST_PRECISE = 3 };
    const char *colon = strrchr(name, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "ukpP")])
        return bytes_of(name);
    bool user = strchr(colon, 'u'), kernel = strchr(colon, 'k');
    attr->exclude_kernel = user && !kernel;
    attr->exclude_user = kernel && !user;
    attr->exclude_hv = user != kernel;
    for (const char *letter = colon; *letter; letter++)
        if (*letter == 'p' && attr->precise_ip < MOST_PRECISE)
            attr->precise_ip++;
    if (strchr(colon, 'P'))
        attr->precise_ip = MOST_PRECISE;
    return bytes_take(bytes_of(name), (size_t)(colon - name));
}

bool event_names_parse(Arena *arena, const char *name, EventSpec *spec, Error *err)
{
    *spec = (EventSpec){.name = name, .attr.size = sizeof spec->attr};
    Bytes base = take_modifiers(name, &spec->attr);
    if (parse_named(base, &spec->attr) || parse_pmu_event(arena, base, &spec->attr))
        return true;
    if (bytes_contains(base, ":"))
        return parse_tracepoint(arena, base, spec, err);
    HostEvents known = {0};
    event_names_builtin(arena, &known);
    return refuse_unknown(name, known, err);
}

static void list_pmu_events(Arena *arena, const char *pmu, HostEvents *events)
{
    /* A PMU with a CPU mask counts a whole package, not a thread or a CPU. */
    if (proc_read(arena, PMU_FOLDER "/%s/cpumask", pmu).ptr)
        return;
    StringList names =
        proc_list_at(arena, AT_FDCWD, arena_printf(arena, PMU_FOLDER "/%s/events", pmu));
    for (size_t i = 0; i < names.len; i++)
        if (!strchr(names.items[i], '.')) /* NAME.scale and NAME.unit are no events. */
            VEC_PUSH(arena, events,
                     (HostEvent){arena_printf(arena, "%s/%s/", pmu, names.items[i]), "pmu"});
}

void event_names_builtin(Arena *arena, HostEvents *events)
{
    static const char *const kinds[] = {[PERF_TYPE_HARDWARE] = "hardware",
                                        [PERF_TYPE_SOFTWARE] = "software",
                                        [PERF_TYPE_HW_CACHE] = "cache"};
    for (size_t i = 0; i < COUNT_OF(named_events); i++)
        VEC_PUSH(arena, events, (HostEvent){named_events[i].name, kinds[named_events[i].type]});
    StringList pmus = proc_list_at(arena, AT_FDCWD, PMU_FOLDER);
    for (size_t i = 0; i < pmus.len; i++)
        list_pmu_events(arena, pmus.items[i], events);
}

bool event_names_tracepoints(Arena *arena, HostEvents *events, Error *err)
{
    int root = tracefs_open(arena, err);
    if (root < 0)
        return false;
    StringList groups = proc_list_at(arena, root, "events");
    for (size_t i = 0; i < groups.len; i++) {
        const char *group = groups.items[i];
        if (strcmp(group, "ftrace") == 0) /* The tracer's own records, which perf cannot count. */
            continue;
        StringList names = tracefs_events(arena, root, group);
        for (size_t j = 0; j < names.len; j++) {
            const char *name = arena_printf(arena, "%s:%s", group, names.items[j]);
            VEC_PUSH(arena, events, (HostEvent){name, "tracepoint"});
        }
    }
    return true;
}
