#include "serve/mcp/server.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/os/file.h"
#include "base/os/thread.h"
#include "base/parallel.h"
#include "serve/mcp/protocol.h"

enum {
    READ_SIZE = 64 << 10,
    MOST_WAITING = 256,     /* Past this, the input is left unread for a while. */
    WORKER_STACK = 8 << 20, /* As the main thread has; SQLite's parser needs it. */
};

typedef struct Job {
    Arena *arena; /* Owns the job. */
    struct Server *server;
    McpMessage message;
    bool is_cancelled; /* Under the server's lock. */
    struct Job *next;
} Job;

typedef struct Server {
    const McpOptions *options;
    Monitor monitor;
    RecordingCache cache;
    Lock *writing;
    Out *line;     /* What has come of the next message. */
    Arena *unsent; /* Of a message that is being read, in case memory runs out. */

    Lock *lock;
    Job *first; /* The calls that are not answered yet. The first is running. */
    size_t waiting;
    bool has_ended;
} Server;

/* A client that no longer reads will close our input too, so a failed write needs no more. */
static bool answer(void *context, Error *err)
{
    (void)err;
    Job *job = context;
    Server *server = job->server;
    ToolCall setting = {.cache = &server->cache,
                        .monitor = &server->monitor,
                        .packages = server->options->packages};
    Out *out = out_to_memory(job->arena);
    mcp_answer(job->arena, &job->message, &setting, out);
    Bytes reply = out_contents(out);

    lock_acquire(server->lock);
    bool is_wanted = !job->is_cancelled;
    lock_release(server->lock);
    lock_acquire(server->writing);
    if (is_wanted)
        file_write_all(server->options->output, reply);
    lock_release(server->writing);
    return true;
}

static void *work(void *context)
{
    Server *server = context;
    lock_acquire(server->lock);
    while (server->first || !server->has_ended) {
        Job *job = server->first;
        if (!job) {
            lock_wait(server->lock, NS_PER_MINUTE);
            continue;
        }
        atomic_store(&server->monitor.stop_requested, false);
        if (!job->is_cancelled) {
            lock_release(server->lock);
            Error no_memory_even_to_say_so;
            guard_run(answer, job, &no_memory_even_to_say_so);
            lock_acquire(server->lock);
        }
        server->first = job->next;
        server->waiting--;
        arena_free(job->arena);
        lock_wake_all(server->lock);
    }
    lock_release(server->lock);
    return NULL;
}

static void enqueue(Server *server, Job *job)
{
    lock_acquire(server->lock);
    while (server->waiting >= MOST_WAITING)
        lock_wait(server->lock, NS_PER_MINUTE);
    Job **end = &server->first;
    while (*end)
        end = &(*end)->next;
    *end = job;
    server->waiting++;
    lock_wake_all(server->lock);
    lock_release(server->lock);
}

static void cancel(Server *server, const json_t *id)
{
    lock_acquire(server->lock);
    for (Job *job = server->first; job; job = job->next)
        job->is_cancelled |= json_equal(job->message.id, id) != 0;
    if (server->first && server->first->is_cancelled)
        atomic_store(&server->monitor.stop_requested, true);
    lock_release(server->lock);
}

static void take_line(Server *server)
{
    Arena *arena = server->unsent = arena_new(NULL);
    if (!arena)
        guard_escape("out of memory");
    Job *job = ARENA_NEW(arena, Job);
    *job = (Job){
        .arena = arena, .server = server, .message = mcp_parse(arena, out_contents(server->line))};
    server->line->len = 0;
    if (job->message.kind == MCP_CALL) {
        server->unsent = NULL;
        enqueue(server, job);
    } else if (job->message.kind == MCP_CANCEL) {
        cancel(server, job->message.id);
    } else if (job->message.kind != MCP_IGNORED) {
        answer(job, NULL);
    }
    arena_free(server->unsent);
    server->unsent = NULL;
}

static bool read_messages(void *context, Error *err)
{
    Server *server = context;
    uint8_t *buffer = arena_alloc(server->line->arena, 1, READ_SIZE);
    for (int64_t count; (count = os_read(server->options->input, buffer, READ_SIZE)) != 0;) {
        if (count < 0)
            return error_errno(err, "reading a message");
        for (Bytes rest = {buffer, (size_t)count}; rest.len > 0;) {
            bool ends_line = bytes_find_byte(rest, '\n') != BYTES_NOT_FOUND;
            /* One byte over the limit is enough for the line to be refused. */
            size_t room = MCP_MOST_LINE_BYTES + 1 - server->line->len;
            out_bytes(server->line, bytes_take(bytes_cut(&rest, '\n'), room));
            if (ends_line)
                take_line(server);
        }
    }
    take_line(server);
    return true;
}

bool mcp_serve(Arena *arena, const McpOptions *options, Error *err)
{
    Server *server = ARENA_NEW(arena, Server);
    server->options = options;
    server->lock = lock_new(arena);
    server->writing = lock_new(arena);
    server->line = out_to_memory(arena);
    recording_cache_init(arena, &server->cache, &options->open);
    OsThread worker;
    if (!os_thread_start(&worker, WORKER_STACK, work, server))
        return error_set(err, ERROR_LIMIT, "no thread could be started");

    bool ok = guard_run(read_messages, server, err);
    arena_free(server->unsent);
    lock_acquire(server->lock);
    server->has_ended = true;
    lock_wake_all(server->lock);
    lock_release(server->lock);
    os_thread_join(worker);
    return ok;
}
