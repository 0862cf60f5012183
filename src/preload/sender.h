/* The profiled process's end of the channel. Runs inside malloc, so nothing here allocates. Safe
 * from any thread, but not reentrant on one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "preload/channel.h"

enum { SENDER_MAX_RANGES = 4096, SENDER_TEXT_BYTES = 2 * CHANNEL_MAX_PAYLOAD };

typedef struct {
    uint64_t start;
    uint64_t end;
} CodeRange;

/* The channel's write lock guards this too. Having no lock of its own, it cannot be left locked in
 * the child of a fork. */
typedef struct {
    Channel *channel;
    int32_t pid; /* Zero until this process has introduced itself. */
    atomic_bool ranges_stale;
    size_t range_count;
    CodeRange ranges[SENDER_MAX_RANGES]; /* The code that the recorder knows of, in order. */
    char text[SENDER_TEXT_BYTES];        /* Not on the stack, which may be small. */
} Sender;

/* False if no recorder is listening. */
bool sender_connect(Sender *sender);

static inline bool sender_is_closed(const Sender *sender)
{
    return atomic_load_explicit(&sender->channel->closed, memory_order_relaxed);
}

/* These wait while the ring is full, so that no sample is lost. */
void sender_alloc(Sender *sender, uintptr_t address, size_t size, const uint64_t *frames,
                  size_t frame_count);
/* `kind` is MESSAGE_FREE or MESSAGE_RESTORE. */
void sender_block(Sender *sender, MessageKind kind, uintptr_t address);

/* Sends MESSAGE_LEAVING, and waits for up to a second or so. */
void sender_leaving(Sender *sender);

/* Call in the child of a fork. */
void sender_forked(Sender *sender);

/* Call when code was unmapped, since other code may come to the same address. */
void sender_code_changed(Sender *sender);
