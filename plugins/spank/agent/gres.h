// SPDX-License-Identifier: GPL-2.0-or-later
// What Slurm's settings say of a node's GPUs.
#pragma once

#include "common/util/node_list.h"
#include "plugins/spank/gpus/driver.h"

struct gres {
    struct node_list files[GPU_PLACES_MAX]; // of each GPU that gres.conf names, in its order
    size_t count;
    const char *declared;   // the node's Gres= in slurm.conf; NULL for a node that is not there
    const char *autodetect; // NULL if off
    bool is_confined;       // by ConstrainDevices
    bool has_shards, has_mps;
};

// Reads slurm.conf, and gres.conf and cgroup.conf beside it.
void gres_read(struct arena *arena, const char *slurm_conf, const char *node, struct gres *gres);

// Sets order[i] to the place that Slurm calls GPU i, or to NULL if it is none of these. Returns how
// many GPUs Slurm has.
size_t gres_order(const struct gres *gres, const struct gpu_place *places, size_t count,
                  const struct gpu_place *order[GPU_PLACES_MAX]);
