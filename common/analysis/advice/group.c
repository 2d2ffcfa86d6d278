// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/group.h"

#include <string.h>

// What may be resized from this member's figures. One that was killed or still runs gives no run
// time to go by, and one that was not fully measured may need all that it held.
static unsigned resizes_of(const struct evidence *evidence, const struct advice *advice)
{
    const struct summary *member = evidence->summary;
    unsigned resizes = SHRINKING | (advice->resizes & ~(unsigned)SHRINKING);

    if (!evidence->is_all_measured || member->resized)
        resizes &= ~(unsigned)SHRINKING;
    if (summary_oom_node(member) || summary_ran_out_of_time(member) ||
        summary_saves_checkpoints(member) || summary_is_live(member))
        resizes &= ~(unsigned)FIT_TIME;
    if (summary_oom_node(member))
        resizes |= RAISE_MEMORY;
    if (summary_is_gpu_work(member))
        resizes &= ~(unsigned)FIT_CORES;
    return resizes & ~advice->forbids;
}

// Unknown stays unknown: a member without a time limit may need any time.
static double larger(double a, double b)
{
    return isnan(a) || a > b ? a : b;
}

static void widen(struct size *size, const struct size *other)
{
    size->nodes = larger(size->nodes, other->nodes);
    size->tasks = larger(size->tasks, other->tasks);
    size->cpus_per_task = larger(size->cpus_per_task, other->cpus_per_task);
    size->tasks_per_node = larger(size->tasks_per_node, other->tasks_per_node);
    size->exclusive |= other->exclusive;
    size->gpus_per_node = larger(size->gpus_per_node, other->gpus_per_node);
    size->memory_per_node = larger(size->memory_per_node, other->memory_per_node);
    size->memory_per_cpu = larger(size->memory_per_cpu, other->memory_per_cpu);
    size->seconds = larger(size->seconds, other->seconds);
}

static double cpus_of(const struct size *size)
{
    return size->tasks * size->cpus_per_task;
}

static bool options_differ(const struct job_request *a, const struct job_request *b)
{
    return a->given != b->given || a->min_nodes != b->min_nodes || a->max_nodes != b->max_nodes ||
           a->tasks_per_node != b->tasks_per_node || a->min_cpus != b->min_cpus ||
           a->cpus_per_gpu != b->cpus_per_gpu || a->memory_unit != b->memory_unit ||
           a->gpus != b->gpus || strcmp(a->gpu_start, b->gpu_start) != 0 ||
           strcmp(a->gpu_rest, b->gpu_rest) != 0 || a->time_seconds != b->time_seconds ||
           a->time_min_seconds != b->time_min_seconds;
}

// Only what all members have can be put in one line.
static void share_other_options(struct job_request *into, const struct job_request *request)
{
    for (struct other_option *other = into->others; other < into->others + into->other_count;
         other++) {
        bool is_shared = false;
        for (size_t i = 0; i < request->other_count; i++)
            is_shared |= request->others[i].option == other->option &&
                         strcmp(request->others[i].value, other->value) == 0;
        if (!is_shared)
            other->value[0] = '\0';
    }
}

static void add_request(struct group_need *need, const struct job_request *request,
                        const struct size *held)
{
    unsigned fixed = need->request.fixed;

    need->requests_differ |=
        size_cores_differ(&need->held, held) ||
        (request->source == need->request.source && options_differ(&need->request, request)) ||
        need->request.memory_mib != request->memory_mib ||
        islessgreater(need->held.seconds, held->seconds);
    need->memory_units_differ |= need->request.memory_unit != request->memory_unit;
    if (request->source > need->request.source) {
        need->request = *request;
    } else if (request->source == need->request.source) {
        need->request.fixed = fixed | request->fixed;
        share_other_options(&need->request, request);
    }
}

