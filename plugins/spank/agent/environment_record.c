// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/environment_record.h"

#include <stdio.h>
#include <string.h>

#include "common/config/typed_options.h"
#include "common/util/node_list.h"
#include "common/util/parse.h"

#define NAME_MAX_BYTES 1024
#define COMPONENTS_MAX 128 // Slurm's own limit

struct environment {
    const struct step_info *step;
    struct arena *arena;
    const char *suffix; // a heterogeneous job has a set of variables for each component
};

static char *env_text(const struct environment *env, const char *name, size_t size)
{
    char variable[64];

    snprintf(variable, sizeof variable, "%s%s", name, env->suffix);
    const char *value = step_text(env->step, variable);
    return value && strlen(value) < size ? arena_strdup(env->arena, value) : NULL;
}

// Reads counts such as "72(x2),36". Returns whether there are exactly `count` of them.
static bool read_cpu_counts(const char *text, uint32_t *cpus, size_t count)
{
    size_t used = 0;
    uint32_t value;

    while (scan_uint32(&text, &value) == 0) {
        uint32_t repeats = 1;
        if (strncmp(text, "(x", 2) == 0) {
            text += 2;
            if (scan_uint32(&text, &repeats) < 0 || *text++ != ')')
                return false;
        }
        if (repeats > count - used)
            return false;
        while (repeats-- > 0)
            cpus[used++] = value;
        text += *text == ',';
    }
    return !*text && used == count;
}

static void read_allocation(const struct environment *env, const char *own_node, Record *record)
{
    char *names = env_text(env, "SLURM_JOB_NODELIST", LEDGER_RECORD_BYTES / 2);
    const char *counts = env_text(env, "SLURM_JOB_CPUS_PER_NODE", LEDGER_RECORD_BYTES / 2);
    struct arena scratch = {0};
    struct node_list list;

    if (names && counts && node_list_expand(&scratch, names, &list) == 0) {
        uint32_t *cpus = arena_array(env->arena, list.count, sizeof *cpus);
        bool has_own_node = false;
        for (size_t i = 0; i < list.count; i++)
            has_own_node |= strcmp(list.names[i], own_node) == 0;
        if (cpus && has_own_node && read_cpu_counts(counts, cpus, list.count)) {
            record->node_list = names;
            record->node_cpus = cpus;
            record->n_node_cpus = list.count;
        }
    }
    arena_free(&scratch);
}

static uint32_t env_count(const struct environment *env, const char *name)
{
    char variable[64];
    snprintf(variable, sizeof variable, "%s%s", name, env->suffix);
    return (uint32_t)MAX(step_number(env->step, variable), 0);
}

// A job that is submitted from another inherits its variables, so each must fit the allocation.
static void read_memory(const struct environment *env, uint64_t allocated_mib, JobRequest *request)
{
    uint32_t per_gpu = env_count(env, "SLURM_MEM_PER_GPU"),
             per_node = env_count(env, "SLURM_MEM_PER_NODE"),
             per_cpu = env_count(env, "SLURM_MEM_PER_CPU");
    MemoryUnit unit = MEMORY_UNIT__PER_NODE;
    uint32_t mib = per_node == allocated_mib ? per_node : 0;

    if (per_gpu > 0 && (uint64_t)per_gpu * env_count(env, "SLURM_GPUS_ON_NODE") == allocated_mib) {
        unit = MEMORY_UNIT__PER_GPU;
        mib = per_gpu;
    } else if (mib == 0 && per_cpu > 0 && allocated_mib % per_cpu == 0) {
        unit = MEMORY_UNIT__PER_CPU;
        mib = per_cpu;
    }
    SET_FIELD(request, memory_unit, unit);
    SET_FIELD(request, memory_mib, mib);
}

static void read_gpus(const struct environment *env, JobRequest *request)
{
    static const char *const variables[] = {[GPU_OPTION__GPUS_PER_NODE] = "SLURM_GPUS_PER_NODE",
                                            [GPU_OPTION__GPUS] = "SLURM_GPUS",
                                            [GPU_OPTION__OTHER] = "SLURM_GPUS_PER_TASK"};

    for (GpuOption option = GPU_OPTION__GPUS_PER_NODE; option < LENGTH(variables); option++) {
        char *value = env_text(env, variables[option], NAME_MAX_BYTES);
        if (!value)
            continue;
        SET_FIELD(request, gpu_option, option);
        request->gpu_type = strchr(value, ':') ? strsep(&value, ":") : NULL;
    }
}

