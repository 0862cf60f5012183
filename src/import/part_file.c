#include "import/part_file.h"

#include "import/detect.h"
#include "library/library.h"

bool part_file_open(Arena *arena, const char *name, Input *input, Monitor *monitor, Error *err)
{
    ResolvedPart found = library_resolve_part(arena, name, err);
    if (!found.path || !input_open(arena, found.path, input, err))
        return false;
    PartRequest part = {.name = found.part, .owner = found.owner};
    if (part.name && !detect_take_part(arena, input, part, monitor, err))
        return error_wrap(err, "reading %s", found.owner);
    if (input->damage)
        monitor_warn(monitor, "%s", input->damage);
    return true;
}

bool part_file_open_recording(Arena *arena, const char *name, Input *input, Error *err)
{
    ResolvedPart found = library_resolve_part(arena, name, err);
    PartRequest part = {.name = found.part, .owner = found.owner, .several = SEVERAL_STORED};
    return found.path && input_open(arena, found.path, input, err) &&
           detect_take_part(arena, input, part, NULL, err);
}
