#include "preload/backtrace.h"

#include <unwind.h>

#include "preload/frame_rule.h"

/* False when the trace is full. */
static bool add_frame(Backtrace *trace, uintptr_t address)
{
    if (address && (trace->count > 0 || address == trace->first))
        trace->frames[trace->count++] = address;
    return trace->count < CHANNEL_MAX_FRAMES;
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *trace)
{
    return add_frame(trace, _Unwind_GetIP(context)) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void backtrace_thoroughly(Backtrace *trace)
{
    trace->count = 0;
    _Unwind_Backtrace(visit_frame, trace);
}

void backtrace_forget(RuleCache *cache)
{
    for (size_t i = 0; i < 1 << RULE_CACHE_BITS; i++)
        atomic_store_explicit(&cache->entries[i], 0, memory_order_relaxed);
}

#if defined(__x86_64__) && defined(__LP64__)

/* One word, so that it needs no lock. The entry's place gives the rest of the address. */
typedef union {
    struct {
        uint64_t tag : 64 - 2 - RULE_FRAME_BITS - RULE_SAVED_RBP_BITS;
        uint64_t kind : 2;
        uint64_t frame_words : RULE_FRAME_BITS;
        uint64_t saved_rbp_words : RULE_SAVED_RBP_BITS;
    };
    uint64_t word;
} CachedRule;

static FrameRule cached_rule(RuleCache *cache, uintptr_t address)
{
    uint64_t tag = address >> RULE_CACHE_BITS;
    _Atomic uint64_t *entry = &cache->entries[(address ^ tag) % (1 << RULE_CACHE_BITS)];
    CachedRule cached = {.word = atomic_load_explicit(entry, memory_order_relaxed)};
    if (cached.tag == tag)
        return (FrameRule){cached.kind, cached.frame_words, cached.saved_rbp_words};
    FrameRule rule = frame_rule_find(address);
    cached = (CachedRule){{tag, rule.kind, rule.frame_words, rule.saved_rbp_words}};
    if (cached.tag == tag)
        atomic_store_explicit(entry, cached.word, memory_order_relaxed);
    return rule;
}

__attribute__((noinline, no_sanitize_address)) bool backtrace_quickly(Backtrace *trace,
                                                                      RuleCache *cache)
{
    /* Asking for it gives this function a frame pointer: the saved rbp, then the return address. */
    const uintptr_t *own = __builtin_frame_address(0);
    const uintptr_t *rbp = (const uintptr_t *)own[0];
    const uintptr_t *rsp = own + 2;
    trace->count = 0;
    while (rsp[-1] && add_frame(trace, rsp[-1])) {
        FrameRule rule = cached_rule(cache, rsp[-1]);
        if (rule.kind == RULE_LAST)
            break;
        const uintptr_t *top = (rule.kind == RULE_FROM_RBP ? rbp : rsp) + rule.frame_words;
        if (rule.kind == RULE_UNUSUAL || top <= rsp)
            return false;
        if (rule.saved_rbp_words)
            rbp = (const uintptr_t *)*(top - rule.saved_rbp_words);
        rsp = top;
    }
    return true;
}

#else

bool backtrace_quickly(Backtrace *trace, RuleCache *cache)
{
    (void)trace, (void)cache;
    return false;
}

#endif
