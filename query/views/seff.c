// SPDX-License-Identifier: GPL-2.0-or-later
// seff's lines, for the scripts that read them, with jobeff's figures.
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/util/accounts.h"
#include "common/util/parse.h"
#include "query/output/terminal.h"
#include "query/source/clusters.h"
#include "query/source/queue.h"
#include "query/views/views.h"

enum { SEFF_NOT_FOUND = 2, SEFF_NO_TASK = 3 };

static const char not_measured[] = "not measured";

static struct text seff_size(double bytes)
{
    static const char prefixes[] = "KMGTPE";
    double count = bytes / KIB;
    size_t unit = 0;

    if (isnan(bytes) || bytes == 0)
        return format_text("%s", isnan(bytes) ? not_measured : "0.00 MB");
    for (; count >= 1024 && prefixes[unit + 1]; unit++)
        count /= 1024;
    return format_text("%.2f %cB", count, prefixes[unit]);
}

static struct text whole(double number)
{
    return isnan(number) ? format_text("-") : format_text("%.0f", number);
}

// Slurm's accounting calls a job RUNNING until it knows how it ended.
static const char *state_of(const struct summary *summary)
{
    return isnan(summary->exit_code) && is_one_of(summary->state, "CONFIGURING COMPLETING")
               ? "RUNNING"
               : summary->state;
}

// It also has 0 for a job that has no exit code, such as one that was cancelled in the queue.
static struct text exit_code_of(const struct summary *summary)
{
    bool has_none = isnan(summary->exit_code) && !is_one_of(summary->state, "FAILED UNKNOWN");
    return whole(has_none ? 0 : summary->exit_code);
}

static void print_figures(const struct summary *summary)
{
    double used = values_shown(&summary->totals, METRIC_CPU), held = summary->cpu_measured_seconds;
    double memory = summary->memory_measured_bytes;
    bool per_core = summary->request.memory_unit == MEMORY_UNIT__PER_CPU;

    printf("CPU Utilized: %s\n", isnan(used) ? not_measured : format_duration(used).chars);
    if (isnan(summary->cpu_efficiency))
        printf("CPU Efficiency: %s\n", not_measured);
    else
        printf("CPU Efficiency: %.2f%% of %s core-walltime\n", 100 * summary->cpu_efficiency,
               format_duration(held).chars);
    printf("Job Wall-clock time: %s\n", format_duration(summary->elapsed_seconds).chars);
    printf("Memory Utilized: %s\n",
           seff_size(values_shown(&summary->totals, METRIC_MEMORY_PEAK)).chars);
    if (isnan(summary->memory_efficiency))
        printf("Memory Efficiency: %s\n", not_measured);
    else
        printf("Memory Efficiency: %.2f%% of %s (%s/%s)\n", 100 * summary->memory_efficiency,
               seff_size(memory).chars,
               seff_size(summary->memory_allocated_bytes /
                         (per_core ? summary->cpus : summary->nodes_held))
                   .chars,
               per_core ? "core" : "node");
}

// As in seff, the line of names has Ntasks, and the line of values does not.
static void print_raw(const struct summary *summary, const char *array, const char *const names[4])
{
    puts("Slurm data: JobID ArrayJobID User Group State Clustername Ncpus Nnodes Ntasks Reqmem "
         "PerNode Cput Walltime Mem ExitStatus");
    printf("Slurm data: %.0f %s %s %s %s %s %s %s %s %d %s %s %s %s\n\n", summary->job_id, array,
           names[0], names[1], names[2], names[3], whole(summary->cpus).chars,
           whole(summary->nodes_held).chars, whole(summary->memory_allocated_bytes / KIB).chars,
           summary->request.memory_unit != MEMORY_UNIT__PER_CPU,
           whole(values_shown(&summary->totals, METRIC_CPU)).chars,
           whole(summary->elapsed_seconds).chars,
           whole(values_shown(&summary->totals, METRIC_MEMORY_PEAK) / KIB).chars,
           exit_code_of(summary).chars);
}

static void print_seff(struct arena *arena, const struct summary *summary, bool with_raw)
{
    enum { USER, GROUP, STATE, CLUSTER };
    const char *group = summary->group || isnan(summary->gid)
                            ? summary->group
                            : group_name(arena, (gid_t)summary->gid);
    const char *const names[] = {printable(arena, summary->user, SIZE_MAX),
                                 printable(arena, group, SIZE_MAX),
                                 printable(arena, state_of(summary), SIZE_MAX),
                                 printable(arena, summary->cluster, SIZE_MAX)};
    struct text array = isnan(summary->array_task_id) ? (struct text){""} : format_job_id(summary);

    if (with_raw)
        print_raw(summary, array.chars, names);
    printf("Job ID: %.0f\n", summary->job_id);
    if (*array.chars)
        printf("Array Job ID: %s\n", array.chars);
    printf("Cluster: %s\nUser/Group: %s/%s\n", names[CLUSTER], names[USER], names[GROUP]);
    if (is_one_of(names[STATE], "PENDING RUNNING"))
        printf("State: %s\n", names[STATE]);
    else
        printf("State: %s (exit code %s)\n", names[STATE], exit_code_of(summary).chars);
    if (!(summary->cpus > 1))
        puts("Cores: 1");
    else
        printf("Nodes: %.0f\nCores per node: %.0f\n", summary->nodes_held,
               floor(summary->cpus / summary->nodes_held));
    if (summary_state_is(summary, "PENDING"))
        puts("Efficiency not available for jobs in the PENDING state.");
    else if (summary->has_record && isnan(summary->start_time))
        puts("CPU Utilized: 00:00:00\n"
             "CPU Efficiency: 0.00% of 00:00:00 core-walltime\n"
             "Job Wall-clock time: 00:00:00\n"
             "Memory Utilized: 0.00 MB\n"
             "Memory Efficiency: 0.00% of 0.00 MB (0.00 MB/node)");
    else
        print_figures(summary);
    if (is_one_of(names[STATE], "RUNNING"))
        puts("WARNING: Efficiency statistics may be misleading for RUNNING jobs.");
}

int view_seff(const struct source *source, struct output *out)
{
    const struct options *options = source->options;
    struct run_result run = source_one_run(source, options->jobs);
    bool is_seff = strcmp(program_invocation_short_name, "seff") == 0;

    (void)out;
    if (!run.summary && !options->db && clusters_mean_only_own(source))
        run.summary = queue_find(options->arena, &options->jobs->id);
    if (!run.summary) {
        fputs("Job not found.\n", stderr);
        return is_seff ? SEFF_NOT_FOUND : EXIT_NO_SUCH_JOB;
    }
    if (is_seff && !isnan(run.summary->array_job_id) && isnan(run.summary->array_task_id)) {
        fprintf(stderr, "%.0f is the part of an array that never started; name a task.\n",
                run.summary->array_job_id);
        return SEFF_NO_TASK;
    }
    print_seff(options->arena, run.summary, options->seff_debug);
    return EXIT_FOUND;
}
