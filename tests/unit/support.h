// SPDX-License-Identifier: GPL-2.0-or-later
// Shared by the unit tests: cmocka, a scratch folder, and builders of records and reports.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/analysis/summary/summary.h"
#include "plugins/spank/agent/report.h"

#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test_setup_teardown(name, scratch_make, scratch_remove)
#define RUN_TESTS(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }

// cmocka's own comparison works in float, and lets NAN pass.
#define assert_near(value, expected, margin) check_near(value, expected, margin, __FILE__, __LINE__)
void check_near(double value, double expected, double margin, const char *file, int line);

// cmocka 2 frowns on assert_in_range, and cmocka 1 lacks what replaces it.
#define assert_between(value, least, most)                                                         \
    assert_near((double)(value), ((double)(least) + (double)(most)) / 2,                           \
                ((double)(most) - (double)(least)) / 2)

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

// Both are fresh for each test. The folder is the working directory.
extern struct arena scratch;
extern char scratch_dir[];
int scratch_make(void **state);
int scratch_remove(void **state);

// Makes the folders on the way.
void write_file(const char *path, const char *text);

// The builders' times are seconds after T0, which is a multiple of every bucket width in the tests.
#define T0 INT64_C(1799971200)
#define JOB_ID 7
#define OWNER 1000

static inline int64_t at_ms(double seconds)
{
    return T0 * SECOND_MS + llround(seconds * 1000);
}

// A COMPLETED run, with that many CPUs and MiB on each node of the list.
Record *make_record(const char *nodes, uint32_t cpus, uint64_t memory_mib, int start, int end);

// The ledger of a node whose steps have all ended.
Report *make_report(const char *node, double start, double end, double cpu_seconds,
                    double peak_mib);
Report *make_batch_report(const char *node, double start, double end, double cpu_seconds,
                          double peak_mib);
Report *make_closing(const char *node, double time);

// In the unit that is shown.
void set_total(Report *report, enum metric metric, double value);

// From options such as "-n4 -c2 --mem=500 --exclusive". Sizes are MiB.
JobRequest *make_request(const char *options);

// Takes records and reports in any order.
#define RUN_OF(...) make_run((void *[]){__VA_ARGS__, NULL})
Run *make_run(void **facts);

#define SUMMARY_OF(...) summarize(&scratch, RUN_OF(__VA_ARGS__), at_ms(1000))

struct ledger *make_ledger(uint32_t series_points, int64_t interval_ms);
struct values cpu_values(double seconds);
