// SPDX-License-Identifier: GPL-2.0-or-later
// Where the parts of a ledger lie, and how long its series are.
#include "plugins/spank/ledger/ledger.h"

// Cores and processes are many, so their series are short and their buckets wide.
#define COARSE_POINTS 32
#define COARSE_INTERVALS 6
#define GPU_POINTS 180
#define GPU_CELLS (8 * 11 * GPU_POINTS) // of all GPUs, so that a report fits one request

// A column is a COUNTER unless it says otherwise.
static struct series_shape shape_of(const struct ledger_shape *shape, enum ledger_series which)
{
    if (which == SERIES_CORES)
        return (struct series_shape){COARSE_POINTS, shape->cores, 1, {COUNTER}};
    if (which == SERIES_PROCESSES)
        return (struct series_shape){COARSE_POINTS, 2 * shape->ranked, 1, {COUNTER}};
    if (which == SERIES_GPUS)
        return (struct series_shape){MIN(MIN(GPU_POINTS, shape->series_points),
                                         GPU_CELLS / MAX(shape->gpus * shape->gpu_columns, 1)),
                                     shape->gpus * shape->gpu_columns,
                                     shape->gpu_columns,
                                     {[GPU_MEMORY] = GAUGE, [GPU_POWER_MW] = GAUGE}};

    struct series_shape node = {shape->series_points, shape->metrics, shape->metrics, {0}};
    FOR_EACH_METRIC (metric)
        node.kinds[metric] = (uint8_t)metrics[metric].kind;
    return node;
}

int64_t ledger_series_width(enum ledger_series which, int64_t interval_ms)
{
    return which == SERIES_CORES || which == SERIES_PROCESSES ? COARSE_INTERVALS * interval_ms
                                                              : interval_ms;
}

struct ledger_core *ledger_cores(const struct ledger *ledger)
{
    return (struct ledger_core *)(ledger + 1);
}

struct process *ledger_processes(const struct ledger *ledger)
{
    return (struct process *)(ledger_cores(ledger) + ledger->shape.cores);
}

static size_t series_offset(const struct ledger_shape *shape, enum ledger_series which)
{
    size_t offset = sizeof(struct ledger) + shape->cores * sizeof(struct ledger_core) +
                    shape->ranked * (2 * sizeof(struct process));

    for (enum ledger_series earlier = 0; earlier < which; earlier++) {
        struct series_shape series = shape_of(shape, earlier);
        offset += series_size(&series);
    }
    return offset;
}

struct series *ledger_series(const struct ledger *ledger, enum ledger_series which)
{
    return (struct series *)((char *)ledger + series_offset(&ledger->shape, which));
}

size_t ledger_size(const struct ledger_shape *shape)
{
    return series_offset(shape, SERIES_COUNT);
}

void ledger_init(struct ledger *ledger, const struct ledger_shape *shape, int64_t interval_ms,
                 int64_t wall_ms, int64_t monotonic_ms)
{
    ledger->layout = LEDGER_LAYOUT;
    ledger->shape = *shape;
    ledger->revision = 1;
    ledger_limit_metrics(ledger, shape->metrics);
    ledger->delivery_due_ms = INT64_MAX;
    ledger->start_ms = ledger->end_ms = wall_ms;
    ledger->start_monotonic_ms = monotonic_ms;
    activity_restart(&ledger->cpu_activity, wall_ms);
    activity_restart(&ledger->io_activity, wall_ms);
    for (enum ledger_series which = 0; which < SERIES_COUNT; which++) {
        struct series_shape series = shape_of(shape, which);
        series_init(ledger_series(ledger, which), &series, wall_ms,
                    ledger_series_width(which, interval_ms));
    }
}

static bool series_is_valid(const struct ledger *ledger, enum ledger_series which)
{
    const struct series *series = ledger_series(ledger, which);
    const struct series_shape shape = shape_of(&ledger->shape, which);

    return series->shape.capacity == shape.capacity && series->shape.columns == shape.columns &&
           series->shape.kind_count == shape.kind_count && series->count <= shape.capacity &&
           series->width_ms > 0;
}

bool ledger_shape_fits(const struct ledger *ledger, size_t size)
{
    return size >= sizeof *ledger && ledger->layout == LEDGER_LAYOUT &&
           ledger->shape.cores <= LEDGER_CORES_MAX && ledger->shape.metrics <= METRICS_MAX &&
           ledger->shape.gpus <= LEDGER_GPUS && ledger->shape.gpu_columns <= SERIES_KINDS_MAX &&
           size == ledger_size(&ledger->shape);
}

bool ledger_is_valid(const struct ledger *ledger, size_t size)
{
    if (!ledger_shape_fits(ledger, size) || ledger->id == 0)
        return false;
    for (enum ledger_series which = 0; which < SERIES_COUNT; which++)
        if (!series_is_valid(ledger, which))
            return false;
    return ledger->step_count <= LEDGER_STEPS && ledger->task_count <= LEDGER_TASKS &&
           ledger->gpu_count <= LEDGER_GPUS && ledger->record_size <= LEDGER_RECORD_BYTES &&
           ledger->programs.rank_count <= RANKS_MAX;
}
