// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/last_success.h"

static const Namesake *last_success(const struct summary *summary)
{
    for (size_t i = 0; i < summary->namesake_count; i++)
        if (summary->namesakes[i]->outcome == OUTCOME__SUCCEEDED)
            return summary->namesakes[i];
    return NULL;
}

static void add_part(struct text *list, bool is_wanted, struct text part)
{
    if (is_wanted)
        *list = format_text("%s%s%s", list->chars, *list->chars ? " and " : "", part.chars);
}

const char *check_failed_with_less(const struct evidence *evidence, double threshold)
{
    const struct summary *summary = evidence->summary;
    const Namesake *good = last_success(summary);
    // The block is written before Slurm calls it FAILED.
    bool has_error =
        summary_has_error(summary) ||
        (!summary->has_record && !isnan(summary->exit_code) && !summary_succeeded(summary));
    struct text more = {""};

    if (!good || !has_error || summary->het_job_offset > 0 || summary_oom_node(summary) ||
        summary_ran_out_of_time(summary))
        return NULL;

    double memory = (double)good->memory_mib * MIB;
    add_part(&more, summary->memory_allocated_bytes < threshold * memory, format_size(memory));
    add_part(&more, summary->cpus < threshold * good->cpus, format_count(good->cpus, "CPU"));
    add_part(&more, fmax(summary->gpu_count, 0) < threshold * good->gpus,
             format_count(good->gpus, "GPU"));
    if (!*more.chars)
        return NULL;
    return arena_printf(evidence->arena,
                        "Job %u of this name succeeded with %s, and this one had less. If nothing "
                        "else has changed, that is why it failed.",
                        good->job_id, more.chars);
}

struct changes changes_going_back(const struct summary *summary, const struct size *held)
{
    const struct job_request *request = &summary->request;
    const Namesake *good = last_success(summary);
    Record record = RECORD__INIT;
    struct size size = *held;

    record.typed_options = good->typed_options;

    const struct job_request earlier = job_request_of(NULL, &record);
    // With other coupled options, or in another partition, Slurm might refuse the mixture.
    if (request->source == REQUEST_TYPED && earlier.source == REQUEST_TYPED &&
        request->given >> OPT_NODELIST == earlier.given >> OPT_NODELIST &&
        (earlier.gpus > 0 || good->gpus == 0) && (request->gpus > 0 || !(summary->gpu_count > 0)))
        return changes_to(request, &earlier);
    size_scale_memory(request, (double)good->memory_mib * MIB / held->nodes, held, &size);
    return changes_between(request, held, &size, false);
}
