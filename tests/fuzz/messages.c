// SPDX-License-Identifier: GPL-2.0-or-later
// Bytes as a Request: into the store, out of it again, and on to the text of a summary.
#include "tests/fuzz/fuzz.h"

#include "common/store/sql.h"
#include "common/util/buffer.h"
#include "common/util/node_list.h"
#include "common/wire/validate.h"
#include "tests/unit/random_job.h"
#include "tests/unit/scene.h"

#define NOW_MS at_ms(4000)

// Longer lists are only slow, and have a target of their own.
#define NODES_MAX 64

static bool has_few_nodes(const Record *record)
{
    struct node_list list = {0};

    return !record || !record->node_list ||
           (node_list_expand(&scratch, record->node_list, &list) == 0 && list.count <= NODES_MAX);
}

static bool is_quick(const Request *request)
{
    bool quick = true;

    for (size_t i = 0; quick && i < request->n_records; i++)
        quick = has_few_nodes(request->records[i]);
    for (size_t i = 0; quick && i < request->n_reports; i++)
        quick = has_few_nodes(request->reports[i]->environment_record);
    return quick;
}

static struct store *empty_store(void)
{
    static struct store *store;

    if (!store)
        store = open_store_in_memory();
    sql_script(store, "DELETE FROM records; DELETE FROM reports; DELETE FROM rejected;"
                      "DELETE FROM samples_data");
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        sql_script(store, arena_printf(&scratch, "DELETE FROM %s%s", subjects[subject].table,
                                       subject >= SUBJECT_STEP ? "_data" : ""));
    return store;
}

// Whatever a message holds, it is stored or set aside: a failure would hold up its sender's spool.
static void add(struct store *store, const Request *request)
{
    struct failure failure = {0};
    int status = store_add(store, &(struct delivery){request, 0}, 1, NOW_MS, &failure);

    if (status < 0)
        fail_msg("%s", failure.text);
    assert_false(request_is_valid(request) && strstr(failure.text, "out of bounds"));
}

static void assert_owned(const Run *run, uint32_t uid)
{
    for (size_t i = 0; i < run->n_records; i++)
        assert_int_equal(run->records[i]->uid, uid);
    for (size_t i = 0; i < run->n_reports; i++)
        assert_int_equal(run->reports[i]->uid, uid);
}

// Rows and totals do not say whose they are. So someone who has no runs asks too, and must get
// what an empty store tells.
static void ask(struct store *store, const Query *query)
{
    static struct store *nothing;
    struct viewer stranger = {
        .uid = (uint32_t)sql_number(store, "SELECT min(uid + 1) FROM jobs WHERE uid < 4294967295"
                                           " AND uid + 1 NOT IN (SELECT uid FROM jobs)")};
    const Reply *reply = store_reply(store, query, (struct viewer){.uid = OWNER});

    for (size_t i = 0; i < reply->n_runs; i++)
        assert_owned(reply->runs[i], OWNER);
    if (!nothing)
        nothing = open_store_in_memory();
    assert_int_equal(reply__get_packed_size(store_reply(store, query, stranger)),
                     reply__get_packed_size(store_reply(nothing, query, stranger)));
}

void fuzz_messages(const char *text, size_t size)
{
    const Request *request = arena_unpack(&scratch, &request__descriptor, text, size);
    Record *others = make_record("n1", 1, 100, 0, 10);
    struct failure failure;

    if (!request || !is_quick(request))
        return;
    struct store *store = empty_store();
    others->uid = OWNER + 1;
    add(store, request_of(RUN_OF(others)));
    add(store, request);
    if (request->query)
        ask(store, request->query);
    for (const char *block = store_blocks(store, NOW_MS); *block; block++)
        assert_true(*block == '\n' || (*block >= ' ' && *block <= '~'));
    if (store_tidy(store, NOW_MS + 2 * DAY_MS, DAY_MS, 0, &failure) < 0)
        fail_msg("%s", failure.text);
}

