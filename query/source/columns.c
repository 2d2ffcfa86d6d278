// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/source/columns.h"

#include <string.h>
#include <strings.h>

#include "common/store/store.h"
#include "common/util/parse.h"
#include "query/base/comma_list.h"
#include "query/base/dates.h"
#include "query/base/die.h"
#include "query/output/terminal.h"

#define NAME_WIDTH 24

#define COLUMN(names, field, style, help)                                                          \
    {                                                                                              \
        names, field, style, help, 0, false, NULL                                                  \
    }

// clang-format off
const struct column job_columns[] = {
    COLUMN("JobID Job",        "job",                    AS_TEXT,     "123, 123_4 or 123+1"),
    COLUMN("JobIDRaw",         "job_id",                 AS_COUNT,    "the plain number"),
    COLUMN("Attempt",          "attempt",                AS_COUNT,    "1, and one more after each requeue"),
    COLUMN("JobName Name",     "name",                   AS_NAME,     "from --job-name"),
    COLUMN("Comment",          "comment",                AS_TEXT,     "from --comment"),
    COLUMN("User",             "user",                   AS_USER,     "the owner"),
    COLUMN("UID",              "uid",                    AS_COUNT,    "the owner's number"),
    COLUMN("Group",            "group",                  AS_GROUP,    "the job's group"),
    COLUMN("GID",              "gid",                    AS_COUNT,    "its number"),
    COLUMN("Account",          "account",                AS_TEXT,     "Slurm's account"),
    COLUMN("Partition",        "partition",              AS_TEXT,     "where it ran"),
    COLUMN("QOS",              "qos",                    AS_TEXT,     "Slurm's quality of service"),
    COLUMN("Cluster",          "cluster",                AS_TEXT,     "Slurm's name for the cluster"),
    COLUMN("WorkDir",          "work_dir",               AS_TEXT,     "where it started"),
    COLUMN("StdOut",           "stdout_path",            AS_TEXT,     "a batch job's output file"),
    COLUMN("Program",          "program",                AS_NAME,     "the one with the most CPU time"),
    COLUMN("Modules Module",   "modules",                AS_TEXT,     "those that it had loaded"),
    COLUMN("State",            "state",                  AS_TEXT,     "COMPLETED, FAILED, RUNNING and so on"),
    COLUMN("Problem",          "problem",                AS_TEXT,     "an OOM kill or a failed step that State hides"),
    COLUMN("Advice",           "notes",                  AS_TEXT,     "the rules of advice that apply, the worst first"),
    COLUMN("ExitCode Exit",    "exit",                   AS_TEXT,     "the exit code and the signal"),
    COLUMN("Submit",           "submit_time",            AS_DATE,     "when it was submitted"),
    COLUMN("Start",            "start_time",             AS_DATE,     "when it started"),
    COLUMN("End",              "end_time",               AS_DATE,     "when it ended"),
    COLUMN("Wait",             "wait_seconds",           AS_DURATION, "from Submit to Start"),
    COLUMN("Elapsed",          "elapsed_seconds",        AS_DURATION, "run time, without suspension"),
    COLUMN("ElapsedRaw",       "elapsed_seconds",        AS_COUNT,    "the same in seconds"),
    COLUMN("Suspended",        "suspended_seconds",      AS_DURATION, "time spent suspended"),
    COLUMN("Timelimit",        "time_limit_seconds",     AS_DURATION, "from --time"),
    COLUMN("TimeEff",          "time_limit_used",        AS_PERCENT,  "Elapsed / Timelimit"),
    COLUMN("NNodes AllocNodes","nodes_held",             AS_COUNT,    "nodes allocated"),
    COLUMN("NodeList",         "node_list",              AS_TEXT,     "their names"),
    COLUMN("AllocTRES",        "tres",                   AS_TEXT,     "all that Slurm allocated"),
    COLUMN("NCPUS AllocCPUS",  "cpus",                   AS_COUNT,    "CPUs allocated"),
    COLUMN("ReqCPUS",          "cpus_requested",         AS_COUNT,    "CPUs asked for"),
    COLUMN("CPUTime",          "cpu_allocated_seconds",  AS_DURATION, "NCPUS x Elapsed"),
    COLUMN("CPUTimeRaw",       "cpu_allocated_seconds",  AS_COUNT,    "the same in seconds"),
    COLUMN("TotalCPU",         "cpu_seconds",            AS_DURATION, "CPU time used"),
    COLUMN("UserCPU",          "cpu_user_seconds",       AS_DURATION, "of that, in the programs' own code"),
    COLUMN("SystemCPU",        "cpu_system_seconds",     AS_DURATION, "of that, in the kernel"),
    COLUMN("CPUEff",           "cpu_efficiency",         AS_PERCENT,  "TotalCPU / the measured part of CPUTime"),
    COLUMN("Waiting",          "cpu_waiting",            AS_PERCENT,  "share of TotalCPU that only waited, if large"),
    COLUMN("PeakCores",        "cpu_peak_cores",         AS_NUMBER,   "CPUs busy in the busiest stretch"),
    COLUMN("UnusedCPU",        "cpu_unused_seconds",     AS_DURATION, "that part - TotalCPU; 0 if its GPUs worked"),
    COLUMN("ReqMem AllocMem",  "memory_allocated_bytes", AS_SIZE,     "memory allocated, on all nodes"),
    COLUMN("MaxRSS MemPeak",   "memory_peak_bytes",      AS_SIZE,     "the whole job's peak, without page cache"),
    COLUMN("AveRSS MemAverage","memory_average_bytes",   AS_SIZE,     "the whole job's average over time"),
    COLUMN("MemEff",           "memory_efficiency",      AS_PERCENT,  "MaxRSS / ReqMem"),
    COLUMN("GPUs",             "gpu_count",              AS_COUNT,    "GPUs held"),
    COLUMN("GPUEff",           "gpu_utilization",        AS_PERCENT,  "share of their time in which they were busy"),
    COLUMN("GPUMemEff",        "gpu_memory_efficiency",  AS_PERCENT,  "their memory peaks / their memory"),
    COLUMN("GPUSM",            "gpu_sm_activity",        AS_PERCENT,  "share of their SMs that had work"),
    COLUMN("GPUOccupancy",     "gpu_sm_occupancy",       AS_PERCENT,  "warps on their SMs / the most that fit"),
    COLUMN("GPUTensor",        "gpu_tensor_activity",    AS_PERCENT,  "share of the time that tensor cores worked"),
    COLUMN("GPUBandwidth",     "gpu_memory_bandwidth",   AS_PERCENT,  "share of their memory's bandwidth in use"),
    COLUMN("UnusedGPU",        "gpu_unused_seconds",     AS_DURATION, "the measured time in which they were not busy"),
    COLUMN("SpareGiBHrs",      "memory_unused_gib_hours", AS_HOURS,   "GiB above its peak x hours"),
    COLUMN("CoresNow",         "recent_cpu_cores",       AS_NUMBER,   "CPUs busy in a running job's last 2 minutes"),
    COLUMN("GPUsNow",          "recent_gpus_busy",       AS_NUMBER,   "GPUs busy in those minutes"),
    COLUMN("MemNow",           "recent_memory_bytes",    AS_SIZE,     "memory at its last reading"),
    COLUMN("Idle",             "idle_seconds",           AS_DURATION, "since its CPUs, I/O or GPUs last worked"),
    COLUMN("GPUIdle",          "gpu_idle_seconds",       AS_DURATION, "the longest that one of its GPUs has not"),
    COLUMN("Read",             "read_bytes",             AS_SIZE,     "from files and pipes"),
    COLUMN("Written",          "written_bytes",          AS_SIZE,     "to files and pipes"),
    COLUMN("MaxDiskRead",      "read_bytes",             AS_SIZE,     "sacct's name for Read, here of the whole job"),
    COLUMN("MaxDiskWrite",     "written_bytes",          AS_SIZE,     "likewise for Written"),
    COLUMN("MaxVMSize",        "virtual_peak_bytes",     AS_SIZE,     "the most address space of all its processes"),
    {0},
};

