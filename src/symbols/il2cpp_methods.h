/* IL2CPP's MethodMap.tsv, which says what its symbols cannot: where a type's name ends, and which
 * type a coroutine or lambda belongs to. Each line is a symbol, a signature and an assembly. */
#pragma once

#include "symbols/file_index.h"
#include "symbols/kept_names.h"

typedef struct MethodMap MethodMap;

MethodMap *method_map_new(Arena *arena);
/* `text` is borrowed. Returns how many methods it lists. Symbols hold a hash of the signature, so
 * the maps of several builds can be added together. */
size_t method_map_add(MethodMap *map, Bytes text);
/* Appends the C# name for a symbol. It has a namespace only if that alone tells two methods apart.
 * False if the map lacks it. */
bool method_map_write_name(const MethodMap *map, Bytes symbol, Out *out);

/* Names the model's frames from the maps in the index, or else from `kept`. */
void il2cpp_methods_restore(Model *model, FileIndex *index, const KeptNames *kept);
