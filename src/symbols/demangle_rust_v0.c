/* Prints Rust's v0 names while parsing them, following the grammar of RFC 2603.
 * Names refer back to their own parts, so depth and work are both limited. */
#include <ctype.h>

#include "codec/utf8.h"
#include "symbols/demangle_rust.h"

enum {
    MAX_DEPTH = 200,
    MAX_STEPS = 100000,
    MAX_OUTPUT = 64 * 1024,
    MAX_IDENTIFIER_CHARACTERS = 256,
    LAST_CODE_POINT = 0x10ffff,
    LETTER_COUNT = 26,
};

typedef struct {
    Bytes text;
    size_t at;
    Out *out;
    size_t depth, steps;
    uint64_t lifetimes; /* How many the enclosing binders have declared. */
    bool failed;
} Parser;

typedef void (*Printer)(Parser *parser);

static void print_type(Parser *parser);
static void print_const(Parser *parser);
static void print_type_path(Parser *parser);
static void print_value_path(Parser *parser);

static int peek(const Parser *parser)
{
    return !parser->failed && parser->at < parser->text.len ? parser->text.ptr[parser->at] : 0;
}

static int next(Parser *parser)
{
    int character = peek(parser);
    parser->failed |= character == 0;
    parser->at += character != 0;
    return character;
}

static bool eat(Parser *parser, int character)
{
    return peek(parser) == character && next(parser);
}

static void put(Parser *parser, const char *text)
{
    out_text(parser->out, text);
}

static void descend(Parser *parser, Printer print)
{
    parser->failed |=
        parser->depth >= MAX_DEPTH || ++parser->steps > MAX_STEPS || parser->out->len > MAX_OUTPUT;
    if (parser->failed)
        return;
    parser->depth++;
    print(parser);
    parser->depth--;
}

static void skip(Parser *parser, Printer print)
{
    size_t length = parser->out->len;
    descend(parser, print);
    parser->out->len = length;
}

