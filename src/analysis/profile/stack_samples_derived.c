/* The samples that have a stack, in the form that Perfetto gives those of every profiler. */
#include "analysis/derived.h"
#include "model/notes.h"
#include "model/sampled_event.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"

// clang-format off
#define STACK_SAMPLE_COLUMNS(X, T) \
    X(T, id,                   Ref,  COL_SORTED,                 "Its row of perf_sample") \
    X(T, ts,                   Int,  COL_SORTED,                 "When") \
    X(T, source,               Text, COL_PLAIN,                  "The profiler, such as linux.perf") \
    X(T, task_context_id,      Ref,  COL_NULLABLE | COL_INDEXED, "Who ran it") \
    X(T, execution_context_id, Ref,  COL_NULLABLE,               "Where it ran") \
    X(T, callsite_id,          Ref,  COL_INDEXED,                "The innermost frame of its stack") \
    X(T, session_id,           Ref,  COL_PLAIN,                  "Its row of stack_sample_session")

#define TASK_COLUMNS(X, T) \
    X(T, upid,             Ref, COL_NULLABLE, "Process") \
    X(T, utid,             Ref, COL_NULLABLE, "Thread") \
    X(T, async_context_id, Ref, COL_NULLABLE, "Its row of stack_sample_async_context")

#define PLACE_COLUMNS(X, T) \
    X(T, ucpu,     Int,  COL_NULLABLE, "CPU") \
    X(T, cpu_mode, Text, COL_NULLABLE, "user, kernel and so on")

#define SESSION_COLUMNS(X, T) \
    X(T, id,            Ref,  COL_SORTED,   "Its row of sonde_perf_event") \
    X(T, source,        Text, COL_PLAIN,    "The profiler") \
    X(T, timebase_unit, Text, COL_NULLABLE, "What it sampled: ns, cycles, instructions, count and so on") \
    X(T, cmdline,       Text, COL_NULLABLE, "How the recorder was started")

#define READING_COLUMNS(X, T) \
    X(T, id,              Ref,  COL_SORTED,  "Its row of counter") \
    X(T, stack_sample_id, Ref,  COL_SORTED,  "The sample") \
    X(T, track_id,        Ref,  COL_INDEXED, "Its row of stack_sample_counter_track") \
    X(T, value,           Real, COL_PLAIN,   "What was read")

#define CPU_SESSION_COLUMNS(X, T) \
    X(T, id, Ref, COL_SORTED, "Its row of stack_sample_session")
// clang-format on

