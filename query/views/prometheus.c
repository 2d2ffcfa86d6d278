// SPDX-License-Identifier: GPL-2.0-or-later
// Running jobs in Prometheus' text format.
//
// Figures arrive from the nodes every half minute at best, not at each scrape, so rate() of a
// counter would jump about. Each counter therefore comes with one of the seconds that it covers, to
// divide by.
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "common/analysis/summary/format.h"
#include "query/views/views.h"

#define LABEL_CHARACTERS 128

// clang-format off
#define FAMILIES(X) \
    X(JOB_INFO,        "job_info",                     "Always 1; the labels describe the job") \
    X(JOB_EXPORTED,    "job_exported_time_seconds",    "When the job was last found to run; an old time means that the export has stopped") \
    X(JOB_START,       "job_start_time_seconds",       "When the job started") \
    X(JOB_ELAPSED,     "job_elapsed_seconds",          "How long it has run") \
    X(JOB_TIME_LIMIT,  "job_time_limit_seconds",       "Its time limit") \
    X(JOB_CPU,         "job_cpu_efficiency_ratio",     "CPU time used, of that allocated so far") \
    X(JOB_WAITING,     "job_cpu_waiting_ratio",        "The share of that CPU time that went on waiting in MPI, OpenMP or a GPU runtime") \
    X(JOB_MEMORY,      "job_memory_efficiency_ratio",  "The memory peak so far, of that allocated") \
    X(JOB_GPU,         "job_gpu_utilization_ratio",    "The share of its time that its GPUs were busy") \
    X(JOB_GPU_MEMORY,  "job_gpu_memory_efficiency_ratio", "The GPU memory peak so far, of all there is") \
    X(JOB_GPU_SM,      "job_gpu_sm_activity_ratio",    "The share of its GPUs' SMs that had work") \
    X(NODE_SECONDS,    "node_measured_seconds_total",  "The time that the node's counters cover") \
    X(NODE_CPUS,       "node_cpus",                    "CPUs allocated") \
    X(NODE_CPU,        "node_cpu_seconds_total",       "CPU time used") \
    X(NODE_MEMORY,     "node_memory_bytes",            "Memory at the last reading, without page cache") \
    X(NODE_CACHE,      "node_cache_bytes",             "Page cache at the last reading") \
    X(NODE_PEAK,       "node_memory_peak_bytes",       "The most memory needed so far") \
    X(NODE_LIMIT,      "node_memory_allocated_bytes",  "Memory allocated") \
    X(NODE_OOM_KILLS,  "node_oom_kills_total",         "Processes killed for lack of memory") \
    X(NODE_READ,       "node_read_bytes_total",        "Read from files and pipes") \
    X(NODE_WRITTEN,    "node_written_bytes_total",     "Written to files and pipes") \
    X(NODE_PROCESSES,  "node_processes",               "Processes at the last reading") \
    X(NODE_THREADS,    "node_threads",                 "Threads at the last reading") \
    X(CORE_SECONDS,    "cores_measured_seconds_total", "The time that the counters of the node's cores cover") \
    X(CORE_BUSY,       "core_busy_seconds_total",      "The time that the core was busy") \
    X(PROCESS_SECONDS, "process_measured_seconds_total", "The age of the process at its last reading") \
    X(PROCESS_CPU,     "process_cpu_seconds_total",    "CPU time used") \
    X(PROCESS_PEAK,    "process_resident_peak_bytes",  "The most resident memory that a reading saw") \
    X(GPU_INFO,        "gpu_info",                     "Always 1; the labels describe the GPU") \
    X(GPU_SECONDS,     "gpu_measured_seconds_total",   "The time for which the GPU was sampled") \
    X(GPU_BUSY_TIME,   "gpu_busy_seconds_total",       "The time that the GPU was busy") \
    X(GPU_EFFORT_TIME, "gpu_activity_measured_seconds_total", "The time that the counters of SMs, tensor cores and bandwidth cover") \
    X(GPU_SM,          "gpu_sm_activity_seconds_total", "The share of its SMs that had work, times the time") \
    X(GPU_OCCUPANCY,   "gpu_sm_occupancy_seconds_total", "The occupancy of its SMs, times the time") \
    X(GPU_TENSOR,      "gpu_tensor_activity_seconds_total", "The time that its tensor cores worked") \
    X(GPU_BANDWIDTH,   "gpu_memory_bandwidth_seconds_total", "The share of its memory's bandwidth in use, times the time") \
    X(GPU_ENERGY_TIME, "gpu_energy_measured_seconds_total", "Time for which its energy is known") \
    X(GPU_ENERGY,      "gpu_energy_joules_total",      "Energy used") \
    X(GPU_USED,        "gpu_memory_bytes",             "GPU memory at the last reading") \
    X(GPU_CAPACITY,    "gpu_memory_capacity_bytes",    "All of the GPU's memory")
