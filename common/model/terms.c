// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/model/terms.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char name_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.+";

static void take_offer(const Offer *offer, struct terms *terms)
{
    terms->node_cpus = offer->node_cpus ? (double)offer->node_cpus : NAN;
    terms->node_memory_bytes = offer->node_memory_mib ? (double)offer->node_memory_mib * MIB : NAN;
    terms->max_time_seconds = offer->max_time_seconds ? (double)offer->max_time_seconds : NAN;
    terms->whole_nodes = offer->whole_nodes;
    // Typing the default is the same as taking it.
    terms->memory_is_default |= terms->memory_mib == offer->default_memory_mib &&
                                terms->memory_unit == offer->default_memory_unit;
}

struct terms terms_of(const Record *record, const Record *claim)
{
    const Asked *claimed = claim ? claim->asked : NULL;
    const Asked *asked = record && record->asked ? record->asked : claimed;
    struct terms terms = {.node_cpus = NAN, .node_memory_bytes = NAN, .max_time_seconds = NAN};

    if (!asked)
        return terms;
    terms.is_known = true;
    terms.is_claimed = asked == claimed;
    terms.tasks = asked->tasks;
    terms.tasks_per_node = asked->tasks_per_node;
    terms.cpus_per_task = asked->cpus_per_task;
    terms.cpus_per_gpu = asked->cpus_per_gpu;
    terms.memory_mib = asked->memory_mib;
    terms.memory_unit = asked->memory_unit <= MEMORY_UNIT__PER_GPU ? asked->memory_unit : 0;
    terms.memory_is_default = asked->memory_is_default;
    terms.exclusive = asked->exclusive;
    // Nextflow gives every job a --signal, only to clean up.
    terms.wants_warning =
        asked->wants_warning && !(record && record->name && strncmp(record->name, "nf-", 3) == 0);
    terms.gpu_option = MIN(asked->gpu_option, GPU_OPTION__OTHER);
    // To slurmctld, --gpus-per-node is --gres.
    if (terms.gpu_option == GPU_OPTION__GRES && claimed &&
        claimed->gpu_option == GPU_OPTION__GPUS_PER_NODE)
        terms.gpu_option = GPU_OPTION__GPUS_PER_NODE;
    // It ends up in a line that users paste into a script.
    if (asked->gpu_type && !asked->gpu_type[strspn(asked->gpu_type, name_characters)])
        snprintf(terms.gpu_type, sizeof terms.gpu_type, "%s", asked->gpu_type);
    if (claim && claim->offer)
        take_offer(claim->offer, &terms);
    return terms;
}
