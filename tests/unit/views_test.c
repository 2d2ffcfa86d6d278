// SPDX-License-Identifier: GPL-2.0-or-later
// jobeff-query's views, over a store with more and larger jobs than the test cluster can run.
#include "tests/unit/scene.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/store/store.h"
#include "query/output/backlog.h"
#include "query/output/terminal.h"
#include "query/source/columns.h"
#include "query/views/views.h"

#define EVER "-S 2020-01-01 -E 2030-01-01 "

static struct store *store;

static void begin(void)
{
    struct failure failure;

    setenv("TZ", "UTC", 1);
    setenv("LC_ALL", "C.UTF-8", 1);
    unsetenv("COLUMNS");
    store_close(store);
    assert_non_null(store = store_open("db", STORE_WRITE, &failure));
}

// Gives the run its id and its start, and stores it.
static void add(Run *run, uint32_t job_id, int64_t start)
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

static Run *of(Run *run, const char *user, uint32_t uid, const char *name)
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
    int status = view_chosen(&(struct source){&options, &settings});
    _exit(backlog_finish() < 0 ? 9 : status);
}

// Both streams, and then the exit status unless it is 0.
static const char *query(const char *words)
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

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

TEST(a_job_of_500_nodes_fits_a_screen_and_shows_its_outliers)
{
    Run *run = SCENE("--mem=1000", "n[1-500]", .srun_tasks = 1);

    begin();
    set_total(run->reports[76], METRIC_CPU, 1800);
    set_total(run->reports[311], METRIC_MEMORY_PEAK, 900.0 * MIB);
    add(run, 1, 0);
    const char *text = query("1");
    assert_in_range(count_of(text, "\n"), 10, 24);
    assert_contains(text, "\nn77 ");
    assert_contains(text, "\nn312 ");
    assert_contains(text, "outliers of 500 (--nodes). Median: 100% busy, 80% of memory.");
    assert_int_equal(count_of(query("--nodes 1"), "\nn"), 500);
}

TEST(a_page_has_markup_only_of_its_own)
{
    begin();
    add(of(SCENE("-c1", .cpus = 1), "<u>", 7, "</title><i a='b'>&\""), 1, 0);
    const char *words[] = {"--html 1", "--html --list 1", "--html --rollup 1",
                           "--html --compare 1 1", ("--html --totals user " EVER "1")};
    for (size_t i = 0; i < LENGTH(words); i++) {
        const char *page = query(words[i]);
        assert_contains(page, "</html>\n");
        assert_int_equal(count_of(page, "<u>") + count_of(page, "<i a"), 0);
    }
    assert_contains(query("--html 1"), "(&#60;/title&#62;&#60;i a=&#39;b&#39;&#62;&#38;&#34;)");
    assert_int_equal(count_of(query("--html 2"), "<"), 0);
    assert_contains(query("--html --json 1"), "status 2");
}

TEST(a_filter_keeps_the_report_if_that_is_asked_for)
{
    begin();
    add(of(SCENE("-c1", .cpus = 1), "ann", 7, "hers"), 1, 0);
    add(of(SCENE("-c1", .cpus = 1), "bea", 8, "other"), 1, 100000);
    const char *text = query("--report -u 7 1");
    assert_contains(text, "Job 1 (hers) finished");
    assert_int_equal(count_of(text, "other"), 0);
}

TEST(seffs_lines_for_its_published_examples)
{
    Run *first =
        of(SCENE("-c10 --mem=1000", .cpus = 10, .seconds = 386, .memory = "287.5"), "ann", 7, "a");
    Run *second = SCENE("-c4 --mem-per-cpu=1000", .cpus = 4, .memory_mib = 4000, .seconds = 27);

    begin();
    first->records[0]->cluster = first->records[0]->group = arena_strdup(&scratch, "lab");
    set_total(first->reports[0], METRIC_CPU, 3982);
    set_total(second->reports[0], METRIC_CPU, 96);
    add(first, 1, 0);
    add(second, 2, 0);
    assert_string_equal(query("--seff 1"),
                        "Job ID: 1\nCluster: lab\nUser/Group: ann/lab\n"
                        "State: COMPLETED (exit code 0)\nNodes: 1\nCores per node: 10\n"
                        "CPU Utilized: 01:06:22\n"
                        "CPU Efficiency: 103.16% of 01:04:20 core-walltime\n"
                        "Job Wall-clock time: 00:06:26\nMemory Utilized: 287.50 MB\n"
                        "Memory Efficiency: 28.75% of 1000.00 MB (1000.00 MB/node)\n");
    assert_contains(query("--seff 2"), "CPU Efficiency: 88.89% of 00:01:48 core-walltime\n");
    assert_contains(query("--seff 2"), "% of 3.91 GB (1000.00 MB/core)\n");
}

