// SPDX-License-Identifier: GPL-2.0-or-later
// Rules on what a job waited for.
#include "common/analysis/advice/evidence.h"
#include "common/analysis/advice/rules.h"
#include "common/analysis/summary/format.h"

// The kernel's stall times leave out network file systems. There, a job waits if it moves this
// much while less than WORKING_CORES are busy.
#define HEAVY_IO_BYTES_PER_SECOND (10.0 * MIB)
#define WORKING_CORES 0.5

const char *check_io_wait(const struct evidence *evidence, double threshold)
{
    FOR_EACH_NODE (node, evidence->summary) {
        double stall = node_share(node, METRIC_IO_STALL);
        double read = node_total(node, METRIC_STORAGE_READ);
        double written = node_total(node, METRIC_STORAGE_WRITTEN);
        bool only_moves_data =
            node_share(node, METRIC_CPU) < WORKING_CORES &&
            read + written >= HEAVY_IO_BYTES_PER_SECOND * node->measured_seconds &&
            read + written > 0 && !summary_is_gpu_work(evidence->summary);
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
            evidence_place(evidence, node), format_size(read).chars, format_size(written).chars);
    }
    return NULL;
}