const struct column key_columns[] = {
    COLUMN("User",             "user",                    AS_USER,    "the owner"),
    COLUMN("Account",          "account",                 AS_TEXT,    "Slurm's account"),
    COLUMN("Group",            "group",                   AS_GROUP,   "the job's group"),
    COLUMN("Partition",        "partition",               AS_TEXT,    "where it ran"),
    COLUMN("QOS",              "qos",                     AS_TEXT,    "Slurm's quality of service"),
    COLUMN("JobName Name",     "name",                    AS_NAME,    "from --job-name"),
    COLUMN("Node",             "node",                    AS_TEXT,    "each node, with its part of a job"),
    COLUMN("Program",          "program",                 AS_NAME,    "the job's busiest"),
    COLUMN("Module",           "module",                  AS_TEXT,    "each that a job had loaded, with all of the job"),
    COLUMN("Day",              "day",                     AS_TEXT,    "each day, with its part of a job"),
    COLUMN("Week",             "week",                    AS_TEXT,    "likewise; its Monday"),
    COLUMN("Month",            "month",                   AS_TEXT,    "likewise"),
    {0},
};

const struct column total_columns[] = {
    COLUMN("Runs Jobs",        "runs",                    AS_COUNT,   "attempts that ran within the period"),
    COLUMN("CoreHrs CoreHours", "core_hours",              AS_HOURS,   "CPUs allocated x hours"),
    COLUMN("Unmeasured",       "core_hours_not_measured", AS_PERCENT, "the share of those without readings"),
    COLUMN("CPUEff",           "cpu_efficiency",          AS_PERCENT, "CPU time / the measured core-hours"),
    COLUMN("UsedCoreHrs",      "used_core_hours",         AS_HOURS,   "CPU time"),
    COLUMN("UnusedCoreHrs UnusedCores CPU", "unused_core_hours",       AS_HOURS,   "measured core-hours that went unused"),
    COLUMN("WaitingCoreHrs Waiting", "waiting_core_hours",      AS_HOURS,   "core-hours that looked busy, in jobs that waited much"),
    COLUMN("GPUHrs GPUHours",  "gpu_hours",               AS_HOURS,   "GPUs held x hours"),
    COLUMN("GPUUnmeasured",    "gpu_hours_not_measured",  AS_PERCENT, "the share of those without readings"),
    COLUMN("UsedGPUHrs",       "used_gpu_hours",          AS_HOURS,   "measured GPU-hours that were busy"),
    COLUMN("UnusedGPUHrs UnusedGPUs GPU", "unused_gpu_hours",        AS_HOURS,   "measured GPU-hours that went unused"),
    COLUMN("GPUSM",            "gpu_sm_activity",         AS_PERCENT, "share of their SMs that had work"),
    COLUMN("GPUOccupancy",     "gpu_sm_occupancy",        AS_PERCENT, "warps on their SMs / the most that fit"),
    COLUMN("GPUTensor",        "gpu_tensor_activity",     AS_PERCENT, "share of the time that tensor cores worked"),
    COLUMN("GPUBandwidth",     "gpu_memory_bandwidth",    AS_PERCENT, "share of their memory's bandwidth in use"),
    COLUMN("GiBHrs MemHours",  "memory_gib_hours",        AS_HOURS,   "GiB allocated x hours"),
    COLUMN("UnusedGiBHrs UnusedMem Memory", "unused_memory_gib_hours", AS_HOURS,   "GiB above each job's peak x hours"),
    COLUMN("UnusedLimitHrs",   "unused_time_limit_hours", AS_HOURS,   "Timelimit - Elapsed of completed runs"),
    COLUMN("Failed",           "failed_runs",             AS_COUNT,   "runs that ended with an error, or lost a node"),
    COLUMN("Timeouts",         "timeout_runs",            AS_COUNT,   "runs that Slurm ended at their time limit"),
    COLUMN("OOM",              "oom_runs",                AS_COUNT,   "runs with a kill for lack of memory"),
    COLUMN("FailedCoreHrs",    "failed_core_hours",       AS_HOURS,   "core-hours of the runs in Failed"),
    COLUMN("TimeoutCoreHrs",   "timeout_core_hours",      AS_HOURS,   "core-hours of the runs in Timeouts"),
    COLUMN("OOMCoreHrs",       "oom_core_hours",          AS_HOURS,   "core-hours of the runs in OOM"),
    COLUMN("LostCoreHrs Lost", "lost_core_hours",         AS_HOURS,   "the sum of those three"),
    COLUMN("LostGPUHrs",       "lost_gpu_hours",          AS_HOURS,   "GPU-hours of the same runs"),
    {0},
};

