#include "cli/options/symbol_options.h"

const Option symbol_options[] = {
    {"symdir", 0, OPTION_TEXT, "PATH",
     "Find symbols in this file, folder, zip, APK, AAB or dSYM; repeatable"},
    {"symfs", 0, OPTION_TEXT, "FOLDER", "Find libraries at their recorded paths below this folder"},
    {"kallsyms", 0, OPTION_TEXT, "FILE", "Name kernel functions from this copy of /proc/kallsyms"},
    {"vmlinux", 0, OPTION_TEXT, "FILE", "Name kernel functions from this kernel image"},
    {"mapping", 0, OPTION_TEXT, "FILE",
     "Restore Java names from this R8 or ProGuard mapping, or an AAB; repeatable"},
    {"lines", 0, OPTION_FLAG, NULL, "Find source lines and inlined functions (llvm-symbolizer)"},
    {0},
};

const Option source_options[] = {
    {"source", 0, OPTION_TEXT, "FOLDER",
     "Read source files below this folder, even if they have moved; repeatable"},
    {0},
};

SymbolOptions symbol_options_read(const Invocation *call)
{
    return (SymbolOptions){
        .symdirs = option_all(call, "symdir"),
        .mappings = option_all(call, "mapping"),
        .symfs = option_text(call, "symfs", NULL),
        .kallsyms = option_text(call, "kallsyms", NULL),
        .vmlinux = option_text(call, "vmlinux", NULL),
        .lines = option_given(call, "lines"),
    };
}
