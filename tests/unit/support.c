// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/support.h"

#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/util/node_list.h"

struct arena scratch;
char scratch_dir[PATH_MAX];

void check_near(double value, double expected, double margin, const char *file, int line)
{
    if (!(fabs(value - expected) <= margin)) {
        print_error("%.9g is not within %g of %.9g\n", value, margin, expected);
        _fail(file, line);
    }
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (!strstr(text, part)) {
        print_error("\"%s\" is not in:\n%s\n", part, text);
        _fail(file, line);
    }
}

int scratch_make(void **state)
{
    (void)state;
    snprintf(scratch_dir, sizeof scratch_dir, "/tmp/jobeff-test.XXXXXX");
    return mkdtemp(scratch_dir) ? chdir(scratch_dir) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

int scratch_remove(void **state)
{
    (void)state;
    arena_free(&scratch);
    return chdir("/") < 0 ? -1 : nftw(scratch_dir, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void write_file(const char *path, const char *text)
{
    char *folder = arena_strdup(&scratch, path);
    for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(folder, 0700);
    }

    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

Record *make_record(const char *nodes, uint32_t cpus, uint64_t memory_mib, int start, int end)
{
    Record *record = arena_message(&scratch, &record__descriptor);
    struct node_list list;

    assert_int_equal(node_list_expand(&scratch, nodes, &list), 0);
    record->job_id = JOB_ID;
    record->uid = OWNER;
    record->state = arena_strdup(&scratch, "COMPLETED");
    record->node_list = arena_strdup(&scratch, nodes);
    record->node_cpus = arena_array(&scratch, list.count, sizeof(uint32_t));
    record->node_memory_mib = arena_array(&scratch, list.count, sizeof(uint64_t));
    record->n_node_cpus = record->n_node_memory_mib = list.count;
    for (size_t i = 0; i < list.count; i++) {
        record->node_cpus[i] = cpus;
        record->node_memory_mib[i] = memory_mib;
    }
    SET_FIELD(record, restart_count, 0);
    SET_FIELD(record, wait_status, 0);
    SET_FIELD(record, submit_time, T0 - 1);
    SET_FIELD(record, start_time, T0 + start);
    SET_FIELD(record, end_time, T0 + end);
    return record;
}

struct values cpu_values(double seconds)
{
    struct values values = {0};
    values_set(&values, METRIC_CPU, (uint64_t)llround(seconds * 1e6));
    return values;
}

static Report *new_report(const char *node, double start)
{
    static uint64_t last_id;
    Report *report = arena_message(&scratch, &report__descriptor);

    report->id = ++last_id;
    report->job_id = JOB_ID;
    report->uid = OWNER;
    report->node = arena_strdup(&scratch, node);
    report->start_ms = at_ms(start);
    return report;
}

Report *make_report(const char *node, double start, double end, double cpu_seconds, double peak_mib)
{
    static const enum metric peaks[] = {METRIC_MEMORY, METRIC_MEMORY_PEAK, METRIC_MEMORY_BOUND};
    Report *report = new_report(node, start);
    struct values totals = cpu_values(cpu_seconds);

    for (size_t i = 0; i < LENGTH(peaks); i++)
        values_set(&totals, peaks[i], (uint64_t)(peak_mib * MIB));
    report->totals = values_encode(&scratch, &totals);
    report->revision = 1;
    SET_FIELD(report, end_ms, at_ms(end) - at_ms(start));
    SET_FIELD(report, steps_started, 1);
    return report;
}

Report *make_batch_report(const char *node, double start, double end, double cpu_seconds,
                          double peak_mib)
{
    Report *report = make_report(node, start, end, cpu_seconds, peak_mib);
    SET_FIELD(report, has_batch_step, true);
    SET_FIELD(report, batch_wait_status, 0);
    return report;
}

Report *make_closing(const char *node, double time)
{
    Report *report = new_report(node, time);
    SET_FIELD(report, closing, true);
    SET_FIELD(report, watching_ms, 100 * DAY_MS);
    return report;
}

void set_total(Report *report, enum metric metric, double value)
{
    struct values totals = values_decode(report->totals);

    values_set(&totals, metric, (uint64_t)llround(value / metrics[metric].scale));
    report->totals = values_encode(&scratch, &totals);
}

static uint32_t option_number(const char *options, const char *name)
{
    const char *option = strstr(options, name);
    return option ? (uint32_t)strtoul(option + strlen(name), NULL, 10) : 0;
}

JobRequest *make_request(const char *options)
{
    static const char *const units[] = {[MEMORY_UNIT__PER_NODE] = "--mem=",
                                        [MEMORY_UNIT__PER_CPU] = "--mem-per-cpu=",
                                        [MEMORY_UNIT__PER_GPU] = "--mem-per-gpu="};
    JobRequest *request = arena_message(&scratch, &job_request__descriptor);
    const char *spaced = arena_printf(&scratch, " %s", options);

    SET_FIELD(request, tasks, option_number(spaced, " -n"));
    SET_FIELD(request, cpus_per_task, option_number(spaced, " -c"));
    SET_FIELD(request, tasks_per_node, option_number(options, "--ntasks-per-node="));
    SET_FIELD(request, cpus_per_gpu, option_number(options, "--cpus-per-gpu="));
    SET_FIELD(request, exclusive, strstr(options, "--exclusive") != NULL);
    SET_FIELD(request, wants_warning, strstr(options, "--signal") != NULL);
    SET_FIELD(request, memory_is_default, strstr(options, "default") != NULL);
    for (MemoryUnit unit = 0; unit < LENGTH(units); unit++) {
        if (strstr(options, units[unit])) {
            SET_FIELD(request, memory_unit, unit);
            SET_FIELD(request, memory_mib, option_number(options, units[unit]));
        }
    }
    return request;
}

Run *make_run(void **facts)
{
    Run *run = arena_message(&scratch, &run__descriptor);
    size_t count = 0;

    while (facts[count])
        count++;
    run->records = arena_array(&scratch, count, sizeof(void *));
    run->reports = arena_array(&scratch, count, sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        if (((ProtobufCMessage *)facts[i])->descriptor == &record__descriptor)
            run->records[run->n_records++] = facts[i];
        else
            run->reports[run->n_reports++] = facts[i];
    }
    return run;
}

struct ledger *make_ledger(uint32_t series_points, int64_t interval_ms)
{
    const struct ledger_shape shape = {series_points,
                                       .gpus = 4,
                                       .gpu_columns = GPU_COLUMNS,
                                       .cores = 2,
                                       .ranked = LEDGER_RANKED_MIN,
                                       .metrics = METRIC_COUNT};
    struct ledger *ledger = arena_array(&scratch, 1, ledger_size(&shape));

    ledger_init(ledger, &shape, interval_ms, at_ms(0), 0);
    ledger_cores(ledger)[1].cpu = 5;
    ledger->id = 99;
    ledger->job_id = JOB_ID;
    ledger->uid = OWNER;
    snprintf(ledger->node, sizeof ledger->node, "n1");
    return ledger;
}