void group_need_add(struct group_need *need, struct arena *arena, const struct summary *member,
                    const struct advice *advice, const struct rule_limits limits[RULE_COUNT])
{
    struct evidence evidence = evidence_gather(arena, member);

    if (member->node_count == 0 || member->request.source == REQUEST_UNKNOWN ||
        evidence.was_never_used)
        return;
    evidence.fired = advice->fired;
    unsigned resizes = resizes_of(&evidence, advice);
    const struct size held = size_held(&evidence), wanted = size_fit(&evidence, resizes, limits),
                      in_place = size_fit(&evidence, resizes & ~(unsigned)FIT_CORES, limits);
    if (need->members++ == 0)
        *need = (struct group_need){1, 0, member->request, held, wanted, in_place, .most_cpus = 0};
    need->seconds += fmax(member->elapsed_seconds, 0);
    need->succeeded += summary_succeeded(member);
    need->has_long_success |=
        summary_succeeded(member) &&
        member->elapsed_seconds * 1000 >= (double)limits[RULE_TOO_MUCH_MEMORY].min_runtime_ms;
    failures_add(&need->failures, &evidence, &held, resizes, limits);
    need->memory_is_a_choice |= memory_is_a_choice(&evidence);
    failures_add_namesakes(&need->failures, member);
    add_request(need, &member->request, &held);
    need->memory_per_task =
        fmax(need->memory_per_task, wanted.memory_per_cpu * wanted.cpus_per_task);
    need->most_cpus = fmax(need->most_cpus, held.exclusive ? member->cpus : cpus_of(&held));
    widen(&need->held, &held);
    widen(&need->wanted, &wanted);
    widen(&need->in_place, &in_place);
}

// The old figure stays unless the new one is higher, or is lower by enough to be worth a change.
static double worthwhile(double wanted, double held, double share, bool may_lower)
{
    return wanted > held || (may_lower && wanted <= share * held) ? wanted : held;
}

// A run or two of seconds may have been trials, or have found nothing to do.
#define BRIEF_SUCCESSES_MIN 3

static bool may_lower(const struct group_need *need)
{
    return (need->has_long_success || need->succeeded >= BRIEF_SUCCESSES_MIN) &&
           need->request.source >= REQUEST_RECORDED;
}

static struct size choose_cores(const struct group_need *need, const struct rule_limits *cores)
{
    struct size size = need->wanted;

    if (!may_lower(need) || cores->is_off || size.exclusive ||
        !(cpus_of(&size) <= cores->threshold * need->most_cpus) ||
        failures_forbid(&need->failures, need->most_cpus, &need->held, &size) & FIT_CORES)
        return need->in_place;
    // Every member now gets the same CPUs, so --mem-per-cpu only has to cover the largest task.
    size.memory_per_cpu =
        fmin(size.memory_per_cpu, size_round_memory(need->memory_per_task / size.cpus_per_task));
    return size;
}

struct size group_need_size(const struct group_need *need,
                            const struct rule_limits limits[RULE_COUNT])
{
    const struct rule_limits *memory = &limits[RULE_TOO_MUCH_MEMORY],
                             *time = &limits[RULE_LONG_TIME_LIMIT];
    const struct size *held = &need->held;
    bool lowers_memory = may_lower(need) && !memory->is_off && need->memory_is_a_choice;
    double memory_share = memory->threshold * MEMORY_MARGIN;
    struct size size = choose_cores(need, &limits[RULE_TOO_MANY_CORES]);
    // Under MaxMemPerCPU, the memory must go down with the CPUs.
    bool keeps_fit =
        size_cores_differ(held, &size) && !isnan(need->request.site.max_memory_per_cpu);

    if (!may_lower(need) || failures_forbid(&need->failures, 0, held, &size) & FIT_GPUS)
        size.gpus_per_node = held->gpus_per_node;
    if (!keeps_fit) {
        size.memory_per_node =
            worthwhile(size.memory_per_node, held->memory_per_node, memory_share, lowers_memory);
        size.memory_per_cpu =
            worthwhile(size.memory_per_cpu, held->memory_per_cpu, memory_share, lowers_memory);
    }
    size.seconds = worthwhile(size.seconds, held->seconds, 2 * time->threshold,
                              may_lower(need) && !time->is_off);
    failures_avoid(&need->failures, &need->request,
                   (need->failures.lacking_memory > 0 ? RAISE_MEMORY : 0) |
                       (need->failures.lacking_time > 0 ? RAISE_TIME : 0),
                   held, &size);
    // A member that was idle at its limit may have hung, but only a success would show that.
    if (need->succeeded == 0 && need->failures.raised_time > size.seconds)
        size.seconds = need->failures.raised_time;
    // If one member needs many tasks and another many threads, covering both would take more CPUs
    // than any had. Then the options for cores are left out.
    if (cpus_of(&size) > need->most_cpus)
        size.tasks = NAN;
    return size;
}

