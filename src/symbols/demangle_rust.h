/* Rust's two schemes of linker names. Hashes and crate disambiguators are left out.
 * Each appends to a memory Out, or returns false and leaves it as it was. */
#pragma once

#include "base/out.h"

/* "_ZN...17h<hash>E", or what a C++ demangler has already made of that. */
bool demangle_rust_legacy(Bytes name, Out *out);
/* "_R..." */
bool demangle_rust_v0(Bytes name, Out *out);
