#include "symbols/source_lines.h"

#include "base/clock.h"
#include "base/subprocess.h"
#include "model/schema_profile.h"

enum { OLDEST_LLVM = 11, NEWEST_LLVM = 30, MAX_INLINE_DEPTH = 256 };

#define SYMBOLIZER_TIMEOUT (30 * NS_PER_MINUTE)

const char *source_lines_find_program(Arena *arena, Error *err)
{
    const char *program = getenv("SONDE_SYMBOLIZER");
    if (!program || !*program)
        program = subprocess_find(arena, "llvm-symbolizer");
    for (int version = NEWEST_LLVM; !program && version >= OLDEST_LLVM; version--)
        program = subprocess_find(arena, arena_printf(arena, "llvm-symbolizer-%d", version));
    if (!program) {
        error_set(err, ERROR_NOT_FOUND, "source lines need llvm-symbolizer");
        error_hint(err, "Install the package llvm, or set SONDE_SYMBOLIZER to the one in "
                        "the Android NDK.");
    }
    return program;
}

/* "FILE:LINE:COLUMN". The file's name may have colons too. */
static void read_location(Model *model, Bytes text, SymbolRow *row)
{
    text = bytes_take(text, bytes_find_last_byte(text, ':'));
    size_t colon = bytes_find_last_byte(text, ':');
    int64_t line;
    if (colon == BYTES_NOT_FOUND || bytes_starts_with(text, "??"))
        return;
    row->source_file = model_intern(model, bytes_take(text, colon));
    if (bytes_to_int(bytes_skip(text, colon + 1), &line) && line > 0)
        row->line_number = line;
}

/* One answer is a function and a location for each level, innermost first, then an empty line. */
static void read_answer(Model *model, Bytes *output, RowId frame)
{
    SymbolRow rows[MAX_INLINE_DEPTH];
    size_t count = 0;
    for (Bytes name; (name = bytes_cut(output, '\n')).len > 0;) {
        SymbolRow *row = &rows[count < MAX_INLINE_DEPTH ? count++ : count - 1];
        *row = stack_profile_symbol_blank();
        row->name = bytes_is(name, "??") ? NO_STR : model_intern(model, name);
        read_location(model, bytes_cut(output, '\n'), row);
    }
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
    /* With DEBUGINFOD_URLS set, it would fetch files from the network. */
    const char *argv[] = {"env",
                          "DEBUGINFOD_URLS=",
                          program,
                          arena_printf(arena, "--obj=%s", file->path),
                          "--inlining",
                          "--no-demangle",
                          "--output-style=LLVM",
                          file->binary->machine == MACHINE_X86_64 ? "--default-arch=x86_64"
                                                                  : "--default-arch=arm64",
                          NULL};
    return subprocess_start(arena, &(SubprocessSpec){argv, out_contents(addresses)}, err);
}

bool source_lines_add(Model *model, const char *program, const SymbolFile *file,
                      const SiteList *sites, Monitor *monitor, Error *err)
{
    Arena *scratch = arena_new(model->arena);
    Subprocess *process = start(scratch, program, file, sites, err);
    bool ok = process && subprocess_wait(process, SYMBOLIZER_TIMEOUT, monitor, err);
    if (ok && process->status != 0) {
        Bytes errors = out_contents(process->errors), complaint = bytes_cut(&errors, '\n');
        monitor_warn(monitor, "no source lines from %s: %s failed: %.*s", file->name, program,
                     BYTES_ARG(complaint));
    } else if (ok) {
        Bytes output = out_contents(process->output);
        for (size_t i = 0; i < sites->len; i++)
            read_answer(model, &output, sites->items[i].frame);
    }
    arena_free(scratch);
    return ok || error_wrap(err, "reading source lines from %s", file->name);
}
