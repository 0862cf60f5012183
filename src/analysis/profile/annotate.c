#include "analysis/profile/annotate.h"

#include "analysis/profile/filter.h"
#include "analysis/profile/report.h"
#include "codec/utf8.h"
#include "symbols/demangle.h"
#include "symbols/machine_code.h"
#include "symbols/source_files.h"

enum { LINES_AROUND = 4, INSTRUCTIONS_AROUND = 6, MOST_LINE_WIDTH = 400 };

/* The weight of one line or address. */
typedef struct {
    size_t annotation;
    /* What it lies in: a source file, or else a function's machine code, if that is to be had. */
    Bytes file;
    MachinePlace place;
    ListingRow row;
} Spot;

typedef VEC(Spot) Spots;

typedef struct {
    Arena *arena;
    const AnnotateRequest *request;
    Annotations *result;
    Spots lines, addresses;
    MachineCode *code;
    const char *code_failure;
    SourceFiles *sources;
    StrPool *paths;
    VEC(const SourceFile *) files; /* By id in `paths`. */
} Annotator;

static uint64_t key_of(const ProfileFunction *function)
{
    return intmap_pair(function->name.index, function->library.index);
}

/* Returns their places in the list, by key_of. */
static IntMap choose_functions(Annotator *annotator, const ProfileMeasure *measure)
{
    const AnnotateRequest *request = annotator->request;
    const Profile *profile = request->profile;
    const ReportKeys keys = {{REPORT_DSO, REPORT_SYMBOL}, 2};
    ReportRows rows = report_rows(annotator->arena, profile, measure, &keys, REPORT_BY_SELF);
    IntMap places = {0};
    for (size_t i = 0; i < rows.len; i++) {
        const ProfileFunction *function = &profile->functions.items[rows.items[i].function];
        if (!filter_names_function(profile, request->functions, function))
            continue;
        if (places.len == request->most) {
            annotator->result->left_out++;
            continue;
        }
        intmap_put(annotator->arena, &places, key_of(function), annotator->result->list.len);
        VEC_PUSH(annotator->arena, &annotator->result->list,
                 (Annotation){.measure = measure,
                              .name = profile_text(profile, function->name),
                              .library = profile_text(profile, function->library),
                              .self = rows.items[i].weight,
                              .total = rows.items[i].total_weight});
    }
    return places;
}

static void add_line(Annotator *annotator, const ProfileFunction *function, Spot spot)
{
    Bytes line = profile_text(annotator->request->profile, function->line);
    size_t colon = bytes_find_last_byte(line, ':');
    int64_t number;
    if (!bytes_to_int(bytes_skip(bytes_skip(line, colon), 1), &number) || number < 1)
        return;
    spot.file = bytes_take(line, colon);
    spot.row.position = (uint64_t)number;
    VEC_PUSH(annotator->arena, &annotator->lines, spot);
}

static void add_address(Annotator *annotator, const ProfileFunction *function, Spot spot)
{
    const Profile *profile = annotator->request->profile;
    if (!bytes_to_hex(profile_text(profile, function->address), &spot.row.position))
        return;
    spot.row.line = source_file_name(profile_text(profile, function->line));
    spot.place = annotator->code ? machine_code_locate(annotator->code, function->frame)
                                 : (MachinePlace){.problem = "several recordings are merged"};
    if (spot.place.function)
        spot.row.position = spot.place.address;
    VEC_PUSH(annotator->arena, &annotator->addresses, spot);
}

static void add_spots(Annotator *annotator, const ProfileMeasure *measure, const IntMap *places,
                      ReportKey key)
{
    const Profile *profile = annotator->request->profile;
    const ReportKeys keys = {{REPORT_DSO, REPORT_SYMBOL, key}, 3};
    ReportRows rows = report_rows(annotator->arena, profile, measure, &keys, REPORT_BY_SELF);
    for (size_t i = 0; i < rows.len; i++) {
        const ProfileFunction *function = &profile->functions.items[rows.items[i].function];
        const uint64_t *place = intmap_find(places, key_of(function));
        if (!place)
            continue;
        Spot spot = {.annotation = *place,
                     .row = {.self = rows.items[i].weight, .total = rows.items[i].total_weight}};
        (key == REPORT_LINE ? add_line : add_address)(annotator, function, spot);
    }
}

