// SPDX-License-Identifier: GPL-2.0-or-later
// Random jobs, as the messages that real ledgers and slurmctld would send of them.
#pragma once

#include "tests/unit/support.h"

#include "common/store/store.h"

// The same seed gives the same numbers with any C library.
void random_seed(uint64_t seed);
uint32_t random_between(uint32_t least, uint32_t most);

#define MESSAGES_MAX 512

struct message {
    void *fact;                 // a Record or a Report
    const struct message *base; // the acknowledged report that its series go on from, or NULL
};

struct random_job {
    struct message messages[MESSAGES_MAX]; // in an order in which they could have been sent
    size_t count;
    int end;
    double cpu_seconds;
};

// Up to three attempts on up to three nodes. If it `loses`, some records and closings are left out.
struct random_job *make_random_job(uint64_t seed, bool loses);

Request *request_of(const Run *facts);
Request *request_of_job(const struct random_job *job);

struct store *open_store_in_memory(void);

// The rows of the plain tables, sorted, and without the ids that depend on what came first.
const char *store_rows(struct store *store, bool with_series);

const Reply *store_reply(struct store *store, const Query *query, struct viewer viewer);

// The blocks that would end the output of each run in the store.
const char *store_blocks(struct store *store, int64_t now_ms);
