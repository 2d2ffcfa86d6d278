// SPDX-License-Identifier: GPL-2.0-or-later
// With ConstrainDevices a process gets the device files that its cgroup allows. Without, it gets
// what its runtime makes of a variable such as CUDA_VISIBLE_DEVICES. That has Slurm's numbers, but
// the runtime counts in an order of its own.
#include "plugins/spank/agent/gpu_choice.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define UNLISTED "they are neither NVIDIA's nor AMD's, or their driver is not loaded"
#define UNORDERED "only ConstrainDevices tells which is the job's among GPUs of several kinds"

struct slurm_order {
    const struct gpu_place *places[GPU_PLACES_MAX];
    size_t count, known;
};

static void choose_allowed(const struct slurm_order *order, const struct step_info *step,
                           struct gpu_choice *choice)
{
    for (uint32_t i = 0; i < order->count && choice->count < GRANT_MAX; i++)
        if (order->places[i] && step_may_open(step, order->places[i]->file))
            choice->list[choice->count++] = (struct chosen_gpu){i, .place = *order->places[i]};
}

static bool is_alike(const struct gpu_place *a, const struct gpu_place *b)
{
    return a->driver == b->driver && strcmp(a->model, b->model) == 0;
}

// `named` is a GPU of Slurm's. Any others that it lacks, as for a display, are taken to be slower.
static void choose_by_number(const struct node_gpus *node, const struct slurm_order *order,
                             const struct step_info *step, const struct gpu_place *named,
                             struct chosen_gpu *chosen)
{
    const char *variable = named->driver->order_variable;
    const char *value = variable ? step_text(step, variable) : NULL;
    bool is_by_speed = variable && !(value && strcmp(value, "PCI_BUS_ID") == 0);
    uint32_t number = 0;

    chosen->refusal = UNORDERED;
    for (size_t i = 0; is_by_speed && i < order->count; i++)
        if (order->places[i] && !is_alike(order->places[i], named))
            return;
    for (const struct gpu_place *place = node->places; place < node->places + node->count;
         place++) {
        if (variable && place->is_slice)
            return;
        if ((is_by_speed ? is_alike(place, named) : place->driver == named->driver) &&
            number++ == chosen->index) {
            *chosen = (struct chosen_gpu){chosen->index, .place = *place};
            return;
        }
    }
}

static void choose_by_uuid(const struct node_gpus *node, const struct gpu_driver *driver,
                           const char *list, struct chosen_gpu *chosen)
{
    chosen->place.driver = driver;
    snprintf(chosen->place.uuid, sizeof chosen->place.uuid, "%.*s", (int)strcspn(list, ","), list);
    for (size_t i = 0; i < node->count; i++)
        if (strcasecmp(node->places[i].uuid, chosen->place.uuid) == 0)
            chosen->place = node->places[i];
}

// The variable has an item for each of the grant's GPUs.
static struct chosen_gpu choose_visible(const struct node_gpus *node,
                                        const struct slurm_order *order,
                                        const struct step_info *step, uint32_t index, size_t item)
{
    const struct gpu_place *own = index < order->count ? order->places[index] : NULL;
    const struct gpu_place *named = own                                    ? own
                                    : order->known == 0 && node->count > 0 ? node->places
                                                                           : NULL;
    struct chosen_gpu chosen = {index, .refusal = named ? NULL : UNLISTED};
    const char *list = named ? step_text(step, named->driver->variable) : NULL;

    for (; list && item > 0; item--)
        list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL;
    if (list && isalpha((unsigned char)*list) && strchr(list, '-'))
        choose_by_uuid(node, named->driver, list, &chosen);
    else if (own && (own->is_slice && own->driver->order_variable))
        chosen.place = *own;
    else if (named)
        choose_by_number(node, order, step, named, &chosen);
    return chosen;
}

static bool has_index(const struct gpu_choice *choice, uint32_t index)
{
    for (size_t i = 0; i < choice->count; i++)
        if (choice->list[i].index == index)
            return true;
    return false;
}

void gpus_choose(const struct node_gpus *node, const struct step_info *step,
                 const struct gpu_grant *grant, struct gpu_choice *choice)
{
    struct slurm_order order = {.count = 0};

    order.count = gres_order(&node->gres, node->places, node->count, order.places);
    for (size_t i = 0; i < order.count; i++)
        order.known += order.places[i] != NULL;
    bool is_confined = order.known > 0 && (node->gres.is_confined || step_is_denied_gpus(step));

    // Slurm unsets these variables only for the kinds of GRES that it has.
    choice->has_mps =
        node->gres.has_mps && step_number(step, "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE") > 0;
    choice->is_shared =
        choice->has_mps || (node->gres.has_shards && step_number(step, "SLURM_SHARDS_ON_NODE") > 0);
    choice->may_be_shared = grant->count == 0 && (node->gres.has_shards || node->gres.has_mps);
    choice->is_all = step_label(step->facts.step_id) && (is_confined || grant->count > 0);
    choice->count = 0;
    if (is_confined)
        choose_allowed(&order, step, choice);
    for (size_t i = 0; i < grant->count && choice->count < grant->count; i++) {
        uint32_t index = grant->indexes[i];
        if (!has_index(choice, index))
            choice->list[choice->count++] = is_confined
                                                ? (struct chosen_gpu){index, .refusal = UNLISTED}
                                                : choose_visible(node, &order, step, index, i);
    }
}
