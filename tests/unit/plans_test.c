// SPDX-License-Identifier: GPL-2.0-or-later
// No statement of the store reads more because the history is longer. SQLite counts the steps of
// each plan, which tells a scan from a search even where both go through an index.
#include "tests/unit/random_job.h"
#include "tests/unit/reader.h"

#include <fcntl.h>
#include <stdlib.h>

#include "common/store/running.h"
#include "common/store/sql.h"

#define FEW 50
#define MANY 500
#define CRON_JOB 5
#define NOW 864000 // the history ends days before

// A scan takes at least two steps for each row.
#define MARGIN_STEPS (MANY - FEW)

static const char *const questions[] = {
    "1",
    "1 --series --steps --json",
    "1 --html",
    "--seff 2",
    "7_1 7_[2-3] 7",
    "8+0",
    "--compare 1 2",
    "--flags 1",
    "-u 7 -S 2027-01-24 -E 2027-02-01",
    "-u 7 -S 2020-01-01 -E 2030-01-01 --limit 2",
    "-a -S 2020-01-01 -E 2030-01-01 --limit 2",
    "-a -S 2027-01-24 -E 2027-02-01 -N n1 -s CD --name a --workdir /",
    "-a -S 2027-01-24 -E 2027-02-01 --sort -CPUEff --where CPUEff<200%,Advice!=idle",
    "-a -S 2027-01-01 -E 2027-01-02 --sort -CPUEff",
    "-a -s R --sort -Idle",
    "-a -s R,S --json",
    "--prometheus -a",
    "-a -S 2027-01-24 -E 2027-02-01 --rollup",
    "-S 2027-01-24 -E 2027-02-01 --totals user",
    "-S 2027-01-24 -E 2027-02-01 --totals node,day,module",
    "-S 2027-01-24 -E 2027-02-01 --totals account --html",
    "-S 2027-01-24 -E 2027-02-01 --sick-nodes",
};

static struct failure failure;
static struct running *running;
static struct store *writer;

// Through a file, as jobeff-query runs in a child.
static int note_steps(unsigned event, void *context, void *statement, void *nanoseconds)
{
    int steps = sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, true);
    int fd = open("steps", O_WRONLY | O_APPEND | O_CLOEXEC);

    (void)event, (void)context, (void)nanoseconds;
    if (fd >= 0) {
        dprintf(fd, "%d %.600s%c", steps, sqlite3_sql(statement), '\0');
        close(fd);
    }
    return 0;
}

static int watch_connection(sqlite3 *db, char **error, const void *api)
{
    (void)error, (void)api;
    return sqlite3_trace_v2(db, SQLITE_TRACE_PROFILE, note_steps, NULL);
}

struct work {
    const char *what, *longest; // the statement with the most steps
    long steps;
};

static struct work work_since_last(const char *what)
{
    struct work work = {.what = what};
    FILE *file = fopen("steps", "re");
    char *line = NULL;
    long most = 0;

    for (size_t size = 0; file && getdelim(&line, &size, '\0', file) > 0;) {
        long steps = strtol(line, NULL, 10);
        work.steps += steps;
        work.longest = steps > most ? arena_strdup(&scratch, line) : work.longest;
        most = MAX(most, steps);
    }
    if (file)
        fclose(file);
    free(line);
    write_file("steps", "");
    return work;
}

static void deliver(const Run *facts)
{
    Request rest;

    assert_int_equal(store_journal(writer, &(struct delivery){request_of(facts), 0}, 1, at_ms(NOW),
                                   &rest, &failure),
                     0);
    assert_int_equal(store_add(writer, &(struct delivery){&rest, 0}, 1, at_ms(NOW), &failure), 0);
}

// Every other one fails.
static Run *run_at(uint32_t job_id, int start)
{
    Run *run =
        RUN_OF(make_record("n1", 1, 100, start, start + 20),
               make_batch_report("n1", start, start + 20, 10, 10), make_closing("n1", start + 20));

    owned(run, "ann", 7, "a")->records[0]->job_id = job_id;
    run->records[0]->wait_status = start / 60 % 2 << 8;
    if (job_id == CRON_JOB) {
        SET_FIELD(run->records[0], is_from_scrontab, true);
        SET_FIELD(run->records[0], restart_count, (uint32_t)start / 60);
    }
    for (size_t i = 0; i < run->n_reports; i++) {
        run->reports[i]->job_id = job_id;
        run->reports[i]->uid = 7;
        run->reports[i]->id = (uint64_t)start * 2 + i;
    }
    return run;
}

