#include "base/home.h"

#include "base/file.h"
#include "base/os/system.h"

const char *home_data_folder(Arena *arena)
{
    const char *chosen = os_setting("SONDE_HOME");
    return chosen ? chosen : os_usual_folder(arena, OS_FOLDER_DATA);
}

const char *home_cache_folder(Arena *arena)
{
    const char *chosen = os_setting("SONDE_HOME");
    return chosen ? file_join(arena, chosen, "cache") : os_usual_folder(arena, OS_FOLDER_CACHE);
}
