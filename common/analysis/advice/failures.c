// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/failures.h"

// A request that may have caused a failure is multiplied by this, as far as one that did not.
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

void failures_add(struct failures *failures, const struct evidence *member, const struct size *held,
                  unsigned resizes, const struct rule_limits limits[RULE_COUNT])
{
    const struct summary *summary = member->summary;
    const struct node_summary *killed_on = summary_oom_node(summary);
    bool timed_out = summary_state_is(summary, "TIMEOUT");

    // A session without a script often lasts until its limit.
    if (!killed_on && !(timed_out ? summary->is_batch : summary_has_error(summary)))
        return;
    failures->count++;
    failures->longest_limit = fmax(failures->longest_limit, held->seconds);
    failures->most_memory = fmax(failures->most_memory, held->memory_per_node);
    if (killed_on || !timed_out)
        add_size(&failures->memory, held->memory_per_node);
    if (!killed_on && summary->elapsed_seconds >= NEAR_LIMIT_SHARE * held->seconds &&
        !summary_saves_checkpoints(summary))
        add_size(&failures->time, held->seconds);
    if (killed_on && node_reached_memory_limit(killed_on))
        failures->lacking_memory =
            fmax(failures->lacking_memory, killed_on->memory_allocated_bytes);
    if (resizes & RAISE_TIME)
        failures->lacking_time = fmax(failures->lacking_time, held->seconds);
    if (timed_out && !summary_saves_checkpoints(summary) && !limits[RULE_TIME_LIMIT_REACHED].is_off)
        failures->raised_time =
            fmax(failures->raised_time, size_fit(member, RAISE_TIME, limits).seconds);
}

// A failure with the group's largest request says nothing of a smaller one, as it has another
// cause, or is one of those for which the request is raised.
static double above(const struct largest_two *failed, double wanted, double held)
{
    double smaller = failed->first < held ? failed->first : failed->second;
    return wanted <= smaller ? fmin(RETRY_FACTOR * smaller, held) : wanted;
}

void failures_avoid(const struct failures *failures, bool has_success, const struct size *held,
                    struct size *size)
{
    size->memory_per_node = above(&failures->memory, size->memory_per_node, held->memory_per_node);
    size->seconds = above(&failures->time, size->seconds, held->seconds);
    // A member that was idle at its limit may have hung, but only a success would show that.
    if (!has_success && failures->raised_time > size->seconds)
        size->seconds = failures->raised_time;
}

const char *failures_rule_out(const struct failures *failures, bool has_success,
                              const struct size *size)
{
    if (failures->lacking_memory > 0 && size->memory_per_node <= failures->lacking_memory)
        return "A run needed more memory than its node has.";
    if (failures->lacking_time > 0 && size->seconds <= failures->lacking_time)
        return "A run needed more time than its partition allows.";
    if (failures->count > 0 && !has_success && !(size->memory_per_node > failures->most_memory) &&
        !(size->seconds > failures->longest_limit))
        return "No run has succeeded, so find the cause of the failure first.";
    return NULL;
}
