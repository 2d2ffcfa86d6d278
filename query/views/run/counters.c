// SPDX-License-Identifier: GPL-2.0-or-later
// The counters of /usr/bin/time -v, and their like, for the whole job.
#include "query/output/table.h"
#include "query/views/run/parts.h"

enum unit { SECONDS, BYTES, EVENTS };

static const struct {
    const char *label;
    enum metric metric;
    enum unit unit;
} counters[] = {
    {"User time", METRIC_CPU_USER, SECONDS},
    {"System time", METRIC_CPU_SYSTEM, SECONDS},
    {"Maximum resident set size", METRIC_MEMORY_PEAK, BYTES},
    {"Maximum with page cache", METRIC_MEMORY_WITH_CACHE, BYTES},
    {"Maximum virtual size", METRIC_VIRTUAL, BYTES},
    {"Maximum swap", METRIC_SWAP, BYTES},
    {"Major (requiring I/O) page faults", METRIC_MAJOR_FAULTS, EVENTS},
    {"Minor page faults", METRIC_MINOR_FAULTS, EVENTS},
    {"Voluntary context switches", METRIC_VOLUNTARY_SWITCHES, EVENTS},
    {"Involuntary context switches", METRIC_FORCED_SWITCHES, EVENTS},
    {"File system inputs", METRIC_STORAGE_READ, BYTES},
    {"File system outputs", METRIC_STORAGE_WRITTEN, BYTES},
    {"Read from files and pipes", METRIC_READ, BYTES},
    {"Written to files and pipes", METRIC_WRITTEN, BYTES},
    {"Waited for a CPU", METRIC_CPU_STALL, SECONDS},
    {"Waited for memory", METRIC_MEMORY_STALL, SECONDS},
    {"Waited for I/O", METRIC_IO_STALL, SECONDS},
    {"Most processes", METRIC_PROCESSES, EVENTS},
    {"Most threads", METRIC_THREADS, EVENTS},
    {"Killed for lack of memory", METRIC_OOM_KILLS, EVENTS},
};

static struct text figure(double value, const char *format)
{
    return isfinite(value) ? format_text(format, value) : format_text("-");
}

void show_counters(struct output *out, const struct run_result *run)
{
    const struct summary *summary = run->summary;
    struct table table = TABLE_OF(out, "Counter", ">Whole job");

    TABLE_ADD(&table, "Elapsed time", figure(summary->elapsed_seconds, "%.0f s").chars);
    TABLE_ADD(&table, "Percent of one CPU",
              format_percent(values_shown(&summary->totals, METRIC_CPU) / summary->elapsed_seconds)
                  .chars);
    for (size_t i = 0; i < LENGTH(counters); i++) {
        double value = values_shown(&summary->totals, counters[i].metric);
        TABLE_ADD(&table, counters[i].label,
                  counters[i].unit == BYTES
                      ? format_size(value).chars
                      : figure(value, counters[i].unit == SECONDS ? "%.2f s" : "%.0f").chars);
    }
    TABLE_ADD(&table, "Average resident set size",
              format_size(summary->memory_average_bytes).chars);
    TABLE_ADD(&table, "Average CPU frequency",
              figure(summary->cpu_average_hertz / 1e9, "%.2f GHz").chars);
    TABLE_ADD(&table, "Exit status", figure(summary->exit_code, "%.0f").chars);
    table_finish(&table);
}
