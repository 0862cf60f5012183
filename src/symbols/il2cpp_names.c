#include "symbols/il2cpp_names.h"

#include <ctype.h>

enum { HASH_DIGITS = 40, HASH_SIZE = 2 + HASH_DIGITS, MOST_TYPE_PARAMETERS = 17 };

static size_t count_digits(Bytes text)
{
    size_t len = 0;
    while (len < text.len && isdigit(text.ptr[len]))
        len++;
    return len;
}

/* Where "_", `letter` and a hash first stand. */
static size_t find_hash(Bytes name, uint8_t letter)
{
    for (size_t at = 0; at + HASH_SIZE <= name.len; at++) {
        if (name.ptr[at] != '_' || name.ptr[at + 1] != letter)
            continue;
        size_t end = at + 2;
        while (end < name.len && isxdigit(name.ptr[end]) && !islower(name.ptr[end]))
            end++;
        if (end - at == HASH_SIZE)
            return at;
    }
    return BYTES_NOT_FOUND;
}

/* The copies that IL2CPP makes for inlining have C++ linkage, and so parameters. */
static Bytes identifier_of(Bytes name)
{
    if (bytes_eat(&name, "_ZL") || bytes_eat(&name, "_Z")) {
        size_t digits = count_digits(name);
        int64_t len = 0;
        bytes_to_int(bytes_take(name, digits), &len);
        return bytes_slice(name, digits, (size_t)len);
    }
    size_t len = 0;
    while (len < name.len && (isalnum(name.ptr[len]) || name.ptr[len] == '_'))
        len++;
    return bytes_take(name, len);
}

bool il2cpp_parse(Bytes name, Il2cppSymbol *symbol)
{
    if (name.len <= HASH_SIZE)
        return false;
    name = identifier_of(name);
    size_t hash = find_hash(name, 'm');
    if (hash == BYTES_NOT_FOUND || hash == 0)
        return false;
    Bytes readable = bytes_take(name, hash);
    size_t arguments = bytes_find(readable, BYTES("_Tis"));
    *symbol = (Il2cppSymbol){.definition = bytes_take(name, hash + HASH_SIZE),
                             .stem = bytes_take(readable, arguments),
                             .arguments = bytes_skip(readable, arguments),
                             .variant = bytes_skip(name, hash + HASH_SIZE)};
    return true;
}

/* Punctuation is spelled as "U" and its code. Only these are read, since "GPU3D" is a name too. */
static void write_unescaped(Bytes text, Out *out)
{
    while (text.len > 0) {
        uint64_t code;
        bool is_escape = text.len >= 3 && text.ptr[0] == 'U' && !islower(text.ptr[2]) &&
                         bytes_to_hex(bytes_slice(text, 1, 2), &code) && code != 0 &&
                         strchr("<>[]|,$*&", (int)code);
        out_byte(out, is_escape ? (uint8_t)code : text.ptr[0]);
        text = bytes_skip(text, is_escape ? 3 : 1);
    }
}

/* Takes "_2" or "`2" from the start of `rest`, and appends "<T1,T2>". */
static void take_type_parameters(Bytes *rest, Out *out)
{
    Bytes digits = bytes_slice(*rest, 1, count_digits(bytes_skip(*rest, 1)));
    int64_t count;
    if (!bytes_to_int(digits, &count) || count < 1 || count > MOST_TYPE_PARAMETERS)
        return;
    *rest = bytes_skip(*rest, 1 + digits.len);
    for (int64_t i = 1; i <= count; i++) {
        out_text(out, i == 1 ? "<T" : ",T");
        if (count > 1)
            out_int(out, i);
    }
    out_byte(out, '>');
}

static void write_type(Bytes type, Out *out)
{
    size_t mark = bytes_find_last_byte(type, '_');
    Bytes rest = bytes_skip(type, mark);
    size_t digits = count_digits(bytes_skip(rest, 1));
    /* The compiler numbers its own types: "<Run>d__3", "<>c__DisplayClass5_1". */
    Bytes before = bytes_take(type, mark);
    bool is_numbered =
        bytes_ends_with(before, "_") ||
        bytes_starts_with(bytes_skip(before, bytes_find_last_byte(before, '_')), "_DisplayClass");
    bool ends_here = 1 + digits == rest.len || bytes_starts_with(bytes_skip(rest, 1 + digits), "U");
    if (digits == 0 || is_numbered || !ends_here) {
        write_unescaped(type, out);
        return;
    }
    write_unescaped(before, out);
    take_type_parameters(&rest, out);
    write_unescaped(rest, out);
}

