#include "import/perf/callers.h"

#include "base/hash.h"

enum {
    WORD = sizeof(uint64_t),
    CACHE_LINE = 64,
    PIECE_SIZE = CACHE_LINE - WORD,
    FIRST_NUMBER = CALLERS_CUT + 1,
    NUMBER_BITS = 18,
    FEWEST_PIECES = 64,
    INPUT_A_PIECE = 1024,
    SLOTS_A_PIECE = 2,
};

typedef struct CallersPiece {
    uint32_t version;
    uint32_t outer : NUMBER_BITS, word_count : 32 - NUMBER_BITS; /* Of the whole list. */
    /* The list's first. They run on into the next piece, since a fixed number compares fastest. */
    uint8_t addresses[PIECE_SIZE];
} Piece;

static void forget_all(Callers *callers)
{
    memset(callers->slots, 0, (size_t)callers->capacity * SLOTS_A_PIECE * sizeof *callers->slots);
    callers->count = FIRST_NUMBER;
}

Callers callers_new(Arena *arena, uint64_t input_size)
{
    Callers callers = {.capacity = FEWEST_PIECES};
    while (callers.capacity < MIN_OF(input_size / INPUT_A_PIECE, 1U << NUMBER_BITS))
        callers.capacity *= 2;
    /* One block, so that the slots get huge pages too. */
    uint8_t *room = arena_alloc(arena, callers.capacity + 1,
                                sizeof(Piece) + SLOTS_A_PIECE * sizeof *callers.slots);
    callers.pieces = (void *)(room + -(uintptr_t)room % CACHE_LINE);
    callers.slots = (void *)(callers.pieces + callers.capacity);
    forget_all(&callers);
    return callers;
}

static uint32_t *slot_of(const Callers *callers, uint64_t hash)
{
    return &callers->slots[hash & (callers->capacity * SLOTS_A_PIECE - 1)];
}

static uint32_t tag_of(uint64_t hash)
{
    return (uint32_t)(hash >> 32) << NUMBER_BITS;
}

/* The list that probably has this hash. */
static uint32_t guess(const Callers *callers, uint64_t hash)
{
    uint32_t number = *slot_of(callers, hash) ^ tag_of(hash);
    return number & -(uint32_t)(number < 1U << NUMBER_BITS);
}

static inline uint64_t hash_piece(uint64_t hash, const uint8_t *addresses, size_t size)
{
    uint64_t sum = 0;
#pragma GCC unroll 7
    for (size_t at = 0; at < size; at += WORD)
        sum = (sum << 9 | sum >> 55) + load_le64(addresses + at);
    return hash_u64(hash + sum);
}

void callers_hash(CallersKey *key, int32_t pid)
{
    Bytes addresses = key->addresses;
    uint64_t hash = (uint32_t)pid;
    size_t left = addresses.len;
    for (; left > PIECE_SIZE; left -= PIECE_SIZE)
        hash = hash_piece(hash, addresses.ptr + left - PIECE_SIZE, PIECE_SIZE);
    key->outer_hash = hash;
    key->hash = addresses.len >= PIECE_SIZE
                    ? hash_piece(hash + left % PIECE_SIZE, addresses.ptr, PIECE_SIZE)
                    : hash_piece(hash, addresses.ptr, left);
}

void callers_prefetch_slots(const Callers *callers, const CallersKey *key)
{
    __builtin_prefetch(slot_of(callers, key->hash));
    __builtin_prefetch(slot_of(callers, key->outer_hash));
}

void callers_prefetch_pieces(const Callers *callers, const CallersKey *key)
{
    __builtin_prefetch(&callers->pieces[guess(callers, key->hash)]);
    __builtin_prefetch(&callers->pieces[guess(callers, key->outer_hash)]);
}

static inline bool differ(const uint8_t *a, const uint8_t *b, size_t size)
{
    uint64_t bits = 0;
#pragma GCC unroll 7
    for (size_t at = 0; at < size; at += WORD)
        bits |= load_le64(a + at) ^ load_le64(b + at);
    return bits != 0;
}

uint32_t callers_find(const Callers *callers, const CallersKey *key, uint32_t version)
{
    uint32_t number = guess(callers, key->hash);
    const Piece *piece = &callers->pieces[number];
    Bytes rest = key->addresses;
    if (number == NO_CALLERS || piece->version != version || piece->word_count != rest.len / WORD)
        return NO_CALLERS;
    if (rest.len < PIECE_SIZE)
        return differ(piece->addresses, rest.ptr, rest.len) ? NO_CALLERS : number;
    for (size_t at = 0; !differ(piece->addresses, rest.ptr + at, PIECE_SIZE);
         at = rest.len - piece->word_count * WORD) {
        if (piece->outer < FIRST_NUMBER)
            return number;
        piece = &callers->pieces[piece->outer];
    }
    return NO_CALLERS;
}

Bytes callers_first_piece(Bytes addresses)
{
    return bytes_take(addresses, (addresses.len - 1) % PIECE_SIZE + 1);
}

bool callers_make_room(Callers *callers, Bytes addresses)
{
    size_t needed = addresses.len / PIECE_SIZE + 1;
    if (needed > callers->capacity - FIRST_NUMBER)
        return false;
    if (needed > callers->capacity - callers->count)
        forget_all(callers);
    return true;
}

uint32_t callers_add(Callers *callers, const CallersKey *key, uint32_t version, uint32_t outer)
{
    Piece *piece = &callers->pieces[callers->count];
    *piece = (Piece){version, outer, (uint32_t)(key->addresses.len / WORD)};
    memcpy(piece->addresses, key->addresses.ptr, MIN_OF(key->addresses.len, (size_t)PIECE_SIZE));
    *slot_of(callers, key->hash) = tag_of(key->hash) | callers->count;
    return callers->count++;
}