// clang-format on

#define AS_CONSTANT(constant, name, help) constant,
#define AS_ENTRY(constant, name, help) {name, help},
enum family { FAMILIES(AS_CONSTANT) FAMILY_COUNT };
static const struct label families[] = {FAMILIES(AS_ENTRY)};

#define TOP_PROCESSES 5

struct export
{
    const struct options *options;
    struct buffer lines[FAMILY_COUNT]; // the format wants a family's lines together
    void *jobs;                        // a tree of the ids so far
    struct arena *arena;               // the run's
};

static void add(struct export *export, enum family family, const char *labels, double value)
{
    if (!isfinite(value))
        return;
    const char *line = must(
        arena_printf(export->arena, "jobeff_%s{%s} %.15g\n", families[family].name, labels, value));
    must_succeed(buffer_append(&export->lines[family], line, strlen(line)));
}

static const char *with_label(struct export *export, const char *labels, const char *name,
                              const char *value)
{
    const char *text = value ? format_printable(export->arena, value, true, LABEL_CHARACTERS) : "";
    char *escaped = must(arena_array(export->arena, strlen(text) + 1, 2)), *out = escaped;

    for (; *text; text++) {
        if (*text == '\\' || *text == '"')
            *out++ = '\\';
        *out++ = *text;
    }
    return must(
        arena_printf(export->arena, "%s%s%s=\"%s\"", labels, *labels ? "," : "", name, escaped));
}

static const char *with_number(struct export *export, const char *labels, const char *name,
                               double value)
{
    return with_label(export, labels, name, format_text("%.0f", value).chars);
}

static void add_cores(struct export *export, const char *labels, const struct node_summary *node)
{
    const struct core_summary *cores = node->cores.items;

    if (node->cores.count > 0)
        add(export, CORE_SECONDS, labels, cores->covered_seconds);
    for (size_t i = 0; i < node->cores.count; i++)
        add(export, CORE_BUSY, with_number(export, labels, "cpu", cores[i].cpu),
            cores[i].busy_seconds);
}

static void add_processes(struct export *export, const char *of_node,
                          const struct node_summary *node)
{
    const struct process_summary *processes = node->processes.items;

    for (size_t i = 0, shown = 0; i < node->processes.count && shown < TOP_PROCESSES; i++) {
        if (processes[i].ended)
            continue;
        shown++;
        const char *labels =
            with_label(export, with_number(export, of_node, "pid", processes[i].pid), "name",
                       processes[i].name);
        add(export, PROCESS_SECONDS, labels, processes[i].last_seen_time - processes[i].start_time);
        add(export, PROCESS_CPU, labels, processes[i].cpu_seconds);
        add(export, PROCESS_PEAK, labels, processes[i].resident_peak_bytes);
    }
}

static void add_gpu(struct export *export, const char *of_node, const struct gpu_summary *gpu)
{
    const char *labels = with_number(export, of_node, "gpu", gpu->gpu);
    const char *info =
        with_label(export, with_label(export, labels, "uuid", gpu->uuid), "model", gpu->model);

    add(export, GPU_INFO, with_label(export, info, "kind", gpu->kind), 1);
    add(export, GPU_SECONDS, labels,
        isnan(gpu->busy_seconds) ? NAN : gpu->sampled_seconds - gpu->missed_seconds);
    add(export, GPU_BUSY_TIME, labels, gpu->busy_seconds);
    add(export, GPU_EFFORT_TIME, labels,
        gpu->effort_known_seconds > 0 ? gpu->effort_known_seconds : NAN);
    for (enum gpu_effort effort = 0; effort < GPU_EFFORTS; effort++)
        add(export, (enum family)(GPU_SM + effort), labels, gpu->effort_seconds[effort]);
    add(export, GPU_ENERGY_TIME, labels, isnan(gpu->energy_joules) ? NAN : gpu->energy_seconds);
    add(export, GPU_ENERGY, labels, gpu->energy_joules);
    add(export, GPU_USED, labels, gpu->memory_bytes);
    add(export, GPU_CAPACITY, labels, gpu->memory_total_bytes);
}

