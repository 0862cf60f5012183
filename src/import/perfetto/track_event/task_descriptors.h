/* Names the threads and processes that track events describe, in the second pass. */
#pragma once

#include "import/perfetto/module.h"

/* `chrome` is the message that Chrome adds beside the descriptor, and may be empty. */
void task_descriptors_apply_thread(Trackers *trackers, Utid utid, Bytes descriptor, Bytes chrome);
void task_descriptors_apply_process(Trackers *trackers, Upid upid, Bytes descriptor, Bytes chrome);