const char *group_need_obstacle(const struct group_need *need,
                                const struct rule_limits limits[RULE_COUNT])
{
    const struct size size = group_need_size(need, limits);
    return failures_rule_out(&need->failures, need->succeeded > 0, &size);
}

// Each member's own options are replaced, so the line must have those that any of them needs.
static struct job_request common_request(const struct group_need *need)
{
    const uint64_t kept = OPT_BIT(OPT_NTASKS) | OPT_BIT(OPT_CPUS_PER_GPU) | OPT_BIT(OPT_MINCPUS) |
                          OPT_BIT(OPT_EXCLUSIVE) | OPT_BIT(OPT_MEM_PER_GPU);
    const struct size *held = &need->held;
    struct job_request request = need->request;

    request.source = MIN(request.source, REQUEST_RECORDED);
    request.given = (request.given & kept) | OPT_BIT(request.gpu_option) |
                    (held->tasks > 1 ? OPT_BIT(OPT_NODES) : 0) |
                    (held->tasks_per_node > 0    ? OPT_BIT(OPT_NTASKS_PER_NODE)
                     : held->tasks > held->nodes ? OPT_BIT(OPT_NTASKS)
                                                 : 0);
    request.min_nodes = request.max_nodes = (uint32_t)held->nodes;
    request.cpus_per_task = request.cpus_per_gpu ? 0 : (uint32_t)fmax(held->cpus_per_task, 0);
    if (request.gpus > 0)
        request.gpus =
            (uint32_t)(held->gpus_per_node * (request.gpu_option == OPT_GPUS ? held->nodes : 1));
    request.time_seconds = 0;
    if (need->memory_units_differ)
        request.memory_unit = MEMORY_UNIT__PER_NODE;
    return request;
}

// The old options are not shown then, so those that must go are named.
static void name_removals(const struct group_need *need, struct changes *changes)
{
    if (need->memory_units_differ)
        changes_caution(changes,
                        format_text("Take any --mem-per-cpu or --mem-per-gpu out of the scripts."));
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->list[i];
        const struct text name = format_text("--%s", slurm_options[change->option].name);
        if (*change->old.chars && strncmp(change->new.chars, name.chars, strlen(name.chars)) != 0)
            changes_caution(changes, format_text("Take %s out of the scripts.", name.chars));
    }
}

struct changes group_need_changes(const struct group_need *need,
                                  const struct rule_limits limits[RULE_COUNT])
{
    const struct size size = group_need_size(need, limits);
    const struct job_request request = need->requests_differ ? common_request(need) : need->request;

    if (group_need_obstacle(need, limits))
        return (struct changes){.count = 0};

    struct changes changes = changes_between(&request, &need->held, &size, true);
    if (need->requests_differ)
        changes.freed = (struct freed){0};
    return changes;
}

struct changes group_need_request(const struct group_need *need,
                                  const struct rule_limits limits[RULE_COUNT])
{
    struct changes changes = group_need_changes(need, limits);

    if (need->requests_differ && changes.count > 0)
        name_removals(need, &changes);
    return changes;
}
