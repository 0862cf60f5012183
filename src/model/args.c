/* Both kinds of blob start with a tag byte.
 *
 *     keys:  TAG_KEYS, then for each arg its key, its flat key (32 bits each) and its type
 *     set:   TAG_SET, the id of its keys (32 bits), then a varint for each value */
#include "model/args.h"

#include "codec/proto.h"

enum {
    TAG_KEYS,
    TAG_SET,
    ID_SIZE = sizeof(uint32_t),
    KEY_SIZE = 2 * ID_SIZE + 1,
    SET_HEADER_SIZE = 1 + ID_SIZE,
    FEW_ARGS = 32, /* Up to this many are packed on the stack. */
    MAX_SET_SIZE = SET_HEADER_SIZE + FEW_ARGS * PROTO_MAX_VARINT_SIZE,
    SETS_AT_ONCE = 1024,
};

/* Maps values so that the usual ones are small: negative integers, and reals with few digits. */
static uint64_t pack_value(const Arg *arg)
{
    if (arg->type == ARG_TEXT)
        return arg->text.index;
    if (arg->type == ARG_NULL)
        return 0;
    uint64_t bits = (uint64_t)arg->integer;
    return arg->type == ARG_REAL ? __builtin_bswap64(bits) : bits << 1 ^ -(bits >> 63);
}

static void unpack_value(uint64_t packed, Arg *arg)
{
    if (arg->type == ARG_TEXT)
        arg->text = (StrId){(uint32_t)packed};
    else
        arg->integer =
            arg->type == ARG_REAL ? (int64_t)__builtin_bswap64(packed) : proto_zigzag(packed);
}

static StrId flat_key_of(const Arg *arg)
{
    return arg->flat_key.index ? arg->flat_key : arg->key;
}

static Bytes pack_keys(const Arg *args, size_t count, uint8_t *keys)
{
    keys[0] = TAG_KEYS;
    for (size_t i = 0; i < count; i++) {
        uint8_t *key = keys + 1 + i * KEY_SIZE;
        StrId flat_key = flat_key_of(&args[i]);
        memcpy(key, &args[i].key, ID_SIZE);
        memcpy(key + ID_SIZE, &flat_key, ID_SIZE);
        key[KEY_SIZE - 1] = (uint8_t)args[i].type;
    }
    return (Bytes){keys, 1 + count * KEY_SIZE};
}

/* All of a set but the id of its keys. Returns its size. */
static size_t pack_values(const Arg *args, size_t count, uint8_t *set)
{
    size_t size = SET_HEADER_SIZE;
    set[0] = TAG_SET;
    for (size_t i = 0; i < count; i++)
        size += proto_encode_varint(set + size, pack_value(&args[i]));
    return size;
}

/* `last_of_key` is NULL where there are few enough args to search. */
static bool is_overridden(const Arg *args, size_t count, size_t at, const IntMap *last_of_key)
{
    if (last_of_key)
        return intmap_get(last_of_key, args[at].key.index, at) != at;
    for (size_t later = at + 1; later < count; later++)
        if (str_same(args[later].key, args[at].key))
            return true;
    return false;
}

/* Copies the last arg of each key, and returns how many that is. */
static size_t keep_last(const Arg *args, size_t count, const IntMap *last_of_key, Arg *kept)
{
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!is_overridden(args, count, i, last_of_key))
            kept[kept_count++] = args[i];
    return kept_count;
}

/* No key may repeat. Returns the set's size. */
static size_t pack_distinct(StrPool *blobs, const Arg *args, size_t count, uint8_t *keys,
                            uint8_t *set)
{
    StrId keys_id = strpool_intern(blobs, pack_keys(args, count, keys));
    memcpy(set + 1, &keys_id, ID_SIZE);
    return pack_values(args, count, set);
}

/* For up to FEW_ARGS. No stored list repeats a key, so only a new one has to be checked for that.
 * Returns the set's size. */
static size_t pack(StrPool *blobs, const Arg *args, size_t count, uint8_t *set)
{
    uint8_t keys[1 + FEW_ARGS * KEY_SIZE];
    Bytes list = pack_keys(args, count, keys);
    size_t size = pack_values(args, count, set);
    StrId keys_id = strpool_find(blobs, list);
    if (UNLIKELY(!keys_id.index)) {
        Arg kept[FEW_ARGS];
        return pack_distinct(blobs, kept, keep_last(args, count, NULL, kept), keys, set);
    }
    memcpy(set + 1, &keys_id, ID_SIZE);
    return size;
}

/* keep_last for any number. It updates `count`. */
static Arg *keep_last_of_many(Arena *scratch, const Arg *args, size_t *count)
{
    IntMap last_of_key = {0};
    for (size_t i = 0; i < *count; i++)
        intmap_put(scratch, &last_of_key, args[i].key.index, i);
    Arg *kept = ARENA_ARRAY(scratch, Arg, *count);
    *count = keep_last(args, *count, &last_of_key, kept);
    return kept;
}

