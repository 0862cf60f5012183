/* The addresses of live sampled blocks, as one bit for each place where a block could start. Every
 * call of free asks, so asking takes two loads and no lock. Only pages of the bitmap that hold a
 * set bit use memory: at most 1/64 of the heap. Safe from any thread and across fork. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>

enum {
    SET_ADDRESS_BITS = 48, /* Higher bits are tags or unused. */
    SET_REGION_BITS = 28,
    SET_BLOCK_ALIGNMENT = 8,
    SET_WORD_BITS = 64,
    SET_REGIONS = 1 << (SET_ADDRESS_BITS - SET_REGION_BITS),
    SET_REGION_WORDS = (1 << SET_REGION_BITS) / SET_BLOCK_ALIGNMENT / SET_WORD_BITS,
};

typedef _Atomic uint64_t SetWord;

/* All zeros is the empty set. */
typedef struct {
    SetWord *_Atomic regions[SET_REGIONS];
} SampledSet;

static inline SetWord *_Atomic *sampled_set_region(SampledSet *set, uintptr_t address)
{
    return &set->regions[(address >> SET_REGION_BITS) % SET_REGIONS];
}

static inline SetWord *sampled_set_word(SetWord *region, uintptr_t address)
{
    return &region[address / SET_BLOCK_ALIGNMENT / SET_WORD_BITS % SET_REGION_WORDS];
}

static inline uint64_t sampled_set_bit(uintptr_t address)
{
    return UINT64_C(1) << (address / SET_BLOCK_ALIGNMENT % SET_WORD_BITS);
}

static inline bool sampled_set_has(SampledSet *set, uintptr_t address)
{
    SetWord *region = atomic_load_explicit(sampled_set_region(set, address), memory_order_acquire);
    return region && atomic_load_explicit(sampled_set_word(region, address), memory_order_relaxed) &
                         sampled_set_bit(address);
}

/* False when memory runs out. */
static inline bool sampled_set_add(SampledSet *set, uintptr_t address)
{
    SetWord *_Atomic *slot = sampled_set_region(set, address);
    SetWord *region = atomic_load(slot);
    if (!region) {
        size_t size = SET_REGION_WORDS * sizeof(SetWord);
        SetWord *fresh = mmap(NULL, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (fresh == MAP_FAILED)
            return false;
        if (atomic_compare_exchange_strong(slot, &region, fresh))
            region = fresh;
        else
            munmap((void *)fresh, size);
    }
    atomic_fetch_or(sampled_set_word(region, address), sampled_set_bit(address));
    return true;
}

/* `address` must be in the set. */
static inline void sampled_set_remove(SampledSet *set, uintptr_t address)
{
    SetWord *region = atomic_load(sampled_set_region(set, address));
    atomic_fetch_and(sampled_set_word(region, address), ~sampled_set_bit(address));
}
