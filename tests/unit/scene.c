// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/scene.h"

#include "common/wire/habits.h"

#include <stdlib.h>

#include "common/util/node_list.h"

#define BUCKETS 24

static double phase_at(const char *phases, size_t bucket)
{
    double values[BUCKETS] = {0};
    size_t count = 0;

    for (char *end; *phases; phases = end)
        values[count++] = strtod(phases, &end);
    return values[bucket * count / BUCKETS];
}

static Report *make_node(const struct scene *scene, const char *node, bool is_first)
{
    Profile *profile = arena_message(&scratch, &profile__descriptor);
    Series *outline = profile->outline = arena_message(&scratch, &series__descriptor);
    double cpu_ms = 0, peak_mib = 0;

    outline->width_ms = scene->seconds * SECOND_MS / BUCKETS;
    outline->columns = OUTLINE_COLUMNS;
    outline->cells = arena_array(&scratch, BUCKETS, OUTLINE_COLUMNS * sizeof(cell_t));
    for (size_t i = 0; i < BUCKETS; i++) {
        double ms = phase_at(scene->busy, i) * (double)outline->width_ms,
               mib = phase_at(scene->memory, i);
        outline->cells[outline->n_cells++] = cell_of((uint64_t)ms);
        outline->cells[outline->n_cells++] = cell_of((uint64_t)(mib * 1024));
        cpu_ms += ms;
        peak_mib = fmax(peak_mib, mib);
    }
    profile->habits = habits_encode(&scratch, &scene->habits);
    SET_FIELD(profile, most_tasks, scene->srun_tasks);
    SET_FIELD(profile, peers, scene->peers);
    SET_FIELD(profile, largest_process_bytes,
              (uint64_t)(peak_mib * MIB / MAX(scene->srun_tasks, 1)));

    Report *report = (is_first ? make_batch_report : make_report)(node, 0, scene->seconds,
                                                                  cpu_ms / 1000, peak_mib);
    report->profile = profile;
    report->steps_started += is_first && scene->srun_tasks > 0;
    SET_FIELD(report, core_count, scene->cpus / scene->threads_per_core);
    set_total(report, METRIC_MEMORY_WITH_CACHE, peak_mib * MIB);
    return report;
}

// Spells the options as the plugin in sbatch notes them.
static char *typed_options(const struct scene *scene, size_t nodes)
{
    char *rest = arena_strdup(&scratch, scene->options);
    char *typed =
        nodes > 1 && !strstr(rest, "--nodes") ? arena_printf(&scratch, "nodes=%zu", nodes) : "";

    while (rest) {
        const char *word = strsep(&rest, " ");
        const char *name = word[1] == 'n'                     ? "ntasks="
                           : word[1] == 'c'                   ? "cpus-per-task="
                           : strcmp(word, "--exclusive") == 0 ? "exclusive="
                                                              : "";
        if (word[0] == '-' && !(strstr(word, "--mem") && strstr(scene->options, "default")))
            typed = arena_printf(&scratch, "%s %s%s", typed, name, word + 2);
    }
    return arena_printf(&scratch, "time=0:%d %s", scene->limit, typed);
}

static Record *make_environment_record(void)
{
    Record *environment_record = arena_message(&scratch, &record__descriptor);

    environment_record->limits = arena_message(&scratch, &site_limits__descriptor);
    SET_FIELD(environment_record->limits, node_cpus, 64);
    SET_FIELD(environment_record->limits, min_nodes, 1);
    SET_FIELD(environment_record->limits, node_memory_mib, 262144);
    SET_FIELD(environment_record->limits, max_time_seconds, 2 * INT64_C(86400));
    SET_FIELD(environment_record->limits, default_memory_mib, 1234);
    SET_FIELD(environment_record->limits, default_memory_unit, MEMORY_UNIT__PER_CPU);
    return environment_record;
}

static void fill_in(struct scene *scene)
{
    scene->options = scene->options ? scene->options : "--mem=1000";
    scene->nodes = scene->nodes ? scene->nodes : "n1";
    scene->cpus = MAX(scene->cpus, 1);
    scene->threads_per_core = MAX(scene->threads_per_core, 1);
    scene->memory_mib = scene->memory_mib ? scene->memory_mib : 1000;
    scene->seconds = scene->seconds ? scene->seconds : 3600;
    scene->limit = scene->limit ? scene->limit : 2 * scene->seconds;
    scene->busy = scene->busy ? scene->busy : "1";
    scene->memory = scene->memory ? scene->memory : "800";
}

Run *make_scene(struct scene scene)
{
    struct node_list nodes;
    size_t count = 0;

    fill_in(&scene);
    Record *record = make_record(scene.nodes, scene.cpus, scene.memory_mib, 0, scene.seconds);
    record->request = make_request(scene.options);
    SET_FIELD(record, time_limit_seconds, scene.limit);
    if (scene.state)
        record->state = arena_strdup(&scratch, scene.state);

    assert_int_equal(node_list_expand(&scratch, scene.nodes, &nodes), 0);
    void **facts = arena_array(&scratch, 2 * nodes.count + 2, sizeof(void *));
    for (size_t i = 0; i < (scene.srun_tasks > 0 ? nodes.count : 1); i++)
        facts[count++] = make_node(&scene, nodes.names[i], i == 0);
    for (size_t i = 0; i < nodes.count; i++)
        facts[count++] = make_closing(nodes.names[i], scene.seconds + 1);
    facts[count] = record;

    Run *run = make_run(facts);
    run->reports[0]->environment_record = make_environment_record();
    run->reports[0]->environment_record->typed_options = typed_options(&scene, nodes.count);
    run->reports[0]->batch_wait_status = scene.state ? 15 : 0;
    return run;
}

void add_ended_step(Report *report, uint32_t id, double end, int wait_status)
{
    Step *step = arena_message(&scratch, &step__descriptor);

    if (report->n_steps == 0)
        report->steps = arena_array(&scratch, LEDGER_STEPS, sizeof(void *));
    step->id = id;
    step->program = arena_strdup(&scratch, "sh");
    step->totals = report->totals;
    SET_FIELD(step, end_ms, llround(end * 1000));
    SET_FIELD(step, wait_status, wait_status);
    report->steps[report->n_steps++] = step;
}

void add_gpu(Report *report, double utilization, double memory_mib)
{
    Gpu *gpu = arena_message(&scratch, &gpu__descriptor);

    if (report->n_gpus == 0)
        report->gpus = arena_array(&scratch, LEDGER_GPUS, sizeof(void *));
    gpu->index = (uint32_t)report->n_gpus;
    SET_FIELD(gpu, read_ms, report->end_ms);
    SET_FIELD(gpu, sampled_ms, report->end_ms);
    SET_FIELD(gpu, spot_ms, 0);
    SET_FIELD(gpu, memory_total_bytes, 16384 * MIB);
    gpu->totals = arena_array(&scratch, gpu->n_totals = GPU_COLUMNS, sizeof(cell_t));
    gpu->totals[GPU_BUSY_MS] = cell_of((uint64_t)(utilization * (double)report->end_ms));
    gpu->totals[GPU_MEMORY] = cell_of((uint64_t)(memory_mib * MIB));
    report->gpus[report->n_gpus++] = gpu;
}