// It matches the other user's run too.
static void narrow(Filter *filter)
{
    static JobId job = JOB_ID__INIT, *jobs[] = {&job};
    static uint32_t uids[] = {OWNER, OWNER + 1};
    static char *nodes[] = {"n1"}, *states[] = {"COMPLETED"};

    job.id = JOB_ID;
    filter->jobs = jobs;
    filter->uids = uids;
    filter->nodes = nodes;
    filter->states = states;
    filter->n_jobs = filter->n_nodes = filter->n_states = 1;
    filter->n_uids = LENGTH(uids);
    SET_FIELD(filter, since, T0);
    SET_FIELD(filter, until, T0 + 9000);
}

// By day, or else by node with its alarms.
static void ask_as_staff(Query *query, bool is_by_day)
{
    static char *patterns[] = {"idle*"}, *of_nodes[] = {"node", "alarm"},
                *of_days[] = {"module", "runs"};
    static Condition advised = CONDITION__INIT, *conditions[] = {&advised};
    static Period day = PERIOD__INIT, *periods[] = {&day};

    advised.field = "notes";
    advised.comparison = COMPARISON__UNEQUAL;
    advised.patterns = patterns;
    query->filter->conditions = conditions;
    query->filter->n_conditions = advised.n_patterns = 1;
    day.label = "day";
    day.since = T0 + 5;
    day.until = T0 + 86400;
    query->periods = periods;
    query->n_periods = is_by_day;
    query->totals_by = is_by_day ? "module,day" : "node";
    query->fields = is_by_day ? of_days : of_nodes;
}

static Query *make_query(size_t kind)
{
    static char *fields[][2] = {{NULL}, {"job", "uid"}, {"user", "core_hours"}};
    Query *query = arena_message(&scratch, &query__descriptor);

    query->filter = arena_message(&scratch, &filter__descriptor);
    if (kind % 2)
        narrow(query->filter);
    query->fields = fields[kind % 3];
    query->n_fields = query->fields[0] ? 2 : 0;
    query->totals_by = kind % 3 == 2 ? "user" : NULL;
    if (query->totals_by && kind > 2)
        ask_as_staff(query, kind % 2);
    SET_FIELD(query, grand_total, true);
    SET_FIELD(query, series, true);
    SET_FIELD(query, details, true);
    return query;
}

void messages_write_seeds(const char *folder)
{
    Run *with_gpu = SCENE(.options = "--mem-per-gpu=1000 --cpus-per-gpu=4", .cpus = 4);
    Request *requests[9] = {
        request_of(with_gpu),
        request_of(SCENE(.options = "-c8 --mem=9000", .cpus = 8, .memory_mib = 9000)),
        request_of(SCENE(.options = "-n8 --mem-per-cpu=500", .nodes = "n[1-2]", .cpus = 4,
                         .srun_tasks = 4, .busy = "0 4 1", .memory = "10 500 999")),
        request_of(SCENE(.options = "--exclusive --mem=0", .cpus = 64, .threads_per_core = 2)),
        request_of(SCENE(.state = "TIMEOUT", .limit = 3600)),
        request_of(SCENE(.state = "OUT_OF_MEMORY", .memory = "1 1000")),
    };
    size_t count = 6;

    add_gpu(with_gpu->reports[0], 0.05, 100);
    set_total(requests[5]->reports[0], METRIC_OOM_KILLS, 1);
    for (uint64_t seed = 0; count < LENGTH(requests); seed++) {
        const struct random_job *job = make_random_job(seed, seed % 2);
        requests[count] = request_of_job(job);
        count += request__get_packed_size(requests[count]) < 3 * KIB && job->count > 4;
    }
    for (size_t i = 0; i < count; i++) {
        struct buffer encoded = {0};
        requests[i]->query = make_query(i);
        assert_int_equal(buffer_append_message(&encoded, &requests[i]->base), 0);
        write_bytes(arena_printf(&scratch, "%s/seed-%zu", folder, i), encoded.bytes, encoded.size);
        buffer_free(&encoded);
    }
}

