/* /proc/PID/smaps: a line for each mapping, then its sizes. */
#include "codec/lines.h"
#include "import/text/dump_lines.h"
#include "import/text/scan.h"
#include "model/notes.h"
#include "model/stated_figures.h"

typedef struct {
    StatedFigures figures;
    Out *path;
    uint64_t last_start;
    bool awaits_end;
    bool has_flags; /* Since Linux 3.8, they end each mapping. */
} Reader;

/* "START-END PERMISSIONS OFFSET DEVICE INODE PATH" */
static bool parse_mapping(Bytes line, uint64_t *start, Bytes *path)
{
    uint64_t end;
    Bytes range = bytes_cut_word(&line);
    if (!bytes_to_hex(bytes_cut(&range, '-'), start) || !bytes_to_hex(range, &end) ||
        bytes_cut_word(&line).len != strlen("rw-p"))
        return false;
    for (int skipped = 0; skipped < 3; skipped++)
        bytes_cut_word(&line);
    *path = bytes_trim(line);
    return true;
}

static void read_line(void *context, Bytes line)
{
    Reader *reader = context;
    uint64_t start;
    Bytes path;
    int64_t kib;
    if (parse_mapping(line, &start, &path)) {
        if (start < reader->last_start)
            notes_warn(reader->figures.model,
                       "the file has the mappings of several processes or moments, added together");
        reader->last_start = start;
        reader->path->len = 0;
        out_bytes(reader->path, path);
        reader->awaits_end = true;
    } else if (bytes_eat(&line, "Pss:") && bytes_ends_with(line, "kB") &&
               dump_lines_number(line, &kib)) {
        stated_figures_add_mapping(&reader->figures, NO_ROW, out_contents(reader->path), "PSS",
                                   (double)kib);
        reader->awaits_end = reader->has_flags;
    } else if (bytes_starts_with(line, "VmFlags:")) {
        reader->has_flags = true;
        reader->awaits_end = false;
    }
}

static bool is_telltale(Bytes line)
{
    return bytes_starts_with(line, "Pss:") && bytes_ends_with(line, " kB");
}

static bool read_smaps(Import *import, Error *err)
{
    Reader reader = {.figures = {.arena = import->scratch, .model = import->model},
                     .path = out_to_memory(import->scratch)};
    if (!dump_lines_read(import, is_telltale, read_line, &reader, err))
        return false;
    if (reader.awaits_end)
        notes_warn_cut_short(import->model, "the file is truncated, so some mappings are missing");
    return true;
}

static Match judge_smaps(Bytes head)
{
    uint64_t start;
    Bytes path;
    bool has_mapping = false;
    for (head = bytes_take(head, DUMP_OPENING_SIZE); head.len;) {
        Bytes line = bytes_trim(lines_cut(&head));
        if (has_mapping && bytes_starts_with(line, "Pss:"))
            return MATCH_LIKELY;
        has_mapping |= parse_mapping(line, &start, &path);
    }
    return MATCH_NONE;
}

static Match match_smaps(Bytes head)
{
    return scan_match(head, judge_smaps);
}

const Format smaps_format = {
    .name = "smaps",
    .title = "smaps",
    .match = match_smaps,
    .read = read_smaps,
    .is_report = true,
    .is_telltale = is_telltale,
};
