// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/bench/simulation.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/config/settings.h"
#include "query/base/die.h"

#define TICKS_MIN 700
#define FIRST_PID 2400000
#define GPU_BYTES (80 * UINT64_C(1024) * MIB)

static double chance(struct simulated_node *node)
{
    return erand48(node->random);
}

static void gain(struct values *values, enum metric metric, double amount)
{
    values_set(values, metric, values->of[metric] + (uint64_t)amount);
}

// A job of days has wide buckets anyway, and is simulated with one reading for each.
static int64_t tick_ms_of(const struct workload *workload)
{
    int64_t ms = TICK_MS;

    while (workload->length_ms / (2 * ms) >= MAX(TICKS_MIN, workload->steps))
        ms *= 2;
    return ms;
}

static void begin_step(struct simulated_node *node, struct ledger_step *step, uint32_t id)
{
    const struct values none = {0};

    *step = (struct ledger_step){.id = id,
                                 .task_count = id == STEP_BATCH ? 1 : node->workload.cpus,
                                 .start_ms = node->now_ms,
                                 .read_ms = node->now_ms};
    snprintf(step->program, sizeof step->program, "%s", id == STEP_BATCH ? "batch" : "gmx_mpi");
    ledger_begin_step(node->ledger, step, TICK_MS);
    for (uint32_t task = 0; task < step->task_count; task++)
        ledger_count_task(node->ledger, id, task, &none, true);
    node->of_step = none;
    memset(node->task_ms, 0, sizeof node->task_ms);
}

void node_begin(struct simulated_node *node, struct workload workload, uint32_t seed, bool is_first)
{
    struct settings defaults;
    struct arena scratch = {0};

    settings_default(&defaults);
    const struct ledger_shape shape = {
        defaults.series_points, workload.cpus, MAX(workload.cpus, LEDGER_RANKED_MIN),
        METRIC_COUNT,           workload.gpus, GPU_COLUMNS};
    *node =
        (struct simulated_node){workload, must(calloc(1, ledger_size(&shape))),
                                .random = {1, (unsigned short)seed, (unsigned short)(seed * 7919)},
                                .now_ms = workload.start_ms, .is_first = is_first};
    node->pace = chance(node) < 0.03 ? 0.4 : 0.85 + 0.14 * chance(node);
    ledger_init(node->ledger, &shape, TICK_MS, workload.start_ms, workload.start_ms);
    node->ledger->memory_mib = (uint64_t)workload.cpus * MIB_PER_CPU;
    node->ledger->core_count = workload.cpus;
    for (uint32_t cpu = 0; cpu < workload.cpus; cpu++)
        ledger_cores(node->ledger)[cpu].cpu = cpu;
    ledger_count_cores(node->ledger, node->busy_ms, NULL, node->now_ms);
    for (uint32_t gpu = 0; gpu < workload.gpus; gpu++)
        ledger_hold_gpu(node->ledger, gpu, node->now_ms)->kind = GPU_WHOLE;
    ledger_watch_gpus(node->ledger, node->now_ms);
    if (is_first) {
        Record *environment_record = simulated_record(&scratch, workload, (struct identity){1, 0});
        environment_record->state = NULL;
        environment_record->has_end_time = environment_record->has_submit_time =
            environment_record->has_wait_status = false;
        ledger_set_record(node->ledger, environment_record);
        node->ledger->environment = (struct kept_environment){
            WEIGHT_OF_PROCESS,
            "gmx_mpi",
            "site/1:gcc/13.2.0:ucx/1.16.0:hwloc/2.9.2:openmpi/5.0.3:fftw/3.3.10:gromacs/2024.2",
            {"1"}};
        begin_step(node, &node->batch, STEP_BATCH);
    }
    begin_step(node, &node->step, 0);
    arena_free(&scratch);
}

