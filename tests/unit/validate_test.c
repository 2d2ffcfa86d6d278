// SPDX-License-Identifier: GPL-2.0-or-later
// Messages with figures that no node would send.
#include "tests/unit/random_job.h"

#include "common/analysis/summary/runs.h"
#include "common/store/sql.h"
#include "common/wire/buckets.h"
#include "common/wire/validate.h"
#include "plugins/spank/ledger/ledger.h"

static Report *report_with_details(void)
{
    const Request *request = request_of_job(make_random_job(3, false));
    size_t i = 0;

    while (request->reports[i]->n_gpus == 0)
        assert_true(++i < request->n_reports);
    assert_true(report_is_valid(request->reports[i]));
    return request->reports[i];
}

TEST(every_time_in_a_report_is_bounded)
{
    Report *report = report_with_details();
    int64_t *const times[] = {
        &report->start_ms,
        &report->end_ms,
        &report->suspended_ms,
        &report->first_oom_ms,
        &report->last_oom_ms,
        &report->series->from_ms,
        &report->series->width_ms,
        &report->steps[0]->start_ms,
        &report->steps[0]->end_ms,
        &report->processes[0]->start_ms,
        &report->processes[0]->seen_ms,
        &report->processes[0]->cpu_series->from_ms,
        &report->cores->from_ms,
        &report->cores->to_ms,
        &report->cores->series->width_ms,
        &report->gpus[0]->read_ms,
        &report->gpus[0]->series->from_ms,
        &report->profile->outline->width_ms,
        &report->environment_record->time_limit_seconds,
    };

    for (size_t i = 0; i < LENGTH(times); i++) {
        int64_t was = *times[i];
        *times[i] = INT64_MAX;
        assert_false(report_is_valid(report));
        *times[i] = INT64_MIN;
        assert_false(report_is_valid(report));
        *times[i] = was;
    }
}

static Series *make_series(int64_t first, size_t count)
{
    Series *series = arena_message(&scratch, &series__descriptor);

    series->from_ms = first * SECOND_MS;
    series->width_ms = SECOND_MS;
    series->columns = 1;
    series->cells = arena_array(&scratch, series->n_cells = count, sizeof(cell_t));
    return series;
}

TEST(the_series_of_a_detail_is_bounded_even_if_it_comes_in_parts)
{
    Report *report = report_with_details(), *whole = report_with_details();

    report->cores->series = make_series(0, DETAIL_BUCKETS_MAX + 1);
    assert_false(report_is_valid(report));
    for (int64_t first = 0; first < 2000; first += 100) {
        report = report_with_details();
        report->cores->series = make_series(first, 1);
        assert_int_equal(report_carry_over(&scratch, whole, report), 0);
        whole = report;
        assert_between(buckets_count(whole->cores->series), 1, DETAIL_BUCKETS_MAX);
    }
}

TEST(what_a_user_can_type_or_map_is_never_refused)
{
    Report *report = report_with_details();

    report->environment_record->request->memory_mib = UINT64_MAX;
    set_total(report, METRIC_VIRTUAL, 9e18);
    assert_true(report_is_valid(report));
}

TEST(a_report_without_a_node_holds_up_no_other)
{
    struct store *store = open_store_in_memory();
    const Run *facts = RUN_OF(make_closing("", 11), make_record("n1", 1, 100, 0, 10));
    struct failure failure;

    assert_int_equal(store_add(store, &(struct delivery){request_of(facts), 0}, 1, 0, &failure), 1);
    assert_int_equal(sql_number(store, "SELECT count(*) FROM rejected"), 1);
    assert_int_equal(sql_number(store, "SELECT count(*) FROM jobs"), 1);
    store_close(store);
}

TEST(reports_from_before_1970_make_a_run)
{
    const Run *facts = RUN_OF(make_report("n1", -2e9, -2e9, 1, 1), make_closing("n1", -2e9));
    struct runs runs;

    assert_int_equal(runs_assign(&scratch, facts, &runs), 0);
    assert_int_equal(runs.count, 1);
}

RUN_TESTS(CASE(every_time_in_a_report_is_bounded),
          CASE(the_series_of_a_detail_is_bounded_even_if_it_comes_in_parts),
          CASE(what_a_user_can_type_or_map_is_never_refused),
          CASE(a_report_without_a_node_holds_up_no_other),
          CASE(reports_from_before_1970_make_a_run))
