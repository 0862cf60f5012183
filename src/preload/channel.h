/* The shared memory through which profiled processes send heap samples to the recorder: one ring
 * for all of them. Memory, unlike a socket, survives a program that closes every descriptor, and
 * holds what a crashed program last wrote.
 *
 * Writers take `write_lock` and publish whole messages by moving `head`; the recorder alone moves
 * `tail`. A free is sent before the block is released and an allocation after it is obtained, so
 * the ring's order is right even when another thread reuses the address. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

/* Holds the path of the shared memory. */
#define CHANNEL_VARIABLE "SONDE_HEAP_CHANNEL"
/* The last character is the version of this layout. */
#define CHANNEL_MAGIC UINT64_C(0x32504145484e4f53)

enum {
    CHANNEL_RING_BYTES = 4 << 20,
    CHANNEL_MAX_FRAMES = 256,
    CHANNEL_MAX_PAYLOAD = 4096,
    CHANNEL_CACHE_LINE = 64,
};

typedef enum {
    MESSAGE_START,   /* A fork or an exec. `address` is the parent. Payload: the command line. */
    MESSAGE_MAPPING, /* Code at `address`, `size` long, from `offset` of a file. Payload: the path.
                      */
    MESSAGE_ALLOC,   /* Payload: return addresses as uint64_t, innermost first. */
    MESSAGE_FREE,
    MESSAGE_RESTORE, /* Takes back the last free, because its realloc failed. */
    /* The process, or one of its libraries, is about to go. It waits until this has been read, so
     * that the recorder can still open its files and ask for its peak memory. */
    MESSAGE_LEAVING,
} MessageKind;

/* Followed in the ring by its payload. Either may wrap around the end. */
typedef struct {
    uint16_t kind;
    uint16_t payload_size;
    int32_t pid;
    uint64_t address;
    uint64_t size;
    uint64_t offset;
} Message;

typedef struct {
    uint64_t magic;
    uint64_t interval_bytes;
    /* Both are robust, so that a holder's death is noticed. The recorder holds `recorder_lock` for
     * as long as it reads: a writer that can take it knows that a full ring will never empty. */
    pthread_mutex_t recorder_lock;
    _Alignas(CHANNEL_CACHE_LINE) pthread_mutex_t write_lock;
    _Atomic uint64_t head;
    _Alignas(CHANNEL_CACHE_LINE) _Atomic uint64_t tail;
    atomic_bool closed;
    _Atomic uint32_t doorbell; /* A futex. Writers change it to wake the recorder early. */
    _Alignas(CHANNEL_CACHE_LINE) uint8_t ring[CHANNEL_RING_BYTES];
} Channel;
