/* How to get from a frame to its caller's on x86-64, read from this process's own unwind tables.
 * Only the rules that compilers give ordinary functions are understood. It runs inside malloc,
 * so it cannot use libdw as symbols/frame_rules.h does. */
#pragma once

#include <stdint.h>

typedef enum {
    RULE_UNUSUAL,  /* A signal frame, a realigned stack or the like. */
    RULE_LAST,     /* There is no caller, or no table for this code. */
    RULE_FROM_RSP, /* The caller's rsp is this register plus `frame_words`. */
    RULE_FROM_RBP,
} RuleKind;

enum { RULE_FRAME_BITS = 20, RULE_SAVED_RBP_BITS = 7 };

/* The return address is the word below the caller's rsp. */
typedef struct {
    RuleKind kind;
    uint32_t frame_words;
    uint32_t saved_rbp_words; /* How far below the caller's rsp its rbp is; zero if untouched. */
} FrameRule;

/* The rule for the frame that will resume at this address. */
FrameRule frame_rule_find(uintptr_t return_address);