static JobRequest *read_request(const struct environment *env, uint64_t allocated_mib)
{
    JobRequest *request = arena_message(env->arena, &job_request__descriptor);

    if (!request)
        return NULL;
    SET_FIELD(request, tasks, env_count(env, "SLURM_NTASKS"));
    SET_FIELD(request, tasks_per_node, env_count(env, "SLURM_NTASKS_PER_NODE"));
    SET_FIELD(request, cpus_per_task, env_count(env, "SLURM_CPUS_PER_TASK"));
    SET_FIELD(request, cpus_per_gpu, env_count(env, "SLURM_CPUS_PER_GPU"));
    read_memory(env, allocated_mib, request);
    read_gpus(env, request);
    return request;
}

static void read_typed(const struct environment *env, Record *record)
{
    const char *text = step_text(env->step, REQUEST_VARIABLE);
    struct typed_options typed;
    int64_t seconds;

    if (!typed_options_read(text, &typed))
        return;
    record->typed_options = arena_strdup(env->arena, text);
    // Until the batch task tells the limit in force, which it cannot on Slurm 22.05.
    if (!(typed.given & OPT_BIT(OPT_TIME_MIN)) &&
        parse_slurm_time(typed.values[OPT_TIME], &seconds) == 0 && seconds <= INT32_MAX)
        SET_FIELD(record, time_limit_seconds, seconds);
}

void environment_record_count_threads(Record *record, const struct step_info *step)
{
    struct arena scratch = {0};
    struct node_list list = {NULL, 0};
    uint32_t shown = 0;

    if (record->limits && record->node_list)
        node_list_expand(&scratch, record->node_list, &list);
    for (size_t i = 0; i < list.count && i < record->n_node_cpus; i++)
        shown = strcmp(list.names[i], step->node) == 0 ? record->node_cpus[i] : shown;
    arena_free(&scratch);
    for (size_t i = 0; shown > 0 && shown == step->core_count && i < record->n_node_cpus; i++)
        record->node_cpus[i] *= MAX(record->limits->cpus_per_core, 1);
}

// The job's place in a heterogeneous one, or -1. The components' ids follow each other.
static int component_of(const struct step_info *step)
{
    int64_t leader = step_number(step, "SLURM_JOB_ID_HET_GROUP_0"),
            offset = step->facts.job_id - leader;
    char variable[64];

    snprintf(variable, sizeof variable, "SLURM_JOB_ID_HET_GROUP_%lld", (long long)offset);
    return leader > 0 && offset >= 0 && offset < COMPONENTS_MAX &&
                   step_number(step, variable) == step->facts.job_id
               ? (int)offset
               : -1;
}

Record *environment_record_read(struct arena *arena, const struct step_info *step)
{
    struct environment env = {step, arena, ""};
    const struct step_facts *facts = &step->facts;
    Record *record = arena_message(arena, &record__descriptor);

    if (!record)
        return NULL;
    record->job_id = facts->job_id;
    record->uid = facts->uid;
    SET_FIELD(record, gid, facts->gid);
    record->cluster = env_text(&env, "SLURM_CLUSTER_NAME", NAME_MAX_BYTES);
    record->name = env_text(&env, "SLURM_JOB_NAME", NAME_MAX_BYTES);
    if (facts->step_id == STEP_BATCH && facts->array_job_id != 0 &&
        facts->array_task_id != NO_ARRAY_TASK) {
        SET_FIELD(record, array_job_id, facts->array_job_id);
        SET_FIELD(record, array_task_id, facts->array_task_id);
        if (env_count(&env, "SLURM_ARRAY_TASK_COUNT") > 0)
            SET_FIELD(record, array_task_count, env_count(&env, "SLURM_ARRAY_TASK_COUNT"));
    }
    if (facts->step_id != STEP_BATCH)
        SET_FIELD(record, restart_count, (uint32_t)MAX(step->inherited_restart_count, 0));

    int offset = component_of(step);
    char suffix[32];
    if (offset >= 0) {
        snprintf(suffix, sizeof suffix, "_HET_GROUP_%d", offset);
        env.suffix = suffix;
        SET_FIELD(record, het_job_id, facts->job_id - (uint32_t)offset);
        SET_FIELD(record, het_job_offset, (uint32_t)offset);
    } else if (step_number(step, "SLURM_JOB_ID") != facts->job_id) {
        return record; // the rest describes another job
    }
    record->account = env_text(&env, "SLURM_JOB_ACCOUNT", NAME_MAX_BYTES);
    record->partition = env_text(&env, "SLURM_JOB_PARTITION", NAME_MAX_BYTES);
    record->qos = env_text(&env, "SLURM_JOB_QOS", NAME_MAX_BYTES);
    read_allocation(&env, step->node, record);
    // What was typed is that of the first component.
    if (offset <= 0)
        read_typed(&env, record);
    // An srun step's variables tell what the step asked for.
    if (facts->step_id == STEP_BATCH)
        record->request = read_request(&env, facts->memory_mib);
    return record;
}
