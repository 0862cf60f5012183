/* Records for what was there before recording began, of which the kernel says nothing. */
#pragma once

#include "record/host/linux/binaries.h"
#include "record/host/linux/perf/data_file.h"

#define KERNEL_MAPPING_NAME "[kernel.kallsyms]"

/* Of the kernel's _text; zero if this user may not know it. */
uint64_t existing_kernel_address(void);

/* The kernel's mapping, if any event samples it. */
void existing_add_kernel(const DataFile *file, Out *out);

/* The threads of these processes, with their names and their executable mappings. */
void existing_add_processes(const DataFile *file, Out *out, Binaries *binaries, IdList processes);