TABLE_DECLARE(stack_sample, StackSampleRow, STACK_SAMPLE_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(stack_sample, STACK_SAMPLE_COLUMNS, "Each sample that has a stack, from any profiler")
TABLE_DECLARE(stack_sample_task_context, TaskRow, TASK_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(stack_sample_task_context, TASK_COLUMNS,
             "The threads, processes and coroutines that were sampled")
TABLE_DECLARE(stack_sample_execution_context, PlaceRow, PLACE_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(stack_sample_execution_context, PLACE_COLUMNS, "The CPUs and modes that were sampled")
TABLE_DECLARE(session, SessionRow, SESSION_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(stack_sample_session, SESSION_COLUMNS, "The events whose samples have stacks")
TABLE_DECLARE(stack_sample_counter, ReadingRow, READING_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(stack_sample_counter, READING_COLUMNS, "The counters that were read with each sample")
TABLE_DECLARE(_cpu_session, CpuSessionRow, CPU_SESSION_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(_cpu_session, CPU_SESSION_COLUMNS, "The sessions that say where a CPU's time went")

enum { SAMPLES, TASKS, PLACES, SESSIONS, READINGS, CPU_SESSIONS };

typedef struct {
    const Model *model;
    Arena *scratch;
    Table **tables;
    StrPool *strings;
    StrPool *task_keys; /* In the order of the tasks' rows. */
    IntMap places;
    StrId *sources;    /* By event; NO_STR until one of its samples has a stack. */
    RowId next_stated; /* In sample_task. */
} Builder;

static Bytes source_of(const Model *model, RowId event)
{
    static const struct {
        const char *format, *source;
    } sources[] = {{"proto", "linux.perf"},
                   {"perf", "linux.perf"},
                   {"simpleperf_proto", "simpleperf"},
                   {"xctrace", "instruments"}};
    if (perf_event_source(model, event).index)
        return model_text(model, perf_event_source(model, event));
    Bytes format = notes_text(model, METADATA_FORMAT);
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (bytes_is(format, sources[i].format))
            return bytes_of(sources[i].source);
    return format;
}

static StrId text_or_null(const Builder *builder, Bytes text)
{
    return text.len ? strpool_intern(builder->strings, text) : NO_STR;
}

/* Ask in the order of the samples. */
static RowId task_of(Builder *builder, RowId sample, Utid utid)
{
    const Model *model = builder->model;
    RowId count = sample_task_row_count(model);
    while (builder->next_stated < count &&
           sample_task_sample_id(model, builder->next_stated) < sample)
        builder->next_stated++;
    TaskRow task = {.upid = NO_ROW, .utid = utid, .async_context_id = NO_ROW};
    if (builder->next_stated < count &&
        sample_task_sample_id(model, builder->next_stated) == sample) {
        SampleTaskRow stated = sample_task_row(model, builder->next_stated);
        task = (TaskRow){
            .upid = stated.upid, .utid = stated.utid, .async_context_id = stated.async_context_id};
    }
    if (task.upid == NO_ROW && task.utid != NO_ROW)
        task.upid = thread_upid(model, task.utid);
    if (task.upid == NO_ROW && task.utid == NO_ROW && task.async_context_id == NO_ROW)
        return NO_ROW;
    RowId row =
        strpool_intern(builder->task_keys, (Bytes){(const uint8_t *)&task, sizeof task}).index - 1;
    if (row == builder->tables[TASKS]->row_count)
        stack_sample_task_context_append(builder->tables[TASKS], &task);
    return row;
}

static RowId place_of(Builder *builder, const PerfSampleRow *sample)
{
    Bytes mode = model_text(builder->model, sample->cpu_mode);
    mode = bytes_is(mode, "unknown") ? BYTES("") : mode;
    if (sample->cpu == CELL_NULL && mode.len == 0)
        return NO_ROW;
    bool is_new;
    uint64_t *row =
        intmap_slot(builder->scratch, &builder->places,
                    intmap_pair(sample->cpu == CELL_NULL ? UINT32_MAX : (uint32_t)sample->cpu,
                                mode.len ? sample->cpu_mode.index : 0),
                    &is_new);
    if (is_new)
        *row = stack_sample_execution_context_append(
            builder->tables[PLACES],
            &(PlaceRow){.ucpu = sample->cpu, .cpu_mode = text_or_null(builder, mode)});
    return (RowId)*row;
}

static void add_samples(Builder *builder)
{
    for (RowId id = 0; id < perf_sample_row_count(builder->model); id++) {
        PerfSampleRow sample = perf_sample_row(builder->model, id);
        if (sample.callsite_id == NO_ROW)
            continue;
        StrId *source = &builder->sources[sample.perf_session_id];
        if (!source->index)
            *source =
                strpool_intern(builder->strings, source_of(builder->model, sample.perf_session_id));
        stack_sample_append(builder->tables[SAMPLES],
                            &(StackSampleRow){.id = id,
                                              .ts = sample.ts,
                                              .source = *source,
                                              .task_context_id = task_of(builder, id, sample.utid),
                                              .execution_context_id = place_of(builder, &sample),
                                              .callsite_id = sample.callsite_id,
                                              .session_id = sample.perf_session_id});
    }
}

static void add_sessions(const Builder *builder)
{
    const Model *model = builder->model;
    for (RowId event = 0; event < perf_event_row_count(model); event++) {
        if (!builder->sources[event].index)
            continue;
        session_append(
            builder->tables[SESSIONS],
            &(SessionRow){.id = event,
                          .source = builder->sources[event],
                          .timebase_unit =
                              text_or_null(builder, sampled_event_timebase(model, event)),
                          .cmdline = text_or_null(builder, notes_text(model, METADATA_COMMAND))});
        if (sampled_event_profiles_cpu(model, event))
            _cpu_session_append(builder->tables[CPU_SESSIONS], &(CpuSessionRow){.id = event});
    }
}

static void add_readings(const Builder *builder)
{
    const Model *model = builder->model;
    for (RowId id = 0; id < sample_counter_row_count(model); id++) {
        SampleCounterRow link = sample_counter_row(model, id);
        if (perf_sample_callsite_id(model, link.sample_id) != NO_ROW)
            stack_sample_counter_append(
                builder->tables[READINGS],
                &(ReadingRow){.id = link.counter_id,
                              .stack_sample_id = link.sample_id,
                              .track_id = counter_track_id(model, link.counter_id),
                              .value = counter_value(model, link.counter_id)});
    }
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    Builder builder = {.model = build->model,
                       .scratch = build->scratch,
                       .tables = build->result.tables,
                       .strings = derived_own_strings(build),
                       .task_keys = strpool_new(build->scratch),
                       .sources =
                           ARENA_ARRAY(build->scratch, StrId, perf_event_row_count(build->model))};
    add_samples(&builder);
    add_sessions(&builder);
    add_readings(&builder);
    return true;
}

const Derivation stack_samples_derived = {.build = derive,
                                          .specs = {[SAMPLES] = &stack_sample_spec,
                                                    [TASKS] = &stack_sample_task_context_spec,
                                                    [PLACES] = &stack_sample_execution_context_spec,
                                                    [SESSIONS] = &stack_sample_session_spec,
                                                    [READINGS] = &stack_sample_counter_spec,
                                                    [CPU_SESSIONS] = &_cpu_session_spec}};
