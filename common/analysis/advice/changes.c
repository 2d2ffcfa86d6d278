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

// `old` counts only if that option was given.
static void add(struct drafting *drafting, enum slurm_option option, struct text old,
                struct text new)
{
    const struct job_request *request = drafting->request;
    struct changes *changes = &drafting->changes;
    bool is_given = request_gives(request, option);

    old = is_given ? old : none;
    if (changes->count < CHANGES_MAX &&
        (strcmp(old.chars, new.chars) != 0 || (drafting->all && *new.chars)))
        changes->list[changes->count++] =
            (struct change){old, new, option, !is_given && request->source != REQUEST_TYPED, false};
}

static struct text count_option(enum slurm_option option, double count)
{
    return count > 0 ? format_text("--%s=%.0f", slurm_options[option].name, count) : none;
}

static void add_count(struct drafting *drafting, enum slurm_option option, double old, double new)
{
    add(drafting, option, count_option(option, old), count_option(option, new));
}

static struct text memory_option(MemoryUnit unit, double bytes)
{
    double mib = ceil(bytes / MIB);
    bool in_gib = fmod(mib, 1024) == 0;

    return format_text("--%s=%.0f%s", slurm_options[memory_option_of(unit)].name,
                       in_gib ? mib / 1024 : mib,
                       mib == 0 ? ""
                       : in_gib ? "G"
                                : "M");
}

static struct text time_option(enum slurm_option option, double seconds)
{
    return format_text("--%s=%s", slurm_options[option].name,
                       seconds > 0 ? format_slurm_time(seconds).chars : "UNLIMITED");
}

static struct text nodes_option(const struct job_request *request)
{
    return request->max_nodes > request->min_nodes
               ? format_text("--nodes=%u-%u", request->min_nodes, request->max_nodes)
               : count_option(OPT_NODES, request->min_nodes);
}

static void change_nodes(struct drafting *drafting)
{
    const struct job_request *request = drafting->request;
    const struct size *held = drafting->held, *wanted = drafting->wanted;
    struct text old = nodes_option(request);

    if (wanted->nodes == held->nodes)
        add(drafting, OPT_NODES, old, request_gives(request, OPT_NODES) ? old : none);
    else if (request_gives(request, OPT_NODES) || wanted->tasks > 1 ||
             request->source != REQUEST_TYPED)
        add(drafting, OPT_NODES, old, count_option(OPT_NODES, wanted->nodes));
}

static void change_cpus(struct drafting *drafting)
{
    const struct job_request *request = drafting->request;
    const struct size *held = drafting->held, *wanted = drafting->wanted;
    // With DefCpuPerGPU or --cpus-per-gpu, fewer GPUs would also mean fewer CPUs.
    bool loses_cpus = wanted->gpus_per_node != held->gpus_per_node &&
                      (held->cpus_per_task > 1 || request->cpus_per_gpu);
    bool has_other_form = held->cpus_per_task != MAX(request->cpus_per_task, 1) ||
                          request->fixed & FIXED_CORES || request->cpus_per_gpu;

    if (wanted->cpus_per_task == held->cpus_per_task && !loses_cpus &&
        !(has_other_form && size_cores_differ(held, wanted))) {
        if (drafting->all && !has_other_form && !held->exclusive &&
            (held->gpus_per_node == 0 || request->cpus_per_task))
            add_count(drafting, OPT_CPUS_PER_TASK, request->cpus_per_task, wanted->cpus_per_task);
        return;
    }
    if (request_gives(request, OPT_CPUS_PER_GPU))
        add(drafting, OPT_CPUS_PER_GPU, count_option(OPT_CPUS_PER_GPU, request->cpus_per_gpu),
            count_option(OPT_CPUS_PER_TASK, wanted->cpus_per_task));
    else
        add_count(drafting, OPT_CPUS_PER_TASK, request->cpus_per_task, wanted->cpus_per_task);
}

