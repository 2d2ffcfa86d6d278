// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/journal.h"

#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>
#include <zstd.h>

#include "common/store/journal_files.h"
#include "common/util/buffer.h"
#include "common/wire/buckets.h"

// One entry in this many stands alone, which bounds the work of reading the latest.
#define DEPTHS 12

#define COMPRESSION_LEVEL 3
#define REPORT_MAX_BYTES (4 * MIB)

// A file begins with an entry for each ledger that waits, so only the newest need be scanned after
// a restart. It is full at this many times that size, or at the least size.
#define FILE_GROWTH 32
#define FILE_MIN_BYTES MIB
#define FILE_MAX_BYTES (256 * MIB)

struct head {
    JournalEntry entry; // first, and without its report
    int64_t stored_ms;  // 0 while it waits
    TAILQ_ENTRY(head) link;
};

TAILQ_HEAD(heads, head);

struct journal {
    struct journal_files files;
    uint32_t full_size;
    uint64_t synced_from; // entries before this position may never have reached the disk
    bool has_files;
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    struct heads waiting, stored; // both oldest first

    pthread_mutex_t mutex; // the writer holds it to change the tree or an entry, and others to look
    void *tree;
};

static int compare_entries(const void *left, const void *right)
{
    const JournalEntry *a = left, *b = right;

    return a->ledger != b->ledger   ? COMPARE(a->ledger, b->ledger)
           : a->job_id != b->job_id ? COMPARE(a->job_id, b->job_id)
                                    : COMPARE(a->uid, b->uid);
}

static JournalEntry entry_of(struct ledger_id id)
{
    JournalEntry entry = JOURNAL_ENTRY__INIT;

    entry.job_id = id.job_id;
    entry.uid = id.uid;
    entry.ledger = id.ledger;
    return entry;
}

static struct head *find(const struct journal *journal, const JournalEntry *entry)
{
    struct head *const *found = tfind(entry, &journal->tree, compare_entries);
    return found ? *found : NULL;
}

// Its revision is 0 if there is none.
static JournalEntry latest_entry(struct journal *journal, struct ledger_id id)
{
    JournalEntry entry = entry_of(id);

    pthread_mutex_lock(&journal->mutex);
    const struct head *head = find(journal, &entry);
    entry = head ? head->entry : entry;
    pthread_mutex_unlock(&journal->mutex);
    return entry;
}

static void unlist(struct journal *journal, struct head *head)
{
    struct heads *list = head->stored_ms ? &journal->stored : &journal->waiting;
    TAILQ_REMOVE(list, head, link);
}

// Makes it its ledger's latest. Returns -1 when memory runs out.
static int remember(struct journal *journal, const JournalEntry *entry)
{
    struct head *head = find(journal, entry), *made = head ? NULL : malloc(sizeof *made);
    bool keeps_place = head && head->entry.first == entry->first;

    if (head && !keeps_place)
        unlist(journal, head);
    if (!head && !(head = made))
        return -1;
    pthread_mutex_lock(&journal->mutex);
    head->entry = *entry;
    head->entry.has_report = false;
    head->entry.base.n_unknown_fields = 0;
    bool is_known = !made || tsearch(made, &journal->tree, compare_entries);
    pthread_mutex_unlock(&journal->mutex);
    if (!is_known) {
        free(made);
        return -1;
    }
    head->stored_ms = 0;
    if (!keeps_place)
        TAILQ_INSERT_TAIL(&journal->waiting, head, link);
    journal->has_files = true;
    return 0;
}

static void forget_all(struct journal *journal)
{
    pthread_mutex_lock(&journal->mutex);
    tdestroy(journal->tree, free);
    journal->tree = NULL;
    pthread_mutex_unlock(&journal->mutex);
    TAILQ_INIT(&journal->waiting);
    TAILQ_INIT(&journal->stored);
    journal_files_close(&journal->files);
}

struct journal *journal_make(const char *store_path)
{
    struct journal *journal = malloc(sizeof *journal);

    if (!journal)
        return NULL;
    *journal = (struct journal){.files.fd = -1,
                                .compressor = ZSTD_createCCtx(),
                                .decompressor = ZSTD_createDCtx(),
                                .mutex = PTHREAD_MUTEX_INITIALIZER};
    snprintf(journal->files.store, sizeof journal->files.store, "%s", store_path);
    forget_all(journal);
    if (journal->compressor && journal->decompressor)
        return journal;
    journal_free(journal);
    return NULL;
}

void journal_free(struct journal *journal)
{
    forget_all(journal);
    ZSTD_freeCCtx(journal->compressor);
    ZSTD_freeDCtx(journal->decompressor);
    free(journal);
}

static int take_scanned(void *journal, const JournalEntry *entry)
{
    return remember(journal, entry);
}

int journal_load(struct journal *journal)
{
    forget_all(journal);
    int status = journal_files_scan(&journal->files, take_scanned, journal);
    if (status < 0)
        forget_all(journal);
    journal->has_files = status == 0;
    journal->synced_from = POSITION_IN(journal->files.newest + 1, 0);
    return status;
}

