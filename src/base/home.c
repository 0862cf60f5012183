#include "base/home.h"

#include "base/file.h"

#ifdef __APPLE__
#define DATA_BELOW_HOME "Library/Application Support/sonde"
#define CACHE_BELOW_HOME "Library/Caches/sonde"
#else
#define DATA_BELOW_HOME ".local/share/sonde"
#define CACHE_BELOW_HOME ".cache/sonde"
#endif

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const char *usual_place(Arena *arena, const char *xdg_variable, const char *below_home)
{
    const char *xdg = variable(xdg_variable);
    if (xdg)
        return file_join(arena, xdg, "sonde");
    const char *home = variable("HOME");
    return home ? file_join(arena, home, below_home) : NULL;
}

const char *home_data_folder(Arena *arena)
{
    const char *chosen = variable("SONDE_HOME");
    return chosen ? chosen : usual_place(arena, "XDG_DATA_HOME", DATA_BELOW_HOME);
}

const char *home_cache_folder(Arena *arena)
{
    const char *chosen = variable("SONDE_HOME");
    return chosen ? file_join(arena, chosen, "cache")
                  : usual_place(arena, "XDG_CACHE_HOME", CACHE_BELOW_HOME);
}
