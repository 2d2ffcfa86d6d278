// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/summary/extra_cpus.h"

#include <math.h>

double summary_tasks_asked(const struct summary *summary)
{
    const struct job_request *request = &summary->request;

    return request->tasks ? request->tasks
                          : (double)summary->node_count * MAX(request->tasks_per_node, 1);
}

double summary_cpus_asked(const struct summary *summary)
{
    return summary_tasks_asked(summary) * MAX(summary->request.cpus_per_task, 1);
}

bool summary_got_more_cpus(const struct summary *summary)
{
    return summary->cpus / summary_threads_per_core(summary) > summary_cpus_asked(summary);
}

enum extra_cpus summary_extra_cpus(const struct summary *summary)
{
    const struct job_request *request = &summary->request;
    double for_memory = summary->memory_allocated_bytes / request->site.max_memory_per_cpu;
    bool came_with_gpus = summary->gpu_count > 0 &&
                          (request->cpus_per_gpu || request_gives(request, OPT_NTASKS_PER_GPU) ||
                           (request->site.gives_cpus_per_gpu && !request->cpus_per_task));
    bool asked_otherwise = request->exclusive || came_with_gpus ||
                           request->min_cpus * summary->nodes_held > summary_cpus_asked(summary) ||
                           request_gives(request, OPT_CORE_SPEC);

    if (request->source < REQUEST_RECORDED || !summary_got_more_cpus(summary))
        return EXTRA_NONE;
    if (request->site.whole_nodes)
        return EXTRA_FROM_SITE;
    return asked_otherwise                            ? EXTRA_NONE
           : for_memory > summary_cpus_asked(summary) ? EXTRA_FOR_MEMORY
                                                      : EXTRA_FROM_SITE;
}

double summary_cpus_for_memory(const struct summary *summary)
{
    double needed = ceil(values_shown(&summary->totals, METRIC_MEMORY_PEAK) /
                         summary->request.site.max_memory_per_cpu);

    if (summary_extra_cpus(summary) == EXTRA_FOR_MEMORY)
        return summary->cpus;
    return needed > 1 ? fmin(needed, summary->cpus) : 0;
}
