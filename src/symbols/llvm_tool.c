#include "symbols/llvm_tool.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/os/types.h"
#include "base/path.h"
#include "base/subprocess.h"

enum { OLDEST_LLVM = 11, NEWEST_LLVM = 30 };

const char *llvm_tool_find(Arena *arena, const char *name, Error *err)
{
    const char *symbolizer = getenv("SONDE_SYMBOLIZER");
    if (symbolizer && *symbolizer) {
        if (strcmp(name, "llvm-symbolizer") == 0)
            return symbolizer;
        const char *beside = file_join(arena, file_parent(arena, symbolizer),
                                       arena_printf(arena, "%s" OS_PROGRAM_ENDING, name));
        if (!path_is_one_name(symbolizer) && file_exists(beside))
            return beside;
    }
    const char *program = subprocess_find(arena, name);
    for (int version = NEWEST_LLVM; !program && version >= OLDEST_LLVM; version--)
        program = subprocess_find(arena, arena_printf(arena, "%s-%d", name, version));
    if (!program) {
        error_set(err, ERROR_NOT_FOUND, "%s was not found", name);
        error_hint(err, "Install the package llvm, or set SONDE_SYMBOLIZER to the "
                        "llvm-symbolizer of the Android NDK.");
    }
    return program;
}
