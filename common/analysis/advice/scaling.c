// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/scaling.h"

#include <math.h>
#include <stdlib.h>

static int smaller_and_faster_first(const void *left, const void *right, void *scaling)
{
    const struct timed_run *a = left, *b = right;
    int order = COMPARE(scaling_size(scaling, a), scaling_size(scaling, b));

    return order ? order : COMPARE(a->seconds, b->seconds);
}

struct scaling scaling_of(struct arena *arena, struct timed_run *runs, size_t count)
{
    struct scaling scaling = {.steps = arena_array(arena, count, sizeof *scaling.steps)};
    size_t with_gpus = 0;

    for (size_t i = 0; i < count; i++) {
        with_gpus += runs[i].gpus > 0;
        scaling.is_by_gpus |= runs[i].gpus > 0 && runs[i].gpus != runs[0].gpus;
    }
    // A GPU is worth no fixed number of CPUs.
    if (count < 2 || !scaling.steps || (with_gpus > 0 && with_gpus < count))
        return (struct scaling){.count = 0};
    qsort_r(runs, count, sizeof *runs, smaller_and_faster_first, &scaling);
    for (size_t first = 0, next = 0; first < count; first = next) {
        struct scaling_step *step = &scaling.steps[scaling.count++];
        step->size = scaling_size(&scaling, &runs[first]);
        for (next = first + 1; next < count && scaling_size(&scaling, &runs[next]) == step->size;)
            next++;
        step->run_count = next - first;
        // Slurm counts whole seconds.
        step->seconds =
            fmax((runs[(first + next - 1) / 2].seconds + runs[(first + next) / 2].seconds) / 2, 1);
        step->speed_up = scaling.steps->seconds / step->seconds;
        step->efficiency = step->speed_up * scaling.steps->size / step->size;
        if (!scaling.pick ||
            (step->efficiency >= WORTHWHILE_EFFICIENCY && step->seconds < scaling.pick->seconds))
            scaling.pick = step;
    }
    return scaling.count > 1 ? scaling : (struct scaling){.count = 0};
}
