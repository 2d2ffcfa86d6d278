// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/claim.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/model/node_list.h"
#include "common/parse.h"

#define NO_ARRAY_TASK 0xfffffffeU
#define NAME_MAX_BYTES 1024

struct environment {
    spank_t spank;
    struct arena *arena;
    const char *suffix; // a heterogeneous job has a set of variables for each component
};

int64_t env_number(spank_t spank, const char *name)
{
    char text[16];
    uint32_t number;
    if (spank_getenv(spank, name, text, sizeof text) != ESPANK_SUCCESS ||
        parse_uint32(text, &number) < 0)
        return -1;
    return number;
}

static char *env_text(const struct environment *env, const char *name, size_t size)
{
    char variable[64], *value = malloc(size), *copy = NULL;

    snprintf(variable, sizeof variable, "%s%s", name, env->suffix);
    if (value && spank_getenv(env->spank, variable, value, (int)size) == ESPANK_SUCCESS)
        copy = arena_strdup(env->arena, value);
    free(value);
    return copy;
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

static void claim_allocation(const struct environment *env, const char *own_node, Record *claim)
{
    char *names = env_text(env, "SLURM_JOB_NODELIST", LEDGER_CLAIM_BYTES / 2);
    const char *counts = env_text(env, "SLURM_JOB_CPUS_PER_NODE", LEDGER_CLAIM_BYTES / 2);
    struct arena scratch = {0};
    struct node_list list;

    if (names && counts && node_list_expand(&scratch, names, &list) == 0) {
        uint32_t *cpus = arena_array(env->arena, list.count, sizeof *cpus);
        bool has_own_node = false;
        for (size_t i = 0; i < list.count; i++)
            has_own_node |= strcmp(list.names[i], own_node) == 0;
        if (cpus && has_own_node && read_cpu_counts(counts, cpus, list.count)) {
            claim->node_list = names;
            claim->node_cpus = cpus;
            claim->n_node_cpus = list.count;
        }
    }
    arena_free(&scratch);
}

static void claim_array_task(spank_t spank, Record *claim)
{
    uint32_t array = 0, task = NO_ARRAY_TASK;

    spank_get_item(spank, S_JOB_ARRAY_ID, &array);
    spank_get_item(spank, S_JOB_ARRAY_TASK_ID, &task);
    if (array != 0 && task != NO_ARRAY_TASK) {
        SET_FIELD(claim, array_job_id, array);
        SET_FIELD(claim, array_task_id, task);
    }
}

Record *claim_from_environment(spank_t spank, struct step *step)
{
    struct environment env = {spank, &step->arena, ""};
    Record *claim = arena_message(&step->arena, &record__descriptor);

    if (!claim)
        return NULL;
    claim->job_id = step->job_id;
    claim->uid = step->uid;
    claim->cluster = env_text(&env, "SLURM_CLUSTER_NAME", NAME_MAX_BYTES);
    claim->name = env_text(&env, "SLURM_JOB_NAME", NAME_MAX_BYTES);
    if (step->id == STEP_BATCH)
        claim_array_task(spank, claim);
    else
        SET_FIELD(claim, restart_count, (uint32_t)MAX(step->inherited_restart_count, 0));

    if (env_number(spank, "SLURM_JOB_ID_HET_GROUP_0") == step->job_id) {
        env.suffix = "_HET_GROUP_0";
        SET_FIELD(claim, het_job_id, step->job_id);
        SET_FIELD(claim, het_job_offset, 0);
    } else if (env_number(spank, "SLURM_JOB_ID") != step->job_id) {
        return claim; // the rest describes another job
    }
    claim->account = env_text(&env, "SLURM_JOB_ACCOUNT", NAME_MAX_BYTES);
    claim->partition = env_text(&env, "SLURM_JOB_PARTITION", NAME_MAX_BYTES);
    claim->qos = env_text(&env, "SLURM_JOB_QOS", NAME_MAX_BYTES);
    claim_allocation(&env, step->node, claim);
    return claim;
}