static uint64_t start_of(const Spot *spot)
{
    return spot->place.function ? spot->place.function->code.address : UINT64_MAX;
}

static int compare_listings(const Spot *a, const Spot *b)
{
    if (a->annotation != b->annotation)
        return COMPARE(a->annotation, b->annotation);
    if (start_of(a) != start_of(b))
        return COMPARE(start_of(a), start_of(b));
    return bytes_compare(a->file, b->file);
}

static int compare_spots(const void *left, const void *right)
{
    const Spot *a = left, *b = right;
    int order = compare_listings(a, b);
    return order ? order : COMPARE(a->row.position, b->row.position);
}

static bool has_weight(const ListingRow *row)
{
    return row->self != 0 || row->total != 0;
}

/* `all` has a row for each line or instruction, in order. A caller's address lies inside its call.
 */
static void list_around(Arena *arena, Listing *listing, ListingRow *all, size_t count,
                        const Spots *spots, size_t around)
{
    for (size_t i = 0, at = 0; i < spots->len; i++) {
        const ListingRow *own = &spots->items[i].row;
        while (at + 1 < count && all[at + 1].position <= own->position)
            at++;
        all[at].self = wrapping_add(all[at].self, own->self);
        all[at].total = wrapping_add(all[at].total, own->total);
        all[at].line = own->line;
    }
    for (size_t at = 0, next = 0; at < count; at++) {
        if (!has_weight(&all[at]))
            continue;
        if (at > next + around + (listing->rows.len > 0)) {
            next = at - around;
            all[next].follows_gap = listing->rows.len > 0;
        }
        for (; next < MIN_OF(count, at + around + 1); next++)
            VEC_PUSH(arena, &listing->rows, all[next]);
    }
}

static void list_bare(Arena *arena, Listing *listing, const Spots *spots, const char *what,
                      const char *problem)
{
    listing->note = arena_printf(arena, "No %s: %s.", what, problem);
    for (size_t i = 0; i < spots->len; i++)
        VEC_PUSH(arena, &listing->rows, spots->items[i].row);
}

static const SourceFile *read_source(Annotator *annotator, Bytes path, Error *err)
{
    StrId id = strpool_intern(annotator->paths, path);
    VEC_EXTEND_TO(annotator->arena, &annotator->files, id.index + 1);
    const SourceFile **file = &annotator->files.items[id.index];
    if (!*file) {
        *file = source_files_read(annotator->sources, path, err);
        annotator->result->files_read += *file != NULL;
    }
    return *file;
}

static void list_source(Annotator *annotator, const Spots *spots)
{
    Arena *arena = annotator->arena;
    const AnnotateRequest *request = annotator->request;
    Listing listing = {.title = arena_cstring(arena, spots->items[0].file)};
    Error err;
    const SourceFile *file = read_source(annotator, spots->items[0].file, &err);
    if (!file) {
        list_bare(arena, &listing, spots, "source text", err.message);
    } else if (VEC_LAST(spots).row.position > file->lines.len) {
        list_bare(arena, &listing, spots, "source text",
                  arena_printf(arena, "%s is shorter than the file that was built", file->path));
    } else {
        Arena *scratch = arena_new(arena);
        ListingRow *all = ARENA_ARRAY(scratch, ListingRow, file->lines.len);
        for (size_t i = 0; i < file->lines.len; i++)
            all[i] = (ListingRow){.position = i + 1,
                                  .text = utf8_take_width(file->lines.items[i], MOST_LINE_WIDTH)};
        list_around(arena, &listing, all, file->lines.len, spots, LINES_AROUND);
        arena_free(scratch);
        listing.title = file->path;
        int64_t recorded = request->model ? origin_of(request->model, request->symbols).written : 0;
        if (recorded != 0 && file->modified > recorded)
            listing.note = "This file is newer than the recording, so its lines may have moved.";
    }
    VEC_PUSH(arena, &annotator->result->list.items[spots->items[0].annotation].sources, listing);
}