static void change_min_cpus(struct drafting *drafting)
{
    const struct job_request *request = drafting->request;
    const struct size *wanted = drafting->wanted;
    double node_cpus = floor(wanted->tasks / wanted->nodes) * wanted->cpus_per_task;
    bool is_lowered = size_cores_differ(drafting->held, wanted) && node_cpus < request->min_cpus;

    // sbatch raises it to --cpus-per-task before any plugin sees it, so less may have been typed.
    if (is_lowered && request->min_cpus == request->cpus_per_task)
        add(drafting, OPT_MINCPUS, format_text("--mincpus"), count_option(OPT_MINCPUS, node_cpus));
    else
        add_count(drafting, OPT_MINCPUS, request->min_cpus,
                  is_lowered ? node_cpus : request->min_cpus);
}

static void change_cores(struct drafting *drafting)
{
    const struct job_request *request = drafting->request;
    const struct size *held = drafting->held, *wanted = drafting->wanted;
    double implied_tasks = wanted->nodes * fmax(wanted->tasks_per_node, 1);

    if (isnan(wanted->tasks) ||
        (request->source < REQUEST_RECORDED && !size_cores_differ(held, wanted)))
        return;
    if (held->exclusive)
        add(drafting, OPT_EXCLUSIVE, format_text("--exclusive"),
            wanted->exclusive ? format_text("--exclusive") : none);
    change_nodes(drafting);
    if (request_gives(request, OPT_NTASKS) ||
        (size_cores_differ(held, wanted) && !(request->fixed & FIXED_TASKS) &&
         (request->tasks > 0 ? wanted->tasks != held->tasks : wanted->tasks != implied_tasks)))
        add_count(drafting, OPT_NTASKS, request->tasks, wanted->tasks);
    if (request_gives(request, OPT_NTASKS_PER_NODE) ||
        wanted->tasks_per_node != held->tasks_per_node)
        add_count(drafting, OPT_NTASKS_PER_NODE, request->tasks_per_node, wanted->tasks_per_node);
    change_cpus(drafting);
    if (request_gives(request, OPT_MINCPUS))
        change_min_cpus(drafting);
}

// Without GPUs, --gres keeps its other items.
static struct text gpu_option(const struct job_request *request, double count)
{
    const char *name = slurm_options[request->gpu_option].name, *start = request->gpu_start;
    const char *comma = strrchr(start, ',');

    if (count > 0)
        return format_text("--%s=%s%.0f%s", name, start, count, request->gpu_rest);
    if (comma)
        return format_text("--%s=%.*s%s", name, (int)(comma - start), start, request->gpu_rest);
    return *request->gpu_rest ? format_text("--%s=%s", name, request->gpu_rest + 1) : none;
}

static void change_gpus(struct drafting *drafting)
{
    const struct job_request *request = drafting->request;
    const struct size *held = drafting->held, *wanted = drafting->wanted;
    bool is_total = request->gpu_option == OPT_GPUS;
    bool stays =
        wanted->gpus_per_node == held->gpus_per_node && (!is_total || wanted->nodes == held->nodes);

    if (request->gpus > 0)
        add(drafting, request->gpu_option, gpu_option(request, request->gpus),
            gpu_option(request, stays ? request->gpus
                                      : wanted->gpus_per_node * (is_total ? wanted->nodes : 1)));
}

// A whole request without them would get no GPU.
static void keep_other_options(struct drafting *drafting)
{
    const struct job_request *request = drafting->request;

    for (size_t i = 0; i < request->other_count; i++) {
        const struct other_option *other = &request->others[i];
        const char *name = slurm_options[other->option].name;
        const struct text text = format_text("--%s=%s", name, other->value);
        if (*other->value)
            add(drafting, other->option, text, text);
        else
            changes_caution(&drafting->changes, format_text("Keep --%s as it is.", name));
    }
    if (request->source != REQUEST_TYPED && drafting->held->gpus_per_node > 0 &&
        request->gpus == 0 && request->other_count == 0)
        changes_caution(&drafting->changes, format_text("Keep the options for GPUs as they are."));
}