static size_t size_of(const ProtobufCFieldDescriptor *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_INT32:
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_BOOL:
    case PROTOBUF_C_TYPE_ENUM:
        return sizeof(uint32_t);
    default:
        return sizeof(uint64_t);
    }
}

// Near what it was, near a power of two, or the negative of that.
static void change_number(void *place, size_t size)
{
    uint64_t number = 0;
    uint32_t how = random_between(0, 3);

    memcpy(&number, place, size);
    if (how > 0)
        number = how == 1 ? 0 : UINT64_C(1) << random_between(0, 8 * (uint32_t)size - 1);
    number += (uint64_t)random_between(0, 4) - 2;
    number = how == 3 ? -number : number;
    memcpy(place, &number, size);
}

static void change_text(char **place)
{
    enum { MOST = 80 };
    char *text = arena_array(&scratch, MOST + 1, 1);

    snprintf(text, MOST, "%s", *place ? *place : "");
    text[LLVMFuzzerMutate((uint8_t *)text, strlen(text), MOST)] = '\0';
    *place = text;
}

// Returns one element of a list. Now and then the list first gains a copy of it, or loses its last.
static void *element_of(char **list, size_t *count, size_t size)
{
    size_t index = *count ? random_between(0, (uint32_t)*count - 1) : 0;
    uint32_t how = *count ? random_between(0, 15) : 0;

    if (how == 0) {
        char *longer = arena_array(&scratch, *count + 1, size);
        if (*count > 0)
            memcpy(mempcpy(longer, *list, *count * size), *list + index * size, size);
        *list = longer;
        ++*count;
    }
    *count -= how == 1;
    return *list + index * size;
}

// Gives a new message the parts without which it cannot be encoded.
// NOLINTNEXTLINE(misc-no-recursion): no message holds one of its own kind
static void *new_message(const ProtobufCMessageDescriptor *type)
{
    char *message = arena_message(&scratch, type);

    for (const ProtobufCFieldDescriptor *field = type->fields;
         field < type->fields + type->n_fields; field++)
        if (field->label == PROTOBUF_C_LABEL_REQUIRED && field->type == PROTOBUF_C_TYPE_MESSAGE)
            *(void **)(message + field->offset) = new_message(field->descriptor);
    return message;
}

// Returns the message within that is to be changed instead, or NULL.
static ProtobufCMessage *change_field(ProtobufCMessage *message, uint32_t index)
{
    const ProtobufCFieldDescriptor *field = &message->descriptor->fields[index];
    void *place = (char *)message + field->offset;
    void *quantifier = (char *)message + field->quantifier_offset;

    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        place = element_of(place, quantifier, size_of(field));
    else if (field->quantifier_offset > 0)
        *(protobuf_c_boolean *)quantifier = random_between(0, 7) > 0;

    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        ProtobufCMessage **inner = place;
        return *inner = *inner ? *inner : new_message(field->descriptor);
    }
    if (field->type == PROTOBUF_C_TYPE_STRING)
        change_text(place);
    else
        change_number(place, size_of(field));
    return NULL;
}

size_t messages_mutate(uint8_t *bytes, size_t size, size_t most)
{
    static const uint32_t parts[] = {0, 1, 1, 1, 2}; // records, reports and the query
    Request *request = arena_unpack(&scratch, &request__descriptor, bytes, size);

    for (uint32_t left = random_between(1, 3); request && left > 0; left--) {
        ProtobufCMessage *message = change_field(&request->base, parts[random_between(0, 4)]);
        while (message)
            message = change_field(message, random_between(0, message->descriptor->n_fields - 1));
    }
    return request && request__get_packed_size(request) <= most ? request__pack(request, bytes) : 0;
}
