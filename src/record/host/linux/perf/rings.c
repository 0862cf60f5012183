#include "record/host/linux/perf/rings.h"

#include <errno.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"

enum {
    DRAIN_PERIOD_MS = 200,    /* About the most that SIGKILL can lose. */
    SMALLEST_RING = 64 << 10, /* The size of the largest record. */
    LARGEST_RING = 1 << 30,
    LARGEST_NEWS_RING = 512 << 10,
    SAMPLE_BYTES_PER_NEWS_BYTE = 8,
    WAKINGS_PER_RING = 4,
    BACKLOG_BYTES = 64 << 20,
    WORD = sizeof(uint64_t),
    LONGEST_RECORD = UINT16_MAX / WORD * WORD,
    LOST_COUNT_OFFSET = 16,
};

typedef struct {
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size;
    int fd;
    bool is_for_news;
} Ring;

typedef struct {
    uint8_t *data;
    size_t len;
} Backlog;

struct Rings {
    Arena *arena;
    size_t cpu_count;
    Ring *rings;              /* Those for samples, by CPU, then those for news. */
    VEC(struct pollfd) waits; /* One for each ring, then one that means "stop". */
    size_t stack_bytes;
    pthread_t thread;
    bool running;
    int ready; /* Readable when there is a backlog. */
    Backlog taken;

    pthread_mutex_t lock;
    Backlog filling;
    uint64_t lost_news;
};

static void unmap_ring(void *context)
{
    const Ring *ring = context;
    munmap(ring->control, (size_t)getpagesize() + ring->size);
}

/* A ring belongs to the event that maps it. An event of Sonde's own that never counts makes a
 * better owner than one of the target's, which would hang up, and spoil the poll, when its thread
 * exits. */
static bool map_rings(Arena *arena, IdList cpus, Ring like, Ring *rings, Error *err)
{
    Scope own = {.cpus = cpus};
    VEC_PUSH(arena, &own.threads, THIS_THREAD);
    Event owner = {.spec = counters_dummy()};
    owner.spec.attr.watermark = true;
    owner.spec.attr.wakeup_watermark =
        like.is_for_news ? 1 : (uint32_t)(like.size / WAKINGS_PER_RING);
    if (!counters_open(arena, &own, &owner, err))
        return false;
    size_t page = (size_t)getpagesize();
    for (size_t i = 0; i < cpus.len; i++) {
        like.fd = owner.counters.items[i].fd;
        uint8_t *map = mmap(NULL, page + like.size, PROT_READ | PROT_WRITE, MAP_SHARED, like.fd, 0);
        if (map == MAP_FAILED) {
            error_errno(err, "cannot lock memory for the sample buffers");
            return error_hint(err, "End other profilers, or raise `ulimit -l` or the setting "
                                   "kernel.perf_event_mlock_kb.");
        }
        like.control = (struct perf_event_mmap_page *)map;
        like.data = map + page;
        rings[i] = like;
        arena_on_free(arena, unmap_ring, &rings[i]);
    }
    return true;
}

static void release(void *rings)
{
    rings_stop(rings);
    pthread_mutex_destroy(&((Rings *)rings)->lock);
}

/* The thread must end before the rings go, and a child arena is freed before its parent's cleanups
 * run. So everything lives in the one arena. */
static Rings *try_size(Arena *parent, IdList cpus, size_t size, Error *err)
{
    Arena *arena = arena_new(parent);
    Rings *rings = ARENA_NEW(arena, Rings);
    *rings = (Rings){
        .arena = arena, .cpu_count = cpus.len, .rings = ARENA_ARRAY(arena, Ring, 2 * cpus.len)};
    size_t news_size = MIN_OF(size / SAMPLE_BYTES_PER_NEWS_BYTE, (size_t)LARGEST_NEWS_RING);
    Ring news = {.size = MAX_OF(news_size, (size_t)SMALLEST_RING), .is_for_news = true};
    if (map_rings(arena, cpus, (Ring){.size = size}, rings->rings, err) &&
        map_rings(arena, cpus, news, rings->rings + cpus.len, err))
        return rings;
    arena_free(arena);
    return NULL;
}

Rings *rings_open(Arena *arena, IdList cpus, uint64_t bytes, Error *err)
{
    size_t size = SMALLEST_RING;
    while (size * 2 <= MIN_OF(bytes, LARGEST_RING))
        size *= 2;
    Rings *rings = NULL;
    for (; !rings && size >= SMALLEST_RING; size /= 2)
        rings = try_size(arena, cpus, size, err);
    return rings;
}

size_t rings_size(const Rings *rings)
{
    return rings->rings[0].size;
}

/* Records are aligned to eight bytes, so no word of one wraps around the ring's end. */
static const uint8_t *word_at(const Ring *ring, uint64_t position)
{
    return ring->data + (position & (ring->size - 1));
}

/* The kernel sets aside room for all the stack that was asked for, and ends the sample with how
 * much it filled. It sets aside less in a record that would be too long. */
static size_t unused_stack(const Rings *rings, const Ring *ring, struct perf_event_header header,
                           uint64_t position)
{
    if (header.type != PERF_RECORD_SAMPLE || header.size <= rings->stack_bytes ||
        header.size >= LONGEST_RECORD)
        return 0;
    uint64_t used = load_le64(word_at(ring, position + header.size - WORD));
    return used < rings->stack_bytes ? (rings->stack_bytes - used) / WORD * WORD : 0;
}

