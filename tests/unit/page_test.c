// SPDX-License-Identifier: GPL-2.0-or-later
// What pages have that text does not. tests/cluster/pages has the tests that need a browser.
#include "tests/unit/reader.h"

#include <stdlib.h>

#include "query/output/output.h"

#define PAGE "--html --link ?job= "

static Run *task_of(Run *run, uint32_t array, uint32_t task)
{
    SET_FIELD(run->records[0], array_job_id, array);
    SET_FIELD(run->records[0], array_task_id, task);
    return run;
}

// The text of the first line of the page that has `part`, with a space for each run of tags.
static const char *line_with(const char *page, const char *part)
{
    const char *at = strstr(page, part);
    char *text = arena_strdup(&scratch, page), *end = text;

    assert_non_null(at);
    while (at[-1] != '\n')
        at--;
    for (; *at != '\n'; at++) {
        bool is_space = *at == '<' || *at == ' ';
        at += *at == '<' ? strcspn(at, ">") : 0;
        if (!is_space)
            *end++ = *at;
        else if (end > text && end[-1] != ' ')
            *end++ = ' ';
    }
    *end = '\0';
    return text;
}

static const char *main_of(const char *page)
{
    const char *start = strstr(page, "<main>"), *end = strstr(page, "</main>");

    assert_true(start && end);
    return arena_printf(&scratch, "%.*s", (int)(end - start), start);
}

TEST(a_list_names_the_cause_of_an_ending_and_the_worst_note)
{
    Run *killed = SCENE(.state = "FAILED"), *crashed = SCENE(.state = "FAILED");

    begin_store();
    set_total(killed->reports[0], METRIC_OOM_KILLS, 1);
    SET_FIELD(crashed->records[0], wait_status, 11);
    crashed->reports[0]->batch_wait_status = 11;
    store_run(killed, 1, 0);
    store_run(crashed, 2, 0);
    store_run(SCENE("-c16 --mem=8000", .cpus = 16, .memory_mib = 8000, .busy = "4"), 3, 0);
    store_run(SCENE(.state = "TIMEOUT", .limit = 3600), 4, 0);

    const char *page = query(PAGE EVER "--list");
    assert_contains(page, "<p>From 2020-01-01 00:00:00 to 2030-01-01 00:00:00.</p>");
    assert_contains(line_with(page, "job=1\""), " FAILED out of memory 2027-");
    assert_contains(line_with(page, "job=2\""), " FAILED signal 11: a segmentation fault ");
    assert_contains(line_with(page, "job=3\""), " COMPLETED unused cores and 1 more ");
    assert_contains(line_with(page, "job=4\""), " TIMEOUT out of time 2027-");
    assert_int_equal(count_of(page, "<td class=\"bad\""), 3);
    assert_int_equal(count_of(page, ">OOM kill</td>"), 1);
    assert_contains(page, " title=\"unused cores, unused memory\">");
    assert_contains(line_with(query(PAGE "-o JobID,Advice 4"), "job=4\""), "4 out of time");
    assert_contains(query(PAGE EVER "--limit 3"), "this page has only the latest 3 runs.");
    assert_null(strstr(query(PAGE EVER "--limit 4"), "There are more"));
}

TEST(an_arrays_line_counts_each_task_once_and_has_their_medians)
{
    Run *again = task_of(SCENE(.seconds = 600, .busy = "0.5"), 5, 1);

    begin_store();
    again->records[0]->restart_count = 1;
    store_run(task_of(SCENE(.state = "REQUEUED", .seconds = 60), 5, 1), 6, 0);
    store_run(again, 6, 9000);
    store_run(task_of(SCENE(.state = "TIMEOUT", .limit = 3600), 5, 2), 7, 60);
    store_run(task_of(SCENE(.seconds = 1200, .busy = "0.75"), 5, 3), 5, 120);
    store_run(task_of(SCENE(.seconds = 60), 9, 1), 9, 0);

    const char *page = query(PAGE EVER "--list"), *line = line_with(page, "class=array");
    assert_int_equal(count_of(page, "class=array>"), 1);
    assert_int_equal(count_of(page, "data-array=\"5\""), 5);
    assert_contains(page, "<a href=\"?job=5\">5</a> <small>3 tasks, 1 requeued</small>");
    assert_contains(line, " 1 of 3 FAILED 1 out of time; 2 completed ");
    assert_contains(page, "5_1</a> <small>attempt 2</small>");
    assert_contains(line, " 2027-01-15 00:00:00 00:20:00 50% 1 75% ");
    assert_int_equal(count_of(query(PAGE EVER "--sort Elapsed"), "data-array="), 0);
}

TEST(each_job_id_is_a_link)
{
    Run *part = SCENE(.busy = "1");

    begin_store();
    SET_FIELD(part->records[0], het_job_id, 20);
    SET_FIELD(part->records[0], het_job_offset, 1);
    store_run(part, 21, 0);
    for (uint32_t task = 1; task <= 3; task++)
        store_run(task_of(SCENE(.state = task > 1 ? "TIMEOUT" : NULL), 5, task), 5 + task, 0);

    assert_contains(query(PAGE "5_1"), "<a href=\"?job=5\">Roll-up of array 5</a>");
    assert_contains(query(PAGE "20+1"), "<a href=\"?job=20\">All parts of job 20</a>");
    assert_contains(query(PAGE "21"), "All parts of job 20");
    assert_null(strstr(query(PAGE "20"), "All parts"));
    assert_contains(query(PAGE "5"), "<a href=\"?job=5_%5B2-3%5D\">2-3</a>");
    assert_contains(query(PAGE "--compare 5_1 20+1"), "<th><a href=\"?job=20%2B1\">20+1</a></th>");
    assert_null(strstr(query("--html 5_1"), "Roll-up of"));
}