// Jobs of the same owner, name and node, and as many runs of one scrontab entry.
static void fill_store(int history)
{
    for (int i = 0; i < history; i++) {
        deliver(run_at(100 + (uint32_t)i, 60 * i));
        deliver(run_at(CRON_JOB, 60 * i));
    }
    for (uint32_t job_id = 1; job_id <= 3; job_id++) {
        Run *run = run_at(job_id, NOW - 600 + 60 * (int)job_id);
        SET_FIELD(run->records[0], array_job_id, 7);
        SET_FIELD(run->records[0], array_task_id, job_id);
        deliver(run);
    }
    Run *component = run_at(8, NOW - 300);
    SET_FIELD(component->records[0], het_job_id, 8);
    SET_FIELD(component->records[0], het_job_offset, 0);
    deliver(component);
}

static Run *running_report(const Run *run, uint64_t revision)
{
    Report *report = arena_array(&scratch, 1, sizeof *report);

    *report = *run->reports[0];
    report->revision = revision;
    report->has_batch_wait_status = false;
    SET_FIELD(report, steps_running, 1);
    return RUN_OF(report);
}

// As the collector asks, with the rows from memory. Without a field, it is a block's question.
static void ask(const Report *report, char *field)
{
    static char state[] = "RUNNING", *states = state;
    JobId job = JOB_ID__INIT, *jobs = &job;
    Filter filter = FILTER__INIT;
    Query query = QUERY__INIT;

    job.id = report->job_id;
    SET_FIELD(&job, report_id, report->id);
    filter.jobs = &jobs;
    filter.n_jobs = !field;
    filter.states = &states;
    query.filter = &filter;
    query.fields = &field;
    query.n_fields = filter.n_states = field != NULL;
    SET_FIELD(&query, series, !field);
    const Reply *reply = store_reply(writer, &query, (struct viewer){.sees_all = true});
    assert_int_equal(reply->n_runs + reply->n_rows, 1);
}

// Returns the end of the list.
static struct work *live_through_run(struct work *work, uint32_t job_id)
{
    Run *run = run_at(job_id, NOW - 60);

    deliver(running_report(run, 1));
    *work++ = work_since_last("a first report");
    deliver(running_report(run, 2));
    *work++ = work_since_last("a later report");
    ask(run->reports[0], NULL);
    *work++ = work_since_last("a block's question");
    ask(run->reports[0], arena_strdup(&scratch, "cpu_seconds"));
    *work++ = work_since_last("a list through the collector");
    assert_int_equal(store_catch_up(writer, at_ms(NOW), 1, &(bool){false}, &failure), 0);
    *work++ = work_since_last("catching up");
    run->reports[0]->revision = 3;
    deliver(RUN_OF(run->reports[0]));
    deliver(RUN_OF(run->records[0]));
    deliver(RUN_OF(run->reports[1]));
    *work++ = work_since_last("a run's end");
    return work;
}

static struct work *measure(int history)
{
    struct work *works = arena_array(&scratch, LENGTH(questions) + 20, sizeof *works),
                *work = works;
    struct health health;

    assert_int_equal(chdir(mkdtemp(arena_printf(&scratch, "%s/XXXXXX", scratch_dir))), 0);
    begin_store();
    assert_non_null(running = running_make("db"));
    assert_non_null(writer = store_open("db", STORE_WRITE, &failure));
    sql_script(writer, "PRAGMA synchronous = OFF");
    assert_int_equal(store_attach(writer, running, &failure), 0);
    fill_store(history);
    work_since_last("");

    work = live_through_run(live_through_run(work, 9), CRON_JOB);
    deliver(running_report(run_at(10, NOW - 30), 1));
    assert_int_equal(store_tidy(writer, at_ms(NOW), 20 * DAY_MS, 30 * DAY_MS, &failure), 0);
    store_pace(writer);
    assert_int_equal(store_health(writer, &scratch, "", at_ms(NOW), &health, &failure), 0);
    *work++ = work_since_last("housekeeping");
    for (size_t i = 0; i < LENGTH(questions); i++) {
        const char *text = query(questions[i]);
        if (strstr(text, "status 2") || strstr(text, "status 3"))
            fail_msg("%s: %s", questions[i], text);
        *work++ = work_since_last(questions[i]);
    }
    store_close(writer);
    running_free(running);
    return works;
}

TEST(no_work_grows_with_the_history)
{
    int scans = 0;

    // NOLINTNEXTLINE(bugprone-casting-through-void): as SQLite wants it
    sqlite3_auto_extension((void (*)(void))watch_connection);
    for (const struct work *few = measure(FEW), *many = measure(MANY); few->what; few++, many++) {
        assert_true(few->steps > 0);
        if (many->steps < few->steps + MARGIN_STEPS)
            continue;
        print_error("%s takes %ld steps, against %ld. The longest: %s\n", many->what, many->steps,
                    few->steps, many->longest);
        scans++;
    }
    assert_int_equal(scans, 0);
}

RUN_TESTS(CASE(no_work_grows_with_the_history))