// A rank's samples fall into some libraries at random, about one for each second.
static void count_samples(struct simulated_node *node, uint32_t rank, uint64_t used_ms)
{
    static const char *const libraries[] = {"libgromacs_mpi.so.9", "libmpi.so.40", "libfftw3f.so.3",
                                            "libucp.so.0",         "libm.so.6",    "(kernel)"};
    struct program_counts *counts = &node->ledger->programs;
    size_t library = (size_t)(pow(chance(node), 3) * 1000) * LENGTH(libraries) / 1000;
    uint64_t waiting_ms = library == 1 || library == 3 ? used_ms : 0;

    counts->samples += used_ms / 1100;
    counts->kind_ms[waiting_ms > 0 ? CODE_MPI : CODE_OTHER] += used_ms;
    usage_add(&counts->programs, "gmx_mpi", used_ms, waiting_ms);
    usage_add(&counts->libraries, libraries[library], used_ms, waiting_ms);
    if (node->workload.cpus > 1)
        ranks_add(counts, &(struct rank_usage){rank, used_ms, waiting_ms});
}

// Returns the CPU time that they gained, in microseconds.
static double count_tasks(struct simulated_node *node, double busy, double ms)
{
    static _Thread_local struct process processes[LEDGER_CORES_MAX];
    uint32_t cpus = node->workload.cpus;
    double gained_ms = 0;

    for (uint32_t i = 0; i < cpus; i++) {
        uint64_t used_ms =
            (uint64_t)(ms * (i == 0 ? node->pace : busy) * (1 - 0.08 * chance(node)));
        struct values totals = {0};
        gained_ms += (double)used_ms;
        count_samples(node, i, used_ms);
        node->busy_ms[i] += used_ms;
        node->task_ms[i] += used_ms;
        values_set(&totals, METRIC_CPU, node->task_ms[i] * 1000 + i);
        values_set(&totals, METRIC_MEMORY_PEAK, node->memory / cpus);
        ledger_count_task(node->ledger, node->step.id, i, &totals, false);
        processes[i] = (struct process){(int32_t)(FIRST_PID + node->step.id * cpus + i),
                                        node->step.id,
                                        3,
                                        1,
                                        node->step.start_ms,
                                        node->now_ms,
                                        node->task_ms[i],
                                        node->memory / cpus,
                                        3 * node->memory / cpus,
                                        'R',
                                        "gmx_mpi",
                                        ""};
        snprintf(processes[i].allowed_cpus, sizeof processes[i].allowed_cpus, "%u", i);
    }
    ledger_count_processes(node->ledger, processes, cpus);
    ledger_count_cores(node->ledger, node->busy_ms, NULL, node->now_ms);
    return gained_ms * 1000;
}

static void count_gpus(struct simulated_node *node, double busy, int64_t ms)
{
    for (uint32_t gpu = 0; gpu < node->workload.gpus; gpu++) {
        double share = busy * (0.8 + 0.2 * chance(node));
        const struct gpu_sample sample = {
            .model = "Simulated GPU",
            .busy = share,
            .efforts = {0.8 * share, 0.4 * share, 0.3 * share, 0.5 * share},
            .busy_ms = ms,
            .effort_ms = ms,
            .exact_ms = ms,
            .memory_used = cell_of(GPU_BYTES / (gpu + 2)),
            .memory_total = cell_of(GPU_BYTES),
            .power_mw = cell_of((uint64_t)(70000 + 500000 * share))};
        ledger_count_gpu(node->ledger, &node->ledger->gpus[gpu], &sample, node->now_ms);
        snprintf(node->ledger->gpus[gpu].uuid, GPU_TEXT_BYTES, "GPU-00000000-0000-0000-0000-%012u",
                 gpu);
    }
}

static void count_job(struct simulated_node *node, double ms, int64_t from_ms)
{
    struct values state = {0};
    const struct memory_reading memory = {.need = node->memory,
                                          .cache = node->memory / 3,
                                          .has_mark = true,
                                          .mark = node->memory + node->memory / 3};

    gain(&node->job, METRIC_CPU_STALL, 20 * ms * chance(node));
    gain(&node->job, METRIC_MEMORY_STALL, ms * chance(node));
    gain(&node->job, METRIC_IO_STALL, 30 * ms * chance(node));
    gain(&node->job, METRIC_REFAULTS, 100 * chance(node));
    values_set(&node->job, METRIC_SWAP, 0);
    values_set(&node->job, METRIC_MAPPED, node->memory / 50);
    ledger_count_job(node->ledger, CONTROLLER_MEMORY, 1, node->job, &memory, node->now_ms);
    values_set(&state, METRIC_NODE_LOAD, 60000 + 10 * (uint64_t)(500 * chance(node)));
    values_set(&state, METRIC_NODE_FREE, 400 * UINT64_C(1024) * MIB - node->memory);
    ledger_count(node->ledger, &state, from_ms, node->now_ms);
}