static uint64_t take_base62(Parser *parser)
{
    const Bytes digits = BYTES("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (eat(parser, '_'))
        return 0;
    uint64_t value = 0;
    while (!parser->failed && !eat(parser, '_')) {
        size_t digit = bytes_find_byte(digits, (uint8_t)next(parser));
        parser->failed |= digit == BYTES_NOT_FOUND;
        value = value * digits.len + digit;
    }
    return value + 1;
}

/* Zero if the tag is absent. */
static uint64_t take_tagged(Parser *parser, int tag)
{
    return eat(parser, tag) ? take_base62(parser) + 1 : 0;
}

static void follow_reference(Parser *parser, Printer print)
{
    size_t own_place = parser->at - 1;
    uint64_t target = take_base62(parser);
    parser->failed |= target >= own_place;
    size_t resume = parser->at;
    parser->at = target;
    descend(parser, print);
    parser->at = resume;
}

/* Returns how many items stood before the closing 'E'. */
static size_t print_list(Parser *parser, Printer print, const char *separator)
{
    size_t count = 0;
    for (; !parser->failed && !eat(parser, 'E'); count++) {
        put(parser, count ? separator : "");
        descend(parser, print);
    }
    return count;
}

/* The constants and steps of RFC 3492. */
enum { PUNY_BASE = 36, PUNY_MAX = 26, PUNY_SKEW = 38, PUNY_DAMP = 700, PUNY_BIAS = 72 };

static uint64_t take_punycode_delta(Parser *parser, Bytes *digits, uint64_t bias)
{
    uint64_t delta = 0, weight = 1;
    for (uint64_t k = PUNY_BASE; digits->len > 0 && weight <= UINT32_MAX; k += PUNY_BASE) {
        int character = digits->ptr[0];
        *digits = bytes_skip(*digits, 1);
        if (!isdigit(character) && !islower(character))
            break;
        uint64_t digit = isdigit(character) ? character - '0' + LETTER_COUNT : character - 'a';
        uint64_t threshold = k <= bias ? 1 : MIN_OF(k - bias, (uint64_t)PUNY_MAX);
        delta += digit * weight;
        if (digit < threshold)
            return delta;
        weight *= PUNY_BASE - threshold;
    }
    parser->failed = true;
    return 0;
}

static uint64_t adapt_punycode_bias(uint64_t delta, size_t count, bool is_first)
{
    delta /= is_first ? PUNY_DAMP : 2;
    delta += delta / count;
    uint64_t k = 0;
    for (; delta > (PUNY_BASE - 1) * PUNY_MAX / 2; k += PUNY_BASE)
        delta /= PUNY_BASE - 1;
    return k + PUNY_BASE * delta / (delta + PUNY_SKEW);
}

static void print_punycode(Parser *parser, Bytes text)
{
    uint32_t characters[MAX_IDENTIFIER_CHARACTERS];
    size_t divider = bytes_find_last_byte(text, '_'), count = 0;
    parser->failed |= text.len >= MAX_IDENTIFIER_CHARACTERS;
    for (; divider != BYTES_NOT_FOUND && count < divider && !parser->failed; count++)
        characters[count] = text.ptr[count];
    Bytes digits = bytes_skip(text, divider + 1);
    uint64_t code = 128, place = 0, bias = PUNY_BIAS;
    for (bool is_first = true; digits.len > 0 && !parser->failed; is_first = false) {
        uint64_t delta = take_punycode_delta(parser, &digits, bias);
        bias = adapt_punycode_bias(delta, ++count, is_first);
        code += (place + delta) / count;
        place = (place + delta) % count;
        parser->failed |= code > LAST_CODE_POINT;
        memmove(characters + place + 1, characters + place, (count - 1 - place) * sizeof(uint32_t));
        characters[place++] = (uint32_t)code;
    }
    for (size_t i = 0; i < count && !parser->failed; i++)
        utf8_write(parser->out, characters[i]);
}

static void print_identifier(Parser *parser)
{
    bool is_punycode = eat(parser, 'u');
    size_t length = 0;
    parser->failed |= !isdigit(peek(parser));
    if (!eat(parser, '0'))
        while (isdigit(peek(parser)) && length <= parser->text.len)
            length = length * 10 + (size_t)(next(parser) - '0');
    eat(parser, '_');
    Bytes text = bytes_slice(parser->text, parser->at, length);
    parser->failed |= text.len != length;
    parser->at += text.len;
    if (is_punycode)
        print_punycode(parser, text);
    else
        out_bytes(parser->out, text);
}

static void print_lifetime(Parser *parser, uint64_t index)
{
    uint64_t depth = parser->lifetimes - index;
    parser->failed |= index > parser->lifetimes;
    if (index == 0)
        put(parser, "'_");
    else if (depth < LETTER_COUNT)
        out_printf(parser->out, "'%c", (int)('a' + depth));
    else
        out_printf(parser->out, "'_%llu", (unsigned long long)depth);
}

static void print_within_binder(Parser *parser, Printer print)
{
    uint64_t count = take_tagged(parser, 'G'), outer = parser->lifetimes;
    parser->failed |= count > MAX_DEPTH;
    for (uint64_t i = 0; i < count && !parser->failed; i++) {
        put(parser, i == 0 ? "for<" : ", ");
        parser->lifetimes++;
        print_lifetime(parser, 1);
    }
    put(parser, count ? "> " : "");
    descend(parser, print);
    parser->lifetimes = outer;
}

static void print_argument(Parser *parser)
{
    if (eat(parser, 'L'))
        print_lifetime(parser, take_base62(parser));
    else
        descend(parser, eat(parser, 'K') ? print_const : print_type);
}

static void print_nested(Parser *parser, Printer print_parent)
{
    int space = next(parser);
    parser->failed |= !isalpha(space);
    descend(parser, print_parent);
    uint64_t number = take_tagged(parser, 's');
    bool has_name = peek(parser) != '0';
    if (islower(space)) {
        put(parser, has_name ? "::" : "");
        print_identifier(parser);
        return;
    }
    const char letter[] = {(char)space, 0};
    out_printf(parser->out, "::{%s%s",
               space == 'C'   ? "closure"
               : space == 'S' ? "shim"
                              : letter,
               has_name ? ":" : "");
    print_identifier(parser);
    out_printf(parser->out, "#%llu}", (unsigned long long)number);
}

static void print_implementation(Parser *parser, int tag)
{
    if (tag != 'Y') {
        take_tagged(parser, 's');
        skip(parser, print_type_path); /* The module that holds the impl block. */
    }
    put(parser, "<");
    descend(parser, print_type);
    if (tag != 'M') {
        put(parser, " as ");
        descend(parser, print_type_path);
    }
    put(parser, ">");
}

static void print_path(Parser *parser, Printer print_same)
{
    int tag = next(parser);
    if (tag == 'C') {
        take_tagged(parser, 's');
        print_identifier(parser);
    } else if (tag == 'N') {
        print_nested(parser, print_same);
    } else if (tag == 'M' || tag == 'X' || tag == 'Y') {
        print_implementation(parser, tag);
    } else if (tag == 'I') {
        descend(parser, print_same);
        put(parser, print_same == print_value_path ? "::<" : "<");
        print_list(parser, print_argument, ", ");
        put(parser, ">");
    } else if (tag == 'B') {
        follow_reference(parser, print_same);
    } else {
        parser->failed = true;
    }
}

static void print_type_path(Parser *parser)
{
    print_path(parser, print_type_path);
}

static void print_value_path(Parser *parser)
{
    print_path(parser, print_value_path);
}

static void print_signature(Parser *parser)
{
    put(parser, eat(parser, 'U') ? "unsafe " : "");
    if (eat(parser, 'K')) {
        put(parser, "extern \"");
        size_t at = parser->out->len;
        if (eat(parser, 'C'))
            put(parser, "C");
        else
            print_identifier(parser);
        for (; at < parser->out->len; at++)
            if (parser->out->data[at] == '_')
                parser->out->data[at] = '-';
        put(parser, "\" ");
    }
    put(parser, "fn(");
    print_list(parser, print_type, ", ");
    put(parser, ")");
    if (!eat(parser, 'u')) {
        put(parser, " -> ");
        descend(parser, print_type);
    }
}

/* Associated types join the trait's own arguments inside one pair of brackets. */
static void print_trait(Parser *parser)
{
    descend(parser, print_type_path);
    while (eat(parser, 'p')) {
        bool has_arguments = bytes_ends_with(out_contents(parser->out), ">");
        parser->out->len -= has_arguments;
        put(parser, has_arguments ? ", " : "<");
        print_identifier(parser);
        put(parser, " = ");
        descend(parser, eat(parser, 'K') ? print_const : print_type);
        put(parser, ">");
    }
}

static void print_traits(Parser *parser)
{
    print_list(parser, print_trait, " + ");
}

static void print_tuple(Parser *parser, Printer print)
{
    put(parser, "(");
    put(parser, print_list(parser, print, ", ") == 1 ? ",)" : ")");
}

static void print_pointer(Parser *parser, int tag)
{
    put(parser, tag == 'P' ? "*const " : tag == 'O' ? "*mut " : "&");
    uint64_t lifetime = eat(parser, 'L') ? take_base62(parser) : 0;
    if (lifetime != 0) {
        print_lifetime(parser, lifetime);
        put(parser, " ");
    }
    put(parser, tag == 'Q' ? "mut " : "");
    descend(parser, print_type);
}

static void print_trait_object(Parser *parser)
{
    put(parser, "dyn ");
    print_within_binder(parser, print_traits);
    parser->failed |= !eat(parser, 'L');
    uint64_t lifetime = take_base62(parser);
    if (lifetime != 0) {
        put(parser, " + ");
        print_lifetime(parser, lifetime);
    }
}

static void print_type(Parser *parser)
{
    static const char *const basic[LETTER_COUNT] = {
        "i8",    "bool", "char", "f64", "str",  "f32",  NULL,  "u8", "isize",
        "usize", NULL,   "i32",  "u32", "i128", "u128", "_",   NULL, NULL,
        "i16",   "u16",  "()",   "...", NULL,   "i64",  "u64", "!"};
    int tag = next(parser);
    if (tag >= 'a' && tag <= 'z' && basic[tag - 'a']) {
        put(parser, basic[tag - 'a']);
    } else if (tag == 'R' || tag == 'Q' || tag == 'P' || tag == 'O') {
        print_pointer(parser, tag);
    } else if (tag == 'A' || tag == 'S') {
        put(parser, "[");
        descend(parser, print_type);
        if (tag == 'A') {
            put(parser, "; ");
            descend(parser, print_const);
        }
        put(parser, "]");
    } else if (tag == 'T') {
        print_tuple(parser, print_type);
    } else if (tag == 'F') {
        print_within_binder(parser, print_signature);
    } else if (tag == 'D') {
        print_trait_object(parser);
    } else if (tag == 'B') {
        follow_reference(parser, print_type);
    } else if (tag != 0) {
        parser->at--;
        descend(parser, print_type_path);
    }
}

static void print_scalar(Parser *parser, int type)
{
    put(parser, eat(parser, 'n') ? "-" : "");
    size_t start = parser->at;
    while (isxdigit(peek(parser)))
        parser->at++;
    Bytes digits = bytes_slice(parser->text, start, parser->at - start);
    parser->failed |= !eat(parser, '_');
    uint64_t value = 0;
    if (digits.len > 0 && !bytes_to_hex(digits, &value)) {
        out_printf(parser->out, "0x%.*s", BYTES_ARG(digits));
    } else if (type == 'b') {
        put(parser, value ? "true" : "false");
    } else if (type == 'c' && value >= ' ' && value <= LAST_CODE_POINT) {
        put(parser, "'");
        utf8_write(parser->out, (uint32_t)value);
        put(parser, "'");
    } else {
        out_uint(parser->out, value);
    }
}

/* Only the constants that stable Rust allows as generic arguments. */
static void print_const(Parser *parser)
{
    int tag = next(parser);
    if (tag == 'p')
        put(parser, "_");
    else if (tag == 'B')
        follow_reference(parser, print_const);
    else if (bytes_find_byte(BYTES("abchijlmnostxy"), (uint8_t)tag) != BYTES_NOT_FOUND)
        print_scalar(parser, tag);
    else
        parser->failed = true;
}

bool demangle_rust_v0(Bytes name, Out *out)
{
    if (!bytes_eat(&name, "_R"))
        return false;
    size_t start = out->len;
    /* What follows a dot was added by LLVM. */
    Parser parser = {.text = bytes_cut(&name, '.'), .out = out};
    descend(&parser, print_value_path);
    if (isupper(peek(&parser)))
        skip(&parser, print_type_path); /* The crate that instantiated it. */
    if (!parser.failed && parser.at == parser.text.len)
        return true;
    out->len = start;
    return false;
}
