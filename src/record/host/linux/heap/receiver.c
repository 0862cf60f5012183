#include "record/host/linux/heap/receiver.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "record/host/linux/proc.h"

/* From cmake/parts/heap_sampler.cmake. */
#if !defined(SAMPLER_FILE) || !defined(SAMPLER_FROM_PROGRAM)
#error "The build must say where the heap sampler is installed."
#endif

const char *receiver_find_sampler(Arena *arena, Error *err)
{
    char program[PATH_MAX];
    ssize_t size = readlink("/proc/self/exe", program, sizeof program);
    Bytes folder = {(const uint8_t *)program, (size_t)MAX_OF(size, 0)};
    folder.len -= bytes_basename(folder).len;
    const char *beside = arena_printf(arena, "%.*s" SAMPLER_FILE, BYTES_ARG(folder));
    const char *installed =
        arena_printf(arena, "%.*s" SAMPLER_FROM_PROGRAM "/" SAMPLER_FILE, BYTES_ARG(folder));
    if (file_exists(beside))
        return beside;
    if (file_exists(installed))
        return installed;
    error_set(err, ERROR_NOT_FOUND, "the heap sampler is missing: %s", installed);
    error_hint(err, "Install Sonde with `cmake --install build`, or copy " SAMPLER_FILE
                    " from the build to beside the program.");
    return NULL;
}

static bool make_environment(Arena *arena, Receiver *receiver, int channel_fd, Error *err)
{
    const char *sampler = receiver_find_sampler(arena, err);
    if (!sampler)
        return false;
    /* The loader splits its list at these, and has no way to quote them. */
    if (strpbrk(sampler, " :")) {
        int fd = file_open(arena, sampler, err);
        if (fd < 0)
            return false;
        sampler = proc_descriptor_path(arena, fd);
    }
    /* Ahead of any other, so that it sees the calls of a preloaded allocator too. */
    const char *others = getenv("LD_PRELOAD");
    VEC_PUSH(
        arena, &receiver->environment,
        arena_printf(arena, "LD_PRELOAD=%s%s%s", sampler, others ? ":" : "", others ? others : ""));
    VEC_PUSH(arena, &receiver->environment,
             arena_printf(arena, CHANNEL_VARIABLE "=%s", proc_descriptor_path(arena, channel_fd)));
    return true;
}

static void release(void *context)
{
    Receiver *receiver = context;
    receiver_close(receiver);
    pthread_mutex_unlock(&receiver->channel->recorder_lock);
    munmap(receiver->channel, sizeof *receiver->channel);
}

static void set_up_channel(Channel *channel, uint64_t interval_bytes)
{
    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&shared, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&channel->write_lock, &shared);
    pthread_mutex_init(&channel->recorder_lock, &shared);
    pthread_mutexattr_destroy(&shared);
    pthread_mutex_lock(&channel->recorder_lock);
    channel->interval_bytes = interval_bytes;
    channel->magic = CHANNEL_MAGIC;
}

Receiver *receiver_open(Arena *arena, uint64_t interval_bytes, Error *err)
{
    Receiver *receiver = ARENA_NEW(arena, Receiver);
    void *memory = MAP_FAILED;
    int fd = memfd_create("sonde-heap", MFD_CLOEXEC);
    if (fd >= 0)
        file_close_with(arena, fd);
    if (fd >= 0 && ftruncate(fd, sizeof(Channel)) == 0)
        memory = mmap(NULL, sizeof(Channel), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) {
        error_errno(err, "making shared memory for heap samples");
        return NULL;
    }
    receiver->channel = memory;
    set_up_channel(receiver->channel, interval_bytes);
    arena_on_free(arena, release, receiver);
    return make_environment(arena, receiver, fd, err) ? receiver : NULL;
}

/* The programs can write anything here, by a wild pointer. */
static bool give_up(Receiver *receiver)
{
    receiver->corrupted = true;
    receiver->end = receiver->position;
    receiver_close(receiver);
    return false;
}

void receiver_wait(Receiver *receiver, int64_t timeout)
{
    struct timespec wait = {.tv_sec = timeout / NS_PER_SECOND, .tv_nsec = timeout % NS_PER_SECOND};
    if (timeout > 0)
        syscall(SYS_futex, &receiver->channel->doorbell, FUTEX_WAIT, receiver->doorbell, &wait,
                NULL, 0);
}

uint64_t receiver_collect(Receiver *receiver)
{
    receiver->doorbell = atomic_load(&receiver->channel->doorbell);
    receiver->end = atomic_load_explicit(&receiver->channel->head, memory_order_acquire);
    if (receiver->corrupted || receiver->end - receiver->position > CHANNEL_RING_BYTES)
        give_up(receiver);
    return receiver->end - receiver->position;
}

static bool take(Receiver *receiver, void *to, size_t size)
{
    if (size > receiver->end - receiver->position)
        return false;
    size_t at = receiver->position % CHANNEL_RING_BYTES;
    size_t first = MIN_OF(size, CHANNEL_RING_BYTES - at);
    memcpy(to, receiver->channel->ring + at, first);
    memcpy((uint8_t *)to + first, receiver->channel->ring, size - first);
    receiver->position += size;
    return true;
}

bool receiver_next(Receiver *receiver, Message *message, Bytes *payload)
{
    if (receiver->position == receiver->end) {
        atomic_store_explicit(&receiver->channel->tail, receiver->position, memory_order_release);
        return false;
    }
    if (!take(receiver, message, sizeof *message) || message->kind > MESSAGE_LEAVING ||
        message->payload_size > sizeof receiver->payload ||
        !take(receiver, receiver->payload, message->payload_size))
        return give_up(receiver);
    *payload = (Bytes){(const uint8_t *)receiver->payload, message->payload_size};
    return true;
}

void receiver_close(Receiver *receiver)
{
    atomic_store(&receiver->channel->closed, true);
}