static void copy_record(Rings *rings, const Ring *ring, struct perf_event_header header,
                        uint64_t position)
{
    const uint8_t *first = word_at(ring, position);
    const uint8_t *last = word_at(ring, position + header.size - WORD);
    header.size -= (uint16_t)unused_stack(rings, ring, header, position);
    size_t before_end = MIN_OF((size_t)header.size, (size_t)(ring->data + ring->size - first));
    uint8_t *copy = rings->filling.data + rings->filling.len;
    memcpy(copy, first, before_end);
    memcpy(copy + before_end, ring->data, header.size - before_end);
    memcpy(copy + header.size - WORD, last, WORD);
    memcpy(copy, &header, sizeof header);
    rings->filling.len += header.size;
}

/* Samples leave room for all the news that there can be. */
static void drain(Rings *rings, const Ring *ring)
{
    size_t news_bytes = rings->cpu_count * rings->rings[rings->cpu_count].size;
    size_t limit = BACKLOG_BYTES - (ring->is_for_news ? 0 : MIN_OF(news_bytes, BACKLOG_BYTES / 2));
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = ring->control->data_tail;
    while (tail < head && rings->filling.len + LONGEST_RECORD <= limit) {
        struct perf_event_header header;
        memcpy(&header, word_at(ring, tail), sizeof header);
        if (ring->is_for_news && header.type == PERF_RECORD_LOST)
            rings->lost_news += load_le64(word_at(ring, tail + LOST_COUNT_OFFSET));
        else
            copy_record(rings, ring, header, tail);
        tail += header.size;
    }
    __atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
}

/* News comes last, so it includes whatever was mapped before any of the samples. */
static void drain_all(Rings *rings)
{
    pthread_mutex_lock(&rings->lock);
    for (size_t i = 0; i < 2 * rings->cpu_count; i++)
        drain(rings, &rings->rings[i]);
    bool any = rings->filling.len > 0;
    pthread_mutex_unlock(&rings->lock);
    if (any)
        eventfd_write(rings->ready, 1);
}

/* Allocates nothing, and so needs no guard. */
static void *keep_draining(void *context)
{
    Rings *rings = context;
    while (!VEC_LAST(&rings->waits).revents) {
        poll(rings->waits.items, rings->waits.len, DRAIN_PERIOD_MS);
        drain_all(rings);
    }
    return NULL;
}

static bool attach(const Ring *rings, const Event *event, Error *err)
{
    for (size_t i = 0; i < event->counters.len; i++) {
        Counter counter = event->counters.items[i];
        if (ioctl(counter.fd, PERF_EVENT_IOC_SET_OUTPUT, rings[counter.cpu_index].fd) != 0)
            return error_errno(err, "giving %s a buffer", event->spec.name);
    }
    return true;
}

static int new_signal(Arena *arena)
{
    int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (fd >= 0)
        file_close_with(arena, fd);
    return fd;
}

bool rings_start(Rings *rings, Events sampled, const Event *news, Error *err)
{
    Arena *arena = rings->arena;
    for (size_t i = 0; i < sampled.len; i++)
        if (!attach(rings->rings, &sampled.items[i], err))
            return false;
    if (!attach(rings->rings + rings->cpu_count, news, err))
        return false;
    rings->stack_bytes = sampled.items[0].spec.attr.sample_stack_user;
    rings->filling.data = ARENA_ARRAY(arena, uint8_t, BACKLOG_BYTES);
    rings->taken.data = ARENA_ARRAY(arena, uint8_t, BACKLOG_BYTES);

    for (size_t i = 0; i < 2 * rings->cpu_count; i++)
        VEC_PUSH(arena, &rings->waits, (struct pollfd){.fd = rings->rings[i].fd, .events = POLLIN});
    int stop = new_signal(arena);
    rings->ready = new_signal(arena);
    if (stop < 0 || rings->ready < 0)
        return error_errno(err, "starting the reader thread");
    VEC_PUSH(arena, &rings->waits, (struct pollfd){.fd = stop, .events = POLLIN});
    pthread_mutex_init(&rings->lock, NULL);
    arena_on_free(arena, release, rings);
    errno = pthread_create(&rings->thread, NULL, keep_draining, rings);
    rings->running = errno == 0;
    return rings->running || error_errno(err, "starting the reader thread");
}

RingBatch rings_take(Rings *rings, int64_t timeout)
{
    eventfd_t count;
    if (!rings->running)
        drain_all(rings);
    else if (poll(&(struct pollfd){.fd = rings->ready, .events = POLLIN}, 1,
                  (int)(timeout / NS_PER_MS)) > 0)
        eventfd_read(rings->ready, &count);

    pthread_mutex_lock(&rings->lock);
    Backlog full = rings->filling;
    rings->filling = (Backlog){.data = rings->taken.data};
    RingBatch batch = {.records = {full.data, full.len}, .lost_news = rings->lost_news};
    pthread_mutex_unlock(&rings->lock);
    rings->taken = full;
    return batch;
}

void rings_stop(Rings *rings)
{
    if (!rings->running)
        return;
    eventfd_write(VEC_LAST(&rings->waits).fd, 1);
    pthread_join(rings->thread, NULL);
    rings->running = false;
}
