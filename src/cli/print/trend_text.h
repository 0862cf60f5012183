/* Words for the things in the trend API's answers. The results are not yet escaped. */
#pragma once

#include "codec/rows.h"
#include "trend/message.h"

/* "nightly [device=pixel8]" */
const char *trend_text_series(Arena *arena, const json_t *series);
/* ", measuring com.example.app", or nothing. */
const char *trend_text_scope(Arena *arena, const json_t *series);
/* "render (self CPU time)" */
const char *trend_text_figure(Arena *arena, const json_t *figure);
/* An amount in the figure's unit: "1.2 ms/frame". */
const char *trend_text_amount(Arena *arena, const json_t *figure, double amount);
/* A run's commit, shortened if it is a hash, or else its time. */
const char *trend_text_run(Arena *arena, const json_t *run);

/* A field as a cell. */
Value trend_text_cell(const json_t *object, const char *key);
