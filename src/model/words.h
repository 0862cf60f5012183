/* Interns a fixed list of strings once, for code that needs their ids in a hot loop:
 *
 *     #define LAP_WORDS(X) X(start, "start") X(finish, "finish line")
 *     struct { LAP_WORDS(WORD_FIELD) } words;
 *     WORDS_INTERN(model, &words, LAP_WORDS); */
#pragma once

#include "model/model.h"

#define WORD_FIELD(name, text) StrId name;
#define WORD_ASSIGN(name, text) words_target->name = model_intern(words_model, BYTES(text));

#define WORDS_INTERN(model, words, LIST)                                                           \
    do {                                                                                           \
        Model *words_model = (model);                                                              \
        __typeof__(words) words_target = (words);                                                  \
        LIST(WORD_ASSIGN)                                                                          \
    } while (0)
