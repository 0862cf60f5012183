#include "cli/options/page_options.h"

#include "analysis/profile/flame.h"
#include "base/path.h"

const Option page_options[] = {
    {"output", 'o', OPTION_OUTPUT, "FILE.html", "Also write one self-contained page to share"},
    {0},
};

bool page_options_read(const Invocation *call, const char **path, Error *err)
{
    FlameFormat format;
    *path = option_text(call, "output", NULL);
    if (!*path || (flame_format_of(*path, &format) && format == FLAME_HTML))
        return true;
    error_set(err, ERROR_USAGE, "-o writes a page: name it FILE.html");
    return error_hint(err, "For Markdown, use --format markdown > FILE.md.");
}

const char *page_name_of(Arena *arena, const char *recording)
{
    return arena_cstring(arena, path_last_name(recording));
}
