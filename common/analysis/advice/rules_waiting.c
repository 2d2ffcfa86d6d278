// SPDX-License-Identifier: GPL-2.0-or-later
// Rules on what a job waited for.
#include "common/analysis/advice/evidence.h"
#include "common/analysis/advice/rules.h"
#include "common/analysis/summary/format.h"
#include "common/analysis/summary/numbers.h"

// The kernel's stall times leave out network file systems. There, a job waits if its I/O is heavy
// while less than this many cores are busy.
#define WORKING_CORES 0.5

// Calls to read and write also count what came from cache in a moment. So they must have gone on
// for this share of the run.
#define STEADY_IO_SHARE 0.5

const char *check_cpu_taken(const struct evidence *evidence, double threshold)
{
    FOR_EACH_NODE (node, evidence->summary) {
        double taken = node->cpu_taken_seconds / node->measured_seconds;
        if (taken >= threshold)
            return arena_printf(
                evidence->arena,
                "Something outside the job took its CPUs on %s for %s of the time, so it ran "
                "slower than it could. If that happens again, tell the cluster's admins.",
                format_name(evidence->arena, node->name), format_percent(taken).chars);
    }
    return NULL;
}

struct traffic {
    double read, written;
};

static bool is_heavy(const struct node_summary *node, struct traffic traffic)
{
    double bytes = traffic.read + traffic.written;
    return bytes > 0 && bytes >= HEAVY_IO_BYTES_PER_SECOND * node->measured_seconds;
}

// The kernel's count for storage misses much of Lustre and FUSE, which the calls' count does not.
static struct traffic traffic_of(const struct node_summary *node)
{
    const Profile *profile = node->profile;
    struct traffic storage = {node_total(node, METRIC_STORAGE_READ),
                              node_total(node, METRIC_STORAGE_WRITTEN)};
    struct traffic calls = {node_total(node, METRIC_READ), node_total(node, METRIC_WRITTEN)};
    bool is_steady =
        !profile || !profile->has_heavy_io_ms ||
        (double)profile->heavy_io_ms / 1000 >= STEADY_IO_SHARE * node->measured_seconds;

    return !is_heavy(node, storage) && is_heavy(node, calls) && is_steady ? calls : storage;
}

const char *check_io_wait(const struct evidence *evidence, double threshold)
{
    FOR_EACH_NODE (node, evidence->summary) {
        double stall = node_share(node, METRIC_IO_STALL);
        struct traffic traffic = traffic_of(node);
        bool only_moves_data = node_share(node, METRIC_CPU) < WORKING_CORES &&
                               is_heavy(node, traffic) && !summary_is_gpu_work(evidence->summary);
        // The stall time counts if any one thread waits, so the CPUs must also have been idle.
        bool stalls = stall >= threshold && node->cpu_efficiency < 1 - threshold;
        if (!stalls && !only_moves_data)
            continue;
        return arena_printf(
            evidence->arena,
            "It %s%s: it read %s and wrote %s. Faster storage, or fewer and larger reads and "
            "writes, would help more than cores.",
            stalls
                ? format_text("waited for I/O %s of the time", format_percent(fmin(stall, 1)).chars)
                      .chars
                : "seems to have waited for I/O, with its CPUs mostly idle",
            evidence_place(evidence, node), format_size(traffic.read).chars,
            format_size(traffic.written).chars);
    }
    return NULL;
}
