// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/summary/fields.h"

#include <math.h>

#define JOB(name) #name, offsetof(struct summary, name)
#define RECENT(name) offsetof(struct summary, recent.name)
#define NODE(name) #name, offsetof(struct node_summary, name)
#define STEP(name) #name, offsetof(struct step_summary, name)
#define TASK(name) #name, offsetof(struct task_summary, name)
#define PROCESS(name) #name, offsetof(struct process_summary, name)
#define CORE(name) #name, offsetof(struct core_summary, name)
#define CPU_POINT(name) #name, offsetof(struct cpu_point, name)
#define GPU(name) #name, offsetof(struct gpu_summary, name)
#define GPU_POINT(name) #name, offsetof(struct gpu_point, name)
#define USAGE(name) #name, offsetof(struct usage_summary, name)
#define RANK(name) #name, offsetof(struct rank_summary, name)
#define VARIABLE(name) #name, offsetof(struct variable_summary, name)

// clang-format off
#define EFFORT(type, array, which) (offsetof(struct type, array) + (which) * sizeof(double))
#define EFFORTS(prefix, type, array) \
    {prefix "sm_activity", EFFORT(type, array, EFFORT_SM), FIELD_REAL, "share of the SMs that had work, on average"}, \
    {prefix "sm_occupancy", EFFORT(type, array, EFFORT_OCCUPANCY), FIELD_REAL, "warps on the SMs / the most that fit, on average"}, \
    {prefix "tensor_activity", EFFORT(type, array, EFFORT_TENSOR), FIELD_REAL, "share of the time in which tensor cores worked"}, \
    {prefix "memory_bandwidth", EFFORT(type, array, EFFORT_BANDWIDTH), FIELD_REAL, "traffic of the GPU's memory / the most there can be"}
#define SAMPLING(type) \
    {"cpu_waiting_seconds", offsetof(struct type, sampling.waiting_seconds), FIELD_REAL, "CPU time in MPI, OpenMP and GPU runtimes, from samples"}, \
    {"cpu_samples", offsetof(struct type, sampling.count), FIELD_INTEGER, "the samples behind that, and behind programs and libraries"}
// clang-format on

