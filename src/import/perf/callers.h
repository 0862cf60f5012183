/* Remembers the lists of return addresses that samples end in, so that comparing a list stands for
 * looking up each of its frames and callsites. A list is kept as a piece of a few addresses and the
 * number of the list that follows them. Pieces are counted from the root, so that lists share them.
 * A hash only says where to look. */
#pragma once

#include "base/arena.h"

enum {
    CALLERS_MAX_COUNT = 1024, /* Adding a list takes time by the square of its length. */
    NO_CALLERS = 0,           /* The number of the empty list. */
    CALLERS_CUT = 1,          /* Stands for whatever follows an address that ends the stack. */
};

typedef struct {
    Bytes addresses;           /* Innermost first and 64 bits each, as recorded. */
    uint64_t hash, outer_hash; /* The second is of all but the first piece. */
} CallersKey;

typedef struct {
    uint32_t *slots;             /* A list's number below some bits of its hash, or zero. */
    struct CallersPiece *pieces; /* By number. */
    uint32_t count, capacity;
} Callers;

/* It takes a fraction of `input_size`, up to a limit. */
Callers callers_new(Arena *arena, uint64_t input_size);

/* Completes a key that has its addresses. */
void callers_hash(CallersKey *key, int32_t pid);

/* Finding a list takes two loads, one after the other. These start them. */
void callers_prefetch_slots(const Callers *callers, const CallersKey *key);
void callers_prefetch_pieces(const Callers *callers, const CallersKey *key);

/* NO_CALLERS if it is not known. `version` is that of the address space. */
uint32_t callers_find(const Callers *callers, const CallersKey *key, uint32_t version);

/* The first piece of a list. */
Bytes callers_first_piece(Bytes addresses);
/* Call it before adding a list's pieces. It may forget every list, and reuse their numbers.
 * False if this one is too long to keep. */
bool callers_make_room(Callers *callers, Bytes addresses);
/* Numbers a list whose first piece is followed by the list `outer`. */
uint32_t callers_add(Callers *callers, const CallersKey *key, uint32_t version, uint32_t outer);
