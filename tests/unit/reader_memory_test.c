// SPDX-License-Identifier: GPL-2.0-or-later
// jobeff-query shows jobs whose series are larger than the memory that it has.
#include "tests/unit/reader.h"

#include <jansson.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "query/source/stash.h"

#define NODES 200
#define POINTS 720
#define CORES 16
#define CORE_POINTS 32
#define SECONDS (10 * POINTS)

// Decoded all at once, the samples alone take more.
#define ROOM (12 * MIB)
#define PAGE_ROOM (6 * MIB) // for the data of its charts

static Series *flat_series(size_t points, uint32_t columns, uint64_t value)
{
    Series *series = arena_message(&scratch, &series__descriptor);

    series->width_ms = (int64_t)SECONDS * SECOND_MS / (int64_t)points;
    series->columns = columns;
    series->cells = arena_array(&scratch, series->n_cells = points * columns, sizeof(cell_t));
    for (size_t i = 0; i < series->n_cells; i++)
        series->cells[i] = cell_of(value);
    return series;
}

static Cores *idle_cores(void)
{
    Cores *cores = arena_message(&scratch, &cores__descriptor);

    cores->to_ms = (int64_t)SECONDS * SECOND_MS;
    cores->cpus = arena_array(&scratch, cores->n_cpus = CORES, sizeof *cores->cpus);
    cores->busy_ms = arena_array(&scratch, cores->n_busy_ms = CORES, sizeof *cores->busy_ms);
    for (uint32_t i = 0; i < CORES; i++)
        cores->cpus[i] = i;
    cores->series = flat_series(CORE_POINTS, CORES, 0);
    return cores;
}

// Node N keeps N hundredths of a core busy. A child stores them, as this process would keep the
// memory that it had freed, and pass it on to the reader.
static void store_large_job(void)
{
    int status;

    if (fork() == 0) {
        Run *run = SCENE(.nodes = arena_printf(&scratch, "n[1-%d]", NODES), .cpus = CORES,
                         .seconds = SECONDS, .srun_tasks = 1);
        for (size_t i = 0; i < NODES; i++) {
            run->reports[i]->series = flat_series(POINTS, 1, (i + 1) * 100000);
            run->reports[i]->cores = idle_cores();
        }
        begin_store();
        store_run(owned(run, "ann", 7, "a"), 1, 0);
        _exit(0);
    }
    assert_true(wait(&status) > 0 && status == 0);
}

static size_t lines_with(const char *part)
{
    FILE *file = fopen("out", "re");
    char *line = NULL;
    size_t capacity = 0, count = 0;

    assert_non_null(file);
    while (getline(&line, &capacity, file) > 0)
        count += strstr(line, part) != NULL;
    free(line);
    fclose(file);
    return count;
}

TEST(every_format_shows_a_large_job_in_little_memory)
{
    store_large_job();
    assert_int_equal(query_within("--json --series 1", ROOM), 0);
    assert_int_equal(lines_with("\"event\""), NODES * POINTS);
    assert_int_equal(lines_with("\"cpu_cores\": 1.99,"), POINTS);
    assert_int_equal(query_within("--csv --series --cores 1", ROOM), 0);
    assert_int_equal(lines_with(",n"), 1 + NODES * CORES * CORE_POINTS);
    assert_int_equal(query_within("--csv --series -N n99 1", ROOM), 0);
    assert_int_equal(lines_with(",0.99,"), POINTS);
    assert_int_equal(query_within("--plot 1", ROOM), 0);
    assert_int_equal(lines_with("CPUs busy, summed over 200 nodes"), 1);
    assert_int_equal(query_within("--html 1", ROOM + PAGE_ROOM), 0);
    assert_int_equal(lines_with("data-charts=\""), 1 + NODES);
}

TEST(streamed_json_is_laid_out_as_the_library_would)
{
    add_three();
    const char *text = query("--json --series 1 3");
    json_t *whole = json_loads(text, 0, NULL);
    char *again = json_dumps(whole, JSON_INDENT(2) | JSON_REAL_PRECISION(12));

    assert_non_null(again);
    assert_string_equal(text, arena_printf(&scratch, "%s\n", again));
    free(again);
    json_decref(whole);
}

TEST(what_a_full_disk_refuses_stays_in_memory)
{
    struct stash stash = {0};
    struct stashed places[8];
    struct rlimit usual;
    Row row = ROW__INIT;
    struct buffer encoded = {0};

    row.numbers = arena_array(&scratch, row.n_numbers = MIB / sizeof(double), sizeof(double));
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){3 * MIB, usual.rlim_max});
    for (size_t i = 0; i < LENGTH(places); i++) {
        row.numbers[row.n_numbers - 1] = (double)i;
        encoded.size = 0;
        assert_int_equal(buffer_append_message(&encoded, &row.base), 0);
        places[i] = stash_put(&stash, &encoded);
    }
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_true(!places[0].is_in_file && places[2].is_in_file && !places[7].is_in_file);

    const Row *all = stash_get(&stash, places, LENGTH(places), &scratch, &row__descriptor);
    for (size_t i = 0; i < LENGTH(places); i++)
        assert_near(all->numbers[(i + 1) * row.n_numbers - 1], (double)i, 0);
    buffer_free(&encoded);
    stash_free(&stash);
}

RUN_TESTS(CASE(every_format_shows_a_large_job_in_little_memory),
          CASE(streamed_json_is_laid_out_as_the_library_would),
          CASE(what_a_full_disk_refuses_stays_in_memory))
