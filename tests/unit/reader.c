// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/reader.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/store/store.h"
#include "query/cli/dispatch.h"
#include "query/cli/parse.h"
#include "query/output/backlog.h"
#include "query/output/terminal.h"

static struct store *store;

void begin_store(void)
{
    struct failure failure;

    setenv("TZ", "UTC", 1);
    setenv("LC_ALL", "C.UTF-8", 1);
    unsetenv("COLUMNS");
    store_close(store);
    assert_non_null(store = store_open("db", STORE_WRITE, &failure));
}

void store_run(Run *run, uint32_t job_id, int64_t start)
{
    Request request = REQUEST__INIT;
    struct failure failure;

    for (size_t i = 0; i < run->n_records; i++) {
        run->records[i]->job_id = job_id;
        run->records[i]->submit_time += start;
        run->records[i]->start_time += start;
        run->records[i]->end_time += start;
    }
    for (size_t i = 0; i < run->n_reports; i++) {
        run->reports[i]->job_id = job_id;
        run->reports[i]->uid = run->records[0]->uid;
        run->reports[i]->start_ms += start * SECOND_MS;
    }
    request.records = run->records;
    request.n_records = run->n_records;
    request.reports = run->reports;
    request.n_reports = run->n_reports;
    assert_int_equal(store_add(store, &(struct delivery){&request, 0}, 1, at_ms(1e6), &failure), 0);
}

Run *owned(Run *run, const char *user, uint32_t uid, const char *name)
{
    run->records[0]->user = arena_strdup(&scratch, user);
    run->records[0]->uid = uid;
    run->records[0]->name = arena_strdup(&scratch, name);
    return run;
}

static _Noreturn void run_query(char *words)
{
    char *argv[32] = {words};
    int argc = 0;
    struct options options;
    struct settings settings;

    while (words)
        argv[argc++] = strsep(&words, " ");
    dup2(open("out", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    options_parse(&options, &scratch, argc, argv);
    settings_default(&settings);
    terminal_open();
    int status = dispatch(&(struct source){&options, &settings});
    _exit(backlog_finish() < 0 ? 9 : status);
}

// AddressSanitizer needs all the address space that there is.
static void limit_growth(size_t bytes)
{
#ifdef __SANITIZE_ADDRESS__
    (void)bytes;
#else
    char pages[64];
    FILE *file = fopen("/proc/self/statm", "re");

    if (!file || !fgets(pages, sizeof pages, file))
        abort();
    rlim_t most = strtoul(pages, NULL, 10) * (rlim_t)getpagesize() + bytes;
    setrlimit(RLIMIT_AS, &(struct rlimit){most, most});
#endif
}

int query_within(const char *words, size_t bytes)
{
    int status;

    fflush(stdout);
    if (fork() == 0) {
        limit_growth(bytes);
        run_query(arena_printf(&scratch, "jobeff-query --db db %s", words));
    }
    wait(&status);
    return status;
}

const char *query(const char *words)
{
    int status;

    fflush(stdout);
    if (fork() == 0)
        run_query(arena_printf(&scratch, "jobeff-query --db db %s", words));
    wait(&status);

    FILE *file = fopen("out", "re");
    char *text = arena_array(&scratch, MIB, 1);
    assert_true(file && WIFEXITED(status) && fread(text, 1, MIB - 1, file) < MIB - 1);
    fclose(file);
    return status ? arena_printf(&scratch, "%sstatus %d", text, WEXITSTATUS(status)) : text;
}

size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

void add_three(void)
{
    Run *failed = owned(SCENE(.nodes = "gpu1", .state = "FAILED", .seconds = 600), "bob", 8, "b,c");

    begin_store();
    failed->records[0]->work_dir = arena_strdup(&scratch, "/data/run/deep");
    failed->records[0]->account = arena_strdup(&scratch, "it's");
    store_run(owned(SCENE(.busy = "0.5"), "ann", 7, "a"), 1, 0);
    store_run(failed, 2, 86400);
    store_run(owned(SCENE(.nodes = "n[1-2]", .seconds = 60), "ann", 7, "a"), 3, 2 * INT64_C(86400));
}

Run *half_busy(void)
{
    Run *run = owned(SCENE("-c2 --mem=1024", .cpus = 2, .memory_mib = 1024, .seconds = 7200,
                           .busy = "1 0", .memory = "512"),
                     "ann", 7, "a");
    Series *series = run->reports[0]->series = arena_message(&scratch, &series__descriptor);

    series->width_ms = HOUR_MS;
    series->columns = 1;
    series->cells = arena_array(&scratch, series->n_cells = 2, sizeof(cell_t));
    series->cells[0] = cell_of(3600 * UINT64_C(1000000));
    series->cells[1] = cell_of(0);
    return run;
}