// The job reads its input, and then computes, with a pause for a checkpoint now and then.
static void tick(struct simulated_node *node, int64_t now_ms)
{
    const struct workload *workload = &node->workload;
    int64_t from_ms = node->now_ms;
    double ms = (double)(now_ms - from_ms);
    double progress = (double)(now_ms - workload->start_ms) / (double)workload->length_ms;
    bool is_reading = progress<0.06, is_writing = fmod(progress, 0.25)> 0.23;
    double busy = is_reading || is_writing ? 0.05 : node->pace;
    struct values *step = &node->of_step, levels = {0};

    node->now_ms = now_ms;
    node->memory = (uint64_t)((double)(node->ledger->memory_mib * MIB) *
                              (fmin(progress * 8, 0.4) + 0.1 * progress + 0.02 * chance(node)));
    double cpu_us = count_tasks(node, busy, ms);
    gain(step, METRIC_CPU, cpu_us);
    gain(step, METRIC_CPU_USER, 0.97 * cpu_us);
    gain(step, METRIC_CPU_SYSTEM, 0.03 * cpu_us);
    gain(step, METRIC_CPU_MEGACYCLES, cpu_us / 400);
    for (enum metric metric = METRIC_READ; metric <= METRIC_STORAGE_WRITTEN; metric++) {
        bool is_read = metric == METRIC_READ || metric == METRIC_STORAGE_READ;
        gain(step, metric,
             ms * ((is_read ? is_reading : is_writing) ? 400000 : 9000) * (1 + chance(node)));
    }
    for (enum metric metric = METRIC_MINOR_FAULTS; metric <= METRIC_FORCED_SWITCHES; metric++)
        gain(step, metric, metric == METRIC_REFAULTS ? 0 : ms * chance(node));
    values_set(step, METRIC_OOM_KILLS, 0);
    values_set(step, METRIC_MEMORY_PEAK, node->memory);
    ledger_count_step(node->ledger, &node->step, step, now_ms);
    values_set(&levels, METRIC_PROCESSES, workload->cpus + 2);
    values_set(&levels, METRIC_THREADS, 3 * workload->cpus + 6);
    values_set(&levels, METRIC_VIRTUAL, 3 * node->memory);
    ledger_count_levels(node->ledger, &node->levels, &levels, from_ms, now_ms);
    count_job(node, ms, from_ms);
    count_gpus(node, busy, now_ms - from_ms);
}

void node_run_until(struct simulated_node *node, int64_t until_ms)
{
    const struct workload *workload = &node->workload;
    const int64_t end_ms = workload->start_ms + workload->length_ms, tick_ms = tick_ms_of(workload);
    const int succeeded = 0;

    for (int64_t next_ms;
         !node->has_ended &&
         (next_ms = MIN(node->now_ms / tick_ms * tick_ms + tick_ms, end_ms)) <= until_ms;) {
        tick(node, next_ms);
        node->has_ended = next_ms == end_ms;
        if ((next_ms - workload->start_ms) * workload->steps / workload->length_ms <= node->step.id)
            continue;
        ledger_end_step(node->ledger, &node->step, &succeeded);
        if (!node->has_ended)
            begin_step(node, &node->step, node->step.id + 1);
        else if (node->is_first)
            ledger_end_step(node->ledger, &node->batch, &succeeded);
    }
}

void node_free(struct simulated_node *node)
{
    free(node->ledger);
    node->ledger = NULL;
}

Report *node_report(struct arena *arena, struct simulated_node *node)
{
    Report *report = must(ledger_report(arena, node->ledger, node->now_ms, node->now_ms));

    node->ledger->acknowledged_revision = report->revision;
    return report;
}

static uint32_t owner_of(struct identity identity)
{
    return FIRST_UID + identity.job_id % SIMULATED_USERS;
}

