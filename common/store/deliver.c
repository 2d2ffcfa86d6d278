// SPDX-License-Identifier: GPL-2.0-or-later
// Commits deliveries, so that one bad message costs no other, and no disk is filled.
#include "common/store/deliver.h"

#include "common/store/add.h"
#include "common/store/schema.h"

// Rows in `rejected`. A fault that rejects every message must not fill the disk.
#define REJECTED_MAX "100000"

struct delivering {
    struct additions additions;
    const struct work *work;
    bool one_by_one; // each message has a savepoint, which is slower
    size_t rejected;
    struct failure why;
};

// Keeps what the message wrote, or undoes it and moves the message, if any, to `rejected`.
static void finish_message(struct delivering *delivering, const char *kind,
                           const ProtobufCMessage *message)
{
    struct store *store = delivering->additions.store;

    add_finish(&delivering->additions);
    if (store->fault == FAULT_OF_MESSAGE) {
        delivering->why = store->failure;
        delivering->rejected++;
        sql_forget_fault(store);
        sql_script(store, "ROLLBACK TO message");
        sqlite3_stmt *room =
            sql_bind(store, "SELECT 1 FROM rejected LIMIT 1 OFFSET " REJECTED_MAX, "");
        if (sql_step(store, room))
            sql_fail(store, "its table of rejected messages is full");
        if (message)
            SQL_RUN(store,
                    "INSERT INTO rejected (time, why, kind, message) VALUES (?1, ?2, ?3, ?4)",
                    "ittm", delivering->additions.now_ms / SECOND_MS, delivering->why.text, kind,
                    message);
    }
    sql_script(store, "RELEASE message; SAVEPOINT message");
}

static void add_from_journal(struct delivering *delivering)
{
    struct additions *additions = &delivering->additions;
    const struct work *work = delivering->work;

    for (size_t i = 0; i < work->ledger_count; i++) {
        struct arena arena = {0};
        const Report *report = add_journaled(additions, &arena, work->ledgers[i]);
        if (delivering->one_by_one && report)
            finish_message(delivering, "Report", &report->base);
        arena_free(&arena);
    }
    for (size_t i = 0; i < work->run_count; i++) {
        const struct run_id *run = &work->runs[i];
        add_rows(additions, run->job_id, run->uid, run->start_ms);
        if (delivering->one_by_one)
            finish_message(delivering, "Report", NULL);
    }
}

static void add_all(struct delivering *delivering)
{
    struct additions *additions = &delivering->additions;
    const struct work *work = delivering->work;

    if (delivering->one_by_one)
        sql_script(additions->store, "SAVEPOINT message");
    for (size_t each = 0; each < work->delivery_count; each++) {
        const struct delivery *delivery = &work->deliveries[each];
        const Request *request = delivery->request;
        for (size_t i = 0; i < request->n_records; i++) {
            add_record(additions, request->records[i]);
            if (delivering->one_by_one)
                finish_message(delivering, "Record", &request->records[i]->base);
        }
        for (size_t i = 0; i < request->n_reports; i++) {
            add_report(additions, request->reports[i], delivery->clock_error_ms);
            if (delivering->one_by_one)
                finish_message(delivering, "Report", &request->reports[i]->base);
        }
    }
    add_from_journal(delivering);
    add_finish(additions);
}

static enum room find_room(struct store *store)
{
    enum room room = store_room(store);

    if (room == ROOM_FOR_NOTHING)
        sql_fail(store, "its disk is nearly full, so jobeff writes no more to it. Free some space, "
                        "or set keep_series or keep_jobs");
    return room;
}

int deliver_work(struct store *store, const struct work *work, int64_t now_ms,
                 struct failure *failure)
{
    struct delivering delivering = {{store, .now_ms = now_ms}, .work = work};

    schema_begin_writing(store);
    delivering.additions.has_room_for_series = find_room(store) == ROOM_FOR_ALL;
    add_all(&delivering);
    if (store->fault == FAULT_OF_MESSAGE) {
        sql_finish(store, failure);
        schema_begin_writing(store);
        delivering.one_by_one = true;
        add_all(&delivering);
    }
    if (sql_finish(store, failure) < 0)
        return -1;
    if (delivering.rejected > 0)
        failure_describe(failure,
                         "a message could not be stored (%s), and is kept in the table 'rejected'",
                         delivering.why.text);
    else if (!delivering.additions.has_room_for_series)
        failure_describe(failure, "the store's disk is nearly full, so new series are given up; "
                                  "summaries are still stored");
    else if (delivering.additions.job_with_gap != 0)
        failure_describe(
            failure, "a file of the journal is damaged or gone, so the series of job %u has a gap",
            delivering.additions.job_with_gap);
    return delivering.rejected > 0 || delivering.additions.job_with_gap != 0 ||
           !delivering.additions.has_room_for_series;
}

int store_add(struct store *store, const struct delivery *deliveries, size_t count, int64_t now_ms,
              struct failure *failure)
{
    return deliver_work(store, &(struct work){deliveries, .delivery_count = count}, now_ms,
                        failure);
}
