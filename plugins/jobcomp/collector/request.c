// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "common/analysis/summary/runs.h"
#include "common/store/running.h"
#include "common/store/spare.h"
#include "common/util/buffer.h"
#include "common/util/clock.h"
#include "common/wire/frame.h"
#include "plugins/jobcomp/collector/collector.h"

// An answer holds a snapshot of the store, which keeps its log from being folded in.
#define ANSWER_MS (5 * MINUTE_MS)
#define FRAME_MS (10 * SECOND_MS)

// What there is of an answer goes out once it is this large or this old.
#define FLUSH_BYTES (128 * KIB)
#define FLUSH_MS (SECOND_MS / 2)

#define LOWEST_PRIORITY 19

struct answer {
    struct link *link;
    uid_t client_uid;
    Frame frame;
    struct buffer unsent;
    int64_t deadline, flush_due_ms;
    bool lowers_priority; // once it turns out to be long, so that the writer gets the CPU
};

static int flush(struct answer *answer, bool last, struct failure *failure)
{
    const struct buffer *unsent = &answer->unsent;
    Frame *frame = &answer->frame;
    size_t sent = 0;
    int status;

    do {
        size_t size = MIN(unsent->size - sent, FRAME_BODY_MAX_BYTES);
        frame->body = (ProtobufCBinaryData){size, size > 0 ? unsent->bytes + sent : NULL};
        sent += size;
        SET_FIELD(frame, is_partial, sent < unsent->size);
        frame->last = last && !frame->is_partial;
        frame->sent_ms = wall_ms();
        answer->link->channel.deadline = monotonic_ms() + FRAME_MS;
        status = frame_send(answer->link, answer->client_uid, frame, failure);
        frame->index++;
    } while (status == 0 && frame->is_partial);
    answer->unsent.size = 0;
    answer->flush_due_ms = monotonic_ms() + FLUSH_MS;
    return status;
}

static int send_piece(void *context, const Reply *piece, struct failure *failure)
{
    struct answer *answer = context;

    if (buffer_append_message(&answer->unsent, &piece->base) < 0)
        return FAIL(failure, "out of memory");
    int64_t now_ms = monotonic_ms();
    if (now_ms > answer->deadline)
        return FAIL(failure, "the answer takes over 5 minutes; ask for a shorter period");
    if (answer->unsent.size < FLUSH_BYTES && now_ms < answer->flush_due_ms)
        return 0;
    // On Linux this is the thread's own priority, and the thread ends with the answer.
    if (answer->lowers_priority)
        setpriority(PRIO_PROCESS, (id_t)syscall(SYS_gettid), LOWEST_PRIORITY);
    answer->lowers_priority = false;
    return flush(answer, false, failure);
}

static bool is_slurmd_user(const struct collector *collector, uid_t uid)
{
    return uid == 0 || uid == collector->site.slurmd_uid;
}

static int deliver(const struct collector *collector, uid_t sender, struct delivery delivery,
                   struct failure *failure)
{
    const Request *request = delivery.request;

    if (request->n_records > 0 && !is_slurm_user(sender))
        return FAIL(failure, "job records count only from SlurmUser, not from uid %u", sender);
    if (request->n_reports > 0 && !is_slurmd_user(collector, sender))
        return FAIL(failure, "readings count only from SlurmdUser, not from uid %u", sender);
    return request->n_records + request->n_reports > 0 ? writer_deliver(delivery, failure) : 0;
}

static int send_answer(const struct collector *collector, const Query *query, struct viewer viewer,
                       struct answer *answer, struct failure *failure)
{
    Reply opening = REPLY__INIT;

    struct store *store = store_borrow(collector->settings.store, failure);
    if (store)
        store_attach(store, writer_running(), failure);
    SET_FIELD(&opening, now_ms, wall_ms());
    SET_FIELD(&opening, knows_conditions, true);
    SET_FIELD(&opening, sight,
              viewer.sees_all            ? SIGHT__ALL_JOBS
              : viewer.account_count > 0 ? SIGHT__SOME_ACCOUNTS
                                         : SIGHT__OWN_JOBS);
    int status = store ? send_piece(answer, &opening, failure) : -1;
    if (status == 0)
        status = store_answer(store, query, viewer, send_piece, answer, failure);
    if (store)
        store_mark_if_damaged(store);
    store_give_back(store);
    return status;
}

