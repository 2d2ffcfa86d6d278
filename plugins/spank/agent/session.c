// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/session.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "common/util/clock.h"
#include "common/util/supervisor.h"
#include "plugins/spank/agent/launch.h"
#include "plugins/spank/agent/ledger_copy.h"
#include "plugins/spank/agent/node_settings.h"
#include "plugins/spank/agent/outbox.h"

#define FIRST_MESSAGE_MS (10 * SECOND_MS)
#define FLUSH_MS (15 * SECOND_MS)

// A dying process lets go of its files one after the other.
#define DEATH_MS SECOND_MS

union first_message {
    uint32_t request;
    struct step_facts facts;
    char bytes[KIB + TEXTS_MAX_BYTES];
};

// Returns false once the agent is stopping, unless a message is already there.
static bool await_message(int fd, int wait_ms)
{
    struct pollfd events[] = {{fd, POLLIN, 0}, {LIFELINE, POLLIN, 0}};
    return poll(events, LENGTH(events), wait_ms) > 0 && events[0].revents;
}

static bool is_connected(void *session)
{
    return poll(&(struct pollfd){((struct session *)session)->fd, POLLRDHUP, 0}, 1, 0) == 0;
}

static void reply(int fd, void *answer, size_t size, const struct attached *files)
{
    local_send(fd, &(struct iovec){answer, size}, 1, files);
}

static struct scan_result scan(struct session *session, enum occasion occasion,
                               enum scan_depth depth)
{
    struct scanner *scanner = &session->scanner;

    if (depth == SCAN_IF_NEW &&
        !processes_have_new(&scanner->members, &scanner->kept, &scanner->tallied))
        return (struct scan_result){.is_left_out = true};
    struct scan_result result = scanner_scan(scanner, occasion, depth, is_connected, session);

    if (occasion != AT_START)
        session_note_missing(session);
    if (session->file.ledger->is_secondary && ledger_take(&session->file)) {
        ledger_share_cgroups(session->file.ledger, &session->job);
        ledger_file_unlock(&session->file);
    }
    return result;
}

static bool join(struct session *session)
{
    struct agent_answer answer = {0};
    struct attached files = {.count = 0};
    int *places[ATTACHED_FDS_MAX];

    answer.result = session_join(session, &answer);
    if (answer.result == JOIN_DONE) {
        answer.scan = scan(session, AT_START, SCAN_ALL);
        for (size_t count = answer_files(&answer, places); files.count < count; files.count++)
            files.fds[files.count] = *places[files.count];
    }
    reply(session->fd, &answer, sizeof answer, &files);
    if (answer.result != JOIN_DONE)
        return false;
    close(answer.ledger_fd);
    if (answer.freezer_fd >= 0)
        close(answer.freezer_fd);
    if (session->has_hastened_delivery)
        outbox_wake();
    return true;
}

static bool rejoin(struct session *session, struct attached *files)
{
    if (files->count == 0)
        return false;
    int ledger_fd = files->fds[--files->count];
    enum join_result result = session_rejoin(session, ledger_fd);
    // It is the step's own open file, whose locks must end with the step.
    close(ledger_fd);
    return result == JOIN_DONE;
}

static void answer_requests(struct session *session)
{
    struct step_request request = {0};
    struct iovec body = {&request, sizeof request};

    while (await_message(session->fd, -1) && local_receive(session->fd, &body, 1, 0, NULL) > 0) {
        struct agent_answer answer = {0};
        if (session->launch_socket >= 0 && !session->has_launch)
            session->has_launch = launch_note(session->launch_socket, &session->step,
                                              session->settings.summary, &session->file);
        callable_note_reading(&session->callable);
        if (request.request == AGENT_SCAN)
            answer.scan = scan(session, request.occasion, request.depth);
        else if (request.request == AGENT_DELIVER)
            session_deliver(session);
        else if (request.request == AGENT_FINISH && session->launch_socket >= 0 &&
                 is_connected(session))
            session_finish(session);
        reply(session->fd, &answer, sizeof answer, NULL);
    }
}

// A step that is alive has only given up on this connection.
static void end_if_lost(struct session *session)
{
    const struct ledger_file *file = &session->file;
    uint32_t id = session->step.facts.step_id;
    int64_t deadline = monotonic_ms() + DEATH_MS;

    while (ledger_file_has_step(file->fd, id))
        if (!pause_before(deadline, 10))
            return;
    if (!ledger_take(file))
        return;
    struct ledger_step *listed = ledger_find_step(file->ledger, id);
    bool is_lost = listed && !listed->ended;
    if (is_lost)
        scanner_count_other_step(&session->scanner, listed);
    ledger_end_lost_steps(file);
    ledger_file_unlock(file);
    if (is_lost) {
        gpu_watcher_end(&session->scanner.gpus);
        outbox_wake();
    }
}

static void serve_step(struct session *session, const union first_message *message, size_t size,
                       struct attached *files)
{
    struct step_info *step = &session->step;
    size_t head = MIN(message->facts.size, size);

    memcpy(&step->facts, &message->facts, MIN(head, sizeof step->facts));
    step->texts = message->bytes + head;
    step->texts_size = size - head;
    step_info_read(step);
    node_settings_for_step(&session->settings, step);
    session->job = (struct job_files){RUN_DIR, step->node, step->facts.job_id};
    session->launch_socket =
        step->facts.step_id == STEP_BATCH && files->count > 0 ? files->fds[0] : -1;
    session->file.fd = -1;

    // Ahead of the answer, on which the tasks start.
    session->callable = (struct callable){session->fd, step->facts.job_id, .uid = step->facts.uid};
    callable_add(&session->callable);
    // A step that has stopped waiting would only be listed as lost.
    if (message->request == AGENT_JOIN ? !is_connected(session) || !join(session)
                                       : !rejoin(session, files)) {
        callable_remove(&session->callable);
        return;
    }
    cgroup_close_files(&session->job_cgroup);
    cgroup_close_files(&session->step_cgroup);
    answer_requests(session);
    callable_remove(&session->callable);
    if (!is_connected(session))
        end_if_lost(session);
    session_leave(session);
}

void session_serve(int fd)
{
    struct session *session = calloc(1, sizeof *session);
    union first_message *message = calloc(1, sizeof *message);
    struct attached files = {.count = 0};
    struct failure failure = {""};
    struct ucred peer;
    ssize_t size = -1;

    if (session && message &&
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
        (peer.uid == 0 || peer.uid == geteuid()) && await_message(fd, FIRST_MESSAGE_MS))
        size = local_receive(fd, &(struct iovec){message, sizeof *message - 1}, 1, 0, &files);
    switch (size > 0 ? message->request : 0) {
    case AGENT_JOIN:
    case AGENT_REJOIN:
        session->fd = fd;
        session->stepd = peer.pid;
        serve_step(session, message, (size_t)size, &files);
        break;
    case AGENT_CLOSED:
        outbox_wake();
        break;
    case AGENT_FLUSH:
        outbox_flush(monotonic_ms() + FLUSH_MS, &failure);
        reply(fd, &failure, sizeof failure, NULL);
        break;
    case AGENT_PING:
        reply(fd, &failure, sizeof failure, NULL);
        break;
    default:
        break;
    }
    attached_close(&files);
    close(fd);
    free(message);
    free(session);
}