static void change_memory(struct drafting *drafting)
{
    const struct job_request *request = drafting->request;
    const struct size *held = drafting->held, *wanted = drafting->wanted;
    MemoryUnit unit = request->memory_unit;
    enum slurm_option option = memory_option_of(unit);
    struct text old = memory_option(unit, (double)request->memory_mib * MIB);
    double had = unit == MEMORY_UNIT__PER_CPU ? held->memory_per_cpu : held->memory_per_node;
    double bytes = unit == MEMORY_UNIT__PER_CPU ? wanted->memory_per_cpu : wanted->memory_per_node;
    bool keeps_gpus = wanted->gpus_per_node == held->gpus_per_node;

    if (isnan(wanted->memory_per_node) || request->fixed & FIXED_MEMORY)
        return;
    // A site may have given it other memory than it asked for, which this option cannot mend.
    double typed = (double)request->memory_mib * MIB;
    bool is_backwards =
        unit == MEMORY_UNIT__PER_NODE && typed > 0 && (bytes - had) * (bytes - typed) <= 0;
    if (request_gives(request, option) && (bytes == had || is_backwards) &&
        (keeps_gpus || unit != MEMORY_UNIT__PER_GPU)) {
        add(drafting, option, old, old);
    } else if (unit == MEMORY_UNIT__PER_GPU) {
        add(drafting, option, old,
            wanted->gpus_per_node > 0 ? memory_option(unit, bytes / wanted->gpus_per_node)
                                      : memory_option(MEMORY_UNIT__PER_NODE, bytes));
    } else if (request_gives(request, option) || drafting->all || bytes > had || !keeps_gpus ||
               wanted->exclusive != held->exclusive) {
        // A default may depend on the GPUs or on --exclusive, so it is kept only if those are.
        add(drafting, option, old, memory_option(unit, bytes));
    }
}

// A job with --time-min may have had less than it asked for. An admin may have given it more.
static void change_time(struct drafting *drafting)
{
    const struct job_request *request = drafting->request;
    double had = drafting->held->seconds, seconds = drafting->wanted->seconds;
    struct text old = time_option(OPT_TIME, request->time_seconds);
    bool is_enough = seconds >= had && request->time_seconds >= seconds;

    if (isnan(seconds) || (seconds == had && !drafting->all) ||
        seconds > size_most_seconds(request, drafting->held))
        return;
    add(drafting, OPT_TIME, old, is_enough ? old : time_option(OPT_TIME, seconds));
    if (seconds > had && request->time_min_seconds > 0 && request->time_min_seconds < seconds)
        add(drafting, OPT_TIME_MIN, time_option(OPT_TIME_MIN, request->time_min_seconds),
            time_option(OPT_TIME_MIN, seconds));
}

// As it would be typed, or nothing.
static struct text spelled(const struct job_request *request, enum slurm_option option)
{
    const uint32_t counts[OPT_COUNT] = {[OPT_NTASKS] = request->tasks,
                                        [OPT_NTASKS_PER_NODE] = request->tasks_per_node,
                                        [OPT_CPUS_PER_TASK] = request->cpus_per_task,
                                        [OPT_CPUS_PER_GPU] = request->cpus_per_gpu,
                                        [OPT_MINCPUS] = request->min_cpus};

    if (!request_gives(request, option))
        return none;
    if (option == OPT_NODES)
        return nodes_option(request);
    if (option == OPT_EXCLUSIVE)
        return request->exclusive ? format_text("--exclusive") : none;
    if (option == memory_option_of(request->memory_unit))
        return memory_option(request->memory_unit, (double)request->memory_mib * MIB);
    if (option == request->gpu_option)
        return gpu_option(request, request->gpus);
    return count_option(option, counts[option]);
}

struct changes changes_to(const struct job_request *request, const struct job_request *other)
{
    struct drafting drafting = {request, .changes.are_in_script = !request->on_command_line};

    for (enum slurm_option option = 0; option <= OPT_GPUS; option++)
        add(&drafting, option, spelled(request, option), spelled(other, option));
    return drafting.changes;
}

void changes_add_kept(struct changes *changes, const struct job_request *request)
{
    uint64_t listed = 0;

    for (size_t i = 0; i < changes->count; i++)
        listed |= OPT_BIT(changes->list[i].option);
    for (enum slurm_option option = 0; option <= OPT_GPUS; option++) {
        const struct text text = spelled(request, option);
        if (*text.chars && !(listed & OPT_BIT(option)) && changes->count < CHANGES_MAX)
            changes->list[changes->count++] = (struct change){text, text, option, false, false};
    }
}

void changes_caution(struct changes *changes, struct text sentence)
{
    if (changes->caution_count < CAUTIONS_MAX)
        changes->cautions[changes->caution_count++] = sentence;
}

