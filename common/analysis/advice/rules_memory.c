// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/rules.h"
#include "common/analysis/advice/size.h"
#include "common/analysis/summary/format.h"

#define FULL_SHARE 0.8

// Without the kernel's stall times: major faults a second, and rereads of the whole allocation. A
// program that goes through a file in order has hardly any major faults, as the kernel reads ahead.
#define THRASHING_FAULT_RATE 20
#define READ_AHEAD_BYTES (128.0 * KIB)
#define THRASHING_REREADS 2

// Less than these is not worth a note.
#define GROWTH_MIN_BYTES (64.0 * MIB)
#define BESIDE_MIN_BYTES (64.0 * MIB)
#define SAVING_MIN_BYTES (400.0 * MIB)

// Growth is steady if each quarter adds at least this share of it.
#define STEADY_SHARE 0.15

static const char *at_node_size(const struct evidence *evidence, const struct node_summary *node)
{
    return node->memory_allocated_bytes >= evidence->summary->request.site.node_memory_bytes
               ? " That is all the node has, so it needs a larger node, or more nodes."
               : "";
}

const char *check_out_of_memory(const struct evidence *evidence, double threshold)
{
    const struct node_summary *node = summary_oom_node(evidence->summary);

    (void)threshold;
    if (!node)
        return NULL;
    if (!node_reached_memory_limit(node))
        return arena_printf(
            evidence->arena,
            "Memory ran out%s while the job had %s. Either a step had a lower limit "
            "of its own (srun --mem), or the whole node was full.",
            evidence_place(evidence, node),
            format_size_of(node_total(node, METRIC_MEMORY_PEAK), node->memory_allocated_bytes)
                .chars);
    return arena_printf(evidence->arena, "It needs more than its %s%s; how much more is unknown.%s",
                        format_size(node->memory_allocated_bytes).chars,
                        evidence_place(evidence, node), at_node_size(evidence, node));
}

// Files that are only read or written fill any limit with cache, and more memory would not help.
static bool is_full(const struct node_summary *node)
{
    double wanted = node_total(node, METRIC_MEMORY) + fmax(node_total(node, METRIC_MAPPED), 0);
    return node_reached_memory_limit(node) && wanted >= FULL_SHARE * node->memory_allocated_bytes;
}

static double page_bytes(const struct node_summary *node)
{
    static const Profile unknown = PROFILE__INIT;

    return (node->profile ? node->profile : &unknown)->page_bytes;
}

// What page faults fetched beyond one pass over all that was mapped.
static double refetched_bytes(const struct node_summary *node)
{
    return fmax(node_total(node, METRIC_STORAGE_READ) - fmax(node_total(node, METRIC_READ), 0),
                node_total(node, METRIC_MAJOR_FAULTS) * page_bytes(node)) -
           fmax(node_total(node, METRIC_VIRTUAL), 0);
}

static double reread_bytes(const struct node_summary *node)
{
    double refaults = node_total(node, METRIC_REFAULTS);

    return isnan(refaults) ? refetched_bytes(node) : refaults * page_bytes(node);
}

const char *check_thrashing(const struct evidence *evidence, double threshold)
{
    FOR_EACH_NODE (node, evidence->summary) {
        double stall = node_share(node, METRIC_MEMORY_STALL);
        double reread = reread_bytes(node);
        double rate =
            fmax(node_share(node, METRIC_MAJOR_FAULTS),
                 refetched_bytes(node) / READ_AHEAD_BYTES / evidence->summary->elapsed_seconds);
        bool faults = rate >= THRASHING_FAULT_RATE &&
                      reread >= THRASHING_REREADS * node->memory_allocated_bytes;
        if (!is_full(node) || !(isnan(stall) ? faults : stall >= threshold))
            continue;
        struct text cost = isnan(stall) ? format_text("read %s back in", format_size(reread).chars)
                                        : format_text("waited for memory %s of the time",
                                                      format_percent(stall).chars);
        return arena_printf(
            evidence->arena,
            "It was thrashing at its limit of %s%s: pages that it needed kept being "
            "evicted, and it %s.%s",
            format_size(node->memory_allocated_bytes).chars, evidence_place(evidence, node),
            cost.chars, at_node_size(evidence, node));
    }
    return NULL;
}

const char *check_memory_growth(const struct evidence *evidence, double threshold)
{
    double quarters[4];

    FOR_EACH_NODE (node, evidence->summary) {
        if (!node_memory_quarters(node, quarters))
            continue;
        double growth = quarters[3] - quarters[0];
        bool is_steady = growth >= GROWTH_MIN_BYTES && growth >= threshold * quarters[3];
        for (size_t i = 1; i < 4; i++)
            is_steady &= quarters[i] - quarters[i - 1] >= STEADY_SHARE * growth;
        if (is_steady)
            return arena_printf(evidence->arena,
                                "Memory%s kept growing, from %s after a quarter of the run to %s. "
                                "If that is a leak, a longer run will outgrow any limit.",
                                evidence_place(evidence, node), format_size(quarters[0]).chars,
                                format_size(quarters[3]).chars);
    }
    return NULL;
}

const char *check_near_memory_limit(const struct evidence *evidence, double threshold)
{
    FOR_EACH_NODE (node, evidence->summary) {
        double peak = node_sure_peak(evidence->summary, node);
        if (peak >= threshold * node->memory_allocated_bytes)
            return arena_printf(evidence->arena,
                                "Memory peaked at %s%s. A little more would get it killed.%s",
                                format_size_of(peak, node->memory_allocated_bytes).chars,
                                evidence_place(evidence, node), at_node_size(evidence, node));
    }
    return NULL;
}

const char *check_too_much_memory(const struct evidence *evidence, double threshold)
{
    const struct summary *summary = evidence->summary;
    const struct node_summary *fullest = NULL;
    double share = 0, saving = 0;

    if (!summary_succeeded(summary) || !evidence->is_all_measured || !memory_is_a_choice(evidence))
        return NULL;
    FOR_EACH_NODE (node, summary) {
        double safe = node_safe_memory(summary, node), held = node->memory_allocated_bytes;
        saving += held - safe;
        if (!fullest || safe / held > share) {
            fullest = node;
            share = safe / held;
        }
    }
    if (!fullest || !(share < threshold * MEMORY_MARGIN && saving >= SAVING_MIN_BYTES))
        return NULL;
    double beside = node_memory_beside_peak(fullest);
    struct text room = beside >= BESIDE_MIN_BYTES
                           ? format_text(", and it needs room for %s of mapped files and the like",
                                         format_size(beside).chars)
                           : (struct text){""};
    return arena_printf(
        evidence->arena, "Memory peaked at %s%s%s%s.",
        format_size_of(node_total(fullest, METRIC_MEMORY_PEAK), fullest->memory_allocated_bytes)
            .chars,
        evidence_place(evidence, fullest), summary->node_count > 1 ? ", the fullest node" : "",
        room.chars);
}
