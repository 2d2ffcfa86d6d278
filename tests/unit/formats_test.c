// SPDX-License-Identifier: GPL-2.0-or-later
// Releases mix during an upgrade, so what a later one adds to a message must do no harm.
#include "tests/unit/random_job.h"

#include <unistd.h>

#include "common/store/sql.h"
#include "common/util/buffer.h"
#include "common/util/clock.h"
#include "common/wire/buckets.h"
#include "common/wire/spool_reader.h"
#include "tests/unit/store_files.h"

#define SEED 3
#define NOW_MS at_ms(2000)

typedef void change_fn(ProtobufCMessage *message);

// NOLINTNEXTLINE(misc-no-recursion): no message holds one of its own kind
static void change_all(ProtobufCMessage *message, change_fn *change)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;

    for (const ProtobufCFieldDescriptor *field = type->fields;
         field < type->fields + type->n_fields; field++) {
        if (field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        ProtobufCMessage **inner = (void *)((char *)message + field->offset);
        size_t count = *inner != NULL;
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            count = *(size_t *)((char *)message + field->quantifier_offset);
            inner = (void *)*inner;
        }
        for (size_t i = 0; inner && i < count; i++)
            change_all(inner[i], change);
    }
    change(message);
}

static int take(void *store, const struct buffer *requests, struct failure *failure)
{
    const Request *request =
        arena_unpack(&scratch, &request__descriptor, requests->bytes, requests->size);

    assert_non_null(request);
    return store_add(store, &(struct delivery){request, 0}, 1, NOW_MS, failure) == 0 ? 0 : -1;
}

// The clock has been set since the file was written, so the spool decodes and encodes it again.
static void write_spool_file(Request *request)
{
    struct buffer encoded = {0};

    SET_FIELD(request, boot_id, boot_id());
    SET_FIELD(request, boot_time_ms, boot_time_ms() - 1500);
    assert_int_equal(buffer_append_message(&encoded, &request->base), 0);
    write_file("disk/0000000000000001" SPOOL_READY, "");
    FILE *file = fopen("disk/0000000000000001" SPOOL_READY, "we");
    assert_int_equal(fwrite(encoded.bytes, encoded.size, 1, file), 1);
    fclose(file);
    buffer_free(&encoded);
}

// A job's messages, each changed, go through the spool into a store.
static struct store *store_changed(change_fn *change)
{
    const struct spool spool = {{"disk", "memory"}, .owner = geteuid()};
    const struct random_job *job = make_random_job(SEED, false);
    Request *request = request_of_job(job);
    struct store *store = open_store_in_memory();
    struct failure failure;

    if (change)
        change_all(&request->base, change);
    write_spool_file(request);
    if (spool_drain(&spool, take, store, INT64_MAX, &failure) < 0)
        fail_msg("%s", failure.text);
    assert_near((double)sql_number(store, "SELECT 1e3 * sum(cpu_seconds) FROM jobs WHERE complete"),
                1e3 * job->cpu_seconds, 2);
    return store;
}

static void assert_harmless(change_fn *change)
{
    struct store *plain = store_changed(NULL), *changed = store_changed(change);
    const char *rows = store_rows(plain, true);

    for (enum subject subject = SUBJECT_NODE; subject < SUBJECT_COUNT; subject++)
        assert_contains(rows, arena_printf(&scratch, "\n%s ", subjects[subject].table));
    assert_string_equal(store_rows(changed, true), rows);
    assert_string_equal(store_blocks(changed, NOW_MS), store_blocks(plain, NOW_MS));
    store_close(plain);
    store_close(changed);
}

static void add_fields(ProtobufCMessage *message)
{
    static uint8_t number[] = {0xff, 0x7f}, fixed[8] = {1}, text[] = "\5later";
    static ProtobufCMessageUnknownField fields[] = {
        {900, PROTOBUF_C_WIRE_TYPE_VARINT, sizeof number, number},
        {901, PROTOBUF_C_WIRE_TYPE_64BIT, 8, fixed},
        {902, PROTOBUF_C_WIRE_TYPE_32BIT, 4, fixed},
        {903, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED, sizeof text - 1, text},
    };

    message->unknown_fields = fields;
    message->n_unknown_fields = LENGTH(fields);
}

TEST(unknown_fields_in_every_message_change_nothing)
{
    assert_harmless(add_fields);
}

// A later release can then still make use of them.
TEST(unknown_fields_are_kept_in_the_store)
{
    struct store *store = store_changed(add_fields);
    Filter filter = FILTER__INIT;
    Query query = QUERY__INIT;

    query.filter = &filter;
    const Run *run = store_reply(store, &query, (struct viewer){.uid = OWNER})->runs[0];
    assert_int_equal(run->records[0]->request->base.n_unknown_fields, 4);
    assert_int_equal(run->reports[0]->base.n_unknown_fields, 4);
    store_close(store);
}

