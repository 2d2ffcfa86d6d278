// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/evidence.h"
#include "common/analysis/advice/rules.h"
#include "common/analysis/summary/format.h"

#define GPUS_NAMED 3
#define SATURATED_SHARE 0.85

// NAN if the request has them in a form that is not one count.
static double gpus_asked(const struct summary *summary)
{
    const struct job_request *request = &summary->request;
    const uint64_t others = OPT_BIT(OPT_GPUS) | OPT_BIT(OPT_GPUS_PER_NODE) |
                            OPT_BIT(OPT_GPUS_PER_TASK) | OPT_BIT(OPT_GPUS_PER_SOCKET) |
                            OPT_BIT(OPT_TRES_PER_TASK);

    if (request->source != REQUEST_TYPED || (request->gpus == 0 && request->given & others))
        return NAN;
    return request->gpus * (request->gpu_option == OPT_GPUS ? 1 : summary->nodes_held);
}

const char *check_idle_gpus(const struct evidence *evidence, double threshold)
{
    const struct summary *summary = evidence->summary;
    const char *names = "";
    size_t idle = 0;

    FOR_EACH_NODE (node, summary) {
        const struct gpu_summary *gpus = node->gpus.items;
        for (size_t i = 0; names && i < node->gpus.count; i++) {
            if (!(gpus[i].utilization < threshold) || ++idle > GPUS_NAMED)
                continue;
            names = arena_printf(evidence->arena, "%s%sGPU %.0f%s", names, *names ? ", " : "",
                                 gpus[i].gpu, evidence_place(evidence, node));
        }
    }
    // On whole nodes a job gets every GPU, whatever it asked for.
    bool got_the_idle = evidence->extra_cpus == EXTRA_FROM_SITE &&
                        summary->gpu_count - (double)idle >= gpus_asked(summary);
    if (idle == 0 || !names || got_the_idle)
        return NULL;
    if ((double)idle == summary->gpu_count)
        return arena_printf(
            evidence->arena, "%s. Is the program built for GPUs, and told to use them?",
            idle == 1 ? "Its GPU was never busy"
                      : format_text("None of its %zu GPUs was ever busy", idle).chars);
    return arena_printf(evidence->arena,
                        "%zu of %.0f GPUs stayed idle: %s%s. Most programs use one GPU unless they "
                        "are told otherwise.",
                        idle, summary->gpu_count, names, idle > GPUS_NAMED ? " and others" : "");
}

const char *check_underused_gpus(const struct evidence *evidence, double threshold)
{
    const struct summary *summary = evidence->summary;
    double sum = 0, count = 0;

    FOR_EACH_NODE (node, summary) {
        const struct gpu_summary *gpus = node->gpus.items;
        for (size_t i = 0; i < node->gpus.count; i++) {
            if (gpus[i].utilization >= GPU_WORK_SHARE) {
                sum += gpus[i].utilization;
                count++;
            }
        }
    }
    if (count == 0 || sum >= threshold * count)
        return NULL;
    return arena_printf(evidence->arena, "%s busy only %s of the time. %s",
                        count == 1 ? "Its working GPU was" : "Its working GPUs were",
                        format_percent(sum / count).chars,
                        summary->cpu_efficiency * evidence->threads_per_core >= SATURATED_SHARE
                            ? "Its CPUs were full, so more of them may feed a GPU faster."
                            : "Larger batches, or faster loading of data, may help.");
}
