#include "base/dynlib.h"

#include "base/os/system.h"

bool dynlib_load(const char *library, const char *const *names, void *table, Error *err)
{
    void *handle = os_load_library(library, err);
    if (!handle)
        return false;
    for (size_t i = 0; names[i]; i++) {
        void *function = os_find_function(handle, names[i]);
        if (!function)
            return error_set(err, ERROR_UNSUPPORTED, "%s is too old: it lacks %s", library,
                             names[i]);
        memcpy((void **)table + i, &function, sizeof function);
    }
    return true;
}