TEST(workflow_jobs_get_a_group_and_a_request_for_each_rule_or_process)
{
    begin();
    for (uint32_t i = 0; i < 400; i++) {
        bool is_large = i % 2, is_snakemake = i < 200;
        Run *run =
            SCENE("-c8 --mem=8192", .cpus = 8, .memory_mib = 8192, .busy = is_large ? "4" : "1",
                  .memory = format_text("%u", (is_large ? 2000 : 200) + i % 200).chars);
        of(run, "ann", 7,
           is_snakemake ? "3f2a-uuid"
                        : format_text("nf-%s_(sample_%u)", is_large ? "ALIGN" : "QC_RAW", i).chars);
        if (is_snakemake)
            run->records[0]->comment =
                arena_printf(&scratch, "rule_%s_wildcards_s%u", is_large ? "bwa_map" : "sort", i);
        add(run, i + 1, 0);
    }
    const char *text = query(EVER "--rollup");
    assert_int_equal(count_of(text, "One request that fits them all"), 4);
    assert_contains(text, "Snakemake rule bwa_map of ann, 100 jobs: 100 COMPLETED.\n");
    assert_contains(text, "Nextflow process QC_RAW of ann, 100 jobs");
    assert_contains(text,
                    "ALIGN     100       50%  --cpus-per-task=4 --mem=2750M --time=02:00:00\n");
    assert_contains(text,
                    "sort      100       12%  --cpus-per-task=1 --mem=500M --time=02:00:00\n");
    assert_contains(text, "Memory peak         200 MiB   299 MiB   378 MiB   398 MiB\n");
    assert_int_equal(count_of(query(EVER "--rollup=name --csv"), "\n"), 1 + 1 + 200);
}

static void add_three(void)
{
    Run *failed = of(SCENE(.nodes = "gpu1", .state = "FAILED", .seconds = 600), "bob", 8, "b,c");

    begin();
    failed->records[0]->work_dir = arena_strdup(&scratch, "/data/run/deep");
    failed->records[0]->account = arena_strdup(&scratch, "it's");
    add(of(SCENE(.busy = "0.5"), "ann", 7, "a"), 1, 0);
    add(failed, 2, 86400);
    add(of(SCENE(.nodes = "n[1-2]", .seconds = 60), "ann", 7, "a"), 3, 2 * INT64_C(86400));
}

TEST(filters_choose_jobs)
{
    static const char *const cases[][2] = {
        {EVER "-a", "321"},
        {EVER "-u 7", "31"},
        {EVER "-u no-such-user,8", "2"},
        {EVER "-s f,to", "2"},
        {EVER "-N n[2-9]", "3"},
        {EVER "--name b,c", "2"},
        {EVER "-A it's", "2"},
        {EVER "--workdir /data/run/", "2"},
        {EVER "--workdir /data/ru", ""},
        {EVER "-u 7 -s FAILED", ""},
        {"-S 2027-01-15T00:30 -E 2027-01-16T00:01", "21"},
        {"-S 2027-01-15T00:30 -E 2027-01-16T00:01 -s FAILED", ""},
        {"-S 2027-01-15T00:30 -E 2027-01-15T00:31 -s R", "1"},
        {EVER "--sort Elapsed", "321"},
        {EVER "--sort User,-Elapsed --limit 2", "13"},
        {"1,3 --sort JobID", "13"},
    };

    add_three();
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const char *text = query(arena_printf(&scratch, "%s -n -o JobID", cases[i][0]));
        char ids[8] = "";
        for (size_t count = 0; *text >= '1' && *text <= '3'; text = strchr(text, '\n') + 1)
            ids[count++] = *text;
        assert_string_equal(ids, cases[i][1]);
        assert_true(*ids ? !*text : strstr(text, "status 1") != NULL);
    }
}