const struct column node_columns[] = {
    COLUMN("CPUTaken",         "cpu_taken",               AS_PERCENT, "share of the time that others had its jobs' CPUs"),
    COLUMN("IOStall",          "io_stall",                AS_PERCENT, "share of the time that its jobs waited for block I/O"),
    COLUMN("WentDown",         "node_failure_runs",       AS_COUNT,   "runs that ended because Slurm lost the node"),
    COLUMN("Compared",         "compared_runs",           AS_COUNT,   "runs of jobs that also completed on other nodes"),
    COLUMN("Slow",             "slow_runs",               AS_COUNT,   "of those, the ones that were much slower here"),
    COLUMN("TimeRatio",        "run_time_ratio",          AS_NUMBER,  "their run time here / elsewhere, on average"),
    COLUMN("Alarm",            "alarm",                   AS_TEXT,    "the signs of sickness that are beyond chance"),
    {0},
};
// clang-format on

static enum style style_of(const struct field *field)
{
    static const enum style by_type[] = {[FIELD_TEXT] = AS_TEXT,
                                         [FIELD_INTEGER] = AS_COUNT,
                                         [FIELD_REAL] = AS_NUMBER,
                                         [FIELD_TIME] = AS_DATE,
                                         [FIELD_FLAG] = AS_FLAG};
    const char *unit = strrchr(field->name, '_');