static void add_node(struct export *export, const char *of_job, const struct node_summary *node)
{
    const char *labels = with_label(export, of_job, "node", node->name);

    add(export, NODE_SECONDS, labels, node->ledger_count > 0 ? node->read_seconds : NAN);
    add(export, NODE_CPUS, labels, node->cpus);
    add(export, NODE_CPU, labels, node_total(node, METRIC_CPU));
    add(export, NODE_MEMORY, labels, values_shown(&node->latest, METRIC_MEMORY));
    add(export, NODE_CACHE, labels, values_shown(&node->latest, METRIC_CACHE));
    add(export, NODE_PEAK, labels, node_total(node, METRIC_MEMORY_PEAK));
    add(export, NODE_LIMIT, labels, node->memory_allocated_bytes);
    add(export, NODE_OOM_KILLS, labels, node_total(node, METRIC_OOM_KILLS));
    add(export, NODE_READ, labels, node_total(node, METRIC_READ));
    add(export, NODE_WRITTEN, labels, node_total(node, METRIC_WRITTEN));
    add(export, NODE_PROCESSES, labels, values_shown(&node->latest, METRIC_PROCESSES));
    add(export, NODE_THREADS, labels, values_shown(&node->latest, METRIC_THREADS));
    for (size_t i = 0; i < node->gpus.count; i++)
        add_gpu(export, labels, (const struct gpu_summary *)node->gpus.items + i);
    if (export->options->parts & PART_BIT(PART_CORES))
        add_cores(export, labels, node);
    if (export->options->parts & PART_BIT(PART_PROCESSES))
        add_processes(export, labels, node);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(left, right);
}

// A series that came twice would spoil the whole scrape. The latest run comes first.
static bool is_new(struct export *export, const char *job)
{
    char *copy = must(arena_strdup(export->options->arena, job));
    return *(char **)must(tsearch(copy, &export->jobs, compare_texts)) == copy;
}

static void add_run(void *context, const struct run_result *run)
{
    struct export *export = context;
    const struct summary *summary = run->summary;

    export->arena = run->arena;
    const char *labels = with_label(export, "", "jobid", format_job_id(summary).chars);
    if (!summary_is_live(summary) || !is_new(export, labels))
        return;
    const char *info = with_label(export, labels, "user", summary->user);
    info = with_label(export, info, "account", summary->account);
    info = with_label(export, info, "partition", summary->partition);
    add(export, JOB_INFO, with_label(export, info, "name", summary->name), 1);
    add(export, JOB_EXPORTED, labels, (double)time(NULL));
    add(export, JOB_START, labels, summary->start_time);
    add(export, JOB_ELAPSED, labels, summary->elapsed_seconds);
    add(export, JOB_TIME_LIMIT, labels, summary->time_limit_seconds);
    add(export, JOB_CPU, labels, summary->cpu_efficiency);
    add(export, JOB_WAITING, labels,
        summary->sampling.waiting_seconds / values_shown(&summary->totals, METRIC_CPU));
    add(export, JOB_MEMORY, labels, summary->memory_efficiency);
    add(export, JOB_GPU, labels, summary->gpu_utilization);
    add(export, JOB_GPU_MEMORY, labels, summary->gpu_memory_efficiency);
    add(export, JOB_GPU_SM, labels, summary->gpu_efforts[EFFORT_SM]);
    if (export->options->parts)
        result_add_details(run);
    FOR_EACH_NODE (node, summary)
        add_node(export, labels, node);
}

static void keep(void *text)
{
    (void)text;
}

// With no running jobs, the export is empty and the exit status is 0.
int view_prometheus(const struct source *source, struct output *out)
{
    static char running[] = "RUNNING", suspended[] = "SUSPENDED", *states[] = {running, suspended};
    struct export export = {.options = source->options};
    Query query = source_query(source);

    (void)out;
    query.filter->states = states;
    query.filter->n_states = LENGTH(states);
    SET_FIELD(&query, details, (source->options->parts & PART_BIT(PART_PROCESSES)) != 0);
    source_each_run(source, &query, add_run, &export);
    for (enum family family = 0; family < FAMILY_COUNT; family++) {
        const char *name = families[family].name;
        if (export.lines[family].size == 0)
            continue;
        printf("# HELP jobeff_%s %s.\n# TYPE jobeff_%s %s\n", name, families[family].help, name,
               strstr(name, "_total") ? "counter" : "gauge");
        fwrite(export.lines[family].bytes, 1, export.lines[family].size, stdout);
        buffer_free(&export.lines[family]);
    }
    tdestroy(export.jobs, keep);
    return EXIT_FOUND;
}