static const struct member job_members[] = {
    {JOB(job_id), FIELD_INTEGER, "Slurm's raw job id, which several runs may share"},
    {JOB(array_job_id), FIELD_INTEGER, "the 123 of 123_4"},
    {JOB(array_task_id), FIELD_INTEGER, "the 4 of 123_4"},
    {JOB(array_task_count), FIELD_INTEGER, "the tasks that its array was submitted with"},
    {JOB(het_job_id), FIELD_INTEGER, "the 123 of 123+1"},
    {JOB(het_job_offset), FIELD_INTEGER, "the 1 of 123+1"},
    {JOB(attempt), FIELD_INTEGER, "1, and one more after each requeue"},
    {JOB(cluster), FIELD_TEXT, "Slurm's ClusterName"},
    {JOB(uid), FIELD_INTEGER, "the owner, who may see this run"},
    {JOB(user), FIELD_TEXT, "the owner's name"},
    {JOB(gid), FIELD_INTEGER, "the job's group"},
    {JOB(group), FIELD_TEXT, "the name of the job's group"},
    {JOB(account), FIELD_TEXT, "Slurm's account"},
    {JOB(partition), FIELD_TEXT, "where it ran"},
    {JOB(qos), FIELD_TEXT, "Slurm's quality of service"},
    {JOB(name), FIELD_TEXT, "the job's name"},
    {JOB(comment), FIELD_TEXT, "from --comment"},
    {JOB(work_dir), FIELD_TEXT, "where it started"},
    {JOB(stdout_path), FIELD_TEXT, "a batch job's output file, as it was opened"},
    {JOB(state), FIELD_TEXT, "as sacct spells it; UNKNOWN if Slurm's record never came"},
    {JOB(exit_code), FIELD_INTEGER, "0 if a signal ended it"},
    {JOB(signal), FIELD_INTEGER, "the signal that ended it, or 0"},
    {JOB(cancelled_by), FIELD_TEXT, "the user who cancelled it"},
    {JOB(failed_node), FIELD_TEXT, "the node whose failure ended it"},
    {"failed_step", offsetof(struct summary, failed_step.step), FIELD_TEXT,
     "the first step of srun that failed"},
    {JOB(first_oom_time), FIELD_TIME, "the reading that saw the first OOM kill"},
    {JOB(submit_time), FIELD_TIME, "when it was submitted or requeued"},
    {JOB(start_time), FIELD_TIME, "null if it never started"},
    {JOB(end_time), FIELD_TIME, "null while it runs"},
    {JOB(last_reading_time), FIELD_TIME, "the latest reading of any node"},
    {JOB(elapsed_seconds), FIELD_REAL, "from start to end, without suspension"},
    {JOB(suspended_seconds), FIELD_REAL, "time spent suspended"},
    {JOB(overhead_seconds), FIELD_REAL, "elapsed time before and after its batch script"},
    {JOB(time_limit_seconds), FIELD_INTEGER, "null if unlimited or unknown"},
    {JOB(time_unlimited), FIELD_FLAG, "it had no time limit"},
    {JOB(node_list), FIELD_TEXT, "every node that it held"},
    {JOB(nodes_held), FIELD_INTEGER, "how many those are"},
    {JOB(tres), FIELD_TEXT, "what Slurm allocated, as sacct's AllocTRES"},
    {JOB(resized), FIELD_FLAG, "its allocation changed while it ran"},
    {JOB(cpus), FIELD_INTEGER, "CPUs allocated, before any shrinking"},
    {JOB(cpu_allocated_seconds), FIELD_REAL, "CPUs times the time that each was held"},
    {JOB(cpu_efficiency), FIELD_REAL, "CPU time / the allocated CPU time that was measured"},
    {JOB(cpu_measured_seconds), FIELD_REAL, "the allocated CPU time that was measured"},
    {JOB(cpu_unused_seconds), FIELD_REAL, "of that, what was not used; 0 if its GPUs worked"},
    {JOB(cpu_peak_cores), FIELD_REAL, "CPUs busy in each node's busiest stretch, summed"},
    {JOB(cpu_average_hertz), FIELD_INTEGER, "clock frequency, weighted by CPU time"},
    {JOB(memory_allocated_bytes), FIELD_INTEGER, "summed over the nodes"},
    {JOB(memory_efficiency), FIELD_REAL, "memory peak / allocated, on the measured nodes"},
    {JOB(memory_average_bytes), FIELD_INTEGER, "memory over time, without page cache"},
    {JOB(memory_peak_is_estimate), FIELD_FLAG, "the peak fell between two readings"},
    {JOB(memory_unused_byte_seconds), FIELD_REAL, "memory above each node's peak, times the time"},
    {JOB(gpu_count), FIELD_INTEGER, "GPUs held, on the nodes that have reported"},
    {JOB(gpu_utilization), FIELD_REAL, "share of their time in which the GPUs were busy"},
    {JOB(gpu_allocated_seconds), FIELD_REAL, "GPUs times the time that each was held"},
    {JOB(gpu_measured_seconds), FIELD_REAL, "the part of that which was measured"},
    {JOB(gpu_unused_seconds), FIELD_REAL,
     "the measured part in which they were not busy; null if shared"},
    {JOB(gpu_memory_efficiency), FIELD_REAL, "the GPUs' memory peaks / their memory"},
    {JOB(gpu_energy_joules), FIELD_REAL, "energy that the GPUs used while steps held them"},
    {JOB(gpu_utilization_is_estimate), FIELD_FLAG, "it comes from single readings"},
    EFFORTS("gpu_", summary, gpu_efforts),
    {JOB(complete), FIELD_FLAG, "Slurm's record and all of every node's readings are in"},
    SAMPLING(summary),
    {JOB(oom_victim), FIELD_TEXT, "the first process that was killed for lack of memory"},
    {"failed_step_time", offsetof(struct summary, failed_step.time), FIELD_TIME,
     "when a task of failed_step first failed"},
    {JOB(script), FIELD_TEXT, "the file that was given to sbatch"},
    {JOB(cpus_requested), FIELD_INTEGER, "tasks times CPUs for each; Slurm may have given more"},
    {JOB(program), FIELD_TEXT, "the one with the most CPU time"},
    {JOB(modules), FIELD_TEXT, "those that it had loaded, with colons between them"},
    {"recent_cpu_cores", RECENT(cpu_cores), FIELD_REAL, "CPUs busy in its last two minutes"},
    {"recent_gpus_busy", RECENT(gpus_busy), FIELD_REAL, "GPUs busy in its last two minutes"},
    {"recent_memory_bytes", RECENT(memory_bytes), FIELD_INTEGER, "at its last reading"},
    {"idle_seconds", RECENT(idle_seconds), FIELD_REAL, "since its CPUs, I/O or GPUs last worked"},
    {"gpu_idle_seconds", RECENT(gpu_idle_seconds), FIELD_REAL,
     "the longest that one of its GPUs has not"},
    {"recent_expiry_time", RECENT(expiry_time), FIELD_TIME,
     "when those five go stale; all are null unless it runs"},
};

