// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/layout_3.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define METRICS 31
#define COLUMNS 4 // of each GPU

struct old_values {
    uint64_t known, of[METRICS];
};

struct old_step {
    uint32_t id, task_count;
    bool ended, has_wait_status;
    int32_t wait_status;
    int64_t start_ms, read_ms;
    struct old_values totals;
    char program[64], given_name[64], cgroup[64];
};

struct old_gpu {
    uint32_t index;
    char uuid[96], model[96];
    uint32_t percent;
    cell_t memory_used, memory_total, power_mw, energy_mj;
    int64_t read_ms, sampled_ms;
    uint32_t watchers;
    bool incomplete;
    cell_t totals[COLUMNS];
};

// What follows it in the file has not changed, nor have the types that it shares with today's.
struct old_ledger {
    uint32_t layout, series_points, cores, ranked;
    uint64_t id, revision, acknowledged_revision;
    char node[128];
    uint32_t job_id, uid;
    uint64_t run_hint;
    int64_t start_ms, start_monotonic_ms, end_ms, job_read_ms, delivery_due_ms, delivery_ms;
    uint64_t memory_mib;
    uint32_t core_count, steps_started, steps_running;
    bool has_batch_step, has_extern_step, has_batch_wait_status;
    int32_t batch_wait_status;
    int64_t suspended_ms, suspended_since_ms, first_oom_ms, last_oom_ms;
    struct old_values totals, levels, latest;
    uint64_t incomplete;
    struct {
        uint64_t inode;
        int64_t read_ms;
        struct old_values last;
    } cgroups[2];
    uint64_t memory_watch[14];
    int64_t longest_memory_gap_ms;
    uint32_t step_count, steps_cut, task_count, tasks_cut, gpu_count;
    bool processes_cut;
    int64_t cores_first_ms, cores_read_ms;
    struct old_step steps[128];
    struct ledger_task tasks[512];
    struct old_gpu gpus[16];
    struct reason not_measured[12];
    uint32_t record_size;
    uint8_t environment_record[16 * KIB];
};

static_assert(sizeof(struct old_ledger) == 102568, "a type that layout 3 shares has changed");

#define SAME(member) memcpy(&to->member, &from->member, sizeof from->member)

static void convert_step(struct ledger_step *to, const struct old_step *from)
{
    SAME(id), SAME(task_count), SAME(ended), SAME(has_wait_status), SAME(wait_status);
    SAME(start_ms), SAME(read_ms), SAME(totals), SAME(program), SAME(given_name), SAME(cgroup);
}

// That release took single readings.
static void convert_gpu(struct ledger_gpu *to, const struct old_gpu *from)
{
    SAME(index), SAME(uuid), SAME(model), SAME(memory_total), SAME(read_ms), SAME(sampled_ms),
        SAME(totals);
    to->spot_ms = from->sampled_ms;
    to->hides_work = from->incomplete;
}

// Only what a report is made of, and the last reading of the job's cgroups.
static void convert(struct ledger *to, const struct old_ledger *from)
{
    to->layout = LEDGER_LAYOUT;
    to->shape = (struct ledger_shape){from->series_points, from->cores, from->ranked, METRICS,
                                      LENGTH(from->gpus),  COLUMNS};
    SAME(id), SAME(revision), SAME(acknowledged_revision), SAME(node), SAME(job_id), SAME(uid);
    SAME(start_ms), SAME(start_monotonic_ms), SAME(end_ms), SAME(memory_mib), SAME(core_count);
    SAME(steps_started), SAME(steps_running), SAME(has_batch_step), SAME(has_extern_step);
    SAME(has_batch_wait_status), SAME(batch_wait_status), SAME(suspended_ms),
        SAME(suspended_since_ms);
    SAME(first_oom_ms), SAME(last_oom_ms), SAME(totals), SAME(latest), SAME(incomplete);
    SAME(cgroups[0]), SAME(cgroups[1]), SAME(longest_memory_gap_ms), SAME(step_count),
        SAME(steps_cut);
    SAME(task_count), SAME(tasks_cut), SAME(gpu_count), SAME(processes_cut), SAME(cores_first_ms);
    SAME(cores_read_ms), SAME(tasks), SAME(not_measured), SAME(record_size),
        SAME(environment_record);
    for (size_t i = 0; i < LENGTH(from->steps); i++)
        convert_step(&to->steps[i], &from->steps[i]);
    for (size_t i = 0; i < LENGTH(from->gpus); i++)
        convert_gpu(&to->gpus[i], &from->gpus[i]);
}

struct ledger *ledger_from_layout_3(const void *bytes, size_t *size)
{
    const struct old_ledger *old = bytes;

    if (*size < sizeof *old)
        return NULL;
    size_t rest = *size - sizeof *old;
    struct ledger *ledger = calloc(1, sizeof *ledger + rest);
    if (ledger) {
        convert(ledger, old);
        memcpy(ledger + 1, old + 1, rest);
    }
    *size = sizeof *ledger + rest;
    return ledger;
}
