// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/group.h"

// What may be resized from this member's figures. One that was killed or still runs gives no run
// time to go by, and one that was not fully measured may need all that it held.
static unsigned resizes_of(const struct evidence *evidence, const struct advice *advice)
{
    const struct summary *member = evidence->summary;
    unsigned resizes = SHRINKING | (advice->resizes & ~(unsigned)SHRINKING);

    if (!evidence->is_all_measured || member->resized)
        resizes &= ~(unsigned)SHRINKING;
    if (summary_oom_node(member) || summary_state_is(member, "TIMEOUT") || member->attempt > 1 ||
        member->request.wants_warning || summary_is_live(member))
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

void group_need_add(struct group_need *need, struct arena *arena, const struct summary *member,
                    const struct advice *advice, const struct rule_limits limits[RULE_COUNT])
{
    struct evidence evidence = evidence_gather(arena, member);

    if (member->node_count == 0 || !member->request.is_known || evidence.was_never_used)
        return;
    evidence.fired = advice->fired;
    unsigned resizes = resizes_of(&evidence, advice);
    const struct size held = size_held(&evidence), wanted = size_fit(&evidence, resizes, limits),
                      in_place = size_fit(&evidence, resizes & ~(unsigned)FIT_CORES, limits);
    if (need->members++ == 0)
        *need = (struct group_need){1, 0, member->request, held, wanted, in_place, .most_cpus = 0};
    need->succeeded += summary_succeeded(member);
    failures_add(&need->failures, &evidence, &held, resizes, limits);
    need->memory_is_a_choice |= memory_is_a_choice(&evidence);
    need->requests_differ |= size_cores_differ(&need->held, &held) ||
                             need->request.memory_mib != member->request.memory_mib ||
                             need->request.memory_unit != member->request.memory_unit ||
                             islessgreater(need->held.seconds, held.seconds);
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

static struct size choose_cores(const struct group_need *need, const struct rule_limits *cores)
{
    struct size size = need->wanted;

    if (need->succeeded == 0 || cores->is_off || size.exclusive ||
        !(cpus_of(&size) <= cores->threshold * need->most_cpus))
        return need->in_place;
    // Every member now gets the same CPUs, so --mem-per-cpu only has to cover the largest task.
    size.memory_per_cpu =
        fmin(size.memory_per_cpu, size_round_memory(need->memory_per_task / size.cpus_per_task));
    return size;
}

static struct size choose_size(const struct group_need *need,
                               const struct rule_limits limits[RULE_COUNT])
{
    const struct rule_limits *memory = &limits[RULE_TOO_MUCH_MEMORY],
                             *time = &limits[RULE_LONG_TIME_LIMIT];
    const struct size *held = &need->held;
    bool may_lower = need->succeeded > 0;
    bool lowers_memory = may_lower && !memory->is_off && need->memory_is_a_choice;
    double memory_share = memory->threshold * MEMORY_MARGIN;
    struct size size = choose_cores(need, &limits[RULE_TOO_MANY_CORES]);

    size.gpus_per_node = may_lower ? size.gpus_per_node : held->gpus_per_node;
    size.memory_per_node =
        worthwhile(size.memory_per_node, held->memory_per_node, memory_share, lowers_memory);
    size.memory_per_cpu =
        worthwhile(size.memory_per_cpu, held->memory_per_cpu, memory_share, lowers_memory);
    size.seconds =
        worthwhile(size.seconds, held->seconds, 2 * time->threshold, may_lower && !time->is_off);
    // If one member needs many tasks and another many threads, covering both would take more CPUs
    // than any had. Then the options for cores are left out.
    if (cpus_of(&size) > need->most_cpus)
        size.tasks = NAN;
    failures_avoid(&need->failures, may_lower, held, &size);
    return size;
}

const char *group_need_obstacle(const struct group_need *need,
                                const struct rule_limits limits[RULE_COUNT])
{
    const struct size size = choose_size(need, limits);
    return failures_rule_out(&need->failures, need->succeeded > 0, &size);
}

struct changes group_need_request(const struct group_need *need,
                                  const struct rule_limits limits[RULE_COUNT])
{
    const struct size size = choose_size(need, limits), *held = &need->held;
    struct job_request request = need->request;

    if (group_need_obstacle(need, limits))
        return (struct changes){.count = 0};
    if (need->requests_differ) {
        request.memory_unit = MEMORY_UNIT__PER_NODE;
        request.memory_mib = (uint64_t)fmax(held->memory_per_node / MIB, 0);
        request.memory_is_default = false;
    }
    return changes_between(&request, held, &size, true);
}
