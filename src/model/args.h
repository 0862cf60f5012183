/* Sets of named values on slices, counters and events. Each distinct list of keys is stored
 * once and a set's values are packed behind its id, so a typical set takes a few bytes. Equal sets
 * mostly share an id, but not always (see args_adopt), so unequal ids prove nothing. */
#pragma once

#include "codec/value.h"
#include "model/model.h"

typedef RowId ArgSetId; /* NO_ROW is the empty set. */

typedef enum { ARG_INT, ARG_UINT, ARG_POINTER, ARG_BOOL, ARG_REAL, ARG_TEXT, ARG_NULL } ArgType;

typedef struct {
    StrId key;      /* "debug.items[2].name" */
    StrId flat_key; /* "debug.items.name"; NO_STR means the same as `key`. */
    ArgType type;
    union {
        int64_t integer;
        double real;
        StrId text;
    };
} Arg;

typedef VEC(Arg) ArgList;

/* From an initialiser, GCC builds each Arg on the stack and then stalls on copying it. */
static inline Arg arg_of_bits(StrId key, ArgType type, int64_t bits)
{
    Arg arg;
    arg.key = key;
    arg.flat_key = NO_STR;
    arg.type = type;
    arg.integer = bits;
    return arg;
}

static inline Arg arg_int(StrId key, int64_t value)
{
    return arg_of_bits(key, ARG_INT, value);
}

static inline Arg arg_bool(StrId key, bool value)
{
    return arg_of_bits(key, ARG_BOOL, value);
}

static inline Arg arg_real(StrId key, double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return arg_of_bits(key, ARG_REAL, bits);
}

static inline Arg arg_text(StrId key, StrId value)
{
    return arg_of_bits(key, ARG_TEXT, value.index);
}

/* Where a key repeats, its last value wins. */
ArgSetId args_store(Model *model, const Arg *args, size_t count);
/* The set that has `set`'s args and these, which win over its own. */
ArgSetId args_extend(Model *model, ArgSetId set, const Arg *args, size_t count);
/* The same with the args of another set. */
ArgSetId args_merge(Model *model, ArgSetId set, ArgSetId other);
size_t args_count(const Model *model, ArgSetId set);

typedef struct {
    size_t start, size; /* In the batch's bytes. */
    StrId id;
} BatchedKeys;

typedef struct {
    ArgSetId *id;
    size_t start;
    uint32_t size, keys;
} BatchedSet;

enum { ARG_BATCH_RECENT_KEYS = 256 };

/* Sets that any thread may pack, and that are stored together, which hides the cache misses. All
 * zeros but for its arena at first. */
typedef struct {
    Arena *arena;
    VEC(uint8_t) bytes;
    VEC(BatchedKeys) keys;
    VEC(BatchedSet) sets;
    uint32_t recent_keys[ARG_BATCH_RECENT_KEYS];
} ArgBatch;

/* `*id` is set by arg_batch_store at the latest. */
void arg_batch_add(ArgBatch *batch, const Arg *args, size_t count, ArgSetId *id);
/* Empties the batch into a model's blobs, or into a pool for args_adopt. */
void arg_batch_store(ArgBatch *batch, StrPool *blobs);
/* Moves in the sets of a pool whose arena lasts as long as the model, and returns what to add to
 * their ids. They share no id with equal sets that are stored before or afterwards. */
ArgSetId args_adopt(Model *model, StrPool *blobs);

/* Every set's id is below this. An id that is no set reads as an empty one. */
ArgSetId args_id_limit(const Model *model);

typedef struct {
    Bytes keys, values;
} ArgReader;

/* for (ArgReader reader = args_read(model, set); args_next(&reader, &arg);) */
ArgReader args_read(const Model *model, ArgSetId set);
bool args_next(ArgReader *reader, Arg *arg);
bool args_find(const Model *model, ArgSetId set, StrId key, Arg *arg);

/* As extract_arg gives it: a bool is 0 or 1. */
Value args_value(const Model *model, const Arg *arg);
/* As args.value_type: "int", "uint", "pointer", "bool", "real", "string" or "null". */
const char *args_type_name(ArgType type);
