// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/running.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/store/deliver.h"
#include "common/store/filing.h"
#include "common/store/messages.h"
#include "common/store/open.h"
#include "common/store/tables.h"
#include "common/util/clock.h"
#include "common/wire/validate.h"

// What is stored stays in memory for as long as a query that began before may take.
#define LINGER_MS (5 * MINUTE_MS)

// Of one turn of catching up.
#define TURN_MS 50
#define TURN_LEDGERS 32
#define TURN_RUNS 64

struct running {
    struct journal *journal;
    struct fresh *fresh;
    _Atomic ino_t store_inode; // of the file that those two belong to, or 0
    int store_fd;              // keeps that number from being given to another file
};

struct running *running_make(const char *path)
{
    struct running *running = malloc(sizeof *running);

    if (!running)
        return NULL;
    *running = (struct running){journal_make(path), fresh_make(), .store_fd = -1};
    if (running->journal && running->fresh)
        return running;
    running_free(running);
    return NULL;
}

void running_free(struct running *running)
{
    if (running->journal)
        journal_free(running->journal);
    if (running->fresh)
        fresh_free(running->fresh);
    if (running->store_fd >= 0)
        close(running->store_fd);
    free(running);
}

void running_clean_up(struct running *running)
{
    journal_forget(running->journal, 0, 0);
}

static struct ledger_id id_in(const JournalEntry *entry)
{
    return (struct ledger_id){entry->job_id, entry->uid, entry->ledger};
}

// Makes due the runs whose stored rows may be behind: those of which the journal has more, and
// those whose rows may have been put off.
static void note_runs_behind(struct store *store)
{
    static const char wide[] = "SELECT run, job_id, uid, ifnull(start_time, 0) * 1000 FROM jobs"
                               " WHERE state IN " OPEN_STATES " AND nodes_held >= ?1";

    for (const JournalEntry *entry = NULL; (entry = journal_next(store->journal, entry));) {
        const struct ledger_row row = filing_find(store, id_in(entry));
        if (row.is_live && row.revision < entry->revision)
            fresh_note(store->fresh, row.run);
    }
    for (sqlite3_stmt *row = sql_bind(store, wide, "i", (int64_t)PAUSE_NODES);
         sql_step(store, row);) {
        struct fresh_run *run =
            fresh_note(store->fresh,
                       (struct run_id){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                                       sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3)});
        if (run)
            run->must_write = true;
    }
}

static int recover(struct store *store, struct running *running, ino_t inode,
                   struct failure *failure)
{
    if (running->store_fd >= 0)
        close(running->store_fd);
    // Closing any other kind of descriptor would drop SQLite's locks.
    running->store_fd = open(sqlite3_db_filename(store->db, "main"), O_PATH | O_CLOEXEC);
    fresh_set_lacking(store->fresh, true);
    fresh_forget_all(store->fresh);
    running->store_inode = inode;
    if (journal_load(store->journal) < 0)
        sql_fail(store, JOURNAL_UNREADABLE);
    SQL_RUN(store, "BEGIN", "");
    note_runs_behind(store);
    fresh_set_lacking(store->fresh, fresh_next(store->fresh, NULL) != NULL);
    if (sql_finish(store, failure) == 0)
        return 0;
    running->store_inode = 0;
    return -1;
}

int store_attach(struct store *store, struct running *running, struct failure *failure)
{
    struct stat status;
    ino_t inode = stat(sqlite3_db_filename(store->db, "main"), &status) == 0 ? status.st_ino : 0;
    bool is_known = inode != 0 && inode == running->store_inode;
    bool is_writer = !sqlite3_db_readonly(store->db, "main");

    store->journal = is_known || is_writer ? running->journal : NULL;
    store->fresh = is_known || is_writer ? running->fresh : NULL;
    store->read_journal = journal_read;
    return is_writer && !is_known ? recover(store, running, inode, failure) : 0;
}