static const struct member node_members[] = {
    {NODE(name), FIELD_TEXT, "Slurm's name for the node"},
    {NODE(cpus), FIELD_INTEGER, "CPUs allocated"},
    {NODE(core_count), FIELD_INTEGER, "physical cores allocated; each may be several CPUs"},
    {NODE(cpu_allocated_seconds), FIELD_REAL, "CPUs times the time that they were held"},
    {NODE(cpu_efficiency), FIELD_REAL, "CPU time / the allocated CPU time that was measured"},
    {NODE(cpu_peak_cores), FIELD_REAL, "CPUs busy in its busiest stretch"},
    {NODE(cpu_average_hertz), FIELD_INTEGER, "clock frequency, weighted by CPU time"},
    {NODE(memory_allocated_bytes), FIELD_INTEGER, "memory allocated"},
    {NODE(memory_efficiency), FIELD_REAL, "memory peak / allocated"},
    {NODE(memory_average_bytes), FIELD_INTEGER, "memory over time, without page cache"},
    {NODE(first_oom_time), FIELD_TIME, "the reading that saw the first OOM kill"},
    {NODE(last_oom_time), FIELD_TIME, "the reading that saw the last OOM kill"},
    {NODE(step_count), FIELD_INTEGER, "steps that started here, the batch script included"},
    {NODE(steps_cut), FIELD_INTEGER, "steps that are in the totals, but not listed"},
    {NODE(tasks_cut), FIELD_INTEGER, "tasks that are in the totals, but not listed"},
    {NODE(processes_cut), FIELD_FLAG, "only the busiest and largest processes are listed"},
    {NODE(complete), FIELD_FLAG, "all of its readings are in"},
    SAMPLING(node_summary),
    {NODE(oom_victim), FIELD_TEXT, "the first process that was killed for lack of memory"},
    {NODE(cpu_measured_seconds), FIELD_REAL, "the allocated CPU time that was measured"},
    {NODE(cpu_unused_seconds), FIELD_REAL, "its part of the job's"},
    {NODE(cpu_taken_seconds), FIELD_REAL, "time in which something else had the job's own CPUs"},
    {NODE(memory_unused_byte_seconds), FIELD_REAL, "memory above its peak, times the time"},
    {NODE(gpu_allocated_seconds), FIELD_REAL, "GPUs times the time that each was held"},
    {NODE(gpu_measured_seconds), FIELD_REAL, "the part of that which was measured"},
    {NODE(gpu_unused_seconds), FIELD_REAL,
     "the measured part in which they were not busy; null if shared"},
};

