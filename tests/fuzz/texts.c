// SPDX-License-Identifier: GPL-2.0-or-later
// The parsers that take a string.
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

#include "common/analysis/summary/format.h"
#include "common/util/cpu_list.h"
#include "common/util/node_list.h"
#include "common/util/parse.h"
#include "common/util/utf8.h"
#include "common/wire/validate.h"
#include "plugins/spank/agent/environment_record.h"
#include "query/base/dates.h"
#include "query/cli/job_ids.h"

void fuzz_node_list(const char *text, size_t size)
{
    struct node_list list, again;

    (void)size;
    if (node_list_expand(&scratch, text, &list) < 0)
        return;
    assert_true(list.count <= NODE_LIST_MAX);
    assert_int_equal(node_list_expand(&scratch, node_list_compress(&scratch, list), &again), 0);
    assert_int_equal(again.count, list.count);
    for (size_t i = 0; i < list.count; i++)
        assert_string_equal(again.names[i], list.names[i]);
}

void fuzz_cpu_list(const char *text, size_t size)
{
    char whole[5 * CPU_SETSIZE], *cut = malloc(size + 1);
    cpu_set_t cpus, again;
    uint32_t count = cpu_list_parse(text, &cpus);

    cpu_list_format(&cpus, whole, sizeof whole);
    assert_int_equal(cpu_list_parse(whole, &again), count);
    assert_true(CPU_EQUAL(&cpus, &again));
    cpu_list_format(&cpus, cut, size + 1);
    free(cut);
}

void fuzz_numbers(const char *text, size_t size)
{
    const char *cursor = text;
    uint32_t whole;
    double decimal;
    int64_t time;

    if (parse_uint32(text, &whole) == 0)
        assert_int_equal(whole, strtoull(text, NULL, 10));
    if (scan_decimal(&cursor, &decimal) == 0)
        assert_true(cursor <= text + size && decimal >= 0 && decimal <= UINT32_MAX + 1.001);
    assert_true(parse_duration(text, SECOND_MS, &time) < 0 || time >= 0);
    assert_true(parse_duration(text, 0, &time) < 0 || time >= 0);
    assert_true(parse_slurm_time(text, &time) < 0 || time >= 0);
}

static void assert_characters(const char *text, uint32_t least, uint32_t most)
{
    uint32_t character;

    for (size_t length; text && *text; text += length) {
        length = utf8_decode(text, &character);
        assert_true(length > 0 && character >= least && character <= most);
    }
}

void fuzz_utf8(const char *text, size_t size)
{
    const char *repaired = utf8_repair(&scratch, text);
    const char *cut = format_printable(&scratch, text, false, size / 2);

    assert_characters(repaired, 1, 0x10ffff);
    if (repaired)
        assert_string_equal(utf8_repair(&scratch, repaired), repaired);
    assert_characters(format_printable(&scratch, text, true, SIZE_MAX), ' ', 0x10ffff);
    assert_characters(cut, ' ', '~');
    assert_true(strlen(cut) <= size / 2 + strlen("..."));
}

void fuzz_job_ids(const char *text, size_t size)
{
    struct buffer jobs = {0};

    (void)size;
    assert_true(job_ids_parse(&scratch, text, &jobs) || jobs.size > 0);
    buffer_free(&jobs);
}

void fuzz_dates(const char *text, size_t size)
{
    time_t time;

    (void)size;
    if (parse_date(text, T0, &time) == 0)
        format_iso_time((double)time);
}

// The input's lines are the node list, the counts of CPUs, and the value of every other variable.
void fuzz_environment_record(const char *text, size_t size)
{
    static const char *const names[] = {
        "SLURM_JOB_NODELIST", "SLURM_JOB_CPUS_PER_NODE", "SLURM_JOB_NAME",     "SLURM_NTASKS",
        "SLURM_MEM_PER_GPU",  "SLURM_MEM_PER_CPU",       "SLURM_GPUS_ON_NODE", "SLURM_GPUS",
        "SLURM_JOB_GPUS",     "SLURM_RESTART_COUNT"};
    static const char fixed[] = TEXT_NODE "=n1\0SLURM_JOB_ID=7";
    char *lines = arena_strdup(&scratch, text), *value = NULL;
    struct buffer texts = {0};
    struct node_list list = {0};

    (void)size;
    buffer_append(&texts, fixed, sizeof fixed);
    for (size_t i = 0; i < LENGTH(names) && (i > 2 || (value = strsep(&lines, "\n"))); i++) {
        const char *variable = arena_printf(&scratch, "%s=%s", names[i], value);
        buffer_append(&texts, variable, strlen(variable) + 1);
    }
    struct step_info step = {{.job_id = 7, .step_id = STEP_BATCH, .memory_mib = 8},
                             (const char *)texts.bytes,
                             .texts_size = texts.size};
    step_info_read(&step);
    const Record *record = environment_record_read(&scratch, &step);
    if (record->node_list)
        assert_int_equal(node_list_expand(&scratch, record->node_list, &list), 0);
    assert_int_equal(record->n_node_cpus, list.count);
    // Or a user could have their job's readings refused.
    assert_true(record_is_valid(record));
    buffer_free(&texts);
}
