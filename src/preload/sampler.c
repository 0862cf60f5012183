#include "preload/sampler.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "preload/backtrace.h"
#include "preload/sender.h"

typedef enum { STATE_NEW, STATE_CONNECTING, STATE_ON, STATE_OFF } State;

_Thread_local SamplerThread sampler_thread;
SampledSet sampler_blocks;
static Sender sender;
static RuleCache rules;
static _Atomic State state;

/* What malloc must leave as it was. It is also no cancellation point, though our system calls are.
 */
typedef struct {
    int error_number;
    int cancel_state;
} Saved;

static Saved enter(void)
{
    Saved saved = {.error_number = errno};
    sampler_thread.busy = true;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved.cancel_state);
    return saved;
}

static void leave(Saved saved)
{
    pthread_setcancelstate(saved.cancel_state, NULL);
    sampler_thread.busy = false;
    errno = saved.error_number;
}

/* SplitMix64. */
static uint64_t next_random(void)
{
    uint64_t bits = sampler_thread.random += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

static void seed_random(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    sampler_thread.random = (uint64_t)now.tv_nsec << 32 | (uint32_t)gettid();
}

/* A block of N bytes is sampled when the distance is at most N: with chance 1 - exp(-N / interval).
 */
static size_t next_distance(void)
{
    uint64_t interval = sender.channel->interval_bytes;
    if (interval <= 1)
        return 1;
    double uniform = (double)((next_random() >> 11) + 1) * 0x1p-53;
    return (size_t)(-log(uniform) * (double)interval) + 1;
}

static void after_fork_in_child(void)
{
    sender_forked(&sender);
    /* Or every child would sample the same allocations. */
    sampler_thread.random = 0;
    sampler_thread.bytes_to_sample = 0;
}

static State connect_once(void)
{
    State seen = atomic_load(&state);
    /* The loader allocates before there is an environment to find the channel in. */
    if (seen != STATE_NEW || !environ ||
        !atomic_compare_exchange_strong(&state, &seen, STATE_CONNECTING))
        return seen;
    seen = sender_connect(&sender) ? STATE_ON : STATE_OFF;
    atomic_store(&state, seen);
    return seen;
}

/* Other libraries' constructors may have allocated, and so connected, before this runs. */
__attribute__((constructor)) static void start(void)
{
    Saved saved = enter();
    if (connect_once() == STATE_ON) {
        pthread_atfork(NULL, NULL, after_fork_in_child);
        at_quick_exit(sampler_leaving);
    }
    leave(saved);
}

static void report(const void *block, size_t size, const void *caller)
{
    if (!sampled_set_add(&sampler_blocks, (uintptr_t)block))
        return;
    Backtrace trace;
    trace.first = (uintptr_t)caller;
    if (!backtrace_quickly(&trace, &rules))
        backtrace_thoroughly(&trace);
    if (trace.count == 0)
        trace.frames[trace.count++] = trace.first;
    sender_alloc(&sender, (uintptr_t)block, size, trace.frames, trace.count);
}

static void sample(const void *block, size_t size, const void *caller)
{
    /* The first call brings a thread here whether or not a sample is due. */
    if (!sampler_thread.random) {
        seed_random();
        size_t distance = next_distance();
        if (size < distance) {
            sampler_thread.bytes_to_sample = distance - size;
            return;
        }
    }
    report(block, size, caller);
    sampler_thread.bytes_to_sample = next_distance();
}

void sampler_sample(const void *block, size_t size, const void *caller)
{
    if (sampler_thread.busy)
        return;
    Saved saved = enter();
    State now = connect_once();
    if (now == STATE_OFF || (now == STATE_ON && sender_is_closed(&sender)))
        sampler_thread.bytes_to_sample = SIZE_MAX;
    else if (now == STATE_ON)
        sample(block, size, caller);
    leave(saved);
}

static void send_block(MessageKind kind, const void *block)
{
    if (sampler_thread.busy || sender_is_closed(&sender))
        return;
    Saved saved = enter();
    sender_block(&sender, kind, (uintptr_t)block);
    leave(saved);
}

void sampler_release(const void *block)
{
    sampled_set_remove(&sampler_blocks, (uintptr_t)block);
    send_block(MESSAGE_FREE, block);
}

void sampler_restore(const void *block)
{
    if (sampled_set_add(&sampler_blocks, (uintptr_t)block))
        send_block(MESSAGE_RESTORE, block);
}

__attribute__((destructor)) void sampler_leaving(void)
{
    if (sampler_thread.busy || atomic_load(&state) != STATE_ON || sender_is_closed(&sender))
        return;
    Saved saved = enter();
    sender_leaving(&sender);
    leave(saved);
}

void sampler_code_changed(void)
{
    backtrace_forget(&rules);
    sender_code_changed(&sender);
}