    return unit && strcmp(unit, "_bytes") == 0 ? AS_SIZE : by_type[field->type];
}

const struct column *column_in(const struct column *list, const char *name)
{
    while (list->names && !is_one_of(name, list->names) && strcasecmp(name, list->field) != 0)
        list++;
    return list->names ? list : NULL;
}

bool column_find(const char *name, bool of_totals, struct column *found)
{
    const struct column *column = column_in(of_totals ? key_columns : job_columns, name);
    struct field field;

    column = column || !of_totals ? column : column_in(total_columns, name);
    column = column || !of_totals ? column : column_in(node_columns, name);
    if (column)
        *found = *column;
    for (size_t cursor = 0;
         !column && !of_totals && field_next(SUBJECT_JOB, NULL, &cursor, &field);) {
        if (strcasecmp(name, field.name) == 0) {
            *found = (struct column)COLUMN(field.name, field.name, style_of(&field), field.help);
            column = found;
        }
    }
    return column != NULL;
}

static struct column find_column(const char *name, bool of_totals)
{
    struct column column;

    if (!column_find(name, of_totals, &column))
        refuse(name, of_totals ? "is not a column of totals; -e lists them"
                               : "is not a column; -e lists them");
    return column;
}

// Each field once. Those of totals follow the keys, which begin their defaults.
static const char *all_names(struct arena *arena, const char *defaults, bool of_totals)
{
    const struct column *first = of_totals ? total_columns : job_columns;
    const char *names = "";

    for (char **key = split_list(arena, defaults);
         of_totals && *key && column_in(key_columns, *key); key++)
        names = must(arena_printf(arena, "%s,%s", names, *key));
    for (const struct column *column = first; column->names; column++)
        if (column_in(first, column->field) == column)
            names = must(arena_printf(arena, "%s,%s", names, column->field));
    return names;
}

