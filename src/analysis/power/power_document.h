/* The section on power, which the summary and an explanation share. */
#pragma once

#include "codec/document.h"
#include "model/model.h"

/* `in_app` narrows the wakelocks, and may be NULL. Each table has at most `rows`. */
void power_document_add(Arena *scratch, const Model *model, const bool *in_app, size_t rows,
                        Document *document);