static void add_cautions(struct drafting *drafting)
{
    const struct job_request *request = drafting->request;
    struct changes *changes = &drafting->changes;
    // No limit forbids a shorter time.
    bool may_be_refused = drafting->wanted->seconds > drafting->held->seconds;

    changes->are_in_script = request->source == REQUEST_TYPED;
    for (const struct change *change = changes->list; change < changes->list + changes->count;
         change++) {
        if (strcmp(change->old.chars, change->new.chars) == 0)
            continue;
        may_be_refused |= change->option != OPT_TIME;
        changes->are_in_script &=
            !((request->on_command_line | request->from_environment) & OPT_BIT(change->option));
        if (request->from_environment & OPT_BIT(change->option))
            changes_caution(changes, format_text("%s sets --%s, and overrides an #SBATCH line.",
                                                 slurm_options[change->option].variable,
                                                 slurm_options[change->option].name));
    }
    if (may_be_refused && request->site.limits_more)
        changes_caution(changes, format_text("Check that your QOS allows that: sacctmgr show qos, "
                                             "and sbatch --test-only."));
}

bool change_is_real(const struct change *change)
{
    return strcmp(change->old.chars, change->new.chars) != 0 && !change->is_implied;
}

static bool changes_memory(const struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++)
        if (option_is_memory(changes->list[i].option))
            return true;
    return false;
}

static double cpus_after(const struct drafting *drafting)
{
    const struct size *held = drafting->held, *wanted = drafting->wanted;

    if (isnan(wanted->tasks) || !size_cores_differ(held, wanted))
        return held->allocated_cpus;
    if (wanted->exclusive || drafting->request->site.whole_nodes)
        return held->allocated_cpus * wanted->nodes / held->nodes;
    return ceil(wanted->tasks * wanted->cpus_per_task / held->threads_per_core) *
           held->threads_per_core;
}

static struct freed freed_by(const struct drafting *drafting)
{
    const struct size *held = drafting->held, *wanted = drafting->wanted;
    const struct size *memory = changes_memory(&drafting->changes) ? wanted : held;
    double cpus = cpus_after(drafting);
    double bytes =
        drafting->request->memory_unit == MEMORY_UNIT__PER_CPU
            ? held->memory_per_cpu * held->allocated_cpus - memory->memory_per_cpu * cpus
            : held->memory_per_node * held->nodes - memory->memory_per_node * wanted->nodes;

    return (struct freed){
        fmax(held->allocated_cpus - cpus, 0),
        fmax(held->gpus_per_node * held->nodes - wanted->gpus_per_node * wanted->nodes, 0),
        fmax(bytes, 0)};
}

// A whole request also spells out what the job got without asking.
static void mark_implied(struct drafting *drafting)
{
    const struct size *held = drafting->held, *wanted = drafting->wanted;
    struct changes *changes = &drafting->changes;
    bool keeps_memory = drafting->request->memory_unit == MEMORY_UNIT__PER_CPU
                            ? wanted->memory_per_cpu == held->memory_per_cpu
                            : wanted->memory_per_node == held->memory_per_node;

    for (struct change *change = changes->list; change < changes->list + changes->count; change++)
        change->is_implied =
            !*change->old.chars && !change->may_replace && !size_cores_differ(held, wanted) &&
            wanted->gpus_per_node == held->gpus_per_node &&
            (change->option == OPT_CPUS_PER_TASK ||
             (change->option == OPT_TIME && wanted->seconds == held->seconds) ||
             (change->option == memory_option_of(drafting->request->memory_unit) && keeps_memory));
}

struct changes changes_between(const struct job_request *request, const struct size *held,
                               const struct size *wanted, bool all)
{
    struct drafting drafting = {request, held, wanted, all, {.count = 0}};

    if (request->source == REQUEST_UNKNOWN)
        return drafting.changes;
    change_cores(&drafting);
    change_gpus(&drafting);
    if (all)
        keep_other_options(&drafting);
    change_memory(&drafting);
    change_time(&drafting);
    if (all)
        mark_implied(&drafting);
    add_cautions(&drafting);
    drafting.changes.freed = freed_by(&drafting);
    return drafting.changes;
}
