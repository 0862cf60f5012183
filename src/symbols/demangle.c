#include "symbols/demangle.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/os/system.h"
#include "symbols/demangle_rust.h"
#include "symbols/il2cpp_names.h"

struct Demangler {
    Out *result, *terminated;
    OsCxxDemangle cxx;
    bool looked_for_cxx;
    char *cxx_result; /* From malloc. */
};

static void release(void *demangler)
{
    free(((Demangler *)demangler)->cxx_result);
}

Demangler *demangler_new(Arena *arena)
{
    Demangler *demangler = ARENA_NEW(arena, Demangler);
    demangler->result = out_to_memory(arena);
    demangler->terminated = out_to_memory(arena);
    arena_on_free(arena, release, demangler);
    return demangler;
}

/* A name can refer back to its own parts, so a short one can stand for terabytes, and the
 * runtime would spell them all out. How often each part is used bounds the growth. */
static bool may_explode(Bytes name)
{
    enum { PARTS = 37 * 37 };
    const double most_growth = 1e7;
    uint16_t uses[PARTS] = {0};
    double growth = 1;
    for (size_t at = 0; at < name.len; at++) {
        if (name.ptr[at] != 'S')
            continue;
        size_t part = 0, end = at + 1;
        for (; end < MIN_OF(name.len, at + 3); end++) {
            int digit = name.ptr[end];
            if (!isdigit(digit) && !isupper(digit))
                break;
            part = part * 37 + (size_t)(isdigit(digit) ? digit - '0' : digit - 'A' + 10) + 1;
        }
        if (end < name.len && name.ptr[end] == '_' && ++uses[part] > 1)
            growth *= (double)uses[part] / (uses[part] - 1);
        if (growth > most_growth)
            return true;
    }
    return false;
}

static bool demangle_cxx(Demangler *demangler, Bytes name)
{
    enum { MAX_LENGTH = 16 * 1024 };
    if (!bytes_starts_with(name, "_Z") || name.len > MAX_LENGTH || may_explode(name))
        return false;
    if (!demangler->looked_for_cxx)
        demangler->cxx = os_find_cxx_demangler();
    demangler->looked_for_cxx = true;
    if (!demangler->cxx)
        return false;
    demangler->terminated->len = 0;
    out_bytes(demangler->terminated, name);
    int status;
    free(demangler->cxx_result);
    demangler->cxx_result = NULL;
    demangler->cxx_result = demangler->cxx(out_cstring(demangler->terminated), NULL, NULL, &status);
    if (demangler->cxx_result &&
        !il2cpp_drop_type_hashes(bytes_of(demangler->cxx_result), demangler->result))
        out_text(demangler->result, demangler->cxx_result);
    return demangler->cxx_result != NULL;
}

static bool demangle_il2cpp(Bytes name, Out *out)
{
    Il2cppSymbol symbol;
    if (!il2cpp_parse(name, &symbol))
        return !bytes_starts_with(name, "_Z") && il2cpp_drop_type_hashes(name, out);
    il2cpp_write_name(&symbol, out);
    return true;
}

/* ThinLTO ends the name of a static function that it exports with "$" and a module's hash. */
static Bytes without_module_hash(Bytes name)
{
    enum { HASH_DIGITS = 32 };
    size_t mark = bytes_find_last_byte(name, '$');
    if (mark == BYTES_NOT_FOUND || name.len - mark != 1 + HASH_DIGITS)
        return name;
    for (size_t i = mark + 1; i < name.len; i++)
        if (!isxdigit(name.ptr[i]))
            return name;
    return bytes_take(name, mark);
}

Bytes demangle(Demangler *demangler, Bytes name)
{
    Out *result = demangler->result;
    result->len = 0;
    /* Android's dynamic linker marks the copies of library functions that it carries. */
    Bytes rest = name;
    bool in_linker = bytes_eat(&rest, "__dl_");
    if (in_linker)
        out_text(result, "[linker]");
    if (bytes_starts_with(rest, "__Z") || bytes_starts_with(rest, "__R"))
        rest = bytes_skip(rest, 1);                               /* As Mach-O spells them. */
    Bytes mangled = bytes_take(rest, bytes_find_byte(rest, '@')); /* Before "@plt" or a version. */

    if (demangle_rust_legacy(mangled, result) || demangle_rust_v0(mangled, result) ||
        demangle_il2cpp(mangled, result) || demangle_cxx(demangler, without_module_hash(mangled)))
        out_bytes(result, bytes_skip(rest, mangled.len));
    else if (in_linker)
        out_bytes(result, rest);
    else
        return name;
    return out_contents(result);
}