static ArgSetId store_many(Model *model, const Arg *args, size_t count)
{
    Arena *scratch = arena_new(model->arena);
    const Arg *kept = keep_last_of_many(scratch, args, &count);
    uint8_t *keys = arena_alloc(scratch, count + 1, KEY_SIZE);
    uint8_t *set = arena_alloc(scratch, count + 1, PROTO_MAX_VARINT_SIZE);
    size_t size = pack_distinct(model->store.blobs, kept, count, keys, set);
    ArgSetId id = strpool_intern(model->store.blobs, (Bytes){set, size}).index;
    arena_free(scratch);
    return id;
}

ArgSetId args_store(Model *model, const Arg *args, size_t count)
{
    if (count == 0)
        return NO_ROW;
    if (count > FEW_ARGS)
        return store_many(model, args, count);
    uint8_t set[MAX_SET_SIZE];
    size_t size = pack(model->store.blobs, args, count, set);
    return strpool_intern(model->store.blobs, (Bytes){set, size}).index;
}

static bool has_keys(Bytes keys, const Arg *args, size_t count)
{
    bool same = keys.len == 1 + count * KEY_SIZE;
    for (size_t i = 0; same && i < count; i++) {
        const uint8_t *key = keys.ptr + 1 + i * KEY_SIZE;
        same = load_le32(key) == args[i].key.index &&
               load_le32(key + ID_SIZE) == flat_key_of(&args[i]).index &&
               key[KEY_SIZE - 1] == args[i].type;
    }
    return same;
}

static uint32_t *recent_keys_like(ArgBatch *batch, const Arg *args, size_t count)
{
    uint64_t mixed = 0;
    for (size_t i = 0; i < count; i++)
        mixed = mixed * 31 + args[i].key.index + args[i].type;
    return &batch->recent_keys[hash_u64(mixed) % ARG_BATCH_RECENT_KEYS];
}

static Bytes batched_keys(const ArgBatch *batch, size_t place)
{
    const BatchedKeys *keys = &batch->keys.items[place];
    return (Bytes){batch->bytes.items + keys->start, keys->size};
}

static inline void add_values(ArgBatch *batch, const Arg *args, size_t count, uint32_t keys,
                              ArgSetId *id)
{
    VEC_RESERVE(batch->arena, &batch->bytes, SET_HEADER_SIZE + count * PROTO_MAX_VARINT_SIZE);
    size_t start = batch->bytes.len, size = pack_values(args, count, batch->bytes.items + start);
    batch->bytes.len += size;
    VEC_PUSH(batch->arena, &batch->sets,
             (BatchedSet){.id = id, .start = start, .size = (uint32_t)size, .keys = keys});
}

static void add_with_new_keys(ArgBatch *batch, const Arg *args, size_t count, ArgSetId *id)
{
    Arg few[FEW_ARGS];
    Arena *scratch = count > FEW_ARGS ? arena_new(batch->arena) : NULL;
    const Arg *kept = scratch ? keep_last_of_many(scratch, args, &count) : few;
    if (!scratch)
        count = keep_last(args, count, NULL, few);
    VEC_RESERVE(batch->arena, &batch->bytes, 1 + count * KEY_SIZE);
    size_t start = batch->bytes.len, size = pack_keys(kept, count, batch->bytes.items + start).len;
    batch->bytes.len += size;
    VEC_PUSH(batch->arena, &batch->keys, (BatchedKeys){.start = start, .size = size});
    add_values(batch, kept, count, (uint32_t)batch->keys.len - 1, id);
    arena_free(scratch);
}

void arg_batch_add(ArgBatch *batch, const Arg *args, size_t count, ArgSetId *id)
{
    if (count == 0) {
        *id = NO_ROW;
        return;
    }
    uint32_t *recent = recent_keys_like(batch, args, count);
    if (LIKELY(*recent && has_keys(batched_keys(batch, *recent - 1), args, count))) {
        add_values(batch, args, count, *recent - 1, id);
        return;
    }
    add_with_new_keys(batch, args, count, id);
    *recent = (uint32_t)batch->keys.len;
}

/* Hashing has a loop of its own, since reading by the word what was just written would stall. */
static void store_sets(const ArgBatch *batch, const BatchedSet *sets, size_t count, StrPool *blobs)
{
    StrRequest requests[SETS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        uint8_t *set = batch->bytes.items + sets[i].start;
        memcpy(set + 1, &batch->keys.items[sets[i].keys].id, ID_SIZE);
        requests[i].text = (Bytes){set, sets[i].size};
    }
    for (size_t i = 0; i < count; i++)
        requests[i].hash = strpool_hash(requests[i].text);
    strpool_intern_all(blobs, requests, count);
    for (size_t i = 0; i < count; i++)
        *sets[i].id = requests[i].id.index;
}

