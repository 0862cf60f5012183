/* Reads the names that Unity's IL2CPP gives to C# methods: TYPE_METHOD_mHASH, where the hash has 40
 * digits. The result has no namespace or parameters, since the symbol has none. */
#pragma once

#include "base/out.h"

typedef struct {
    Bytes definition; /* Up to the end of the hash, as the method map lists it. */
    Bytes stem;       /* "List_1_ConvertAll" */
    Bytes arguments;  /* Of a generic method: "_TisString_t". */
    Bytes variant;    /* "_gshared", "_AdjustorThunk" and the like. */
} Il2cppSymbol;

/* False unless `name` is such a symbol: plain, mangled as C++, or demangled from that. */
bool il2cpp_parse(Bytes name, Il2cppSymbol *symbol);

/* Appends "List<T>.ConvertAll<string>". The symbol alone does not say where the type's name ends,
 * so that is a guess. */
void il2cpp_write_name(const Il2cppSymbol *symbol, Out *out);
/* The same from what the method map knows, such as "Player/<Run>d__3" and "MoveNext". */
void il2cpp_write_known_name(const Il2cppSymbol *symbol, Bytes type, Bytes method, Out *out);

/* Appends a C++ name without the hashes of the C# types in it. False, with nothing appended, if it
 * has none. */
bool il2cpp_drop_type_hashes(Bytes name, Out *out);
