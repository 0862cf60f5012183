#include "analysis/share/share_page.h"

#include "analysis/share/sketch.h"
#include "codec/page.h"
#include "model/schema_core.h"

struct SharePage {
    Arena *arena;
    const char *title;
    StringList warnings;
    JsonWriter recordings; /* In memory: the items of an array. */
};

SharePage *share_page_new(Arena *arena, const char *title)
{
    SharePage *page = ARENA_NEW(arena, SharePage);
    *page = (SharePage){.arena = arena, .title = title, .recordings.out = out_to_memory(arena)};
    return page;
}

void share_page_add_warnings(SharePage *page, const char *label, const Model *model)
{
    for (RowId row = 0; row < warning_row_count(model); row++)
        VEC_PUSH(page->arena, &page->warnings,
                 arena_printf(page->arena, "%s%s%s", label ? label : "", label ? ": " : "",
                              model_cstring(model, warning_message(model, row))));
}

void share_page_add_findings(SharePage *page, const char *label, const Explanation *explanation,
                             size_t most)
{
    Arena *scratch = arena_new(page->arena);
    const Finding *selection = explanation->selection;
    size_t count = MIN_OF(explanation->findings.len, most);
    JsonWriter *json = &page->recordings;
    json_begin_object(json, NULL);
    json_put_string(json, "label", label);
    json_put_string(json, "headline", explanation_headline(scratch, explanation));
    json_put_int(json, "left_out", (int64_t)(explanation->findings.len - count));
    json_begin_array(json, "findings");
    /* A selection that lost time is among the findings already. */
    for (size_t i = 0; i < count + (selection && selection->lost == 0); i++) {
        Finding finding = i < count ? explanation->findings.items[i] : *selection;
        finding.frames.len = 0; /* Thousands of budgets, which the page does not show. */
        json_begin_object(json, NULL);
        explanation_write_finding(scratch, json, "finding", explanation->model, &finding);
        sketch_write_json(scratch, explanation->model, &finding, json, "sketch");
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
    arena_free(scratch);
}

bool share_page_write(SharePage *page, const Document *document, const Flame *flame,
                      const char *path, Error *err)
{
    Out *out = out_to_file(page->arena, path, err);
    if (!out)
        return false;
    page_begin(out, "share", page->title, "`--format markdown` gives text that does not.");
    page_begin_data(out, "page");
    JsonWriter json = {.out = out};
    json_begin_object(&json, NULL);
    json_put_string(&json, "title", page->title);
    json_begin_array(&json, "warnings");
    for (size_t i = 0; i < page->warnings.len; i++)
        json_put_string(&json, NULL, page->warnings.items[i]);
    json_end_array(&json);
    document_write_layout(document, &json, "sections");
    json_begin_array(&json, "recordings");
    out_bytes(out, out_contents(page->recordings.out));
    json_end_array(&json);
    if (flame)
        flame_write_json(page->arena, flame, &json, "profile");
    json_end_object(&json);
    page_end_data(out);
    page_end(out, "share");
    return out_finish(out, err);
}
