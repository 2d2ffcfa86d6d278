// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/evidence.h"
#include "common/analysis/advice/rules.h"
#include "common/analysis/summary/format.h"

#define GPUS_NAMED 3
#define SATURATED_SHARE 0.85

// Of the job's time, waiting for I/O or moving data fast.
#define DATA_SHARE 0.25

// Of a core, for each GPU. A program that only waits for its GPU takes as much, but then the GPU
// is busy.
#define FEEDING_CORES 0.8

// A GPU with more of its memory or bandwidth in use would not fit in half of itself.
#define FITS_HALF_SHARE 0.4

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

static bool is_idle(const struct gpu_summary *gpu, double threshold)
{
    return gpu->utilization < threshold &&
           gpu->missed_seconds <= fmax(0.1 * gpu->sampled_seconds, 1);
}

// A GPU that a program has touched is never called unused.
static const char *all_idle(const struct evidence *evidence, size_t idle, bool were_touched)
{
    const struct summary *summary = evidence->summary;

    if (were_touched)
        return arena_printf(evidence->arena,
                            "It used its GPU%s, but kept %s busy %s%s of the time. Does the main "
                            "part of the work run there?",
                            idle == 1 ? "" : "s", idle == 1 ? "it" : "them",
                            summary->gpu_utilization < GPU_WORK_SHARE ? "under " : "",
                            format_percent(fmax(summary->gpu_utilization, GPU_WORK_SHARE)).chars);
    return arena_printf(evidence->arena, "%s. Is the program built for GPUs, and told to use them?",
                        idle == 1 ? "Its GPU was never busy"
                                  : format_text("None of its %zu GPUs was ever busy", idle).chars);
}

const char *check_idle_gpus(const struct evidence *evidence, double threshold)
{
    const struct summary *summary = evidence->summary;
    const char *names = "";
    size_t idle = 0;
    bool were_touched = false;

    FOR_EACH_NODE (node, summary) {
        FOR_EACH_GPU (gpu, node) {
            if (!is_idle(gpu, threshold))
                continue;
            were_touched |= gpu_may_be_needed(gpu);
            if (++idle <= GPUS_NAMED && names)
                names = arena_printf(evidence->arena, "%s%sGPU %.0f%s", names, *names ? ", " : "",
                                     gpu->gpu, evidence_place(evidence, node));
        }
    }
    // On whole nodes a job gets every GPU, whatever it asked for.
    bool got_the_idle = evidence->extra_cpus == EXTRA_FROM_SITE &&
                        summary->gpu_count - (double)idle >= gpus_asked(summary);
    if (idle == 0 || !names || got_the_idle)
        return NULL;
    if ((double)idle == summary->gpu_count)
        return all_idle(evidence, idle, were_touched);
    return arena_printf(
        evidence->arena,
        "%zu of %.0f GPUs %s: %s%s. Most programs %s one GPU unless they are told otherwise.", idle,
        summary->gpu_count, were_touched ? "did hardly any work" : "stayed idle", names,
        idle > GPUS_NAMED ? " and others" : "", were_touched ? "compute on" : "use");
}

// Of the GPUs that worked. On a shared one, other jobs decide how much is left.
struct work {
    double count, busy;
    // Of the GPU with the highest. The first two are shares of its busy time.
    double sms, bandwidth, memory;
    bool has_slices, has_others;
};

static struct work work_of(const struct summary *summary)
{
    struct work work = {0};
    bool is_shared = summary_shares_gpus(summary);

    FOR_EACH_NODE (node, summary) {
        FOR_EACH_GPU (gpu, node) {
            if (!(gpu->utilization >= GPU_WORK_SHARE) || is_shared)
                continue;
            double memory = gpu->memory_peak_bytes / gpu->memory_total_bytes;
            double sms = gpu->efforts[EFFORT_SM] / gpu->utilization;
            work.count++;
            work.busy += gpu->utilization;
            work.memory = fmax(work.memory, isnan(memory) ? 1 : memory);
            work.sms = fmax(work.sms, isnan(sms) ? 1 : sms);
            work.bandwidth =
                fmax(work.bandwidth, gpu->efforts[EFFORT_BANDWIDTH] / gpu->utilization);
            work.has_slices |= gpu->is_slice;
        }
    }
    work.busy /= work.count;
    work.has_others = summary->gpu_count > work.count;
    return work;
}

