/* A recorder running on the device, apart from any adb connection, so that it outlives a loose
 * cable. Its pid, log and exit status are files in the session's folder. */
#pragma once

#include "record/android/session.h"

/* Passes from the job's start, which comes before its recorder's, until its status is written. */
#define JOB_RUNS_SCRIPT                                                                            \
    "[ -f $d/job ] && read j <$d/job && [ ! -e $d/done ] && [ -d /proc/${j:-none} ]"
/* Passes if the recorder runs, and leaves its pid in $p. A pid may be reused, as after a reboot,
 * but only the recorder has the folder's name in its command line. That reads as empty while the
 * recorder starts, so whoever must signal it has to try again as long as the job runs. */
#define JOB_FIND_SCRIPT                                                                            \
    "[ -f $d/pid ] && [ ! -e $d/done ] && read p <$d/pid && "                                      \
    "grep -q ${d##*/} /proc/$p/cmdline 2>/dev/null"
/* Tries for two seconds. Some policies let the shell send a recorder TERM but not KILL. */
#define JOB_KILL_SCRIPT                                                                            \
    "n=0; while " JOB_RUNS_SCRIPT " && [ $((n += 1)) -le 40 ]; do " JOB_FIND_SCRIPT                \
    " && { kill -TERM $p; kill -KILL $p; }; sleep 0.05; done 2>/dev/null"

/* The first line of every log. */
#define JOB_STARTED "sonde: started"

enum { JOB_NO_STATUS = -1, JOB_NOT_EXECUTABLE = 126 };

typedef struct {
    Session *session;
    const char *name;        /* "perfetto" */
    const char *stop_signal; /* "INT" */
    int64_t duration_ns;     /* After which it should end by itself. Zero is never. */
    int64_t overrun_ns;      /* How much longer it may need. */
    /* SELinux keeps perfetto from the shell's files, and Android 10 and 11 keep the simpleperf of
     * a profileable app from its pipes. */
    enum { JOB_LOG_THROUGH_PIPE, JOB_LOG_TO_FILE } log_route;
    bool may_be_mute; /* If it does not say that it is ready, it is taken to be after a while. */

    bool ended;
    bool was_stopped; /* As opposed to ending by itself. */
    int status;       /* JOB_NO_STATUS if it had to be killed, or the device restarted. */
    Bytes log;        /* Both of its streams, when last looked at. */
    int64_t started_at;
} Job;

/* Starts a command, with `input` as its standard input, and waits until it logs `ready_line` or
 * ends. From then on a stop from the monitor no longer cancels the session's steps. */
bool job_start(Job *job, const char *command, Bytes input, const char *ready_line, Error *err);

/* Waits for its end, showing progress and passing on a stop from the monitor. Rides out a lost
 * link for a while. Fails only if the device stays out of reach. */
bool job_wait(Job *job, Error *err);
/* The same, asking it to stop at once. */
bool job_stop(Job *job, Error *err);
/* Lets the driver work, and then stops it. Without one, this is job_wait. */
bool job_drive(Job *job, AndroidDriver driver, Error *err);

/* The end of the log, for a message. */
Bytes job_last_words(const Job *job);