static void list_code(Annotator *annotator, const Spots *spots)
{
    Arena *arena = annotator->arena;
    Annotation *annotation = &annotator->result->list.items[spots->items[0].annotation];
    const MachineFunction *function = spots->items[0].place.function;
    size_t count = function ? function->code.instructions.len : 0;
    Listing listing = {.title = count ? "Instructions" : "Addresses"};
    if (count == 0) {
        list_bare(arena, &listing, spots, "instructions",
                  !function                 ? spots->items[0].place.problem
                  : annotator->code_failure ? annotator->code_failure
                                            : "this machine's code is not read");
    } else {
        Arena *scratch = arena_new(arena);
        ListingRow *all = ARENA_ARRAY(scratch, ListingRow, count);
        for (size_t i = 0; i < count; i++)
            all[i] = (ListingRow){.position = function->code.instructions.items[i].address,
                                  .text = function->code.instructions.items[i].text};
        list_around(arena, &listing, all, count, spots, INSTRUCTIONS_AROUND);
        Bytes name = demangle(demangler_new(scratch), function->name);
        listing.title = arena_printf(arena, "Instructions of %.*s", BYTES_ARG(name));
        arena_free(scratch);
    }
    VEC_PUSH(arena, &annotation->code, listing);
}

static double weigh(const Listing *listing)
{
    double weight = 0;
    for (size_t i = 0; i < listing->rows.len; i++)
        weight += (double)listing->rows.items[i].total;
    return weight;
}

static int compare_by_weight(const void *left, const void *right)
{
    const Listing *a = left, *b = right;
    return weigh(a) != weigh(b) ? COMPARE(weigh(b), weigh(a)) : strcmp(a->title, b->title);
}

static void list_each(Annotator *annotator, Spots *spots, void (*list)(Annotator *, const Spots *))
{
    VEC_SORT(spots, compare_spots);
    for (size_t first = 0, end = 0; first < spots->len; first = end) {
        while (end < spots->len && compare_listings(&spots->items[first], &spots->items[end]) == 0)
            end++;
        list(annotator, &(Spots){.items = spots->items + first, .len = end - first});
    }
}

const Annotations *annotate(Arena *arena, const AnnotateRequest *request, Error *err)
{
    const Profile *profile = request->profile;
    Annotator annotator = {.arena = arena,
                           .request = request,
                           .result = ARENA_NEW(arena, Annotations),
                           .sources = source_files_new(arena, request->sources, err),
                           .paths = strpool_new(arena)};
    annotator.result->profile = profile;
    if (!annotator.sources ||
        (request->model &&
         !(annotator.code = machine_code_new(arena, request->model, request->symbols, err))))
        return NULL;
    for (size_t i = 0; i < profile->measures.len; i++) {
        const ProfileMeasure *measure = &profile->measures.items[i];
        IntMap places = choose_functions(&annotator, measure);
        add_spots(&annotator, measure, &places, REPORT_LINE);
        add_spots(&annotator, measure, &places, REPORT_ADDRESS);
    }
    if (annotator.result->list.len == 0) {
        filter_explain_empty(profile, &(ProfileOptions){.symbols = request->functions}, err);
        return NULL;
    }
    Error failure;
    if (annotator.code && !machine_code_disassemble(annotator.code, &failure))
        annotator.code_failure = arena_cstring(arena, bytes_of(failure.message));
    list_each(&annotator, &annotator.lines, list_source);
    list_each(&annotator, &annotator.addresses, list_code);
    for (size_t i = 0; i < annotator.result->list.len; i++) {
        VEC_SORT(&annotator.result->list.items[i].sources, compare_by_weight);
        VEC_SORT(&annotator.result->list.items[i].code, compare_by_weight);
    }
    return annotator.result;
}