static struct text busy_only(const struct work *work)
{
    return format_text("Its %sGPU%s busy only %s of the time", work->has_others ? "working " : "",
                       work->count == 1 ? " was" : "s were", format_percent(work->busy).chars);
}

const char *check_waiting_gpus(const struct evidence *evidence, double threshold)
{
    const struct summary *summary = evidence->summary;
    const struct work work = work_of(summary);
    double busy_cores = 0, data_share = 0;
    bool has_full_cpus = false;

    if (!(work.busy < threshold))
        return NULL;
    FOR_EACH_NODE (node, summary) {
        double heavy = node->profile ? (double)node->profile->heavy_io_ms / 1000 : 0;
        // Pipes and shared memory between a loader's processes pass for heavy I/O too.
        bool only_reads = node_share(node, METRIC_CPU) < FEEDING_CORES;
        busy_cores += fmax(node_share(node, METRIC_CPU), 0);
        data_share = fmax(data_share, fmax(node_share(node, METRIC_IO_STALL),
                                           only_reads ? heavy / node->measured_seconds : 0));
        has_full_cpus |= node->cpu_efficiency * evidence->threads_per_core >= SATURATED_SHARE;
    }
    if (data_share >= DATA_SHARE && !has_full_cpus)
        return arena_printf(
            evidence->arena,
            "%s, while the job waited for data: it read %s. Use more loader workers, or "
            "copy the data to faster storage first, and keep the cores.",
            busy_only(&work).chars, format_size(values_shown(&summary->totals, METRIC_READ)).chars);
    if (has_full_cpus)
        return arena_printf(
            evidence->arena,
            "%s, while its CPUs were full. If they prepare its data, more cores and more "
            "loader workers would feed it faster.",
            busy_only(&work).chars);
    if (busy_cores >= FEEDING_CORES * work.count)
        return arena_printf(
            evidence->arena,
            "%s, while %s of its %s worked. If they prepare its data, use more loader "
            "workers, not fewer cores.",
            busy_only(&work).chars, format_number(busy_cores).chars,
            format_cores(evidence->cores).chars);
    return NULL;
}

const char *check_underused_gpus(const struct evidence *evidence, double threshold)
{
    const struct work work = work_of(evidence->summary);

    if (!(work.busy < threshold))
        return NULL;
    return arena_printf(evidence->arena,
                        "%s. Larger batches, or fewer pauses between them, may help.",
                        busy_only(&work).chars);
}

// One full GPU is enough to keep them all, as the others may only wait for it.
const char *check_oversized_gpus(const struct evidence *evidence, double threshold)
{
    const struct work work = work_of(evidence->summary);

    if (evidence->fired & (RULE_BIT(RULE_WAITING_GPUS) | RULE_BIT(RULE_UNDERUSED_GPUS)) ||
        work.count == 0 || work.sms >= threshold || work.bandwidth >= FITS_HALF_SHARE)
        return NULL;
    const char *remedy = work.memory >= FITS_HALF_SHARE
                             ? "A slower GPU with as much memory would do"
                         : work.count > 1  ? "Fewer or smaller GPUs may do"
                         : work.has_slices ? "A smaller slice would do"
                                           : "A MIG slice or a smaller GPU would do";
    return arena_printf(
        evidence->arena,
        "Its GPU%s busy but mostly empty: kernels kept %s of the SMs working, and memory peaked "
        "at %s. %s, or give %s more work at once.",
        work.count == 1 ? " was" : "s were", format_percent(work.sms).chars,
        format_percent(work.memory).chars, remedy, work.count == 1 ? "it" : "each");
}
