// SPDX-License-Identifier: GPL-2.0-or-later
// Drives a store in the test's folder as the collector does, with a journal.
#pragma once

#include "tests/unit/random_job.h"
#include "tests/unit/store_files.h"

#include "common/store/running.h"
#include "common/store/sql.h"

#define FIRST_FILE "db-running.1"

extern const struct viewer root;
extern struct failure failure;
extern struct running *running;
extern struct store *writer;

void start_collector(void);

// As a kill does, it leaves the journal as it is.
void stop_collector(void);

int catch_up(int64_t now_ms, size_t early_count);

void restart_collector(int64_t now_ms);

// Returns how many of its reports the journal took.
size_t deliver(const Run *facts, int64_t now_ms);

const Reply *ask(const Query *query, struct viewer viewer);

// The fields have spaces between them. Without any, it asks for whole runs with their series.
Query *query_of(const char *fields, const char *totals_by);

// A script that keeps one CPU busy.
struct node {
    struct ledger *ledger;
    struct ledger_step step;
    int seconds;
};

struct node begin_node(uint32_t job_id, const char *name);

Report *next_report(struct node *node);

size_t run_for(struct node *node, int deliveries);

double listed_cpu_seconds(void);

double seconds_in_series(void);

off_t size_of(const char *path);

size_t count_files(void);
