#include "analysis/facts/stable_names.h"

#include <ctype.h>

#include "symbols/il2cpp_names.h"

enum { SHORTEST_HASH = 6, SHORTEST_ADDRESS = 8 };

static size_t count_while(Bytes text, int (*fits)(int))
{
    size_t len = 0;
    while (len < text.len && fits(text.ptr[len]))
        len++;
    return len;
}

static int is_in_package(int c)
{
    return isalnum(c) || c == '.' || c == '_';
}

static int is_in_base64(int c)
{
    return isalnum(c) || c == '-' || c == '_' || c == '=';
}

/* Writes "/data/app/~~RANDOM/PACKAGE-RANDOM" as "/data/app/PACKAGE". */
static bool take_install_path(Bytes *rest, Out *out)
{
    Bytes path = *rest;
    if (!bytes_eat(&path, "/data/app/"))
        return false;
    out_text(out, "/data/app/");
    if (bytes_eat(&path, "~~")) {
        path = bytes_skip(path, count_while(path, is_in_base64));
        bytes_eat(&path, "/");
    }
    size_t len = count_while(path, is_in_package);
    out_bytes(out, bytes_take(path, len));
    path = bytes_skip(path, len);
    *rest = bytes_starts_with(path, "-") ? bytes_skip(path, count_while(path, is_in_base64)) : path;
    return true;
}

/* Digits, perhaps with a unit of time; or a hash or address: hex digits with at least one decimal
 * among them. */
static bool is_number(Bytes word, size_t shortest_hash)
{
    if (word.len > 2 &&
        (bytes_ends_with(word, "ms") || bytes_ends_with(word, "us") || bytes_ends_with(word, "ns")))
        word.len -= 2;
    bool is_hex = bytes_eat(&word, "0x");
    size_t decimals = 0;
    for (size_t i = 0; i < word.len; i++) {
        if (!isxdigit(word.ptr[i]))
            return false;
        decimals += isdigit(word.ptr[i]) != 0;
    }
    return is_hex || decimals == word.len || (decimals > 0 && word.len >= shortest_hash);
}

/* As in "binder:1234_A" and "Worker-3f". */
static bool is_thread_counter(Bytes before, Bytes word)
{
    bool is_short_hex = word.len <= 2 && count_while(word, isxdigit) == word.len;
    return before.len && (is_number(word, 1) || (is_short_hex && bytes_ends_with(before, "#_")));
}

static Bytes without_numbers(Bytes name, Out *out, bool is_thread)
{
    out->len = 0;
    for (Bytes rest = name; rest.len;) {
        if (rest.ptr[0] == '/' && take_install_path(&rest, out))
            continue;
        size_t len = count_while(rest, isalnum);
        Bytes word = bytes_take(rest, MAX_OF(len, 1)), before = out_contents(out);
        rest = bytes_skip(rest, word.len);
        if (bytes_is(word, " ") && bytes_ends_with(before, " "))
            continue; /* Numbers are padded to a width. */
        if (!len || !(is_number(word, SHORTEST_HASH) ||
                      (is_thread && !rest.len && is_thread_counter(before, word))))
            out_bytes(out, word);
        else if (bytes_ends_with(before, "#.")) /* A fraction. */
            out->len--;
        else if (!bytes_ends_with(before, "#"))
            out_byte(out, '#');
    }
    return out_contents(out);
}

Bytes stable_slice_name(Bytes name, Out *buffer)
{
    return without_numbers(name, buffer, false);
}

/* Drops what follows a name as in "send(seq=#, type=KEY)", "latch(f:#)" and "deliver id=#". */
static Bytes without_arguments(Bytes name)
{
    size_t value = MIN_OF(bytes_find(name, BYTES("=#")), bytes_find(name, BYTES(":#")));
    size_t bracket = bytes_find(name, BYTES("("));
    if (value == BYTES_NOT_FOUND)
        return name;
    if (bracket < value && !bytes_contains(bytes_take(name, value), ")"))
        return bytes_take(name, bracket);
    size_t key = value;
    while (key && name.ptr[key - 1] != ' ')
        key--;
    return key && name.ptr[value] == '=' ? bytes_take(name, key) : name;
}

/* Not the name's own #, as in "Choreographer#doFrame" and "C# jobs". */
static bool is_placeholder(Bytes name, size_t at)
{
    Bytes before = bytes_take(name, at);
    return name.ptr[at] == '#' && (at + 1 == name.len || !isalnum(name.ptr[at + 1])) &&
           !bytes_is(before, "C") && !bytes_ends_with(before, " C");
}

/* The length of a bracket such as "(#)" or "[#, #]" that starts `rest`, or zero. */
static size_t bracketed_numbers_length(Bytes rest)
{
    if (rest.ptr[0] != '(' && rest.ptr[0] != '[')
        return 0;
    size_t len = 1;
    while (len < rest.len && rest.ptr[len] && strchr("# ,-x", rest.ptr[len]))
        len++;
    bool is_closed = len < rest.len && (rest.ptr[len] == ')' || rest.ptr[len] == ']');
    return is_closed && bytes_contains(bytes_take(rest, len), "#") ? len + 1 : 0;
}

