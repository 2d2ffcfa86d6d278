// SPDX-License-Identifier: GPL-2.0-or-later
// What a step and the agent tell each other. A step keeps one connection, and each of its requests
// gets one struct agent_answer; the agent sends others only as calls. The two may be of different
// releases, so members are only appended, and a receiver takes those that are missing as zero.
#pragma once

#include "common/config/agent_socket.h"
#include "common/util/local_socket.h"
#include "plugins/spank/sources/scan_pace.h"

enum occasion {
    AT_START,
    AT_TICK,
    AT_END, // the tasks have ended
    AT_EXIT,
};

// Each text is NAME=VALUE and a NUL: the step's variables that start with SLURM_, CUDA_ or JOBEFF_,
// or end in _VISIBLE_DEVICES, those of common/config/environment.h, and those below, which no such
// variable can pass for.
#define TEXTS_MAX_BYTES (64 * KIB)
#define TEXT_NODE "node"
#define TEXT_PROGRAM "program"
#define TEXT_SCRIPT "script"       // the path of slurmd's copy
#define TEXT_CORES "cores"         // as Slurm numbers them
#define TEXT_CGROUPS "cgroups"     // as /proc/PID/cgroup has them
#define TEXT_GPU_FILES "gpu_files" // as GPU_FILES, but DENIED_MARK replaces the first / of some
#define TEXT_PLUGSTACK "plugstack" // one for each argument
#define TEXT_INTERVAL "interval"   // this and the next are the job's options
#define TEXT_SUMMARY "summary"

// A line for each GPU's device file. With ConstrainDevices, a step can tell which are its job's,
// and the agent cannot.
#define GPU_FILES RUN_DIR "/gpu-files"
#define DENIED_MARK '!'

// AGENT_JOIN and AGENT_REJOIN are this, and then the texts. A batch step attaches the socket on
// which its task sends a struct launch. AGENT_REJOIN then attaches the ledger, and has no answer.
struct step_facts {
    uint32_t request, size; // of this struct
    uint32_t layout, metric_count;
    uint32_t job_id, uid, gid, array_job_id, array_task_id;
    uint32_t step_id, task_count, node_index;
    uint64_t memory_mib; // the job's, on this node; 0 if unknown
    uint32_t node_count; // of the step; the extern step has all of the job's
};

// All other requests.
struct step_request {
    uint32_t request;
    uint32_t occasion, depth; // of AGENT_SCAN
};

// What the agent has read for a step. The sampler joins it with its own reading of the cgroups.
struct scan_result {
    struct values values; // cumulative: I/O, and on v1 the tasks' OOM kills, and CPU time that no
                          // cgroup counts
    uint64_t kilohertz;   // of a CPU that the step is on; 0 if unknown
    uint64_t page_tables; // of its processes
    bool all_stopped;     // as by SIGSTOP
    bool is_left_out;     // it was SCAN_IF_NEW, and nothing was; the rest is then empty
    bool is_empty;        // no process is left
    bool is_changing;     // since the last scan, processes came or went, or they read or wrote
};

enum join_result { JOIN_FAILED, JOIN_DECLINED, JOIN_DONE };

struct agent_answer {
    struct scan_result scan;

    // To AGENT_JOIN. The files are attached, in the order of answer_files, and the numbers here
    // only tell which there are. The agent has opened and read each, so their buffers are not the
    // job's.
    uint32_t result;
    int ledger_fd, freezer_fd;
    struct cgroup job, step;
    int64_t start_ms, interval_ms;
    bool watches_suspension;
    bool calls_on_freeze; // and on a thaw, which cgroup v1 does not signal

    bool is_call; // it answers nothing, and asks for a reading now
};

// Points to each of the answer's descriptors that is not -1. Returns how many.
static inline size_t answer_files(struct agent_answer *answer, int *files[ATTACHED_FDS_MAX])
{
    size_t count = 0;

    files[count++] = &answer->ledger_fd;
    if (answer->freezer_fd >= 0)
        files[count++] = &answer->freezer_fd;
    for (size_t i = 0; i < FILES_MAX; i++) {
        if (answer->job.fds[i] >= 0)
            files[count++] = &answer->job.fds[i];
        if (answer->step.fds[i] >= 0)
            files[count++] = &answer->step.fds[i];
    }
    return count;
}

// What only the batch task knows. It sends this just before exec, followed by the names of its
// stdout, its stderr and its folder, each with a NUL. The streams that are regular files are
// attached, so root never opens a path that the user chose, and % patterns, renames, links and
// root_squash do not matter.
struct launch {
    uint32_t size;                // of this struct
    int64_t start_time, end_time; // these three are from its variables, or -1
    int64_t restart_count;
    bool has_stdout, has_stderr, are_one_file;
};