// Whether the run's stored row can still be found by its indexes, and has its rows of nodes.
static bool has_same_keys(struct store *store, int64_t run, const struct summary *summary)
{
    const double keys[] = {summary->array_job_id, summary->array_task_id, summary->het_job_id,
                           summary->het_job_offset, summary->nodes_held};
    sqlite3_stmt *row = sql_bind(store,
                                 "SELECT 1 FROM jobs WHERE run = ?1 AND state = ?2 AND array_job_id"
                                 " IS ?3 AND array_task_id IS ?4 AND het_job_id IS ?5"
                                 " AND het_job_offset IS ?6 AND nodes_held IS ?7",
                                 "it", run, summary->state);

    // SQLite takes NAN for NULL.
    for (size_t i = 0; row && i < LENGTH(keys); i++)
        sqlite3_bind_double(row, 3 + (int)i, keys[i]);
    bool is_same = sql_step(store, row);
    sqlite3_reset(row);
    return is_same;
}

// Works out the run's rows in memory, unless the stored ones must change.
static void refresh(struct store *store, struct fresh_run *run, Report *at_hand, int64_t now_ms)
{
    struct messages messages = {.leaves_undecodable = true, .at_hand = at_hand};

    messages_load(store, &messages, run->id.job_id, run->id.uid, run->id.run);
    const Run loaded = messages_as_run(&messages);
    const struct summary *summary = !store->fault && messages.rows.size > 0
                                        ? summarize(&messages.arena, &loaded, now_ms)
                                        : NULL;
    if (summary && summary_is_live(summary) && has_same_keys(store, run->id.run, summary))
        fresh_put(store, run->id.run, summary, false, now_ms);
    else
        run->must_write = true;
    messages_free(&messages);
}

enum taking { TAKEN, LEFT, FAILED };

// One that the journal has already is left too: nothing says that its entry was ever synced.
static enum taking take(struct store *store, const Report *report, int64_t clock_error_ms,
                        int64_t now_ms, struct failure *failure)
{
    struct arena arena = {0};
    struct filing filing = {.is_progress = false};
    enum taking taking = LEFT;

    if (report_is_valid(report))
        filing_prepare(store, &arena, report, clock_error_ms, &filing);
    if (filing.is_progress && !store->fault && report->revision > filing.row.revision &&
        report->revision > journal_revision(store->journal, ledger_id_of(report)))
        taking = journal_add(store->journal, &filing.report, now_ms, failure) < 0 ? FAILED : TAKEN;

    struct fresh_run *run = taking == TAKEN ? fresh_note(store->fresh, filing.row.run) : NULL;
    if (run && fresh_has_turn(run, now_ms)) {
        refresh(store, run, &filing.report, now_ms);
        // A change of state should be in the lists by the time that it is acknowledged.
        taking = run->is_due ? LEFT : TAKEN;
    }
    arena_free(&arena);
    return taking;
}

// Moves the reports that are taken to the end of the request, and cuts them off.
static enum taking take_all(struct store *store, const struct delivery *delivery, int64_t now_ms,
                            Request *rest, struct failure *failure)
{
    for (size_t i = rest->n_reports; i-- > 0;) {
        Report *report = rest->reports[i];
        enum taking taking = take(store, report, delivery->clock_error_ms, now_ms, failure);
        if (taking == FAILED)
            return FAILED;
        if (taking == TAKEN) {
            rest->reports[i] = rest->reports[--rest->n_reports];
            rest->reports[rest->n_reports] = report;
        }
    }
    return rest->n_reports < delivery->request->n_reports ? TAKEN : LEFT;
}