// One walk along a ledger's entries.
struct reading {
    const struct journal *journal;
    ZSTD_DCtx *decompressor;
    struct arena arena;
    struct buffer entries; // of pointers, newest first
    struct buffer reports; // of ProtobufCBinaryData, oldest first
    bool has_gap;          // an entry that the tables lack is gone or damaged
    bool has_failed;       // for a lack of memory or descriptors
};

static void reading_free(struct reading *reading)
{
    arena_free(&reading->arena);
    buffer_free(&reading->entries);
    buffer_free(&reading->reports);
}

// Lists the entries that are needed for those after that revision.
static void read_entries(struct reading *reading, const JournalEntry *latest,
                         uint64_t after_revision)
{
    uint32_t depth = 0;

    for (uint64_t position = latest->position; position != 0;) {
        JournalEntry *entry;
        reading->has_failed |=
            journal_files_read(&reading->journal->files, &reading->arena, position, &entry) < 0;
        reading->has_gap |= !entry && position >= latest->first;
        if (!entry || compare_entries(entry, latest) != 0 ||
            (depth == 0 && entry->revision <= after_revision))
            return;
        reading->has_failed |= buffer_append(&reading->entries, &entry, sizeof(void *)) < 0;
        depth = entry->depth;
        // Revisions rise, so the one before cannot be wanted.
        bool is_enough = depth == 0 && entry->revision <= after_revision + 1;
        position = entry->previous < position && !is_enough ? entry->previous : 0;
    }
}

// The result is empty if that fails.
static ProtobufCBinaryData decompress(struct reading *reading, const JournalEntry *entry,
                                      ProtobufCBinaryData before)
{
    unsigned long long size = ZSTD_getFrameContentSize(entry->report.data, entry->report.len);

    if (size > REPORT_MAX_BYTES || (entry->depth > 0 && before.len == 0))
        return (ProtobufCBinaryData){0};
    uint8_t *bytes = arena_array(&reading->arena, size, 1);
    reading->has_failed |= !bytes;
    if (!bytes || ZSTD_decompress_usingDict(reading->decompressor, bytes, size, entry->report.data,
                                            entry->report.len, before.data,
                                            entry->depth > 0 ? before.len : 0) != size)
        return (ProtobufCBinaryData){0};
    return (ProtobufCBinaryData){size, bytes};
}

// Lists the encoded reports after that revision. What is damaged is left out.
static void read_reports(struct reading *reading, const JournalEntry *latest,
                         uint64_t after_revision)
{
    ProtobufCBinaryData encoded = {0};

    read_entries(reading, latest, after_revision);
    for (size_t i = reading->entries.size / sizeof(void *); !reading->has_failed && i-- > 0;) {
        const JournalEntry *entry = ((const JournalEntry **)reading->entries.bytes)[i];
        encoded = decompress(reading, entry, encoded);
        if (encoded.len > 0 && entry->revision > after_revision)
            reading->has_failed |= buffer_append(&reading->reports, &encoded, sizeof encoded) < 0;
    }
}

// Only the result goes into that arena. NULL when memory runs out.
static Report *join_reports(struct reading *reading, struct arena *arena)
{
    const ProtobufCBinaryData *encoded = (const ProtobufCBinaryData *)reading->reports.bytes;
    size_t count = reading->reports.size / sizeof *encoded;
    struct buffer whole = {0};
    Report *joined = NULL;

    for (size_t i = 0; i < count; i++) {
        Report *report = arena_unpack(count == 1 ? arena : &reading->arena, &report__descriptor,
                                      encoded[i].data, encoded[i].len);
        if (!report || (joined && report_carry_over(&reading->arena, joined, report) < 0))
            return NULL;
        joined = report;
    }
    if (count > 1)
        joined = buffer_append_message(&whole, &joined->base) == 0
                     ? arena_unpack(arena, &report__descriptor, whole.bytes, whole.size)
                     : NULL;
    buffer_free(&whole);
    return joined;
}

uint64_t journal_revision(struct journal *journal, struct ledger_id id)
{
    return latest_entry(journal, id).revision;
}

int journal_read(struct journal *journal, struct arena *arena, struct ledger_id id,
                 uint64_t stored_revision, bool joins_series, Report **report)
{
    const JournalEntry latest = latest_entry(journal, id);

    *report = NULL;
    if (latest.revision <= stored_revision)
        return 0;
    struct reading reading = {journal, .decompressor = ZSTD_createDCtx()};
    if (!reading.decompressor)
        return -1;
    read_reports(&reading, &latest, joins_series ? stored_revision : latest.revision - 1);
    if (!reading.has_failed && reading.reports.size > 0)
        reading.has_failed = !(*report = join_reports(&reading, arena));
    ZSTD_freeDCtx(reading.decompressor);
    reading_free(&reading);
    return reading.has_failed ? -1 : reading.has_gap;
}

