#include "symbols/source_lines.h"

#include "base/clock.h"
#include "base/subprocess.h"
#include "model/schema_profile.h"

enum { MAX_INLINE_DEPTH = 256 };

#define SYMBOLIZER_TIMEOUT (30 * NS_PER_MINUTE)

/* On Windows it may end in CR LF. */
static Bytes cut_line(Bytes *output)
{
    Bytes line = bytes_cut(output, '\n');
    return bytes_take(line, line.len - bytes_ends_with(line, "\r"));
}

/* A function's name is followed by indented lines such as "Line: 12". */
static SymbolRow read_level(const LineFinder *finder, Bytes name, Bytes *output)
{
    SourcePlace place = {0};
    int64_t first_line = 0;
    while (bytes_starts_with(*output, "  ")) {
        Bytes field = cut_line(output);
        if (bytes_eat(&field, "  Filename: "))
            place.file = field;
        else if (bytes_eat(&field, "  Line: "))
            bytes_to_int(field, &place.line);
        else if (bytes_eat(&field, "  Function start line: "))
            bytes_to_int(field, &first_line);
    }
    il2cpp_lines_translate(finder->il2cpp, name, first_line, &place);
    SymbolRow row = stack_profile_symbol_blank();
    row.name = bytes_is(name, "??") ? NO_STR : model_intern(finder->model, name);
    if (place.file.len > 0 && !bytes_is(place.file, "??")) {
        row.source_file = model_intern(finder->model, place.file);
        row.line_number = place.line > 0 ? place.line : CELL_NULL;
    }
    return row;
}

/* One answer has a level for each function, innermost first, then an empty line. */
static void read_answer(const LineFinder *finder, Bytes *output, RowId frame)
{
    Model *model = finder->model;
    SymbolRow rows[MAX_INLINE_DEPTH];
    size_t count = 0;
    for (Bytes name; (name = cut_line(output)).len > 0;)
        rows[count < MAX_INLINE_DEPTH ? count++ : count - 1] = read_level(finder, name, output);
    if (count == 0 || (count == 1 && rows[0].line_number == CELL_NULL) ||
        stack_profile_frame_symbol_set_id(model, frame) != NO_ROW)
        return;

    /* The outermost function keeps its name, so that asking for lines regroups nothing. */
    StrId own_name = stack_profile_frame_name(model, frame);
    if (model_text(model, own_name).len > 0)
        rows[count - 1].name = own_name;
    else if (rows[count - 1].name.index != 0)
        stack_profile_frame_set_name(model, frame, rows[count - 1].name);
    else
        return;
    RowId set = stack_profile_symbol_row_count(model);
    for (size_t i = 0; i < count; i++) {
        rows[i].symbol_set_id = set;
        rows[i].inlined = i + 1 < count;
        rows[i].name = rows[i].name.index ? rows[i].name : model_intern(model, BYTES("[inlined]"));
        stack_profile_symbol_append(model, &rows[i]);
    }
    stack_profile_frame_set_symbol_set_id(model, frame, set);
}

static Subprocess *start(Arena *arena, const char *program, const SymbolFile *file,
                         const SiteList *sites, Error *err)
{
    Out *addresses = out_to_memory(arena);
    for (size_t i = 0; i < sites->len; i++)
        out_printf(addresses, "0x%llx\n", (unsigned long long)sites->items[i].address);
    const char *argv[] = {program,
                          arena_printf(arena, "--obj=%s", file->path),
                          "--inlining",
                          "--no-demangle",
                          "--output-style=LLVM",
                          "--verbose",
                          file->binary->machine == MACHINE_X86_64 ? "--default-arch=x86_64"
                                                                  : "--default-arch=arm64",
                          NULL};
    /* With that variable set, it would fetch files from the network. */
    SubprocessSpec spec = {
        .argv = argv, .input = out_contents(addresses), .withheld = "DEBUGINFOD_URLS"};
    return subprocess_start(arena, &spec, err);
}

bool source_lines_add(const LineFinder *finder, const SymbolFile *file, const SiteList *sites,
                      Error *err)
{
    const char *program = finder->program;
    Monitor *monitor = finder->monitor;
    Arena *scratch = arena_new(finder->model->arena);
    Subprocess *process = start(scratch, program, file, sites, err);
    bool ok = process && subprocess_wait(process, SYMBOLIZER_TIMEOUT, monitor, err);
    if (ok && process->status != 0) {
        Bytes errors = out_contents(process->errors), complaint = bytes_cut(&errors, '\n');
        monitor_warn(monitor, "no source lines from %s: %s failed: %.*s", file->name, program,
                     BYTES_ARG(complaint));
    } else if (ok) {
        Bytes output = out_contents(process->output);
        for (size_t i = 0; i < sites->len; i++)
            read_answer(finder, &output, sites->items[i].frame);
    }
    arena_free(scratch);
    return ok || error_wrap(err, "reading source lines from %s", file->name);
}
