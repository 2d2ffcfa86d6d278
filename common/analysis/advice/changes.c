// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/changes.h"

#include <string.h>

static const struct text none = {""};

struct drafting {
    const struct job_request *request;
    const struct size *held, *wanted;
    bool all;
    struct changes changes;
};

static void add(struct drafting *drafting, struct text old, struct text new)
{
    struct changes *changes = &drafting->changes;

    if (changes->count < CHANGES_MAX &&
        (strcmp(old.chars, new.chars) != 0 || (drafting->all && *new.chars)))
        changes->list[changes->count++] = (struct change){old, new};
}

static struct text count_option(const char *name, double count)
{
    return count > 0 ? format_text("--%s=%.0f", name, count) : none;
}

static struct text memory_option(MemoryUnit unit, double bytes)
{
    static const char *const names[] = {[MEMORY_UNIT__PER_NODE] = "mem",
                                        [MEMORY_UNIT__PER_CPU] = "mem-per-cpu",
                                        [MEMORY_UNIT__PER_GPU] = "mem-per-gpu"};
    double mib = ceil(bytes / MIB);
    bool in_gib = fmod(mib, 1024) == 0;

    return format_text("--%s=%.0f%s", names[unit], in_gib ? mib / 1024 : mib,
                       mib == 0 ? ""
                       : in_gib ? "G"
                                : "M");
}

static struct text gpu_option(const struct job_request *request, const struct size *size)
{
    static const char *const starts[] = {[GPU_OPTION__GRES] = "--gres=gpu:",
                                         [GPU_OPTION__GPUS_PER_NODE] = "--gpus-per-node=",
                                         [GPU_OPTION__GPUS] = "--gpus="};
    double count =
        size->gpus_per_node * (request->gpu_option == GPU_OPTION__GPUS ? size->nodes : 1);

    if (count == 0 || request->gpu_option == GPU_OPTION__OTHER)
        return none;
    return format_text("%s%s%s%.0f", starts[request->gpu_option], request->gpu_type,
                       *request->gpu_type ? ":" : "", count);
}

static void change_cores(struct drafting *drafting)
{
    const struct job_request *request = drafting->request;
    const struct size *held = drafting->held, *wanted = drafting->wanted;
    double implied_tasks = wanted->nodes * fmax(wanted->tasks_per_node, 1);

    if (isnan(wanted->tasks))
        return;
    if (held->exclusive)
        add(drafting, format_text("--exclusive"),
            wanted->exclusive ? format_text("--exclusive") : none);
    else
        drafting->changes.may_be_exclusive = request->is_from_environment &&
                                             size_cores_differ(held, wanted) &&
                                             held->has_whole_nodes;
    if (held->nodes > 1)
        add(drafting, count_option("nodes", held->nodes), count_option("nodes", wanted->nodes));
    if (request->tasks > 0 || wanted->tasks != implied_tasks)
        add(drafting, count_option("ntasks", request->tasks),
            count_option("ntasks", wanted->tasks));
    add(drafting, count_option("ntasks-per-node", held->tasks_per_node),
        count_option("ntasks-per-node", wanted->tasks_per_node));

    // With DefCpuPerGPU or --cpus-per-gpu, fewer GPUs would also mean fewer CPUs.
    bool loses_cpus = wanted->gpus_per_node != held->gpus_per_node && held->cpus_per_task > 1;
    if (wanted->cpus_per_task != held->cpus_per_task || loses_cpus ||
        (drafting->all && held->gpus_per_node == 0))
        add(drafting,
            request->cpus_per_gpu ? count_option("cpus-per-gpu", request->cpus_per_gpu)
                                  : count_option("cpus-per-task", request->cpus_per_task),
            count_option("cpus-per-task", wanted->cpus_per_task));
}

static void change_default_memory(struct drafting *drafting)
{
    const struct size *held = drafting->held, *wanted = drafting->wanted;
    bool per_cpu = drafting->request->memory_unit == MEMORY_UNIT__PER_CPU;
    bool is_enough = per_cpu ? wanted->memory_per_cpu <= held->memory_per_cpu
                             : wanted->memory_per_node <= held->memory_per_node;

    // The default may depend on the GPUs or on --exclusive, so it is kept only if those are.
    if (is_enough && wanted->gpus_per_node == held->gpus_per_node &&
        wanted->exclusive == held->exclusive && !drafting->all)
        return;
    add(drafting, none,
        per_cpu ? memory_option(MEMORY_UNIT__PER_CPU, wanted->memory_per_cpu)
                : memory_option(MEMORY_UNIT__PER_NODE, wanted->memory_per_node));
}

static void change_memory(struct drafting *drafting)
{
    const struct size *held = drafting->held, *wanted = drafting->wanted;
    MemoryUnit unit = drafting->request->memory_unit;
    struct text old = memory_option(unit, (double)drafting->request->memory_mib * MIB);

    if (isnan(wanted->memory_per_node))
        return;
    if (drafting->request->memory_is_default)
        change_default_memory(drafting);
    else if (unit == MEMORY_UNIT__PER_CPU)
        add(drafting, old, memory_option(unit, wanted->memory_per_cpu));
    else if (unit == MEMORY_UNIT__PER_GPU && wanted->gpus_per_node > 0)
        add(drafting, old, memory_option(unit, wanted->memory_per_node / wanted->gpus_per_node));
    else if (unit == MEMORY_UNIT__PER_GPU || wanted->memory_per_node != held->memory_per_node)
        add(drafting, old, memory_option(MEMORY_UNIT__PER_NODE, wanted->memory_per_node));
    else
        add(drafting, old, old);
}

struct changes changes_between(const struct job_request *request, const struct size *held,
                               const struct size *wanted, bool all)
{
    struct drafting drafting = {request, held, wanted, all, {.count = 0}};

    if (!request->is_known)
        return drafting.changes;
    change_cores(&drafting);
    add(&drafting, gpu_option(request, held), gpu_option(request, wanted));
    drafting.changes.may_lack_gpu_type =
        request->is_from_environment && request->gpu_option == GPU_OPTION__GRES &&
        wanted->gpus_per_node > 0 && wanted->gpus_per_node != held->gpus_per_node;
    change_memory(&drafting);
    if (!isnan(wanted->seconds))
        add(&drafting, format_text("--time=%s", format_duration(held->seconds).chars),
            format_text("--time=%s", format_duration(wanted->seconds).chars));
    return drafting.changes;
}