static void write_argument(Bytes type, Out *out)
{
    static const char *const keywords[][2] = {{"RuntimeObject", "object"},
                                              {"String", "string"},
                                              {"Boolean", "bool"},
                                              {"Byte", "byte"},
                                              {"Char", "char"},
                                              {"Int16", "short"},
                                              {"Int32", "int"},
                                              {"Int64", "long"},
                                              {"UInt16", "ushort"},
                                              {"UInt32", "uint"},
                                              {"UInt64", "ulong"},
                                              {"Single", "float"},
                                              {"Double", "double"},
                                              {"Int32Enum", "enum"}};
    type = bytes_take(type, find_hash(type, 't'));
    if (bytes_ends_with(type, "_t"))
        type.len -= strlen("_t");
    /* One body serves every type. */
    if (bytes_contains(type, "Il2CppFullySharedGeneric"))
        type = BYTES("T");
    else if (bytes_contains(type, "Il2CppSharedGenericObject"))
        type = BYTES("object");
    Bytes element = bytes_take(type, bytes_find(type, BYTES("U5B")));
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        if (bytes_is(element, keywords[i][0])) {
            out_text(out, keywords[i][1]);
            type = bytes_skip(type, element.len);
        }
    }
    write_type(type, out);
}

static void write_ending(const Il2cppSymbol *symbol, Out *out)
{
    Bytes rest = symbol->arguments;
    for (char mark = '<'; bytes_eat(&rest, "_Tis"); mark = ',') {
        Bytes type = bytes_take(rest, bytes_find(rest, BYTES("_Tis")));
        rest = bytes_skip(rest, type.len);
        out_byte(out, (uint8_t)mark);
        write_argument(type, out);
    }
    out_text(out, symbol->arguments.len ? ">" : "");
    /* Shared and inlined copies are the method itself. A thunk calls it, and stays apart. */
    for (rest = symbol->variant; rest.len > 0;) {
        Bytes word = bytes_cut(&rest, '_');
        if (word.len > 0 && isupper(word.ptr[0]))
            out_printf(out, " [%.*s]", BYTES_ARG(word));
    }
}

static bool starts_method(Bytes text)
{
    static const char *const starts[] = {"get_", "set_",  "add_",   "remove_",   "op_",
                                         "U3C",  "_ctor", "_cctor", "Internal_", "System_"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (bytes_starts_with(text, starts[i]))
            return true;
    return false;
}

static bool is_acronym(Bytes word)
{
    for (size_t i = 0; i < word.len; i++)
        if (!isupper(word.ptr[i]))
            return false;
    return true;
}

/* The place of the underscore between the type and the method. It is the first that is not in a
 * name of the compiler's, before a number, or after a prefix as in "TMP_Text". */
static size_t find_split(Bytes stem)
{
    size_t at = bytes_starts_with(stem, "U3C") ? bytes_find(stem, BYTES("U3E")) : 1;
    size_t first = BYTES_NOT_FOUND;
    for (; at < stem.len; at++) {
        if (stem.ptr[at] != '_')
            continue;
        Bytes rest = bytes_skip(stem, at + 1);
        if (starts_method(rest))
            return at;
        if (rest.len == 0 || isdigit(rest.ptr[0]) || rest.ptr[0] == '_' || stem.ptr[at - 1] == '_')
            continue;
        if (!is_acronym(bytes_take(stem, at)) || bytes_ends_with(rest, "_Injected"))
            return at;
        first = at;
    }
    return first;
}

void il2cpp_write_name(const Il2cppSymbol *symbol, Out *out)
{
    size_t split = find_split(symbol->stem);
    write_type(bytes_take(symbol->stem, split), out);
    if (split != BYTES_NOT_FOUND) {
        Bytes method = bytes_skip(symbol->stem, split + 1);
        bool is_constructor = bytes_is(method, "_ctor") || bytes_is(method, "_cctor");
        out_text(out, is_constructor ? ".." : ".");
        write_unescaped(bytes_skip(method, is_constructor), out);
    }
    write_ending(symbol, out);
}

void il2cpp_write_known_name(const Il2cppSymbol *symbol, Bytes type, Bytes method, Out *out)
{
    while (type.len > 0) {
        size_t len = type.len;
        if (type.ptr[0] == '`')
            take_type_parameters(&type, out);
        if (type.len < len)
            continue;
        out_byte(out, type.ptr[0] == '/' || type.ptr[0] == '+' ? '.' : type.ptr[0]);
        type = bytes_skip(type, 1);
    }
    out_byte(out, '.');
    out_bytes(out, method);
    write_ending(symbol, out);
}

bool il2cpp_drop_type_hashes(Bytes name, Out *out)
{
    size_t hash = find_hash(name, 't');
    if (hash == BYTES_NOT_FOUND)
        return false;
    for (; hash != BYTES_NOT_FOUND; hash = find_hash(name, 't')) {
        out_bytes(out, bytes_take(name, hash));
        name = bytes_skip(name, hash + HASH_SIZE);
    }
    out_bytes(out, name);
    return true;
}
