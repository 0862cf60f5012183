/* Rust's two schemes of linker names. Hashes and crate disambiguators are left out.
 * Each appends to a memory Out, or returns false and leaves it as it was.
 *
 * No library serves. libiberty comes only as a static archive, in which its demangler needs code
 * under the LGPL, and Homebrew does not install it. LLVM's is a C++ interface in a library many
 * times Sonde's size, and knows only v0. libstdc++ and elfutils demangle no Rust, and building
 * rustc-demangle needs a Rust compiler. */
#pragma once

#include "base/out.h"

/* "_ZN...17h<hash>E", or what a C++ demangler has already made of that. */
bool demangle_rust_legacy(Bytes name, Out *out);
/* "_R..." */
bool demangle_rust_v0(Bytes name, Out *out);