static const struct member step_members[] = {
    {STEP(step), FIELD_TEXT, "a number, batch, extern or interactive"},
    {STEP(name), FIELD_TEXT, "from srun -J, or else its program"},
    {STEP(start_time), FIELD_TIME, "when its tasks started here"},
    {STEP(end_time), FIELD_TIME, "when they had ended"},
    {STEP(elapsed_seconds), FIELD_REAL, "from start to end, or to the last reading"},
    {STEP(exit_code), FIELD_INTEGER, "of its first task to fail, or 0"},
    {STEP(signal), FIELD_INTEGER, "the signal that ended that task, or 0"},
    {STEP(cpu_seconds), FIELD_REAL, "CPU time"},
    {STEP(cpu_user_seconds), FIELD_REAL, "CPU time in the programs' own code"},
    {STEP(cpu_system_seconds), FIELD_REAL, "CPU time in the kernel"},
    {STEP(memory_peak_bytes), FIELD_INTEGER, "the most that its tasks needed at one moment"},
    {STEP(oom_kills), FIELD_INTEGER, "processes killed for lack of memory"},
    {STEP(lost), FIELD_FLAG, "its slurmstepd died at end_time, so its later use is not known"},
};

static const struct member task_members[] = {
    {TASK(step), FIELD_TEXT, "steps.step"},
    {TASK(task), FIELD_INTEGER, "its rank in the step"},
    {TASK(cpu_seconds), FIELD_REAL, "CPU time, with its children's"},
    {TASK(memory_peak_bytes), FIELD_INTEGER, "the most that it and its children needed"},
};

static const struct member process_members[] = {
    {PROCESS(pid), FIELD_INTEGER, "its id on the node"},
    {PROCESS(name), FIELD_TEXT, "the kernel's name for it, of 15 bytes at most"},
    {PROCESS(step), FIELD_TEXT, "steps.step"},
    {PROCESS(state), FIELD_TEXT, "when last seen, as ps shows it"},
    {PROCESS(start_time), FIELD_TIME, "when it started"},
    {PROCESS(last_seen_time), FIELD_TIME, "the last reading that found it"},
    {PROCESS(ended), FIELD_FLAG, "it had ended by its node's last reading"},
    {PROCESS(threads), FIELD_INTEGER, "the most threads seen"},
    {PROCESS(cpu_seconds), FIELD_REAL, "its own CPU time until last seen"},
    {PROCESS(cpu_cores), FIELD_REAL, "CPUs that it kept busy, on average"},
    {PROCESS(resident_peak_bytes), FIELD_INTEGER,
     "the most resident memory seen, shared pages too"},
    {PROCESS(virtual_peak_bytes), FIELD_INTEGER, "the most address space seen"},
    {PROCESS(allowed_cpus), FIELD_TEXT, "the CPUs that its threads may run on"},
};

static const struct member process_point_members[] = {
    {"pid", offsetof(struct cpu_point, owner), FIELD_INTEGER, "processes.pid"},
    {CPU_POINT(time), FIELD_TIME, "the bucket's start"},
    {CPU_POINT(seconds), FIELD_REAL, "how long a time the row covers"},
    {CPU_POINT(cpu_cores), FIELD_REAL, "CPUs that it kept busy"},
};

static const struct member core_members[] = {
    {CORE(cpu), FIELD_INTEGER, "the kernel's number for the CPU"},
    {CORE(busy_seconds), FIELD_REAL, "time that it was busy"},
    {CORE(utilization), FIELD_REAL, "share of the time that it was busy"},
};

static const struct member core_point_members[] = {
    {"cpu", offsetof(struct cpu_point, owner), FIELD_INTEGER, "cores.cpu"},
    {CPU_POINT(time), FIELD_TIME, "the bucket's start"},
    {CPU_POINT(seconds), FIELD_REAL, "how long a time the row covers"},
    {"utilization", offsetof(struct cpu_point, cpu_cores), FIELD_REAL, "share of it that was busy"},
};

static const struct member gpu_members[] = {
    {GPU(gpu), FIELD_INTEGER, "Slurm's number for it on the node"},
    {GPU(model), FIELD_TEXT, "the maker's name for it"},
    {GPU(uuid), FIELD_TEXT, "the maker's id for it"},
    {GPU(busy_seconds), FIELD_REAL, "time in which it ran some kernel"},
    {GPU(utilization), FIELD_REAL, "busy time / the time that it was held"},
    {GPU(memory_peak_bytes), FIELD_INTEGER, "the most of its memory seen in use"},
    {GPU(memory_total_bytes), FIELD_INTEGER, "its memory"},
    {GPU(power_average_watts), FIELD_REAL, "while steps held it"},
    {GPU(power_peak_watts), FIELD_REAL, "the most seen"},
    {GPU(energy_joules), FIELD_REAL, "while steps held it"},
    {GPU(kind), FIELD_TEXT, "whole, slice (MIG, or a partition) or shared (shard, mps)"},
    {GPU(utilization_is_estimate), FIELD_FLAG, "it comes from single readings"},
    EFFORTS("", gpu_summary, efforts),
};

