#include "serve/pages.h"

#include "base/embedded.h"
#include "codec/escape.h"

extern const EmbeddedFile web_files[];

#define ICON                                                                                       \
    "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E"          \
    "%3Cpath fill='%232563d9' d='M0 1h16v4H0zM0 6h11v4H0zM3 11h5v4H3z'/%3E%3C/svg%3E"

bool pages_send_document(HttpCall *call, const char *name, const char *title)
{
    call->content_type = "text/html; charset=utf-8";
    out_printf(call->out,
               "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
               "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
               "<link rel=\"icon\" href=\"%s\">\n<link rel=\"stylesheet\" href=\"assets/%s.css\">\n"
               "<script defer src=\"assets/%s.js\"></script>\n<title>",
               ICON, name, name);
    escape_markup(call->out, bytes_of(title));
    out_text(call->out,
             "</title>\n<body><noscript>This page needs JavaScript.</noscript></body>\n");
    return true;
}

bool pages_send_asset(HttpCall *call, Error *err)
{
    Bytes name = bytes_of(call->wildcards[0]);
    const EmbeddedFile *file = embedded_find(web_files, name);
    if (!file)
        return error_set(err, ERROR_NOT_FOUND, "there is no asset %s", call->wildcards[0]);
    call->content_type = bytes_ends_with(name, ".css") ? "text/css; charset=utf-8"
                                                       : "text/javascript; charset=utf-8";
    out_bytes(call->out, file->contents);
    return true;
}
