/* The names of Linux's system calls, on arm64, riscv64 and x86-64. */
#pragma once

#include "base/bytes.h"

enum { SYSCALL_NUMBER_LIMIT = 1024 };

/* `machine` is as uname -m. Empty if the call is unknown. Takes time in proportion to `number`. */
Bytes syscall_names_find(Bytes machine, uint64_t number);
