/* Turns the elements of an `xctrace export` into samples. Each element is spelled out once, with
 * an id, and later stands for itself by that id. Memory grows with the number of ids. */
#pragma once

#include "model/model.h"

typedef struct Elements Elements;

/* Lives as long as `arena`. */
Elements *elements_new(Arena *arena, Model *model);

/* `attributes` is names and values in turn, then NULL. False if elements nest too deeply. */
bool elements_open(Elements *elements, const char *name, const char *const *attributes);
void elements_add_text(Elements *elements, Bytes text);
void elements_close(Elements *elements);

/* Stores the hangs and hitches. Call it once. */
void elements_finish(Elements *elements);

/* Whether there was a table of samples, hangs or hitches, even an empty one. */
bool elements_saw_profile(const Elements *elements);
/* The first table of any other kind, or NULL. */
const char *elements_other_table(const Elements *elements);
