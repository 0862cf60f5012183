#include "codec/page.h"

#include <stdio.h>

#include "base/embedded.h"
#include "codec/escape.h"

extern const EmbeddedFile web_files[];

static void write_bundle(Out *out, const char *bundle, const char *ending)
{
    char name[32];
    snprintf(name, sizeof name, "%s.%s", bundle, ending);
    out_bytes(out, embedded_find(web_files, bytes_of(name))->contents);
}

void page_begin(Out *out, const char *bundle, const char *title, const char *without_script)
{
    out_text(out, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                  "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<link rel=\"icon\" href=\"data:,\">\n<title>");
    escape_markup(out, bytes_of(title));
    out_text(out, "</title>\n<style>");
    write_bundle(out, bundle, "css");
    out_printf(out, "</style>\n<body>\n<noscript>This page needs JavaScript. %s</noscript>\n",
               without_script);
}

void page_begin_data(Out *out, const char *id)
{
    out_printf(out, "<script id=\"%s\" type=\"application/json\">", id);
}

void page_end_data(Out *out)
{
    out_text(out, "</script>\n");
}

void page_end(Out *out, const char *bundle)
{
    out_text(out, "<script>");
    write_bundle(out, bundle, "js");
    out_text(out, "</script>\n</body>\n</html>\n");
}