TEST(columns_take_sacct_names)
{
    add_three();
    assert_string_equal(
        query("1 --csv -o "
              "ncpus,Elapsed,Timelimit,CPUTime,TotalCPU,MaxRSS,ReqMem,AllocTRES,Start,oom_kills"),
        "cpus,elapsed_seconds,time_limit_seconds,cpu_allocated_seconds,cpu_seconds,memory_peak_"
        "bytes,"
        "memory_allocated_bytes,tres,start_time,oom_kills\n"
        "1,3600,7200,3600,1800,838860800,1048576000,\"cpu=1,mem=1000M,node=1\",2027-01-15T00:00:00+"
        "00:00,\n");
    assert_string_equal(query("1 -o JobName%1,CPUEff,MaxRSS,ExitCode,Wait"),
                        "JobName  CPUEff   MaxRSS  ExitCode      Wait\n"
                        "a           50%  800 MiB  0:0       00:00:01\n");
    assert_contains(query("-o MaxDiskRead"), "'MaxDiskRead' is not a column; -e lists them");
}

TEST(every_column_can_be_shown_and_sorted_by)
{
    add_three();
    for (const struct column *column = job_columns; column->names; column++)
        assert_null(
            strstr(query(arena_printf(&scratch, "1 -o %s --sort %s", column->field, column->field)),
                   "status"));
    for (const struct column *column = total_columns + 3; column->names; column++)
        assert_null(strstr(query(arena_printf(&scratch, EVER "--totals user -o %s --sort %s",
                                              column->field, column->field)),
                           "status"));
}

TEST(a_long_list_keeps_its_columns)
{
    begin();
    for (uint32_t id = 1; id <= 1100; id++)
        add(RUN_OF(make_record("n1", id == 1100 ? 1000 : 1, 100, 0, 10)), id, id);
    const char *text = query(EVER "-o JobID,NCPUS,State");
    assert_int_equal(count_of(text, "JobID"), 1);
    assert_int_equal(count_of(text, "\n"), 1101);
    assert_contains(text, "\n1100    1000  COMPLETED\n");
    assert_contains(text, "\n1          1  COMPLETED\n");
}

