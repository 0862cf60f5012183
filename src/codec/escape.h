/* Keeps text from a recording or a user as text, wherever it is written.
 * Except for the shell and SQL, invalid UTF-8 becomes U+FFFD. */
#pragma once

#include "base/out.h"

/* A quoted JSON string that is also safe inside an HTML script element. */
void escape_json(Out *out, Bytes text);
/* For element text and quoted attributes in HTML, SVG and XML. */
void escape_markup(Out *out, Bytes text);
/* One line of Markdown, or a table's cell: it becomes neither markup, a link nor a mention. */
void escape_markdown(Out *out, Bytes text);
/* An RFC 4180 field. Text that a spreadsheet would run as a formula gets a leading apostrophe. */
void escape_csv(Out *out, Bytes text);
/* One line: control and direction-changing characters are shown as \n, \x1b or \u202e. */
void escape_terminal(Out *out, Bytes text);
/* The same, but line breaks stay. */
void escape_terminal_lines(Out *out, Bytes text);
/* One word for a POSIX shell. */
void escape_shell(Out *out, Bytes text);
/* A quoted SQL literal, and a quoted SQL identifier. */
void escape_sql_text(Out *out, Bytes text);
void escape_sql_name(Out *out, Bytes text);
/* Percent-encodes all but unreserved characters. */
void escape_url(Out *out, Bytes text);