static const struct member gpu_point_members[] = {
    {GPU_POINT(gpu), FIELD_INTEGER, "gpus.gpu"},
    {GPU_POINT(time), FIELD_TIME, "the bucket's start"},
    {GPU_POINT(seconds), FIELD_REAL, "how long a time the row covers"},
    {GPU_POINT(utilization), FIELD_REAL, "share of it that was busy"},
    {GPU_POINT(memory_bytes), FIELD_INTEGER, "the most of its memory seen in use"},
    {GPU_POINT(power_watts), FIELD_REAL, "on average"},
    EFFORTS("", gpu_point, efforts),
};

static const struct member usage_members[] = {
    {USAGE(name), FIELD_TEXT,
     "without its folder; " REST_NAME " has the time that no other row has"},
    {USAGE(cpu_seconds), FIELD_REAL, "CPU time, from samples"},
    {USAGE(cpu_waiting_seconds), FIELD_REAL, "of that, in or for MPI, OpenMP and GPU runtimes"},
};

static const struct member rank_members[] = {
    {RANK(rank), FIELD_INTEGER, "as its launcher numbered it"},
    {RANK(cpu_seconds), FIELD_REAL, "CPU time in all of the job's MPI programs, from samples"},
    {RANK(cpu_waiting_seconds), FIELD_REAL, "of that, in or for MPI, OpenMP and GPU runtimes"},
};

static const struct member variable_members[] = {
    {VARIABLE(name), FIELD_TEXT, "LOADEDMODULES, or one that sets a number of threads"},
    {VARIABLE(value), FIELD_TEXT, "modules have colons between them"},
    {VARIABLE(program), FIELD_TEXT, "the one that had it; null for the script at its start"},
};

#define MEMBERS(list) list, LENGTH(list)
#define LIST_IN(parent, key, item) #key, offsetof(struct parent, key), sizeof(struct item)

// clang-format off
const struct subject_info subjects[SUBJECT_COUNT] = {
    [SUBJECT_JOB] = {"jobs", "one row for each run; NULL is not measured",
        MEMBERS(job_members), .totals_offset = offsetof(struct summary, totals)},
    [SUBJECT_NODE] = {"nodes", "one row for each run and node",
        MEMBERS(node_members), .totals_offset = offsetof(struct node_summary, totals)},
    [SUBJECT_STEP] = {"steps", "one row for each step on each of its nodes",
        MEMBERS(step_members), 0, SUBJECT_NODE, LIST_IN(node_summary, steps, step_summary), false},
    [SUBJECT_TASK] = {"tasks", "the tasks of the steps",
        MEMBERS(task_members), 0, SUBJECT_STEP, LIST_IN(step_summary, tasks, task_summary), false},
    [SUBJECT_PROCESS] = {"processes", "the busiest and largest processes of each node",
        MEMBERS(process_members), 0, SUBJECT_NODE,
        LIST_IN(node_summary, processes, process_summary), false},
    [SUBJECT_PROCESS_POINT] = {"process_samples", "the series of the busiest processes",
        MEMBERS(process_point_members), 0, SUBJECT_PROCESS,
        LIST_IN(process_summary, series, cpu_point), true},
    [SUBJECT_CORE] = {"cores", "each CPU, where the job had them to itself",
        MEMBERS(core_members), 0, SUBJECT_NODE, LIST_IN(node_summary, cores, core_summary), false},
    [SUBJECT_CORE_POINT] = {"core_samples", "the series of each CPU",
        MEMBERS(core_point_members), 0, SUBJECT_CORE, LIST_IN(core_summary, series, cpu_point), true},
    [SUBJECT_GPU] = {"gpus", "each GPU that the job held",
        MEMBERS(gpu_members), 0, SUBJECT_NODE, LIST_IN(node_summary, gpus, gpu_summary), false},
    [SUBJECT_GPU_POINT] = {"gpu_samples", "the series of each GPU",
        MEMBERS(gpu_point_members), 0, SUBJECT_GPU, LIST_IN(gpu_summary, series, gpu_point), true},
    [SUBJECT_PROGRAM] = {"programs", "the programs with the most CPU time on each node",
        MEMBERS(usage_members), 0, SUBJECT_NODE, LIST_IN(node_summary, programs, usage_summary), false},
    [SUBJECT_LIBRARY] = {"libraries", "the files of code with the most CPU time on each node",
        MEMBERS(usage_members), 0, SUBJECT_NODE, LIST_IN(node_summary, libraries, usage_summary), false},
    [SUBJECT_RANK] = {"ranks", "each MPI rank that took a sample",
        MEMBERS(rank_members), 0, SUBJECT_NODE, LIST_IN(node_summary, ranks, rank_summary), false},
    [SUBJECT_VARIABLE] = {"variables", "what is kept of the environment, on the first node of a step",
        MEMBERS(variable_members), 0, SUBJECT_NODE, LIST_IN(node_summary, variables, variable_summary), false},
};
// clang-format on

