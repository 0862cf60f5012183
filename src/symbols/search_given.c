/* Looks for a library among the files of --symdir and --symfs. */
#include "symbols/search.h"

#include "base/path.h"

/* A library's name without what Unity, Gradle and objcopy add for its symbol file. */
static Bytes stem_of(Bytes name)
{
    static const char *const endings[] = {".debug", ".dbg", ".sym", ".so", ".dbg", ".sym"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (bytes_ends_with(name, endings[i]))
            name.len -= strlen(endings[i]);
    return name;
}

static bool fits_machine(const Search *search, Machine machine)
{
    if (search->machine != MACHINE_UNKNOWN)
        return machine == search->machine;
    return !search->is_64_bit || (machine != MACHINE_ARM && machine != MACHINE_X86);
}

static void accept_indexed(Search *search, const IndexedFile *file)
{
    search_accept(search, file_index_open(&search->finder->index, search->arena, file));
    search->found.is_from_user = search->found.files.len > 0;
}

static void warn_of_name_match(const Search *search, const char *file)
{
    monitor_warn(search->finder->index.monitor,
                 "%.*s was matched to %s by name alone, for want of a build id; if that is "
                 "another build, the names are wrong",
                 BYTES_ARG(search->name), file);
}

void search_index_by_id(Search *search)
{
    const FileIndex *index = &search->finder->index;
    for (size_t i = 0; i < index->files.len && search_wants_more(search); i++)
        if (build_id_matches(index->files.items[i].build_id, search->build_id))
            accept_indexed(search, &index->files.items[i]);
}

void search_index_by_name(Search *search)
{
    const FileIndex *index = &search->finder->index;
    VEC(const IndexedFile *) fitting = {0};
    for (size_t i = 0; i < index->files.len; i++) {
        const IndexedFile *file = &index->files.items[i];
        if (!bytes_equal(stem_of(path_last_name(file->name)), stem_of(search->name)) ||
            !fits_machine(search, file->machine))
            continue;
        if (search->build_id.len > 0 && file->build_id.len > 0) {
            Binary *header = ARENA_NEW(search->arena, Binary);
            header->build_id = file->build_id;
            search->refused = (SymbolFile){header, file->name};
        } else if (fitting.len > 0 && (fitting.items[0]->machine != file->machine ||
                                       !bytes_equal(fitting.items[0]->build_id, file->build_id))) {
            monitor_warn(index->monitor,
                         "%.*s has no build id to choose between %s and %s; give --symdir only "
                         "the right one",
                         BYTES_ARG(search->name), fitting.items[0]->name, file->name);
            return;
        } else {
            VEC_PUSH(search->arena, &fitting, file);
        }
    }
    for (size_t i = 0; i < fitting.len && search_wants_more(search); i++)
        accept_indexed(search, fitting.items[i]);
    if (search->found.files.len > 0)
        warn_of_name_match(search, search->found.files.items[0].name);
}

static void search_user_path(Search *search, const char *path)
{
    size_t known = search->found.files.len;
    SymbolFile other = search_try_path(search, path);
    if (other.binary && known == 0 && fits_machine(search, other.binary->machine)) {
        if (search->build_id.len > 0 && other.binary->build_id.len > 0) {
            search->refused = other;
        } else {
            search->found.is_matched_by_id = false;
            search_accept(search, other);
            warn_of_name_match(search, other.name);
        }
    }
    search->found.is_from_user |= search->found.files.len > known;
}

static void search_symfs(Search *search, const char *symfs)
{
    Bytes own_name = bytes_basename(bytes_of(search->path));
    search_user_path(search, arena_printf(search->arena, "%s/%s", symfs, search->path));
    if (search->found.files.len == 0)
        search_user_path(search,
                         arena_printf(search->arena, "%s/%.*s", symfs, BYTES_ARG(own_name)));
}

/* The recording names only the APK, so the offset must say which library it was. Installing
 * renames an APK, so a lone one is taken whatever it is called. */
static void search_apks(Search *search)
{
    const FileIndex *index = &search->finder->index;
    Bytes chosen = {0};
    bool has_rival = false;
    for (size_t i = 0; i < index->files.len; i++) {
        Bytes apk = bytes_of(index->files.items[i].name);
        apk = bytes_take(apk, bytes_find(apk, BYTES("!/")));
        if (!bytes_ends_with(apk, ".apk"))
            continue;
        bool is_namesake =
            bytes_equal(path_last_name(arena_cstring(search->arena, apk)), search->name);
        has_rival = !is_namesake && (has_rival || (chosen.len > 0 && !bytes_equal(apk, chosen)));
        chosen = apk;
        if (is_namesake)
            break;
    }
    if (chosen.len > 0 && !has_rival)
        search_user_path(search, arena_cstring(search->arena, chosen));
}

void search_user_files(Search *search)
{
    search_index_by_id(search);
    if (search->finder->options->symfs && search_wants_more(search))
        search_symfs(search, search->finder->options->symfs);
    bool is_apk = bytes_ends_with(search->name, ".apk");
    if (is_apk && search->found.files.len == 0)
        search_apks(search);
    if (search->found.files.len > 0 && !search->found.is_matched_by_id)
        search_index_by_id(search); /* The debug file of what was just found. */
}