// Busy on one core for the first hour of two, as its series tells.
static Run *half_busy(void)
{
    Run *run = of(SCENE("-c2 --mem=1024", .cpus = 2, .memory_mib = 1024, .seconds = 7200,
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

#define TOTALS                                                                                     \
    "--totals user --csv -n -o "                                                                   \
    "User,CoreHours,Unmeasured,CPUEff,UnusedCores,GPUHours,UnusedGPUs,UnusedMem "

TEST(totals_are_clipped_to_the_period_and_add_up_over_periods)
{
    begin();
    add(half_busy(), 1, -3600);
    assert_string_equal(query(TOTALS "-S 2027-01-14 -E 2027-01-15"), "ann,2,0,0.5,1,,,0.5\n");
    assert_string_equal(query(TOTALS "-S 2027-01-15 -E 2027-01-16"), "ann,2,0,0,2,,,0.5\n");
    assert_string_equal(query(TOTALS "-S 2027-01-14 -E 2027-01-16"), "ann,4,0,0.25,3,,,1\n");
}

TEST(totals_leave_out_what_was_not_measured_and_the_cores_of_gpu_work)
{
    Run *gpu =
        of(SCENE("-c8 --mem=1024", .cpus = 8, .memory_mib = 1024, .memory = "1024"), "cy", 9, "g");

    begin();
    add_gpu(gpu->reports[0], 0.75, 100);
    add(gpu, 1, 0);
    add(half_busy(), 2, 0);
    add(of(RUN_OF(make_record("n1", 12, 100, 0, 3600)), "ann", 7, "a"), 3, 0);
    assert_string_equal(query(EVER TOTALS "--sort cpu"),
                        "ann,16,0.75,0.25,3,,,1\ncy,8,0,0.125,0,1,0.25,0\n");
    assert_string_equal(query(EVER TOTALS "--sort gpu --limit 1"), "cy,8,0,0.125,0,1,0.25,0\n");
    assert_contains(query(EVER "--totals user"),
                    "\n(all)     3       24.0         50%     17%          3.0");
    const char *ranked = query(EVER "--totals user --sort gpu -o User,Runs");
    assert_contains(ranked, "\ncy        1\nann       2\n(all)     3\n");
    assert_int_equal(count_of(query(EVER "--totals user -u cy"), "(all)"), 0);
}

TEST(totals_split_cpu_time_evenly_where_the_held_time_was_uneven)
{
    Run *run = half_busy();

    begin();
    SET_FIELD(run->records[0], suspended_seconds, 3600);
    add(run, 1, -3600);
    assert_string_equal(query(TOTALS "-S 2027-01-14 -E 2027-01-15"),
                        query(TOTALS "-S 2027-01-15 -E 2027-01-16"));
    assert_contains(query(TOTALS "-S 2027-01-14 -E 2027-01-15"), "ann,1,0,0.5,0.5,");
}

TEST(gpus_without_readings_are_neither_used_nor_unused)
{
    Run *unread = of(SCENE("-c8 --mem=1024", .cpus = 8), "cy", 9, "g"),
        *unheard = of(RUN_OF(make_record("n1", 1, 100, 0, 3600)), "di", 10, "g");

    begin();
    add_gpu(unread->reports[0], 0, 0);
    unread->reports[0]->gpus[0]->has_read_ms = false;
    unheard->records[0]->tres = arena_strdup(&scratch, "cpu=1,gres/gpu=4");
    add(unread, 1, 0);
    add(unheard, 2, 0);
    assert_string_equal(
        query(EVER "--totals user --csv -n -o User,UnusedCores,GPUHours,GPUUnmeasured,UnusedGPUs"),
        "cy,,1,1,\ndi,,4,1,\n");
}

static Run *task_of(uint32_t array, uint32_t task)
{
    Run *run = SCENE(.busy = "1");

    SET_FIELD(run->records[0], array_job_id, array);
    SET_FIELD(run->records[0], array_task_id, task);
    return run;
}

TEST(an_array_counts_each_task_once_and_apart_from_an_earlier_one_of_its_id)
{
    Run *rest = RUN_OF(make_record("n1", 1, 100, 0, 0));

    begin();
    for (uint32_t task = 0; task < 14; task++)
        add(task_of(5, task % 12), 6 + task % 12, task < 12 ? 0 : -1000000);
    rest->records[0]->has_start_time = false;
    SET_FIELD(rest->records[0], array_job_id, 5);
    add(rest, 5, 0);
    const char *text = query("5 5 5_[1-3]");
    assert_int_equal(count_of(text, "Array 5 "), 2);
    assert_contains(
        text, ", 12 tasks: 12 COMPLETED.\nFurther tasks were cancelled before they started.\n");
    assert_contains(text, ", 2 tasks: 2 COMPLETED.\n");
    assert_int_equal(count_of(query("--steps 5"), "\nState "), 10);
    assert_contains(query("--compare 5 5_1"), "'5' is an array");
}

TEST(attempts_add_up_but_a_reused_id_does_not)
{
    const uint32_t restarts[] = {0, 0, 1};

    begin();
    for (size_t i = 0; i < LENGTH(restarts); i++) {
        Run *run = SCENE(.busy = i == 1 ? "1" : "0");
        run->records[0]->restart_count = restarts[i];
        add(run, 1, 10000 * (int64_t)i);
    }
    const char *text = query("1");
    assert_int_equal(count_of(text, " attempts: "), 1);
    assert_contains(text,
                    "All 2 attempts: 02:00:00 elapsed, CPU time 01:00:00, CPU efficiency 50%.");
}

TEST(a_comparison_marks_what_changed)
{
    begin();
    add(SCENE("-c16 --mem=1000", .cpus = 16, .busy = "4"), 1, 0);
    add(SCENE("-c4 --mem=1000", .cpus = 4, .seconds = 3960, .busy = "4"), 2, 0);
    const char *text = query("--compare 1 2");
    assert_contains(text, "CPUs               16         4          -12\n");
    assert_contains(text, "Run time           01:00:00   01:06:00   +10%\n");
    assert_contains(text, "CPU efficiency     25%        100%       +75 points\n");
    assert_contains(query("--compare 1 3"), "no job 3");
}

TEST(a_plot_marks_the_limit_and_keeps_to_its_range)
{
    begin();
    add(half_busy(), 1, 0);
    setenv("LC_ALL", "C", 1);
    setenv("COLUMNS", "42", 1);
    assert_contains(query("--plot=cpu 1"), "CPUs busy\n"
                                           "         2 |------------------------ limit\n"
                                           "           |\n"
                                           "           |\n"
                                           "         1 |############\n"
                                           "           |############\n"
                                           "           |############____________\n"
                                           "         0 +------------------------\n"
                                           "            00:00:00        02:00:00\n");
    assert_contains(query("--plot=cpu --from 45m --to 1:45:00 1"), "|######__________________\n");
    assert_contains(query("--plot=memory 1"), "Memory: no readings\n");
    assert_contains(query("--plot=nothing 1"), "status 2");
}

TEST(names_stay_text_in_csv)
{
    begin();
    add(of(SCENE(.busy = "1"), "ann", 7, "=1+1,\"x\"\n\x1b[31m字\xe9"), 1, 0);
    assert_string_equal(query("--csv -n -o JobName,JobID 1"),
                        "\"'=1+1,\"\"x\"\"\\x0A\\x1B[31m字\\xE9\",1\n");
}

TEST(options_that_do_not_go_together_are_refused)
{
    static const char *const cases[] = {"--compare 1",
                                        "--seff",
                                        "--json --csv",
                                        "--plot --json 1",
                                        "--from 1m 1",
                                        "--totals node",
                                        "--list --steps",
                                        "-S now -E now-1day",
                                        "-s PD",
                                        "--limit 0",
                                        "--totals user -o Account",
                                        "--csv --steps --tasks 1",
                                        "--watch=0 1",
                                        "-u ,"};

    add_three();
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_contains(query(cases[i]), "Try 'jobeff-query --help'.\nstatus 2");
}

TEST(a_reader_that_pauses_holds_nothing_up_and_misses_nothing)
{
    int output[2] = {0}, written[2] = {0}, status;
    size_t total = 0;
    char bytes[4 * KIB];

    assert_true(pipe(output) == 0 && pipe(written) == 0 && fflush(stdout) == 0);
    if (fork() == 0) {
        dup2(output[1], STDOUT_FILENO);
        backlog_begin();
        alarm(60);
        for (size_t i = 0; i < MIB; i++)
            putchar('a' + (int)(i % 7));
        _exit(fflush(stdout) != 0 || write(written[1], "", 1) != 1 || backlog_finish() < 0);
    }
    close(output[1]);
    close(written[1]);
    assert_int_equal(read(written[0], bytes, 1), 1);
    for (ssize_t size; (size = read(output[0], bytes, sizeof bytes)) > 0; total += (size_t)size)
        assert_int_equal(bytes[0], 'a' + total % 7);
    assert_int_equal(total, MIB);
    assert_true(wait(&status) > 0 && status == 0);
}

TEST(the_help_fits_a_screen)
{
    const char *text = query("--help");

    assert_in_range(count_of(text, "\n"), 10, 23);
    for (; *text; text = strchr(text, '\n') + 1)
        assert_in_range(strcspn(text, "\n"), 0, 80);
}

RUN_TESTS(CASE(a_job_of_500_nodes_fits_a_screen_and_shows_its_outliers),
          CASE(a_page_has_markup_only_of_its_own),
          CASE(a_filter_keeps_the_report_if_that_is_asked_for),
          CASE(seffs_lines_for_its_published_examples),
          CASE(workflow_jobs_get_a_group_and_a_request_for_each_rule_or_process),
          CASE(filters_choose_jobs), CASE(columns_take_sacct_names),
          CASE(every_column_can_be_shown_and_sorted_by), CASE(a_long_list_keeps_its_columns),
          CASE(totals_are_clipped_to_the_period_and_add_up_over_periods),
          CASE(totals_leave_out_what_was_not_measured_and_the_cores_of_gpu_work),
          CASE(totals_split_cpu_time_evenly_where_the_held_time_was_uneven),
          CASE(gpus_without_readings_are_neither_used_nor_unused),
          CASE(an_array_counts_each_task_once_and_apart_from_an_earlier_one_of_its_id),
          CASE(attempts_add_up_but_a_reused_id_does_not), CASE(a_comparison_marks_what_changed),
          CASE(a_plot_marks_the_limit_and_keeps_to_its_range), CASE(names_stay_text_in_csv),
          CASE(options_that_do_not_go_together_are_refused),
          CASE(a_reader_that_pauses_holds_nothing_up_and_misses_nothing),
          CASE(the_help_fits_a_screen))