static struct field member_field(const struct member *member, const char *figures)
{
    struct field field = {member->name, member->help, member->type, NULL, NAN};
    if (!figures)
        return field;

    const void *value = figures + member->offset;
    if (member->type == FIELD_TEXT)
        field.text = *(const char *const *)value;
    else if (member->type == FIELD_FLAG)
        field.number = *(const bool *)value;
    else
        field.number = *(const double *)value;
    return field;
}

bool field_next(enum subject subject, const void *figures, size_t *cursor, struct field *field)
{
    const struct subject_info *info = &subjects[subject];

    if (*cursor < info->member_count) {
        *field = member_field(&info->members[(*cursor)++], figures);
        return true;
    }
    while (info->totals_offset > 0 && *cursor < info->member_count + METRIC_COUNT) {
        enum metric metric = (enum metric)((*cursor)++ - info->member_count);
        const struct label *label = &metrics[metric].total;
        if (!label->name)
            continue;
        *field = (struct field){label->name, label->help,
                                metrics[metric].scale < 1 ? FIELD_REAL : FIELD_INTEGER, NULL, NAN};
        if (figures)
            field->number =
                values_shown((const void *)((const char *)figures + info->totals_offset), metric);
        return true;
    }
    return false;
}

const void *detail_at(enum subject subject, const void *parent, size_t index)
{
    const struct list *list = (const void *)((const char *)parent + subjects[subject].list_offset);
    return index < list->count ? (const char *)list->items + index * subjects[subject].size : NULL;
}

double sample_value(const Sample *sample, enum metric metric)
{
    uint64_t bit = METRIC_BIT(metric);
    size_t index = (size_t)__builtin_popcountll(sample->known & (bit - 1));
    return sample->known & bit && index < sample->n_values ? sample->values[index] : NAN;
}

bool sample_field_next(const Sample *sample, size_t *cursor, struct field *field)
{
    enum { TIME, SECONDS, FIRST_METRIC };

    while (*cursor >= FIRST_METRIC && *cursor < FIRST_METRIC + METRIC_COUNT &&
           !metrics[*cursor - FIRST_METRIC].series.name)
        ++*cursor;
    size_t index = (*cursor)++;
    enum metric metric = (enum metric)(index - FIRST_METRIC);
    if (index == TIME)
        *field = (struct field){"time", "the bucket's start", .type = FIELD_TIME,
                                .number = sample ? (double)sample->time : NAN};
    else if (index == SECONDS)
        *field = (struct field){"seconds", "how long a time the row covers", .type = FIELD_REAL,
                                .number = sample ? sample->seconds : NAN};
    else if (metric < METRIC_COUNT)
        *field = (struct field){metrics[metric].series.name, metrics[metric].series.help,
                                .type = metric_series_is_whole(metric) ? FIELD_INTEGER : FIELD_REAL,
                                .number = sample ? sample_value(sample, metric) : NAN};
    return index < FIRST_METRIC + METRIC_COUNT;
}