static int answer_query(const struct collector *collector, const Query *query, struct arena *arena,
                        struct answer *answer, struct failure *failure)
{
    // A node's query for the block of an ending job needs no slot.
    if (query->filter->n_jobs == 1 && query->filter->jobs[0]->has_report_id &&
        is_slurmd_user(collector, answer->client_uid)) {
        inbox_catch_up();
        return send_answer(collector, query, (struct viewer){.sees_all = true}, answer, failure);
    }
    if (query_slot_take(answer->client_uid, answer->link->channel.fd, failure) < 0)
        return -1;

    struct viewer viewer = viewer_of(&collector->settings, answer->client_uid, arena);
    answer->lowers_priority = true;
    writer_hurry(true);
    inbox_catch_up();
    writer_hurry(false);
    int status = send_answer(collector, query, viewer, answer, failure);
    query_slot_release(answer->link->channel.fd);
    return status;
}

static int handle_request(const struct collector *collector, const Frame *frame,
                          struct arena *arena, struct answer *answer, Reply *last_piece,
                          struct failure *failure)
{
    struct delivery delivery = {
        .clock_error_ms = wall_ms() - MIN(MAX(frame->sent_ms, 0), INT64_MAX / 4),
        .request = arena_unpack(arena, &request__descriptor, frame->body.data, frame->body.len),
    };

    if (frame->cluster && strcasecmp(frame->cluster, collector->site.cluster) != 0)
        return FAIL(failure,
                    "this is the collector of cluster %s, not of %.60s; 'collectors:' in the "
                    "settings names one for each",
                    collector->site.cluster, frame->cluster);
    if (!delivery.request)
        return FAIL(failure, "the request cannot be decoded");
    // A delayed request looks like one from a slow clock. So the sender must try again, and the
    // error counts as its clock's only if it is the same both times.
    if (delivery.request->n_reports > 0 && llabs(delivery.clock_error_ms) >= CLOCK_SLACK_MS &&
        !(frame->has_clock_error_ms &&
          fabs((double)frame->clock_error_ms - (double)delivery.clock_error_ms) <
              (double)CLOCK_SLACK_MS)) {
        SET_FIELD(last_piece, clock_error_ms, delivery.clock_error_ms);
        return FAIL(failure, "it was held up, or its sender's clock is off by %lld s",
                    (long long)(-delivery.clock_error_ms / SECOND_MS));
    }
    if (deliver(collector, answer->client_uid, delivery, failure) < 0)
        return -1;
    if (delivery.request->n_reports > 0)
        SET_FIELD(last_piece, delivery_ms, writer_delivery_ms());
    const Query *query = delivery.request->query;
    return query ? answer_query(collector, query, arena, answer, failure) : 0;
}

void request_serve(const struct collector *collector, struct link *link,
                   const struct buffer *packet)
{
    struct answer answer = {
        .link = link,
        .frame = FRAME__INIT,
        .deadline = monotonic_ms() + ANSWER_MS,
        .flush_due_ms = monotonic_ms() + FLUSH_MS,
    };
    struct arena arena = {0};
    struct failure failure, ignored;
    Reply last_piece = REPLY__INIT;
    int status;

    link->channel.deadline = monotonic_ms() + FRAME_MS;
    const Frame *frame = frame_decode(link, &arena, packet, &answer.client_uid, &failure);
    if (frame) {
        answer.frame.exchange = frame->exchange;
        if (handle_request(collector, frame, &arena, &answer, &last_piece, &failure) < 0) {
            log_message("a request of uid %u failed: %s", answer.client_uid, failure.text);
            last_piece.error = failure.text;
        }
        status = buffer_append_message(&answer.unsent, &last_piece.base);
    } else {
        log_message("refused a request: %s", failure.text);
        answer.client_uid = ANY_READER;
        status = buffer_append(&answer.unsent, failure.text, strlen(failure.text));
    }
    if (status == 0)
        flush(&answer, true, &ignored);
    buffer_free(&answer.unsent);
    arena_free(&arena);
}
