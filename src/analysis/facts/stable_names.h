/* Names without what differs from run to run, so that the same thing is called the same in the
 * next recording. All lose the random parts of an app's install path. Each function empties
 * `buffer` and writes its result there, and gives a stable name back unchanged. */
#pragma once

#include "base/out.h"

/* Puts # for each number, hash and address. */
Bytes stable_slice_name(Bytes name, Out *buffer);
/* For a sentence: the same without the numbers at its end, in brackets or in arguments, and with
 * an ellipsis for each of the others. */
Bytes stable_short_name(Bytes name, Out *buffer);
/* As for a slice, and also for the hexadecimal counters that end the names of a pool's threads. */
Bytes stable_thread_name(Bytes name, Out *buffer);
/* For a function or a class: puts # for the serial numbers and addresses of lambdas and
 * coroutines, and drops the suffixes of a compiler's copies and the hashes of IL2CPP. */
Bytes stable_function_name(Bytes name, Out *buffer);
