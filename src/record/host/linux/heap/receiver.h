/* The recorder's end of the heap sampler's channel. For the thread that opens it. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "preload/channel.h"

typedef struct {
    Channel *channel;
    StringList environment; /* Makes a command load the sampler and send here. */
    uint64_t position, end; /* Of the messages being read. */
    uint32_t doorbell;      /* As it was when messages were last collected. */
    bool corrupted;         /* A program overwrote the channel, which was closed. */
    uint64_t payload[CHANNEL_MAX_PAYLOAD / sizeof(uint64_t)];
} Receiver;

/* The path of the sampler's library, which is found from the running program's. NULL on failure. */
const char *receiver_find_sampler(Arena *arena, Error *err);

/* Freeing `arena` closes it. NULL on failure. */
Receiver *receiver_open(Arena *arena, uint64_t interval_bytes, Error *err);

/* Takes in what has been sent so far, and returns its size in bytes. */
uint64_t receiver_collect(Receiver *receiver);
/* The next of those messages. `payload` is aligned, and lasts until the next call. */
bool receiver_next(Receiver *receiver, Message *message, Bytes *payload);

/* Tells the programs to stop sampling. They run on. */
void receiver_close(Receiver *receiver);
/* Sleeps for up to `timeout` ns, or until a process has something that cannot wait. */
void receiver_wait(Receiver *receiver, int64_t timeout);