/* Rewrites the first `len` bytes of `buffer`, and puts the result after them. In a sentence a #
 * would look like part of the name, so it goes with its brackets, or becomes an ellipsis. */
static Bytes without_placeholders(Out *buffer, size_t len)
{
    buffer->len = len;
    for (size_t at = 0; at < len; at++) {
        Bytes name = bytes_take(out_contents(buffer), len);
        size_t bracket = bracketed_numbers_length(bytes_skip(name, at));
        if (bracket && at > 0) {
            buffer->len -= name.ptr[at - 1] == ' ';
            at += bracket - 1;
        } else if (is_placeholder(name, at)) {
            out_text(buffer, "…");
        } else {
            out_byte(buffer, name.ptr[at]);
        }
    }
    return bytes_skip(out_contents(buffer), len);
}

Bytes stable_short_name(Bytes name, Out *buffer)
{
    Bytes stable = stable_slice_name(name, buffer), rest = without_arguments(stable);
    if (rest.len < stable.len || (rest.len && is_placeholder(rest, rest.len - 1)))
        while (rest.len && strchr("# :=,_-", rest.ptr[rest.len - 1]))
            rest.len--;
    if (rest.len == 0)
        return stable.len ? BYTES("(a number)") : stable;
    return without_placeholders(buffer, rest.len);
}

Bytes stable_thread_name(Bytes name, Out *buffer)
{
    return without_numbers(name, buffer, true);
}

static Bytes without_copy_suffix(Bytes name)
{
    static const char *const suffixes[] = {".llvm.", ".constprop.", ".isra.",  ".part.",
                                           ".cold",  ".__uniq.",    " [clone "};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        size_t at = bytes_find(name, bytes_of(suffixes[i]));
        size_t after = at + strlen(suffixes[i]);
        if (at != BYTES_NOT_FOUND && at > 0 && (after == name.len || !isalpha(name.ptr[after])))
            name.len = at;
    }
    return name;
}

/* The length of the serial number or address that starts `rest`, or zero. The JVM puts a hidden
 * class's address after a slash, which some profilers turn into a dot or a plus. */
static size_t serial_length(Bytes before, Bytes rest, bool has_lambda)
{
    if (!isdigit(rest.ptr[0]) || !before.len)
        return 0;
    uint8_t mark = before.ptr[before.len - 1];
    bool is_hex = bytes_starts_with(rest, "0x");
    size_t len =
        is_hex ? 2 + count_while(bytes_skip(rest, 2), isxdigit) : count_while(rest, isxdigit);
    bool follows_class = mark == '/' || mark == '.' || mark == '+';
    if (is_hex && follows_class && len >= 2 + SHORTEST_ADDRESS && bytes_contains(before, "$"))
        return len;
    return has_lambda && (mark == '$' || mark == '/' || bytes_ends_with(before, "Lambda") ||
                          bytes_ends_with(before, "$#."))
               ? len
               : 0;
}

/* C# numbers coroutines, lambdas and local functions by their method's place in its class. */
static Bytes without_ordinals(Out *name)
{
    Bytes rest = out_contents(name), kept = {rest.ptr, 0};
    while (rest.len) {
        bool follows_mark = isdigit(rest.ptr[0]) &&
                            (bytes_ends_with(kept, ">d__") || bytes_ends_with(kept, ">b__") ||
                             bytes_ends_with(kept, "__DisplayClass") ||
                             (bytes_ends_with(kept, "|") && bytes_contains(kept, ">g__")));
        size_t len = follows_mark ? count_while(rest, isdigit) : 1;
        name->data[kept.len++] = follows_mark ? '#' : rest.ptr[0];
        rest = bytes_skip(rest, len);
    }
    name->len = kept.len;
    return out_contents(name);
}

Bytes stable_function_name(Bytes name, Out *buffer)
{
    buffer->len = 0;
    Bytes rest = without_copy_suffix(name);
    /* Sonde 1.0 stored IL2CPP's symbols as they were. */
    Il2cppSymbol symbol;
    if (il2cpp_parse(rest, &symbol)) {
        il2cpp_write_name(&symbol, buffer);
        return without_ordinals(buffer);
    }
    if (il2cpp_drop_type_hashes(rest, buffer))
        return out_contents(buffer);
    bool has_lambda = bytes_contains(rest, "ambda");
    while (rest.len) {
        if (rest.ptr[0] == '/' && take_install_path(&rest, buffer))
            continue;
        size_t serial = serial_length(out_contents(buffer), rest, has_lambda);
        out_byte(buffer, serial ? '#' : rest.ptr[0]);
        rest = bytes_skip(rest, MAX_OF(serial, 1));
    }
    return bytes_contains(name, "__") ? without_ordinals(buffer) : out_contents(buffer);
}