TEST(a_rollups_overview_comes_first_in_a_page_and_leads_to_each_group)
{
    add_three();

    const char *page = query(PAGE EVER "--rollup"), *text = query(EVER "--rollup");
    const char *link = strstr(page, "<a href=\"#group-2\">b,c</a>");
    assert_true(link && link < strstr(page, "<h2>"));
    assert_contains(page, "id=group-2><h2>Jobs named &#34;b,c&#34;");
    assert_true(strstr(text, "\nGroup ") > strstr(text, "named \"b,c\""));
}

TEST(a_page_has_no_hints_for_a_command_line_and_counts_days_as_hours)
{
    begin_store();
    store_run(SCENE("-c64 --mem=1000", "n[1-20]", .cpus = 64, .busy = "64", .seconds = 90000,
                    .limit = 1800000, .srun_tasks = 1),
              1, 0);
    store_run(task_of(SCENE("-c16 --mem=1000", .cpus = 16, .busy = "4"), 5, 1), 6, 0);

    const char *page = main_of(query("--html 1"));
    assert_contains(query("1"), "of 1333-08:00:00");
    assert_contains(page, "32000 hours of 32000 hours");
    assert_contains(page, "--time=20-20:00:00  -&#62;  --time=2-");
    assert_contains(page, "These are the outliers of 20. Median");
    assert_contains(query("5_1"), "tasks: jobeff-query 5\n");
    assert_contains(query("--html 5_1"), "roll-up has one request");
    assert_null(strstr(main_of(query("--html 5_1")), "jobeff-query"));
}

TEST(a_job_without_charts_has_a_reason_and_no_controls)
{
    Run *run = half_busy();

    begin_store();
    store_run(half_busy(), 1, 0);
    store_run(SCENE(.seconds = 1), 2, 0);
    // Its series has a row, but of the second after Slurm's end time.
    run->records[0]->end_time = run->records[0]->start_time + 1;
    run->reports[0]->series->n_cells = 1;
    run->reports[0]->series->cells[0] = CELL_UNKNOWN;
    store_run(run, 3, 0);

    assert_contains(query("--html 1"), "<section class=charts");
    for (const char *const *words = (const char *[]){"--html 2", "--html 3", NULL}; *words;
         words++) {
        assert_contains(query(*words), "There are no charts: it ended too soon");
        assert_null(strstr(query(*words), "<form"));
    }
}

TEST(a_trend_has_bars_to_scale_and_shows_what_is_unknown)
{
    const struct trend_bar bars[] = {{"<a>", 30, 10, 0, 0}, {"b", NAN, NAN, NAN, NAN}};
    struct output *out = output_open_html(&scratch, (struct page_setup){.title = ""});
    char *page = NULL;
    size_t size;

    out->writer.stream = open_memstream(&page, &size);
    output_trend(out, &(struct trend){"Hours", bars, LENGTH(bars)});
    fclose(out->writer.stream);
    assert_contains(page,
                    "<title>&#60;a&#62;: used 30, unused 10, unmeasured 0, excused 0</title>");
    assert_contains(page, "class=used x=5.000% width=40.000% y=25.00% height=75.00% />"
                          "<rect class=unused x=5.000% width=40.000% y=0.00% height=25.00% /></g>");
    assert_contains(
        page,
        "<title>b: used unknown, unused unknown, unmeasured unknown, excused unknown</title>");
    assert_contains(page, ">?</text>");
    free(page);
}

// The last one leaves this process with a page's way to write durations.
TEST(the_view_tells_which_cells_are_dates_and_requests)
{
    begin_store();
    store_run(owned(SCENE(.busy = "0.5"), "ann", 7, "2020-02-02 02:02"), 1, 0);
    store_run(owned(SCENE(.busy = "0.5"), "ann", 7, "other"), 2, 0);
    const char *page = query("--html --list -o JobName,Start 1");
    assert_contains(page, ">2020-02-02 02:02</td>");
    assert_contains(page, "<span>2027-01-15</span> <span>00:00:00</span>");
    assert_contains(query("--html --rollup 1 2"), "<div class=\"table wide\"><table id=table-1>");
}

RUN_TESTS(CASE(the_view_tells_which_cells_are_dates_and_requests),
          CASE(a_list_names_the_cause_of_an_ending_and_the_worst_note),
          CASE(an_arrays_line_counts_each_task_once_and_has_their_medians),
          CASE(each_job_id_is_a_link),
          CASE(a_rollups_overview_comes_first_in_a_page_and_leads_to_each_group),
          CASE(a_page_has_no_hints_for_a_command_line_and_counts_days_as_hours),
          CASE(a_job_without_charts_has_a_reason_and_no_controls),
          CASE(a_trend_has_bars_to_scale_and_shows_what_is_unknown))
