/* What surrounds a recording: compression, UTF-16, archives and bundles, archives of symbols, kept
 * names, a library entry's description, and another recording of the same moment. */
#include "analysis/profile/profile.h"
#include "api/recording.h"
#include "base/file.h"
#include "fuzz.h"
#include "import/text/manifest.h"
#include "library/meta.h"
#include "model/companion.h"
#include "model/schema_profile.h"
#include "symbols/file_index.h"
#include "symbols/kept_names.h"

/* A few bytes may unpack to this much, which takes a while and is no fault. */
enum { MOST_UNPACKED = 1 << 20 };

static const Model *open_bytes(Arena *arena, Bytes data, Error *err)
{
    const char *path = fuzz_path(arena, data, err);
    return path ? recording_open(arena, path, &(OpenOptions){.no_cache = true}, err) : NULL;
}

static bool saved_text(Arena *arena, Bytes data, Error *err)
{
    Bytes text;
    const char *path = fuzz_path(arena, data, err);
    return path && input_read_text(arena, path, MOST_UNPACKED, &text, err);
}

static Model *open_if_small(Arena *arena, Bytes data, Error *err)
{
    bool is_small = saved_text(arena, data, err) || err->kind != ERROR_LIMIT;
    return is_small ? (Model *)open_bytes(arena, data, err) : NULL;
}

static bool packed_recording(Arena *arena, Bytes data, Error *err)
{
    return open_if_small(arena, data, err);
}

static bool two_recordings(Arena *arena, Bytes data, Error *err)
{
    Model *trace = open_if_small(arena, fuzz_cut(arena, &data, '~'), err);
    const Model *other = trace ? open_if_small(arena, data, err) : NULL;
    return other && companion_add(trace, other, err);
}

static bool symbol_archive(Arena *arena, Bytes data, Error *err)
{
    (void)err;
    FileIndex index = {arena};
    file_index_add_archive(&index, "symbols.zip", data);
    for (size_t i = 0; i < index.files.len; i++)
        file_index_open(&index, arena, &index.files.items[i]);
    return true;
}

static bool kept_names(Arena *arena, Bytes data, Error *err)
{
    Model *model =
        (Model *)open_bytes(arena, BYTES("app 1 1.0: 1 cycles:\n\t10 [unknown] (a)\n\n"), err);
    if (!model)
        return false;
    Out *file = out_to_memory(arena);
    kept_names_write(model, NULL, file); /* With nothing to keep, only its first line. */
    out_bytes(file, data);
    KeptNames *kept = kept_names_new(arena);
    kept_names_add(kept, arena_copy(arena, out_contents(file)), err);
    kept_names_apply(kept, model, true,
                     ARENA_ARRAY(arena, NameSource, stack_profile_frame_row_count(model)));
    kept_names_java(kept, ADDED_FRAME, BYTES("a"));
    kept_names_write(model, kept, out_to_memory(arena));
    return profile_read(arena, model, &(ProfileOptions){.by_line = true}, err);
}

static bool description(Arena *arena, Bytes data, Error *err)
{
    LibraryEntry entry = {.id = "0", .folder = fuzz_folder(arena, err)};
    if (!entry.folder || !file_write(arena, file_join(arena, entry.folder, META_FILE), data, err))
        return false;
    meta_read(arena, &entry);
    return entry.state == LIBRARY_COMPLETE && meta_write(arena, &entry, err);
}

static bool manifest(Arena *arena, Bytes data, Error *err)
{
    return manifest_read(arena, data, &(Manifest){0}, err);
}

bool fuzz_one(Arena *arena, Bytes data, Error *err)
{
    static const FuzzPart PARTS[] = {packed_recording, symbol_archive, kept_names,
                                     description,      two_recordings, manifest};
    return fuzz_choose(PARTS, COUNT_OF(PARTS), arena, data, err);
}