static int begin_file(struct journal *journal)
{
    uint32_t oldest_needed = UINT32_MAX;
    const struct head *head;

    if (journal_files_begin(&journal->files) < 0)
        return -1;
    TAILQ_FOREACH (head, &journal->waiting, link) {
        oldest_needed = MIN(oldest_needed, FILE_OF(head->entry.first));
        if (journal_files_append(&journal->files, &head->entry) < 0)
            return -1;
    }
    TAILQ_FOREACH (head, &journal->stored, link)
        oldest_needed = MIN(oldest_needed, FILE_OF(head->entry.first));
    journal->full_size = (uint32_t)MIN(
        MAX((uint64_t)journal->files.size * FILE_GROWTH, FILE_MIN_BYTES), FILE_MAX_BYTES);
    return journal_files_publish(&journal->files, oldest_needed);
}

// The next entry goes into a new file, and relies on none before.
static int give_up_file(struct journal *journal, struct failure *failure)
{
    failure_describe(failure, "cannot write the journal beside the store: %m");
    journal_files_close(&journal->files);
    journal->synced_from = POSITION_IN(journal->files.newest + 1, 0);
    return -1;
}

int journal_check_file(struct journal *journal, struct failure *failure)
{
    if (!journal_files_are_disturbed(&journal->files))
        return 0;
    give_up_file(journal, failure);
    return FAIL(
        failure,
        "the journal beside the store was moved, cut or made unreadable; a new file is begun");
}

// Sets the entry's depth and report. Returns -1 when memory runs out.
static int compress(struct journal *journal, struct arena *arena, const struct head *head,
                    const Report *report, JournalEntry *entry)
{
    struct reading earlier = {journal, .decompressor = journal->decompressor};
    struct buffer encoded = {0};
    ProtobufCBinaryData before = {0};

    if (head && !head->stored_ms && head->entry.depth + 1 < DEPTHS &&
        head->entry.position >= journal->synced_from)
        read_reports(&earlier, &head->entry, head->entry.revision - 1);
    if (earlier.reports.size > 0) {
        before = *(const ProtobufCBinaryData *)earlier.reports.bytes;
        entry->depth = head->entry.depth + 1;
    }
    if (buffer_append_message(&encoded, &report->base) == 0 &&
        (entry->report.data = arena_array(arena, ZSTD_compressBound(encoded.size), 1))) {
        entry->report.len = ZSTD_compress_usingDict(
            journal->compressor, entry->report.data, ZSTD_compressBound(encoded.size),
            encoded.bytes, encoded.size, before.data, before.len, COMPRESSION_LEVEL);
        entry->has_report = !ZSTD_isError(entry->report.len);
    }
    reading_free(&earlier);
    buffer_free(&encoded);
    return entry->has_report ? 0 : -1;
}

int journal_add(struct journal *journal, const Report *report, int64_t now_ms,
                struct failure *failure)
{
    JournalEntry entry = entry_of(ledger_id_of(report));
    const struct head *head = find(journal, &entry);
    bool waits = head && !head->stored_ms;
    struct arena arena = {0};

    if ((journal->files.fd < 0 || journal->files.size >= journal->full_size) &&
        begin_file(journal) < 0)
        return give_up_file(journal, failure);
    entry.revision = report->revision;
    entry.position = POSITION_IN(journal->files.newest, journal->files.size);
    entry.previous = head ? head->entry.position : 0;
    entry.first = waits ? head->entry.first : entry.position;
    entry.first_ms = waits ? head->entry.first_ms : now_ms;
    bool is_added = compress(journal, &arena, head, report, &entry) == 0 &&
                    journal_files_append(&journal->files, &entry) == 0 &&
                    remember(journal, &entry) == 0;
    int status = is_added ? 0 : give_up_file(journal, failure);
    arena_free(&arena);
    return status;
}

int journal_sync(struct journal *journal, struct failure *failure)
{
    return fdatasync(journal->files.fd) < 0 ? give_up_file(journal, failure) : 0;
}

const JournalEntry *journal_next(const struct journal *journal, const JournalEntry *before)
{
    const struct head *next =
        before ? TAILQ_NEXT((const struct head *)before, link) : TAILQ_FIRST(&journal->waiting);
    return next ? &next->entry : NULL;
}

void journal_note_stored(struct journal *journal, struct ledger_id id, int64_t now_ms)
{
    const JournalEntry key = entry_of(id);
    struct head *head = find(journal, &key);

    if (!head)
        return;
    unlist(journal, head);
    head->stored_ms = now_ms;
    TAILQ_INSERT_TAIL(&journal->stored, head, link);
}

void journal_forget(struct journal *journal, int64_t now_ms, int64_t linger_ms)
{
    for (struct head *head = TAILQ_FIRST(&journal->stored), *next;
         head && llabs(now_ms - head->stored_ms) >= linger_ms; head = next) {
        next = TAILQ_NEXT(head, link);
        TAILQ_REMOVE(&journal->stored, head, link);
        pthread_mutex_lock(&journal->mutex);
        tdelete(head, &journal->tree, compare_entries);
        pthread_mutex_unlock(&journal->mutex);
        free(head);
    }
    if (journal->tree || !journal->has_files)
        return;
    journal_files_delete_all(&journal->files);
    journal->has_files = false;
}