struct columns columns_choose(struct arena *arena, const char *names, const char *defaults,
                              bool of_totals)
{
    struct columns columns = {must(arena_array(arena, ROW_FIELDS_MAX, sizeof *columns.list)), 0};
    if (names && is_one_of(names, "all"))
        names = all_names(arena, defaults, of_totals);
    const char *all = !names            ? defaults
                      : names[0] == '+' ? must(arena_printf(arena, "%s,%s", defaults, names + 1))
                                        : names;

    for (char **item = split_list(arena, all); *item; item++) {
        char *width = *item + strspn(*item, "? "), *name = strsep(&width, "%");
        uint32_t characters = 0;
        if (columns.count == ROW_FIELDS_MAX)
            refuse(NULL, "a list may have 64 columns at most");
        if (width && parse_uint32(width + (*width == '-'), &characters) < 0)
            refuse(width, "is not a width");
        struct column *column = &columns.list[columns.count++];
        *column = find_column(name, of_totals);
        column->width = characters;
        column->is_optional = **item == '?';
    }
    return columns;
}

void columns_order(struct arena *arena, const char *names, bool of_totals, Query *query)
{
    query->order = must(arena_array(arena, strlen(names), sizeof(void *)));
    query->n_order = 0;
    for (char **item = split_list(arena, names); *item; item++) {
        Order *order = query->order[query->n_order++] =
            must(arena_message(arena, &order__descriptor));
        const struct column column = find_column(*item + strspn(*item, "+-"), of_totals);
        order->field = must(arena_strdup(arena, column.field));
        // The figures of totals sort in descending order unless the name starts with '+'.
        order->descending =
            **item == '-' || (of_totals && **item != '+' && column.style >= AS_COUNT);
    }
}

struct text column_heading(const struct column *column)
{
    const char *heading = column->title ? column->title : column->names;

    return format_text("%s%s%.*s", column->is_optional ? "?" : "",
                       column->style >= AS_COUNT ? ">" : "",
                       (int)strcspn(heading, column->title ? "" : " "), heading);
}

struct field column_field(const struct column *column, struct cell cell)
{
    bool is_whole = column->style == AS_SIZE || column->style == AS_COUNT ||
                    column->style == AS_USER || column->style == AS_GROUP;
    enum field_type type = column->style == AS_DATE   ? FIELD_TIME
                           : column->style == AS_FLAG ? FIELD_FLAG
                           : is_whole                 ? FIELD_INTEGER
                                                      : FIELD_REAL;

    if (column->style == AS_USER || column->style == AS_GROUP)
        cell = cell_with_name(column->field, cell);
    return (struct field){column->field, column->help, type, cell.text, cell.number};
}

static struct text number_text(enum style style, double number)
{
    switch (style) {
    case AS_DATE:
        return format_local_time(number);
    case AS_FLAG:
        return format_text(number != 0 ? "yes" : "no");
    case AS_NUMBER:
        return format_number(number);
    case AS_HOURS:
        return format_text(number < 1 ? "%.3f" : number < 100 ? "%.1f" : "%.0f", number);
    case AS_DURATION:
        return isinf(number) ? format_text("unlimited") : format_duration(number);
    case AS_SIZE:
        return format_size(number);
    case AS_PERCENT:
        return format_percent(number);
    default:
        return format_text("%.0f", number);
    }
}

static struct text in_groups(struct text number)
{
    size_t digits = strspn(number.chars, "0123456789");

    for (; digits > 3 && digits < 30; digits -= 3)
        number = format_text("%.*s,%s", (int)digits - 3, number.chars, number.chars + digits - 3);
    return number;
}

const char *column_text(struct arena *arena, const struct column *column, struct cell cell)
{
    const struct field field = column_field(column, cell);

    if (field.text || isnan(field.number))
        return printable(arena, field.text,
                         column->width              ? column->width
                         : column->style == AS_NAME ? NAME_WIDTH
                                                    : SIZE_MAX);

    const struct text text = number_text(column->style, field.number);
    return must(arena_strdup(
        arena, (column->title && column->style >= AS_COUNT ? in_groups(text) : text).chars));
}
