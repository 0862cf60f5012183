/* Field numbers of Perfetto's messages about the system and its processes. */
#pragma once

/* SystemInfo, and its Utsname. */
enum {
    INFO_UTSNAME = 1,
    INFO_FINGERPRINT = 2,
    INFO_SERVICE_VERSION = 4,
    INFO_SDK_VERSION = 5,
    INFO_PAGE_SIZE = 6,
    INFO_TIME_ZONE = 7,
    INFO_CPUS = 8,
    INFO_SOC_MODEL = 9,
    INFO_HARDWARE_REVISION = 10,
    INFO_STORAGE_MODEL = 11,
    INFO_RAM_MODEL = 12,
    INFO_GUEST_SOC_MODEL = 13,
    INFO_MANUFACTURER = 14,
    INFO_RAM_BYTES = 16,
};
enum { UTSNAME_SYSTEM = 1, UTSNAME_VERSION = 2, UTSNAME_RELEASE = 3, UTSNAME_MACHINE = 4 };

/* ProcessTree, its processes and its threads. */
enum { TREE_PROCESSES = 1, TREE_THREADS = 2 };
enum {
    PROCESS_PID = 1,
    PROCESS_PARENT = 2,
    PROCESS_COMMAND_LINE = 3,
    PROCESS_UID = 5,
    PROCESS_INNER_PIDS = 6,
    PROCESS_START = 7,
    PROCESS_IS_KERNEL = 8,
    PROCESS_COMMAND_LINE_IS_NAME = 9,
};
enum { THREAD_TID = 1, THREAD_NAME = 2, THREAD_PID = 3, THREAD_INNER_TIDS = 4 };

/* ProcessStats, each process that was polled, and each of its threads. Sizes are in kilobytes. */
enum { PROCESS_STATS_PROCESSES = 1 };
enum {
    POLLED_PID = 1,
    POLLED_VIRTUAL = 2,
    POLLED_RSS = 3,
    POLLED_RSS_ANON = 4,
    POLLED_RSS_FILE = 5,
    POLLED_RSS_SHMEM = 6,
    POLLED_SWAP = 7,
    POLLED_LOCKED = 8,
    POLLED_PEAK_RSS = 9,
    POLLED_OOM_SCORE = 10,
    POLLED_THREADS = 11,
    POLLED_SMAPS_RSS = 16,
    POLLED_PSS = 17,
    POLLED_PSS_ANON = 18,
    POLLED_PSS_FILE = 19,
    POLLED_PSS_SHMEM = 20,
    POLLED_USER_NS = 21,
    POLLED_KERNEL_NS = 22,
    POLLED_SWAP_PSS = 23,
    POLLED_DMABUF_RSS = 24,
};
enum { POLLED_THREAD_TID = 1 };

/* SysStats. Most of its entries have a key and a value. */
enum {
    SYSTEM_MEMINFO = 1,
    SYSTEM_VMSTAT = 2,
    SYSTEM_CPU_TIMES = 3,
    SYSTEM_FORKS = 4,
    SYSTEM_IRQ_TOTAL = 5,
    SYSTEM_IRQS = 6,
    SYSTEM_SOFTIRQ_TOTAL = 7,
    SYSTEM_SOFTIRQS = 8,
    SYSTEM_DEVICE_FREQUENCIES = 10,
    SYSTEM_CPU_FREQUENCIES = 11,
    SYSTEM_PRESSURES = 14,
    SYSTEM_THERMAL_ZONES = 15,
    SYSTEM_IDLE_STATES = 16,
    SYSTEM_GPU_FREQUENCIES = 17,
};
enum { SYSTEM_KEY = 1, SYSTEM_VALUE = 2 };

/* The kernel's names for the keys of SYSTEM_MEMINFO, from key 1 on. */
#define MEMINFO_NAMES                                                                              \
    "MemTotal MemFree MemAvailable Buffers Cached SwapCached Active Inactive Active(anon) "        \
    "Inactive(anon) Active(file) Inactive(file) Unevictable Mlocked SwapTotal SwapFree Dirty "     \
    "Writeback AnonPages Mapped Shmem Slab SReclaimable SUnreclaim KernelStack PageTables "        \
    "CommitLimit Committed_AS VmallocTotal VmallocUsed VmallocChunk CmaTotal CmaFree Gpu Zram "    \
    "Misc ION_heap ION_heap_pool"
