// SPDX-License-Identifier: GPL-2.0-or-later
// Runs jobeff-query over a store that a test fills, with more and larger jobs than the test cluster
// can run.
#pragma once

#include "tests/unit/scene.h"

#define EVER "-S 2020-01-01 -E 2030-01-01 "

// Opens an empty store in the test's folder, and sets the time zone and the locale.
void begin_store(void);

// Gives the run that id, moves it by `start` seconds, and stores it.
void store_run(Run *run, uint32_t job_id, int64_t start);

// Sets the run's owner and name, and returns it.
Run *owned(Run *run, const char *user, uint32_t uid, const char *name);

// Begins a store with jobs 1 and 3 of ann, and the failed job 2 of bob, a day apart.
void add_three(void);

// A job of two hours on two cores, whose series has one core busy for the first hour.
Run *half_busy(void);

// Returns jobeff-query's stdout and stderr, and then "status N" unless its exit status is 0.
const char *query(const char *words);

// Leaves those in the file "out" instead, and returns the status from wait. The memory of the
// process may grow by that many bytes.
int query_within(const char *words, size_t bytes);

size_t count_of(const char *text, const char *part);