void arg_batch_store(ArgBatch *batch, StrPool *blobs)
{
    if (batch->sets.len == 0)
        return;
    for (size_t i = 0; i < batch->keys.len; i++)
        batch->keys.items[i].id = strpool_intern(blobs, batched_keys(batch, i));
    for (size_t i = 0; i < batch->sets.len; i += SETS_AT_ONCE)
        store_sets(batch, batch->sets.items + i, MIN_OF(batch->sets.len - i, (size_t)SETS_AT_ONCE),
                   blobs);
    batch->bytes.len = batch->keys.len = batch->sets.len = 0;
    memset(batch->recent_keys, 0, sizeof batch->recent_keys);
}

ArgSetId args_adopt(Model *model, StrPool *blobs)
{
    uint32_t base = args_id_limit(model) - 1;
    for (uint32_t id = 1; base && id < strpool_id_limit(blobs); id++) {
        uint8_t *blob = (uint8_t *)blobs->texts.items[id];
        uint32_t keys = base + load_le32(blob + 1);
        if (blob[0] == TAG_SET)
            memcpy(blob + 1, &keys, ID_SIZE);
    }
    strpool_append(model->store.blobs, blobs);
    return base;
}

ArgSetId args_extend(Model *model, ArgSetId set, const Arg *args, size_t count)
{
    if (count == 0)
        return set;
    ArgReader reader = args_read(model, set);
    size_t old_count = reader.keys.len / KEY_SIZE, total = old_count + count;

    Arg few[FEW_ARGS];
    Arena *scratch = total > FEW_ARGS ? arena_new(model->arena) : NULL;
    Arg *all = scratch ? ARENA_ARRAY(scratch, Arg, total) : few;
    for (size_t i = 0; i < old_count; i++)
        args_next(&reader, &all[i]);
    memcpy(all + old_count, args, count * sizeof *args);
    ArgSetId extended = args_store(model, all, total);
    arena_free(scratch);
    return extended;
}

ArgSetId args_merge(Model *model, ArgSetId set, ArgSetId other)
{
    if (set == NO_ROW || other == NO_ROW)
        return set == NO_ROW ? other : set;
    size_t count = args_count(model, other);
    Arg few[FEW_ARGS];
    Arena *scratch = count > FEW_ARGS ? arena_new(model->arena) : NULL;
    Arg *added = scratch ? ARENA_ARRAY(scratch, Arg, count) : few;
    ArgReader reader = args_read(model, other);
    for (size_t i = 0; i < count; i++)
        args_next(&reader, &added[i]);
    ArgSetId merged = args_extend(model, set, added, count);
    arena_free(scratch);
    return merged;
}

size_t args_count(const Model *model, ArgSetId set)
{
    return args_read(model, set).keys.len / KEY_SIZE;
}

ArgSetId args_id_limit(const Model *model)
{
    return (ArgSetId)strpool_id_limit(model->store.blobs);
}

ArgReader args_read(const Model *model, ArgSetId set)
{
    if (set == 0 || set >= args_id_limit(model))
        return (ArgReader){0};
    Bytes blob = strpool_get(model->store.blobs, (StrId){set});
    if (blob.len < SET_HEADER_SIZE || blob.ptr[0] != TAG_SET)
        return (ArgReader){0};
    Bytes keys = strpool_get(model->store.blobs, (StrId){load_le32(blob.ptr + 1)});
    return (ArgReader){bytes_skip(keys, 1), bytes_skip(blob, SET_HEADER_SIZE)};
}

bool args_next(ArgReader *reader, Arg *arg)
{
    if (reader->keys.len < KEY_SIZE)
        return false;
    const uint8_t *key = reader->keys.ptr;
    *arg = (Arg){{load_le32(key)}, {load_le32(key + ID_SIZE)}, (ArgType)key[KEY_SIZE - 1]};
    ProtoReader values = proto_reader(reader->values);
    unpack_value(proto_varint(&values), arg);
    reader->keys = bytes_skip(reader->keys, KEY_SIZE);
    reader->values = (Bytes){values.at, (size_t)(values.end - values.at)};
    return true;
}

bool args_find(const Model *model, ArgSetId set, StrId key, Arg *arg)
{
    for (ArgReader reader = args_read(model, set); args_next(&reader, arg);)
        if (str_same(arg->key, key))
            return true;
    return false;
}

Value args_value(const Model *model, const Arg *arg)
{
    switch (arg->type) {
    case ARG_NULL:
        return value_null();
    case ARG_TEXT:
        return value_text(model_text(model, arg->text));
    case ARG_REAL:
        return value_real(arg->real);
    default:
        return value_int(arg->integer);
    }
}

const char *args_type_name(ArgType type)
{
    static const char *const names[] = {"int", "uint", "pointer", "bool", "real", "string", "null"};
    return names[type];
}
