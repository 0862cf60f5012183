/* Field numbers of simpleperf's FileFeature, in which a perf.data keeps a file's symbols. */
#pragma once

enum {
    FILE_PATH = 1,
    FILE_TYPE = 2,
    FILE_CODE_ADDRESS = 3,
    FILE_SYMBOL = 4,
    FILE_ELF_INFO = 6,
    FILE_MODULE_INFO = 7,
};
enum { SYMBOL_ADDRESS = 1, SYMBOL_SIZE = 2, SYMBOL_NAME = 3 };
/* In either kind of info. */
enum { FILE_INFO_CODE_OFFSET = 1 };

/* The values of FILE_TYPE, and one for a file that has none. */
typedef enum {
    FILE_KERNEL,
    FILE_KERNEL_MODULE,
    FILE_ELF,
    FILE_DEX,
    FILE_SYMBOL_MAP,
    FILE_UNDESCRIBED,
} FileType;
