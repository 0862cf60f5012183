#include "base/dynlib.h"

#include <dlfcn.h>

bool dynlib_load(const char *library, const char *const *names, void *table, Error *err)
{
    void *handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
    if (!handle) {
        error_set(err, ERROR_UNSUPPORTED, "cannot load %s", dlerror());
        return error_hint(err, "Install the package that has %s.", library);
    }
    for (size_t i = 0; names[i]; i++) {
        void *function = dlsym(handle, names[i]);
        if (!function)
            return error_set(err, ERROR_UNSUPPORTED, "%s is too old: it lacks %s", library,
                             names[i]);
        memcpy((void **)table + i, &function, sizeof function);
    }
    return true;
}