// Puts two more numbers after each row of them.
static void widen(uint64_t **numbers, size_t *count, size_t rows)
{
    size_t columns = rows > 0 ? *count / rows : 0, used = 0;
    uint64_t *wider = arena_array(&scratch, *count + 2 * rows, sizeof *wider);

    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns + 2; column++)
            wider[used++] = column < columns ? (*numbers)[row * columns + column] : UINT64_MAX;
    *numbers = wider;
    *count = used;
}

static void add_metrics(ProtobufCMessage *message)
{
    if (message->descriptor == &values__descriptor) {
        Values *values = (Values *)message;
        values->known |= METRIC_BIT(METRIC_COUNT) | METRIC_BIT(63);
        widen(&values->values, &values->n_values, 1);
    } else if (message->descriptor == &series__descriptor) {
        Series *series = (Series *)message;
        widen(&series->cells, &series->n_cells, buckets_count(series));
        series->columns += 2;
    } else if (message->descriptor == &gpu__descriptor) {
        widen(&((Gpu *)message)->totals, &((Gpu *)message)->n_totals, 1);
    }
}

TEST(unknown_metrics_and_columns_change_nothing)
{
    assert_harmless(add_metrics);
}

static void add_enum_values(ProtobufCMessage *message)
{
    if (message->descriptor == &job_request__descriptor) {
        SET_FIELD((JobRequest *)message, memory_unit, (MemoryUnit)77);
        SET_FIELD((JobRequest *)message, gpu_option, (GpuOption)77);
    } else if (message->descriptor == &record__descriptor) {
        SiteLimits *limits = ((Record *)message)->limits =
            arena_message(&scratch, &site_limits__descriptor);
        SET_FIELD(limits, default_memory_unit, (MemoryUnit)77);
    }
}

TEST(unknown_enum_values_change_no_figure)
{
    Record *record = make_record("n1", 1, 100, 0, 10);

    assert_harmless(add_enum_values);

    // Advice looks these up in tables.
    record->request = make_request("--mem=100");
    change_all(&record->base, add_enum_values);
    const struct job_request request = SUMMARY_OF(record)->request;
    assert_between(request.memory_unit, MEMORY_UNIT__PER_NODE, MEMORY_UNIT__PER_GPU);
    assert_true(request.fixed & FIXED_GPUS);
}

// The samples came from the test cluster, and are never made anew: a new format adds a folder.
TEST(the_store_and_the_spool_files_of_format_2_open_whole)
{
    const struct spool spool = {{"disk", "memory"}, .owner = geteuid()};
    struct failure failure;
    Filter filter = FILTER__INIT;
    Query query = QUERY__INIT;
    size_t samples = 0, steps = 0;
    double cpu_seconds = 0, peak_bytes = 0;

    copy_file(SAMPLES "2/jobeff.db", "db");
    copy_file(SAMPLES "2/node.request", "disk/0000000000000001" SPOOL_READY);
    copy_file(SAMPLES "2/controller.request", "disk/0000000000000002" SPOOL_READY);
    struct store *store = store_open("db", STORE_WRITE, &failure);
    assert_non_null(store);
    assert_int_equal(sql_number(store, "SELECT count(*) FROM samples"), 73);
    assert_int_equal(spool_drain(&spool, take, store, INT64_MAX, &failure), 0);

    query.filter = &filter;
    query.has_series = query.series = query.has_details = query.details = true;
    const Reply *reply = store_reply(store, &query, (struct viewer){.sees_all = true});
    for (size_t i = 0; i < reply->n_series; i++)
        samples += reply->series[i]->n_samples;
    for (size_t i = 0; i < reply->n_runs; i++) {
        const struct summary *summary = summarize(&scratch, reply->runs[i], NOW_MS);
        assert_true(summary->complete);
        cpu_seconds += values_shown(&summary->totals, METRIC_CPU);
        peak_bytes += values_shown(&summary->totals, METRIC_MEMORY_PEAK);
        for (size_t j = 0; j < reply->runs[i]->n_reports; j++)
            steps += reply->runs[i]->reports[j]->n_steps;
    }
    assert_int_equal(reply->n_runs, 11 + 1);
    assert_int_equal(steps, 13 + 1);
    assert_true(samples > 73);
    assert_near(cpu_seconds, 165.277829 + 2.046215, 1e-6);
    assert_near(peak_bytes, 1655238544.0 + 33405576, 0);
    assert_contains(store_blocks(store, NOW_MS), "any --cpus-per-task  ->  --cpus-per-task=2\n");
    store_close(store);
}

RUN_TESTS(CASE(unknown_fields_in_every_message_change_nothing),
          CASE(unknown_fields_are_kept_in_the_store),
          CASE(unknown_metrics_and_columns_change_nothing),
          CASE(unknown_enum_values_change_no_figure),
          CASE(the_store_and_the_spool_files_of_format_2_open_whole))
