// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/connection.h"

#include <poll.h>
#include <unistd.h>

#include "common/util/clock.h"

// An agent that keeps dying on a request is not given it for ever.
#define TRIES 3

void connection_close(struct connection *connection)
{
    if (connection->fd >= 0)
        close(connection->fd);
    connection->fd = -1;
}

static bool introduce(struct connection *connection, enum agent_request request, int64_t deadline)
{
    struct step *step = connection->step;
    struct iovec parts[] = {{&step->facts, sizeof step->facts}, {step->texts, step->texts_size}};
    struct attached files = {.count = 0};

    step->facts.request = request;
    if (step->facts.step_id == STEP_BATCH)
        files.fds[files.count++] = step->launch_sockets[0];
    if (request == AGENT_REJOIN)
        files.fds[files.count++] = connection->ledger_fd;
    connection->fd = agent_connect(deadline);
    return connection->fd >= 0 && local_send(connection->fd, parts, LENGTH(parts), &files) == 0;
}

static bool receive(struct connection *connection, struct attached *files)
{
    struct iovec body = {&connection->answer, sizeof connection->answer};

    connection->answer = (struct agent_answer){0};
    bool has_message = local_receive(connection->fd, &body, 1, 0, files) > 0;
    connection->is_called |= connection->answer.is_call;
    return has_message;
}

void connection_take_call(struct connection *connection)
{
    if (!receive(connection, NULL))
        connection_close(connection);
    connection->is_called = true;
}

static bool await_answer(struct connection *connection, struct attached *files, int64_t *deadline)
{
    struct pollfd events[] = {{connection->fd, POLLIN, 0}, {connection->doorbell, POLLIN, 0}};

    while (ms_until(*deadline) > 0) {
        if (poll(events, LENGTH(events), ms_until(*deadline)) <= 0)
            continue;
        if (events[1].revents) {
            *deadline = MIN(*deadline, monotonic_ms() + SECOND_MS);
            events[1].fd = -1;
        }
        if (events[0].revents && !receive(connection, files))
            return false;
        if (events[0].revents && !connection->answer.is_call)
            return true;
    }
    return false;
}

// Puts this process's numbers for the files into the answer.
static bool take_files(struct agent_answer *answer, struct attached *files)
{
    int *places[ATTACHED_FDS_MAX];

    if (answer->result != JOIN_DONE)
        return true;
    if (answer_files(answer, places) != files->count) {
        attached_close(files);
        return false;
    }
    for (size_t i = 0; i < files->count; i++)
        *places[i] = files->fds[i];
    return true;
}

bool connection_join(struct connection *connection, int64_t deadline)
{
    struct attached files;

    for (int tries = 0; tries < TRIES && ms_until(deadline) > 0; tries++) {
        if (introduce(connection, AGENT_JOIN, deadline) &&
            await_answer(connection, &files, &deadline))
            return take_files(&connection->answer, &files);
        connection_close(connection);
    }
    return false;
}

bool connection_ask(struct connection *connection, struct step_request request, int64_t deadline)
{
    struct iovec body = {&request, sizeof request};

    for (int tries = 0; tries < TRIES && ms_until(deadline) > 0; tries++) {
        if ((connection->fd >= 0 || introduce(connection, AGENT_REJOIN, deadline)) &&
            local_send(connection->fd, &body, 1, NULL) == 0 &&
            await_answer(connection, NULL, &deadline))
            return true;
        // Also so that a late answer cannot pass for that to the next request.
        connection_close(connection);
    }
    return false;
}
