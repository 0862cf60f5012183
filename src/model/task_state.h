/* The letters for the state in which a task left its CPU: "R", "R+", "S", "DK" and so on. */
#pragma once

#include "base/bytes.h"

#define KERNEL_VERSION_OF(major, minor) ((uint32_t)(major) << 16 | (uint32_t)(minor))
/* Recordings that do not name their kernel are old. */
#define KERNEL_VERSION_ASSUMED KERNEL_VERSION_OF(4, 4)

/* "5.10.43-android12" as KERNEL_VERSION_OF(5, 10); the assumed version if it is no release. */
uint32_t task_state_kernel_version(Bytes release);

typedef struct {
    char text[16]; /* Empty for a state that cannot occur. */
} TaskState;

/* From sched_switch's prev_state, whose bits depend on the kernel. */
TaskState task_state_from_bits(uint16_t bits, uint32_t kernel_version);
/* From the kernel's own text, such as "D|K". */
TaskState task_state_from_text(Bytes text);
