// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/model/fields.h"

#include <math.h>

struct member {
    const char *name;
    size_t offset;
    enum field_type type;
    const char *help;
};

#define JOB(name) #name, offsetof(struct summary, name)
#define NODE(name) #name, offsetof(struct node_summary, name)

static const struct member job_members[] = {
    {JOB(job_id), FIELD_INTEGER, "Slurm's raw job id, which several runs may share"},
    {JOB(array_job_id), FIELD_INTEGER, "the 123 of 123_4"},
    {JOB(array_task_id), FIELD_INTEGER, "the 4 of 123_4"},
    {JOB(het_job_id), FIELD_INTEGER, "the 123 of 123+1"},
    {JOB(het_job_offset), FIELD_INTEGER, "the 1 of 123+1"},
    {JOB(attempt), FIELD_INTEGER, "1, and one more after each requeue"},
    {JOB(cluster), FIELD_TEXT, "Slurm's ClusterName"},
    {JOB(uid), FIELD_INTEGER, "the owner, who may see this run"},
    {JOB(user), FIELD_TEXT, "the owner's name"},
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
    {JOB(submit_time), FIELD_TIME, "when it was submitted or requeued"},
    {JOB(start_time), FIELD_TIME, "null if it never started"},
    {JOB(end_time), FIELD_TIME, "null while it runs"},
    {JOB(last_reading_time), FIELD_TIME, "the latest reading of any node"},
    {JOB(elapsed_seconds), FIELD_REAL, "from start to end, without suspension"},
    {JOB(suspended_seconds), FIELD_REAL, "time spent suspended"},
    {JOB(time_limit_seconds), FIELD_INTEGER, "null if unlimited or unknown"},
    {JOB(time_unlimited), FIELD_FLAG, "it had no time limit"},
    {JOB(node_list), FIELD_TEXT, "every node that it held"},
    {JOB(resized), FIELD_FLAG, "its allocation changed while it ran"},
    {JOB(cpus), FIELD_INTEGER, "CPUs allocated, before any shrinking"},
    {JOB(cpu_allocated_seconds), FIELD_REAL, "CPUs times the time that each was held"},
    {JOB(cpu_efficiency), FIELD_REAL, "CPU time / the allocated CPU time that was measured"},
    {JOB(memory_allocated_bytes), FIELD_INTEGER, "summed over the nodes"},
    {JOB(memory_efficiency), FIELD_REAL,
     "memory peak / allocated, on the nodes that were measured"},
    {JOB(memory_peak_is_estimate), FIELD_FLAG, "the peak fell between two readings"},
    {JOB(complete), FIELD_FLAG, "Slurm's record and all of every node's readings are in"},
};

static const struct member node_members[] = {
    {NODE(name), FIELD_TEXT, "Slurm's name for the node"},
    {NODE(cpus), FIELD_INTEGER, "CPUs allocated"},
    {NODE(cpu_allocated_seconds), FIELD_REAL, "CPUs times the time that they were held"},
    {NODE(cpu_efficiency), FIELD_REAL, "CPU time / the allocated CPU time that was measured"},
    {NODE(memory_allocated_bytes), FIELD_INTEGER, "memory allocated"},
    {NODE(memory_efficiency), FIELD_REAL, "memory peak / allocated"},
    {NODE(steps), FIELD_INTEGER, "steps that started here, the batch script included"},
    {NODE(complete), FIELD_FLAG, "all of its readings are in"},
};

static const struct {
    const struct member *members;
    size_t count, totals_offset;
} subjects[] = {
    [SUBJECT_JOB] = {job_members, LENGTH(job_members), offsetof(struct summary, totals)},
    [SUBJECT_NODE] = {node_members, LENGTH(node_members), offsetof(struct node_summary, totals)},
};

size_t field_count(enum subject subject)
{
    return subjects[subject].count + METRIC_COUNT;
}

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

struct field field_at(enum subject subject, size_t index, const void *figures)
{
    if (index < subjects[subject].count)
        return member_field(&subjects[subject].members[index], figures);

    enum metric metric = (enum metric)(index - subjects[subject].count);
    const struct metric_info *info = &metrics[metric];
    struct field field = {info->name, info->help, info->scale < 1 ? FIELD_REAL : FIELD_INTEGER,
                          NULL, NAN};
    if (figures)
        field.number = values_shown(
            (const void *)((const char *)figures + subjects[subject].totals_offset), metric);
    return field;
}