int store_journal(struct store *store, const struct delivery *deliveries, size_t count,
                  int64_t now_ms, Request *rests, struct failure *failure)
{
    enum taking result = LEFT;
    struct failure ignored;

    for (size_t i = 0; i < count; i++)
        rests[i] = *deliveries[i].request;
    // The tables get the reports of this call, and the next begins a new file.
    if (journal_check_file(store->journal, failure) < 0)
        return -1;
    // Whatever is wrong with the store, store_add finds it too, and tells the sender.
    check_damage_mark(store);
    SQL_RUN(store, "BEGIN", "");
    bool is_usable = !store_has_moved(store) &&
                     disk_room(sqlite3_db_filename(store->db, "main"), 0) == ROOM_FOR_ALL;
    for (size_t i = 0; is_usable && result != FAILED && i < count; i++) {
        enum taking taking = take_all(store, &deliveries[i], now_ms, &rests[i], failure);
        result = taking == LEFT ? result : taking;
    }
    sql_finish(store, &ignored);
    if (result == LEFT || (result == TAKEN && journal_sync(store->journal, failure) == 0))
        return 0;
    for (size_t i = 0; i < count; i++)
        rests[i].n_reports = deliveries[i].request->n_reports;
    return -1;
}

struct turn {
    struct ledger_id ledgers[TURN_LEDGERS];
    struct run_id runs[TURN_RUNS];
    size_t ledger_count, run_count;
    bool has_more;
};

static void refresh_due_runs(struct store *store, int64_t now_ms, struct turn *turn)
{
    int64_t deadline = monotonic_ms() + TURN_MS;

    for (struct fresh_run *run = NULL; !turn->has_more && (run = fresh_next(store->fresh, run));) {
        if (!fresh_has_turn(run, now_ms))
            continue;
        if (!run->must_write)
            refresh(store, run, NULL, now_ms);
        if (run->must_write)
            turn->runs[turn->run_count++] = run->id;
        turn->has_more = turn->run_count == TURN_RUNS || ms_until(deadline) == 0;
    }
    if (!turn->has_more)
        fresh_set_lacking(store->fresh, false);
}

static void choose_ledgers(struct store *store, int64_t now_ms, size_t early_count,
                           struct turn *turn)
{
    const JournalEntry *next = journal_next(store->journal, NULL);

    for (const JournalEntry *entry; (entry = next);) {
        if (turn->ledger_count >= early_count && now_ms - entry->first_ms < JOURNAL_MAX_MS)
            return;
        if (turn->ledger_count == TURN_LEDGERS) {
            turn->has_more = true;
            return;
        }
        next = journal_next(store->journal, entry);
        // Most have been stored meanwhile, with their job's end.
        const struct ledger_row row = filing_find(store, id_in(entry));
        if (store->fault)
            return;
        if (row.report != 0 && row.revision < entry->revision)
            turn->ledgers[turn->ledger_count++] = id_in(entry);
        else
            journal_note_stored(store->journal, id_in(entry), now_ms);
    }
}

int store_catch_up(struct store *store, int64_t now_ms, size_t early_count, bool *has_more,
                   struct failure *failure)
{
    struct turn turn = {.has_more = false};

    SQL_RUN(store, "BEGIN", "");
    refresh_due_runs(store, now_ms, &turn);
    choose_ledgers(store, now_ms, early_count, &turn);
    int status = sql_finish(store, failure);
    if (status == 0 && turn.ledger_count + turn.run_count > 0)
        status = deliver_work(
            store,
            &(struct work){NULL, turn.ledgers, turn.runs, 0, turn.ledger_count, turn.run_count},
            now_ms, failure);
    *has_more = turn.has_more && status >= 0;
    if (status < 0)
        return -1;
    // Also those that were rejected or could not be read, or they would hold up all others.
    for (size_t i = 0; i < turn.ledger_count; i++)
        journal_note_stored(store->journal, turn.ledgers[i], now_ms);
    for (size_t i = 0; i < turn.run_count; i++)
        fresh_note_written(store->fresh, turn.runs[i].run, now_ms);
    journal_forget(store->journal, now_ms, LINGER_MS);
    fresh_forget(store->fresh, now_ms, LINGER_MS);
    return status;
}
