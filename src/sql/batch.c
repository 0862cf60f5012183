#include "sql/batch.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/guard.h"
#include "base/os/thread.h"
#include "base/parallel.h"

enum { SPOOL_MEMORY = 256 * 1024, FORGET_EVERY = 16 * 1024 * 1024 };

typedef struct Run Run;

/* One recording. Its worker owns it until `is_done`, and then whoever writes it. */
typedef struct {
    Run *run;
    const char *name;
    Arena *arena;
    Monitor monitor;
    StringList warnings;
    RowColumn *columns;
    size_t column_count;
    Out *spool; /* Each value's type, then its 8 bytes, or its length and text. */
    uint64_t spooled_size;
    Error *failure;
    bool is_done;
} Job;

struct Run {
    const SqlBatch *batch;
    Arena *arena;
    Job *jobs;
    Out *out;
    OutputStyle style;

    OsMutex lock; /* Guards `is_done` and the next two. */
    size_t next_to_write;
    bool is_writing; /* One thread writes at a time, and it alone uses the rest. */
    RowWriter *writer;
    size_t column_count, failed_count;
};

static bool is_hidden(const char *path, const char *folder)
{
    const char *inside = path + strlen(folder);
    return inside[0] == '.' || strstr(inside, "/.");
}

bool batch_expand_folders(Arena *arena, StringList *recordings, Error *err)
{
    StringList expanded = {0};
    for (size_t i = 0; i < recordings->len; i++) {
        const char *name = recordings->items[i];
        StringList files = {0};
        size_t before = expanded.len;
        if (!file_is_folder(name))
            VEC_PUSH(arena, &expanded, name);
        else if (!file_list_tree(arena, name, &files, err))
            return false;
        for (size_t at = 0; at < files.len; at++)
            if (!is_hidden(files.items[at], name))
                VEC_PUSH(arena, &expanded, files.items[at]);
        if (expanded.len == before)
            return error_set(err, ERROR_NOT_FOUND, "the folder %s holds no files", name);
    }
    *recordings = expanded;
    return true;
}

/* Whether the script fails in just this way on any recording, even an empty one. */
static bool script_is_at_fault(Arena *arena, const SqlOptions *options, SqlScript script,
                               const Error *failure)
{
    Arena *scratch = arena_new(arena);
    Error err = {0};
    SqlOptions harmless = *options;
    harmless.sandboxed = true;
    SqlEngine *engine = sql_open(scratch, model_new(scratch), &harmless, &err);
    SqlQuery *query = engine ? sql_start(scratch, engine, script) : NULL;
    while (query && sql_next_result(query, &err))
        continue;
    arena_free(scratch);
    return err.kind != ERROR_NONE && strcmp(err.message, failure->message) == 0;
}

bool batch_report_failures(size_t failed, size_t total, Error *err)
{
    return error_set(err, ERROR_IO, "%zu of %zu recordings failed and %s left out", failed, total,
                     failed == 1 ? "was" : "were");
}

static void pass_on_stop(Monitor *monitor, const char *step, uint64_t done, uint64_t total)
{
    (void)step;
    (void)done;
    (void)total;
    const Job *job = monitor->context;
    if (monitor_stop_requested(job->run->batch->options.monitor))
        monitor->stop_requested = true;
}

static void keep_warning(Monitor *monitor, NoticeKind kind, const char *text)
{
    Job *job = monitor->context;
    if (kind == NOTICE_WARNING)
        VEC_PUSH(job->arena, &job->warnings, arena_cstring(job->arena, bytes_of(text)));
}

static bool spool_row(Job *job, const Value *row, Error *err)
{
    Out *spool = job->spool;
    for (size_t i = 0; i + 1 < job->column_count; i++) {
        bool has_bytes = row[i].type == VALUE_TEXT || row[i].type == VALUE_BLOB;
        int64_t fixed = has_bytes ? (int64_t)row[i].bytes.len : row[i].integer;
        out_byte(spool, (uint8_t)row[i].type);
        out_write(spool, &fixed, sizeof fixed);
        if (has_bytes)
            out_bytes(spool, row[i].bytes);
        job->spooled_size += 1 + sizeof fixed + (has_bytes ? row[i].bytes.len : 0);
    }
    if (spool->fd >= 0 || spool->len < SPOOL_MEMORY)
        return true;
    int fd = file_temporary(job->arena, err);
    if (fd < 0)
        return false;
    job->spool = out_to_fd(job->arena, fd, "a temporary file");
    out_bytes(job->spool, out_contents(spool));
    return true;
}

static void keep_columns(Job *job, const SqlQuery *query)
{
    job->column_count = query->column_count + 1;
    job->columns = ARENA_ARRAY(job->arena, RowColumn, job->column_count);
    job->columns[0].key = "recording";
    memcpy(job->columns + 1,
           sql_output_columns(job->arena, query->columns, query->column_count, job->run->style),
           query->column_count * sizeof *job->columns);
}

typedef struct {
    Job *job;
    Arena *scratch;
    bool is_open;
} Work;

