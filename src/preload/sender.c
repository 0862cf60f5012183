#include "preload/sender.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "preload/maps_line.h"

enum {
    PAUSE_NS = 200 * 1000,
    MOST_PAUSES_TO_LEAVE = 5000, /* A recorder that is stopped must not hold a program for long. */
    MOST_RESIDENT_BYTES = 128 << 10,
};

static bool recorder_is_reading(Channel *channel)
{
    if (atomic_load(&channel->closed))
        return false;
    int status = pthread_mutex_trylock(&channel->recorder_lock);
    if (status == EBUSY)
        return true;
    atomic_store(&channel->closed, true);
    if (status == 0 || status == EOWNERDEAD)
        pthread_mutex_unlock(&channel->recorder_lock);
    return false;
}

static void copy_to_ring(Channel *channel, uint64_t position, const void *data, size_t size)
{
    size_t at = position % CHANNEL_RING_BYTES;
    size_t first = size < CHANNEL_RING_BYTES - at ? size : CHANNEL_RING_BYTES - at;
    memcpy(channel->ring + at, data, first);
    memcpy(channel->ring, (const uint8_t *)data + first, size - first);
}

static void put(Sender *sender, Message message, const void *payload, size_t payload_size)
{
    Channel *channel = sender->channel;
    message.pid = sender->pid;
    message.payload_size =
        payload_size < CHANNEL_MAX_PAYLOAD ? (uint16_t)payload_size : (uint16_t)CHANNEL_MAX_PAYLOAD;
    uint64_t head = atomic_load_explicit(&channel->head, memory_order_relaxed);
    uint64_t end = head + sizeof message + message.payload_size;
    while (end - atomic_load_explicit(&channel->tail, memory_order_acquire) > CHANNEL_RING_BYTES) {
        if (!recorder_is_reading(channel))
            return;
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    }
    copy_to_ring(channel, head, &message, sizeof message);
    if (payload)
        copy_to_ring(channel, head + sizeof message, payload, message.payload_size);
    atomic_store_explicit(&channel->head, end, memory_order_release);
    /* Or the ring would show as growth of the program's own memory. Shared pages keep their data.
     */
    if (head / MOST_RESIDENT_BYTES != end / MOST_RESIDENT_BYTES)
        madvise(channel, sizeof *channel, MADV_DONTNEED);
}

static bool lock(Sender *sender)
{
    int status = pthread_mutex_lock(&sender->channel->write_lock);
    /* A writer that died had not moved `head`, so its half-written message is simply overwritten.
     */
    if (status == EOWNERDEAD)
        status = pthread_mutex_consistent(&sender->channel->write_lock);
    return status == 0;
}

static void unlock(Sender *sender)
{
    pthread_mutex_unlock(&sender->channel->write_lock);
}

static void wake_recorder(Channel *channel)
{
    atomic_fetch_add(&channel->doorbell, 1);
    syscall(SYS_futex, &channel->doorbell, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static void introduce(Sender *sender)
{
    ssize_t size = 0;
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        size = read(fd, sender->text, CHANNEL_MAX_PAYLOAD);
        close(fd);
    }
    sender->pid = getpid();
    put(sender, (Message){.kind = MESSAGE_START, .address = (uint64_t)getppid()}, sender->text,
        size > 0 ? (size_t)size : 0);
}

static void send_mapping(Sender *sender, const char *line)
{
    MapsLine map;
    if (!maps_line_parse(line, &map) || !map.executable)
        return;
    if (sender->range_count < SENDER_MAX_RANGES)
        sender->ranges[sender->range_count++] = (CodeRange){map.start, map.end};
    Message message = {.kind = MESSAGE_MAPPING,
                       .address = map.start,
                       .size = map.end - map.start,
                       .offset = map.offset};
    put(sender, message, map.path, strlen(map.path));
}

/* The process reports its own mappings because it may be gone before the recorder could look. The
 * loader's list would be quicker, but its lock can be held for ever in the child of a fork. */
static void send_mappings(Sender *sender)
{
    int fd = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    sender->range_count = 0;
    size_t held = 0;
    ssize_t got;
    while ((got = read(fd, sender->text + held, sizeof sender->text - held)) > 0) {
        char *line = sender->text;
        char *end = line + held + got;
        for (char *stop; (stop = memchr(line, '\n', (size_t)(end - line))); line = stop + 1) {
            *stop = '\0';
            send_mapping(sender, line);
        }
        held = (size_t)(end - line);
        memmove(sender->text, line, held);
    }
    close(fd);
    wake_recorder(sender->channel);
}

static bool knows_code(const Sender *sender, uint64_t address)
{
    size_t low = 0;
    size_t high = sender->range_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (address < sender->ranges[middle].start)
            high = middle;
        else if (address >= sender->ranges[middle].end)
            low = middle + 1;
        else
            return true;
    }
    return false;
}

bool sender_connect(Sender *sender)
{
    const char *path = secure_getenv(CHANNEL_VARIABLE);
    int fd = path ? open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK) : -1;
    if (fd < 0)
        return false;
    struct stat file;
    Channel *channel = MAP_FAILED;
    if (fstat(fd, &file) == 0 && file.st_size == sizeof *channel)
        channel = mmap(NULL, sizeof *channel, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (channel == MAP_FAILED)
        return false;
    sender->channel = channel;
    if (channel->magic != CHANNEL_MAGIC || !lock(sender)) {
        munmap(channel, sizeof *channel);
        return false;
    }
    introduce(sender);
    unlock(sender);
    return true;
}

void sender_alloc(Sender *sender, uintptr_t address, size_t size, const uint64_t *frames,
                  size_t frame_count)
{
    if (!lock(sender))
        return;
    if (!sender->pid)
        introduce(sender);
    bool known = !atomic_exchange(&sender->ranges_stale, false);
    for (size_t i = 0; known && i < frame_count; i++)
        known = knows_code(sender, frames[i]);
    if (!known)
        send_mappings(sender);
    put(sender, (Message){.kind = MESSAGE_ALLOC, .address = address, .size = size}, frames,
        frame_count * sizeof *frames);
    unlock(sender);
}

void sender_block(Sender *sender, MessageKind kind, uintptr_t address)
{
    if (!lock(sender))
        return;
    /* A child that has sampled nothing can only be freeing its parent's blocks. */
    if (sender->pid)
        put(sender, (Message){.kind = (uint16_t)kind, .address = address}, NULL, 0);
    unlock(sender);
}

void sender_leaving(Sender *sender)
{
    Channel *channel = sender->channel;
    /* A forked child may have sampled nothing, and that of vfork sees its parent's sender. */
    if (sender->pid != getpid() || !lock(sender))
        return;
    put(sender, (Message){.kind = MESSAGE_LEAVING}, NULL, 0);
    uint64_t end = atomic_load(&channel->head);
    unlock(sender);
    wake_recorder(channel);
    for (int i = 0; i < MOST_PAUSES_TO_LEAVE && atomic_load(&channel->tail) < end &&
                    recorder_is_reading(channel);
         i++)
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
}

void sender_forked(Sender *sender)
{
    sender->pid = 0;
    sender->range_count = 0;
}

void sender_code_changed(Sender *sender)
{
    atomic_store(&sender->ranges_stale, true);
}
