// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/failures.h"

// The next request is at least this many times one that failed.
#define RETRY_FACTOR 2

// A program may quit on a warning signal, or by its own clock. So the time limit may be why a run
// failed that had used this share of it.
#define NEAR_LIMIT_SHARE 0.5

static void add_size(struct largest_two *largest, double size)
{
    if (size > largest->first)
        *largest = (struct largest_two){size, largest->first};
    else if (size < largest->first)
        largest->second = fmax(largest->second, size);
}

static void add_failure(struct failures *failures, const Namesake *run)
{
    double nodes = MAX(run->nodes, 1), memory = (double)run->memory_mib * MIB / nodes;
    double limit = (double)run->time_limit_seconds;

    if (run->outcome == OUTCOME__OUT_OF_MEMORY)
        failures->killed_memory = fmax(failures->killed_memory, memory);
    if (run->outcome == OUTCOME__OUT_OF_TIME)
        failures->reached_time = fmax(failures->reached_time, limit);
    if (run->outcome != OUTCOME__FAILED)
        return;
    add_size(&failures->memory, memory);
    add_size(&failures->cpus, run->cpus);
    add_size(&failures->gpus, run->gpus + 1.0); // so that none counts too
    if ((double)run->elapsed_seconds >= NEAR_LIMIT_SHARE * limit)
        add_size(&failures->time, limit);
}

void failures_add_namesakes(struct failures *failures, const struct summary *summary)
{
    for (size_t i = 0; i < summary->namesake_count; i++)
        add_failure(failures, summary->namesakes[i]);
}

void failures_add(struct failures *failures, const struct evidence *member, const struct size *held,
                  unsigned resizes, const struct rule_limits limits[RULE_COUNT])
{
    const struct summary *summary = member->summary;
    const struct node_summary *killed_on = summary_oom_node(summary);
    bool timed_out = summary_ran_out_of_time(summary);
    Namesake run = NAMESAKE__INIT;

    // A session without a script often lasts until its limit.
    if (!killed_on && !(timed_out ? summary->is_batch : summary_has_error(summary)))
        return;
    run.outcome = killed_on   ? OUTCOME__OUT_OF_MEMORY
                  : timed_out ? OUTCOME__OUT_OF_TIME
                              : OUTCOME__FAILED;
    run.nodes = (uint32_t)held->nodes;
    run.cpus = (uint32_t)fmax(summary->cpus, 0);
    run.gpus = (uint32_t)fmax(summary->gpu_count, 0);
    run.memory_mib = (uint64_t)fmax(held->memory_per_node * held->nodes / MIB, 0);
    run.elapsed_seconds = (int64_t)fmax(summary->elapsed_seconds, 0);
    if (!summary_saves_checkpoints(summary))
        run.time_limit_seconds = (int64_t)fmax(held->seconds, 0);
    add_failure(failures, &run);

    failures->count++;
    failures->longest_limit = fmax(failures->longest_limit, held->seconds);
    failures->most_memory = fmax(failures->most_memory, held->memory_per_node);
    if (killed_on && node_reached_memory_limit(killed_on))
        failures->lacking_memory =
            fmax(failures->lacking_memory, killed_on->memory_allocated_bytes);
    if (resizes & RAISE_TIME)
        failures->lacking_time = fmax(failures->lacking_time, held->seconds);
    if (timed_out && !summary_saves_checkpoints(summary) && !limits[RULE_TIME_LIMIT_REACHED].is_off)
        failures->raised_time =
            fmax(failures->raised_time, size_fit(member, RAISE_TIME, limits).seconds);
}

// An error with as much as is held now says nothing of less, as it has another cause.
static double failed_below(const struct largest_two *failed, double held)
{
    return failed->first < held ? failed->first : failed->second < held ? failed->second : 0;
}

unsigned failures_forbid(const struct failures *failures, double cpus, const struct size *held,
                         const struct size *size)
{
    double gpus = size->gpus_per_node * size->nodes;
    bool lacks_cpus = size->tasks * size->cpus_per_task <= failed_below(&failures->cpus, cpus);
    bool lacks_gpus =
        gpus + 1 <= failed_below(&failures->gpus, held->gpus_per_node * held->nodes + 1);

    return (lacks_cpus && size_cores_differ(held, size) ? FIT_CORES : 0) |
           (lacks_gpus ? FIT_GPUS : 0);
}

// After an error, nothing tells how much would have been enough, so what was held stays.
static double above(const struct largest_two *errors, double too_little, bool is_raised,
                    double wanted, double held)
{
    if (wanted < fmin(RETRY_FACTOR * failed_below(errors, held), held))
        return held;
    if (wanted > too_little)
        return wanted;
    return is_raised ? RETRY_FACTOR * too_little
                     : fmax(wanted, fmin(RETRY_FACTOR * too_little, held));
}

unsigned failures_avoid(const struct failures *failures, const struct job_request *request,
                        unsigned resizes, const struct size *held, struct size *size)
{
    bool raises_memory = resizes & RAISE_MEMORY && size->memory_per_node > held->memory_per_node;
    bool raises_time = resizes & RAISE_TIME && size->seconds > held->seconds;

    // With fewer CPUs, the same --mem-per-cpu is less on a node.
    if (request->memory_unit == MEMORY_UNIT__PER_CPU && size_cores_differ(held, size))
        size->memory_per_node = fmin(size->memory_per_node, size->memory_per_cpu * size->tasks *
                                                                size->cpus_per_task / size->nodes);

    const struct size before = *size;
    double memory = above(&failures->memory, failures->killed_memory, raises_memory,
                          size->memory_per_node, held->memory_per_node);
    double seconds =
        above(&failures->time, failures->reached_time, raises_time, size->seconds, held->seconds);

    size_scale_memory(request, memory, held, size);
    if (memory > before.memory_per_node && memory == held->memory_per_node &&
        !size_cores_differ(held, size))
        size->memory_per_cpu = held->memory_per_cpu;
    if (seconds > size->seconds)
        size->seconds = fmin(seconds, size_most_seconds(request, held));
    // The most that it may have has failed already.
    if (raises_memory && !size_cores_differ(held, size) &&
        size->memory_per_node <= failures->killed_memory) {
        size->memory_per_node = held->memory_per_node;
        size->memory_per_cpu = held->memory_per_cpu;
    }
    if (raises_time && size->seconds <= failures->reached_time)
        size->seconds = held->seconds;
    return resizes &
           ((size->memory_per_node > before.memory_per_node ? FIT_MEMORY | RAISE_MEMORY : 0) |
            (size->seconds > before.seconds ? FIT_TIME | RAISE_TIME : 0));
}

const char *failures_rule_out(const struct failures *failures, bool has_success,
                              const struct size *size)
{
    if (failures->lacking_memory > 0 && size->memory_per_node <= failures->lacking_memory)
        return "A run needed more memory than its node is known to allow.";
    if (failures->lacking_time > 0 && size->seconds <= failures->lacking_time)
        return "A run needed more time than its partition is known to allow.";
    if (failures->count > 0 && !has_success && !(size->memory_per_node > failures->most_memory) &&
        !(size->seconds > failures->longest_limit))
        return "No run has succeeded, so find the cause of the failure first.";
    return NULL;
}
