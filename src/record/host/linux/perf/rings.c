#include "record/host/linux/perf/rings.h"

#include <errno.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    FLUSH_PERIOD_MS = 250,    /* The most that SIGKILL can lose. */
    SMALLEST_RING = 64 << 10, /* The size of the largest record. */
    LARGEST_RING = 1 << 30,
    LOST_COUNT_OFFSET = 16,
};

typedef struct {
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size;
} Ring;

struct Rings {
    VEC(Ring) rings;
    VEC(struct pollfd) waits; /* One for each ring, then one that means "stop". */
    DataFile *file;
    pthread_t thread;
    bool running;
    _Atomic uint64_t samples, lost;
    atomic_bool write_failed;
};

static void unmap_rings(Rings *rings)
{
    for (size_t i = 0; i < rings->rings.len; i++)
        munmap(rings->rings.items[i].control, (size_t)getpagesize() + rings->rings.items[i].size);
    rings->rings.len = 0;
}

static void release(void *rings)
{
    rings_stop(rings);
    unmap_rings(rings);
}

/* A ring belongs to the event that maps it. An event of Sonde's own that never counts makes a
 * better owner than one of the target's, which would hang up, and spoil the poll, when its thread
 * exits. */
static bool open_owners(Arena *arena, Rings *rings, const Scope *scope, const Event *like,
                        Error *err)
{
    Scope own = {.cpus = scope->cpus};
    VEC_PUSH(arena, &own.threads, THIS_THREAD);
    Event owner = {.spec = {"dummy",
                            {.type = PERF_TYPE_SOFTWARE,
                             .size = sizeof owner.spec.attr,
                             .config = PERF_COUNT_SW_DUMMY,
                             .exclude_kernel = true,
                             .exclude_hv = true,
                             .use_clockid = like->spec.attr.use_clockid,
                             .clockid = like->spec.attr.clockid}}};
    if (!counters_open(arena, &own, &owner, err))
        return false;
    for (size_t i = 0; i < owner.counters.len; i++)
        VEC_PUSH(arena, &rings->waits, (struct pollfd){owner.counters.items[i].fd, POLLIN});
    return true;
}

/* The kernel wakes the thread when a ring is half full. */
static bool map_rings(Arena *arena, Rings *rings, size_t size)
{
    size_t page = (size_t)getpagesize();
    for (size_t i = 0; i < rings->waits.len; i++) {
        uint8_t *map = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED,
                            rings->waits.items[i].fd, 0);
        if (map == MAP_FAILED) {
            unmap_rings(rings);
            return false;
        }
        VEC_PUSH(arena, &rings->rings,
                 (Ring){(struct perf_event_mmap_page *)map, map + page, size});
    }
    return true;
}

static bool map_largest_rings(Arena *arena, Rings *rings, uint64_t wanted, Error *err)
{
    size_t size = SMALLEST_RING;
    while (size * 2 <= MIN_OF(wanted, LARGEST_RING))
        size *= 2;
    for (; size >= SMALLEST_RING; size /= 2)
        if (map_rings(arena, rings, size))
            return true;
    error_errno(err, "cannot lock memory for the sample buffers");
    return error_hint(err, "End other profilers, or raise `ulimit -l` or the setting "
                           "kernel.perf_event_mlock_kb.");
}

Rings *rings_open(Arena *arena, const Scope *scope, Events events, uint64_t bytes, Error *err)
{
    Rings *rings = ARENA_NEW(arena, Rings);
    if (!open_owners(arena, rings, scope, &events.items[0], err) ||
        !map_largest_rings(arena, rings, bytes, err))
        return NULL;
    arena_on_free(arena, release, rings);
    for (const Event *event = events.items; event < events.items + events.len; event++) {
        for (size_t i = 0; i < event->counters.len; i++) {
            Counter counter = event->counters.items[i];
            int owner = rings->waits.items[counter.cpu_index].fd;
            if (ioctl(counter.fd, PERF_EVENT_IOC_SET_OUTPUT, owner) != 0) {
                error_errno(err, "giving %s a buffer", event->spec.name);
                return NULL;
            }
        }
    }
    return rings;
}

/* Records are aligned to eight bytes, so no word of one wraps around the ring's end. */
static const uint8_t *word_at(const Ring *ring, uint64_t position)
{
    return ring->data + (position & (ring->size - 1));
}

static void count_records(Rings *rings, const Ring *ring, uint64_t tail, uint64_t head)
{
    uint64_t samples = 0;
    while (tail < head) {
        struct perf_event_header header;
        memcpy(&header, word_at(ring, tail), sizeof header);
        samples += header.type == PERF_RECORD_SAMPLE;
        if (header.type == PERF_RECORD_LOST)
            rings->lost += load_le64(word_at(ring, tail + LOST_COUNT_OFFSET));
        tail += header.size;
    }
    rings->samples += samples;
}

/* False if it was empty. */
static bool drain(Rings *rings, const Ring *ring)
{
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = ring->control->data_tail;
    if (head == tail)
        return false;
    count_records(rings, ring, tail, head);
    const uint8_t *first = word_at(ring, tail);
    size_t before_end = MIN_OF(head - tail, (size_t)(ring->data + ring->size - first));
    data_file_append(rings->file, (Bytes){first, before_end});
    data_file_append(rings->file, (Bytes){ring->data, head - tail - before_end});
    __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
    return true;
}

/* Allocates nothing, and so needs no guard. */
static void *copy_records(void *context)
{
    Rings *rings = context;
    while (!VEC_LAST(&rings->waits).revents) {
        poll(rings->waits.items, rings->waits.len, FLUSH_PERIOD_MS);
        bool any = false;
        for (size_t i = 0; i < rings->rings.len; i++)
            any |= drain(rings, &rings->rings.items[i]);
        if (any)
            data_file_end_round(rings->file);
        rings->write_failed = rings->file->failure != 0;
    }
    return NULL;
}

bool rings_start(Rings *rings, DataFile *file, Error *err)
{
    int stop = eventfd(0, EFD_CLOEXEC);
    if (stop < 0)
        return error_errno(err, "starting the reader thread");
    VEC_PUSH(file->arena, &rings->waits, (struct pollfd){stop, POLLIN});
    rings->file = file;
    errno = pthread_create(&rings->thread, NULL, copy_records, rings);
    rings->running = errno == 0;
    if (!rings->running)
        close(stop);
    return rings->running || error_errno(err, "starting the reader thread");
}

RingTotals rings_totals(const Rings *rings)
{
    return (RingTotals){rings->samples, rings->lost, rings->write_failed};
}

void rings_stop(Rings *rings)
{
    if (!rings->running)
        return;
    int stop = VEC_LAST(&rings->waits).fd;
    eventfd_write(stop, 1);
    pthread_join(rings->thread, NULL);
    close(stop);
    rings->running = false;
}
