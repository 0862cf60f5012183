/* Finds an input's format from its content, through gzip, zstd, zip and tar. */
#pragma once

#include "base/vec.h"
#include "import/format.h"

/* What to do with an archive of several recordings, if none is named. */
typedef enum {
    SEVERAL_REFUSED,
    SEVERAL_LARGEST, /* `input->damage` names the others. */
    SEVERAL_STORED,  /* The same, and a faint match will do: the library accepted it once. */
} SeveralParts;

typedef struct {
    const char *name;  /* A path in the archive, its end, or a number; or NULL. */
    const char *owner; /* What the user called the archive. */
    SeveralParts several;
} PartRequest;

/* Replaces `input` by the recording inside it. NULL on failure. */
const Format *detect_part(Arena *arena, Input *input, PartRequest part, Monitor *monitor,
                          Error *err);
/* The same, with SEVERAL_LARGEST. */
const Format *detect_format(Arena *arena, Input *input, Monitor *monitor, Error *err);
/* Replaces an archive by the file in it that is meant, as it was stored and under its own name.
 * Anything else stays as it is, unless a part is named. */
bool detect_take_part(Arena *arena, Input *input, PartRequest part, Monitor *monitor, Error *err);

typedef struct {
    const char *name, *title;
    uint64_t size;
    bool is_chosen; /* The request means this one. */
} ListedPart;

typedef VEC(ListedPart) ListedParts;

/* An archive's recordings, in the order of their numbers. Any other file has none. */
bool detect_list_parts(Arena *arena, Input *input, PartRequest request, ListedParts *parts,
                       Error *err);

/* The format that a file's first bytes match best, which is NULL with MATCH_NONE. */
Match detect_head(Bytes head, const Format **format);
/* The first bytes under one layer of gzip or zstd, or `head` itself if it is not compressed. */
Bytes detect_unpack_head(Arena *arena, Bytes head);