static bool query_recording(void *context, Error *err)
{
    Work *work = context;
    Job *job = work->job;
    const SqlBatch *batch = job->run->batch;
    const Model *model =
        batch->open(batch->open_context, work->scratch, job->name, &job->monitor, err);
    work->is_open = model != NULL;
    SqlEngine *engine = model ? sql_open(work->scratch, model, &batch->options, err) : NULL;
    if (!engine)
        return false;
    SqlQuery *query = sql_start(work->scratch, engine, batch->script);
    job->spool = out_to_memory(job->arena);
    while (sql_next_result(query, err)) {
        keep_columns(job, query);
        while (sql_next_row(query, err))
            if (!spool_row(job, query->row, err))
                return false;
    }
    return err->kind == ERROR_NONE && (job->spool->fd < 0 || out_finish(job->spool, err));
}

static bool write_rows(Run *run, const Job *job, Error *err)
{
    Bytes spooled = job->spool->fd < 0 ? out_contents(job->spool) : (Bytes){0};
    if (job->spool->fd >= 0 &&
        !file_map_fd(job->arena, job->spool->fd, job->spooled_size, &spooled, err))
        return false;
    Value *row = ARENA_ARRAY(job->arena, Value, job->column_count);
    row[0] = value_string(job->name);
    size_t forgotten = 0;
    for (Cursor cursor = cursor_of(spooled); cursor.rest.len > 0 && !run->out->failure;) {
        for (size_t i = 1; i < job->column_count; i++) {
            row[i].type = cursor_u8(&cursor);
            row[i].integer = (int64_t)cursor_u64(&cursor);
            if (row[i].type == VALUE_TEXT || row[i].type == VALUE_BLOB)
                row[i].bytes = cursor_bytes(&cursor, (uint64_t)row[i].integer);
        }
        rows_add(run->writer, row);
        if (spooled.len - cursor.rest.len - forgotten > FORGET_EVERY) {
            forgotten = spooled.len - cursor.rest.len;
            file_forget_pages(bytes_take(spooled, forgotten));
        }
    }
    return true;
}

static bool write_job(Run *run, const Job *job, Error *err)
{
    Monitor *monitor = run->batch->options.monitor;
    for (size_t i = 0; i < job->warnings.len; i++)
        monitor_warn(monitor, "%s: %s", job->name, job->warnings.items[i]);
    monitor_progress(monitor, "Querying", (size_t)(job - run->jobs) + 1,
                     run->batch->recordings.len);
    if (job->failure) {
        monitor_warn(monitor, "%s", job->failure->message);
        run->failed_count++;
        return true;
    }
    if (!run->writer && job->columns) {
        run->column_count = job->column_count;
        run->writer =
            rows_begin(run->arena, run->out, run->style,
                       sql_output_columns(run->arena, job->columns, job->column_count, run->style),
                       job->column_count);
    }
    if (job->column_count != run->column_count)
        return error_set(err, ERROR_CORRUPT, "%s gives other columns than the rest", job->name);
    return !job->columns || write_rows(run, job, err);
}

/* Whoever finishes the recording whose turn it is writes it, and any that are waiting behind. */
static bool finish_job(Run *run, Job *job, Error *err)
{
    bool ok = true;
    os_mutex_lock(&run->lock);
    job->is_done = true;
    while (ok && !run->is_writing && run->next_to_write < run->batch->recordings.len &&
           run->jobs[run->next_to_write].is_done) {
        Job *next = &run->jobs[run->next_to_write++];
        run->is_writing = true;
        os_mutex_unlock(&run->lock);
        ok = write_job(run, next, err);
        arena_free(next->arena);
        next->arena = NULL;
        os_mutex_lock(&run->lock);
        run->is_writing = !ok;
    }
    os_mutex_unlock(&run->lock);
    return ok;
}

static bool run_job(void *context, size_t index, Error *err)
{
    Run *run = context;
    const SqlBatch *batch = run->batch;
    Job *job = &run->jobs[index];
    /* No parent, since threads make and free these at the same time. */
    job->arena = arena_new(NULL);
    if (!job->arena)
        return error_set(err, ERROR_LIMIT, "out of memory");
    job->run = run;
    job->name = batch->recordings.items[index];
    job->monitor = (Monitor){pass_on_stop, keep_warning, job};

    Work work = {.job = job, .scratch = arena_new(job->arena)};
    bool ok = guard_run(query_recording, &work, err);
    arena_free(work.scratch);
    if (!monitor_continue(batch->options.monitor, err))
        return false;
    if (!ok && work.is_open) {
        if (script_is_at_fault(job->arena, &batch->options, batch->script, err))
            return false;
        error_wrap(err, "%s", job->name);
    }
    if (!ok)
        job->failure = memcpy(ARENA_NEW(job->arena, Error), err, sizeof *err);
    return finish_job(run, job, err);
}

bool batch_write(Arena *arena, const SqlBatch *batch, Out *out, OutputStyle style, Error *err)
{
    SqlBatch own = *batch;
    own.script.last_result_only = true;
    size_t count = batch->recordings.len;
    Run run = {.batch = &own,
               .arena = arena,
               .jobs = ARENA_ARRAY(arena, Job, count),
               .out = out,
               .style = style,
               .lock = OS_MUTEX_INIT};
    bool ok = parallel_for(count, run_job, &run, err);
    monitor_progress_end(batch->options.monitor);
    for (size_t i = 0; i < count; i++)
        arena_free(run.jobs[i].arena);
    if (!ok)
        return false;
    if (run.writer)
        rows_end(run.writer);
    else if (style.format == OUTPUT_JSON)
        out_text(out, "[]\n");
    return run.failed_count == 0 || batch_report_failures(run.failed_count, count, err);
}