Report *report_as(struct arena *arena, const Report *report, struct identity identity)
{
    Report *copy = must(arena_array(arena, 1, sizeof *copy));

    *copy = *report;
    copy->id = (((uint64_t)identity.job_id << 24 | identity.node << 1 | report->closing) *
                UINT64_C(0x9e3779b97f4a7c15)) >>
               1;
    copy->job_id = identity.job_id;
    copy->uid = owner_of(identity);
    copy->node = must(arena_printf(arena, "node%05u", identity.node));
    if (report->environment_record && !strchr(report->environment_record->node_list, '[')) {
        copy->environment_record = must(arena_array(arena, 1, sizeof *copy->environment_record));
        *copy->environment_record = *report->environment_record;
        copy->environment_record->node_list = copy->environment_record->batch_node = copy->node;
    }
    return copy;
}

Report *simulated_closing(struct arena *arena, struct workload workload, struct identity identity)
{
    Report closing = REPORT__INIT;

    closing.start_ms = workload.start_ms + workload.length_ms + 100;
    SET_FIELD(&closing, closing, true);
    SET_FIELD(&closing, watching_ms, workload.length_ms + DAY_MS);
    return report_as(arena, &closing, identity);
}

static void allocate(struct arena *arena, Record *record, struct workload workload, uint32_t first)
{
    record->batch_node = must(arena_printf(arena, "node%05u", first));
    record->node_list =
        workload.nodes == 1
            ? record->batch_node
            : must(arena_printf(arena, "node[%05u-%05u]", first, first + workload.nodes - 1));
    record->node_cpus = must(arena_array(arena, workload.nodes, sizeof *record->node_cpus));
    record->node_memory_mib =
        must(arena_array(arena, workload.nodes, sizeof *record->node_memory_mib));
    record->n_node_cpus = record->n_node_memory_mib = workload.nodes;
    for (uint32_t i = 0; i < workload.nodes; i++) {
        record->node_cpus[i] = workload.cpus;
        record->node_memory_mib[i] = (uint64_t)workload.cpus * MIB_PER_CPU;
    }
    uint32_t cpus = workload.nodes * workload.cpus;
    record->tres = must(arena_printf(arena, "billing=%u,cpu=%u,mem=%uM,node=%u", cpus, cpus,
                                     cpus * MIB_PER_CPU, workload.nodes));
    record->request = must(arena_message(arena, &job_request__descriptor));
    SET_FIELD(record->request, tasks, cpus);
    SET_FIELD(record->request, memory_mib, MIB_PER_CPU);
    SET_FIELD(record->request, memory_unit, MEMORY_UNIT__PER_CPU);
}

Record *simulated_record(struct arena *arena, struct workload workload, struct identity identity)
{
    static char cluster[] = "cluster", partition[] = "compute", qos[] = "normal",
                state[] = "COMPLETED";
    Record *record = must(arena_message(arena, &record__descriptor));

    record->job_id = identity.job_id;
    record->uid = owner_of(identity);
    SET_FIELD(record, gid, record->uid);
    record->user = record->group = must(arena_printf(arena, "u%u", record->uid));
    record->account = must(arena_printf(arena, "project%u", record->uid % 40));
    record->name = must(arena_printf(arena, "md_run_%u", identity.job_id % 1000));
    record->work_dir = must(arena_printf(arena, "/scratch/%s/runs/%s", record->user, record->name));
    record->stdout_path =
        must(arena_printf(arena, "%s/slurm-%u.out", record->work_dir, identity.job_id));
    record->cluster = cluster;
    record->partition = partition;
    record->qos = qos;
    record->state = state;
    SET_FIELD(record, restart_count, 0);
    SET_FIELD(record, wait_status, 0);
    SET_FIELD(record, start_time, workload.start_ms / SECOND_MS);
    SET_FIELD(record, submit_time, record->start_time - 300);
    SET_FIELD(record, end_time, (workload.start_ms + workload.length_ms) / SECOND_MS);
    SET_FIELD(record, time_limit_seconds, (workload.length_ms / HOUR_MS + 1) * 2 * 3600);
    allocate(arena, record, workload, identity.node);
    return record;
}
