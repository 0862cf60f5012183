/* One self-contained page about a recording or a comparison: a document, the findings of some
 * recordings with a sketch of each, and a flame graph. web/share draws it. */
#pragma once

#include "analysis/explain/explanation.h"
#include "analysis/profile/flame.h"

typedef struct SharePage SharePage;

/* Lives as long as `arena`. */
SharePage *share_page_new(Arena *arena, const char *title);

/* These two copy what they need, so the model may be freed afterwards. `label` names one of several
 * recordings, and is NULL if there is only one. */
void share_page_add_warnings(SharePage *page, const char *label, const Model *model);
void share_page_add_findings(SharePage *page, const char *label, const Explanation *explanation,
                             size_t most);

/* A section of `document` whose key is "verdict" leads the page. `flame` may be NULL. */
bool share_page_write(SharePage *page, const Document *document, const Flame *flame,
                      const char *path, Error *err);
