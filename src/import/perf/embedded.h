/* What a perf.data file says about the libraries it sampled: build ids, and the symbols that
 * simpleperf and Sonde store. Names are borrowed from the file. Damage only loses symbols. */
#pragma once

#include "base/intmap.h"
#include "codec/simpleperf_fields.h"
#include "import/perf/records.h"
#include "model/model.h"
#include "symbols/symbol_table.h"

#define KERNEL_PATH "[kernel.kallsyms]"
#define OFFSET_UNKNOWN UINT64_MAX

typedef struct {
    FileType type;
    StrId build_id; /* In hex, or NO_STR. */
    /* Where its code starts by its own symbols, and that place's offset in the file or, for a
     * module, in memory. Before Android 9 the offset is OFFSET_UNKNOWN. */
    uint64_t code_address, code_offset;
    SymbolTable symbols;
} EmbeddedLibrary;

/* All zeros but for the arena and the model is an empty set. */
typedef struct {
    Arena *arena;
    Model *model;
    IntMap by_path, by_dso_id;
    VEC(EmbeddedLibrary *) libraries;
    SymbolTable kallsyms;
    bool has_modules; /* Of the kernel. */
    bool has_builds;  /* Some path has the mark that embedded_build looks for. */
} Embedded;

/* The feature sections of files, in the old layout and in protobuf. */
void embedded_read_files(Embedded *embedded, Bytes section);
void embedded_read_files2(Embedded *embedded, Bytes section);
void embedded_read_build_id(Embedded *embedded, PerfRecord record);
/* RECORD_KERNEL_SYMBOLS, RECORD_DSO or RECORD_SYMBOL. */
void embedded_read_symbols(Embedded *embedded, PerfRecord record);
/* A function that the kernel made at run time, such as a BPF program. */
void embedded_add_kernel_symbol(Embedded *embedded, Symbol symbol);
/* Readies all symbol tables for lookups. */
void embedded_finish(Embedded *embedded);

/* The path under which a mapped file's symbols are stored. That is its own, unless it was rebuilt
 * during a recording by Sonde: then "#" follows, and its build id or else its generation. */
StrId embedded_build(const Embedded *embedded, StrId path, StrId build_id, uint64_t generation);
/* NULL if the file says nothing about it. */
const EmbeddedLibrary *embedded_library(const Embedded *embedded, StrId path);
StrId embedded_hex_id(Embedded *embedded, Bytes raw);

/* The path under which simpleperf stores the symbols of a process's JIT; NO_STR if it has none. */
StrId embedded_symbol_map(const Embedded *embedded, int64_t pid);
