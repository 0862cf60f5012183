#include "codec/escape.h"

#include <ctype.h>

#include "codec/utf8.h"

/* Copies the printable ASCII at the start of `rest`, up to the first byte in `special`. */
static inline void copy_plain(Out *out, Bytes *rest, const char *special)
{
    size_t len = 0;
    while (len < rest->len && rest->ptr[len] >= ' ' && rest->ptr[len] < 0x7f) {
        bool is_special = false;
        for (size_t i = 0; i < strlen(special); i++)
            is_special |= rest->ptr[len] == (uint8_t)special[i];
        if (is_special)
            break;
        len++;
    }
    out_write(out, rest->ptr, len);
    *rest = bytes_skip(*rest, len);
}

static bool write_short_escape(Out *out, uint32_t code)
{
    const char *escape = code == '\n' ? "\\n" : code == '\r' ? "\\r" : code == '\t' ? "\\t" : NULL;
    if (escape)
        out_text(out, escape);
    return escape != NULL;
}

static bool is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7f && code < 0xa0);
}

/* Line separators, and the characters that reorder the text after them. */
static bool changes_layout(uint32_t code)
{
    return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

void escape_json(Out *out, Bytes text)
{
    out_byte(out, '"');
    while (copy_plain(out, &text, "\"\\<"), text.len) {
        uint32_t code = utf8_next(&text);
        /* Only "</" and "<!" mean anything in a script element, so C++ names stay legible. */
        bool opens_tag = code == '<' && text.len && (text.ptr[0] == '/' || text.ptr[0] == '!');
        if (write_short_escape(out, code))
            continue;
        if (code == '"' || code == '\\')
            out_byte(out, '\\');
        if (opens_tag || is_control(code) || changes_layout(code))
            out_printf(out, "\\u%04x", code);
        else
            utf8_write(out, code);
    }
    out_byte(out, '"');
}

void escape_markup(Out *out, Bytes text)
{
    while (copy_plain(out, &text, "&<>\"'"), text.len) {
        uint32_t code = utf8_next(&text);
        const char *entity = code == '&'   ? "&amp;"
                             : code == '<' ? "&lt;"
                             : code == '>' ? "&gt;"
                                           : NULL;
        bool is_banned_in_xml =
            (is_control(code) && code != '\n' && code != '\t') || code == 0xfffe || code == 0xffff;
        if (entity)
            out_text(out, entity);
        else if (code == '"' || code == '\'')
            out_printf(out, "&#%u;", code);
        else
            utf8_write(out, is_banned_in_xml ? UTF8_REPLACEMENT : code);
    }
}

static bool is_one_of(uint8_t byte, const char *set)
{
    return byte && strchr(set, byte);
}

void escape_csv(Out *out, Bytes text)
{
    bool needs_quotes = false;
    for (size_t i = 0; i < text.len && !needs_quotes; i++)
        needs_quotes = is_one_of(text.ptr[i], ",\"\r\n");
    double number;
    bool is_formula =
        text.len > 1 && is_one_of(text.ptr[0], "=+-@\t\r") && !bytes_to_real(text, &number);

    if (needs_quotes)
        out_byte(out, '"');
    if (is_formula)
        out_byte(out, '\'');
    while (copy_plain(out, &text, "\""), text.len) {
        uint32_t code = utf8_next(&text);
        if (code == '"')
            out_byte(out, '"');
        utf8_write(out, code);
    }
    if (needs_quotes)
        out_byte(out, '"');
}

void escape_terminal(Out *out, Bytes text)
{
    while (copy_plain(out, &text, ""), text.len) {
        uint32_t code = utf8_next(&text);
        if (write_short_escape(out, code))
            continue;
        if (is_control(code))
            out_printf(out, "\\x%02x", code);
        else if (changes_layout(code))
            out_printf(out, "\\u%04x", code);
        else
            utf8_write(out, code);
    }
}

void escape_terminal_lines(Out *out, Bytes text)
{
    while (text.len) {
        size_t before = text.len;
        Bytes line = bytes_cut(&text, '\n');
        escape_terminal(out, line);
        if (line.len < before)
            out_byte(out, '\n');
    }
}

static void write_quoted(Out *out, Bytes text, uint8_t quote, const char *inner_quote)
{
    out_byte(out, quote);
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == quote)
            out_text(out, inner_quote);
        else if (text.ptr[i]) /* A NUL would end the command or statement early. */
            out_byte(out, text.ptr[i]);
    }
    out_byte(out, quote);
}

static bool is_letter_or_digit(uint8_t byte)
{
    return byte < 0x80 && isalnum(byte);
}

void escape_shell(Out *out, Bytes text)
{
    bool is_plain = text.len > 0;
    for (size_t i = 0; i < text.len && is_plain; i++)
        is_plain = is_letter_or_digit(text.ptr[i]) || is_one_of(text.ptr[i], "_-./:,+@");
    if (is_plain)
        out_bytes(out, text);
    else
        write_quoted(out, text, '\'', "'\\''");
}

void escape_sql_text(Out *out, Bytes text)
{
    write_quoted(out, text, '\'', "''");
}

void escape_sql_name(Out *out, Bytes text)
{
    write_quoted(out, text, '"', "\"\"");
}

void escape_url(Out *out, Bytes text)
{
    for (size_t i = 0; i < text.len; i++) {
        if (is_letter_or_digit(text.ptr[i]) || is_one_of(text.ptr[i], "-._~"))
            out_byte(out, text.ptr[i]);
        else
            out_printf(out, "%%%02X", text.ptr[i]);
    }
}

/* Whether `rest` would begin a list, a rule or a heading's underline at the start of a line. */
static bool opens_block(Bytes before, Bytes rest)
{
    size_t digits = 0;
    while (digits < before.len && isdigit(before.ptr[digits]))
        digits++;
    if (digits < before.len || (rest.len > 1 && isdigit(rest.ptr[1])))
        return false;
    return is_one_of(rest.ptr[0], digits ? ".)" : "-+=");
}

/* Forges find mentions, references, emoji and addresses after undoing escapes. */
static bool needs_joiner(Bytes before, Bytes rest)
{
    uint8_t next = rest.len > 1 ? rest.ptr[1] : ' ';
    if (rest.ptr[0] == ':')
        return !is_one_of(next, " :") && !bytes_ends_with(before, ":");
    return is_one_of(rest.ptr[0], "@#") || (rest.ptr[0] == '!' && isdigit(next)) ||
           (rest.ptr[0] == '.' && before.len >= 3 &&
            bytes_is_ignoring_case(bytes_skip(before, before.len - 3), "www"));
}

void escape_markdown(Out *out, Bytes text)
{
    for (Bytes rest = text; rest.len;) {
        Bytes before = bytes_take(text, text.len - rest.len), from = rest;
        uint32_t code = utf8_next(&rest);
        bool is_unprintable = is_control(code) || changes_layout(code);
        if (is_unprintable || is_one_of(from.ptr[0], "\\`*_[]<>|~&!$#") ||
            opens_block(before, from))
            out_byte(out, '\\');
        escape_terminal(out, bytes_take(from, from.len - rest.len));
        if (needs_joiner(before, from))
            out_text(out, "&#8288;");
    }
}
