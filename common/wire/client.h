// SPDX-License-Identifier: GPL-2.0-or-later
// Asking the collector.
#pragma once

#include <sys/socket.h>

#include "common/config/settings.h"
#include "common/config/site.h"
#include "common/util/buffer.h"
#include "common/wire/frame.h"

// Where the collector was last reached. Zeroed at first.
struct route {
    struct address collector;
    struct sockaddr_storage address;
    socklen_t size;
};

struct client {
    const struct address *collector;
    const struct site *site;
    int64_t deadline;       // name look-ups and MUNGE may overrun it; the agent uses a timed call
    int64_t clock_error_ms; // as the collector has just measured it, or 0
    struct route *route;    // spares a look-up of the name while it works; may be NULL
};

// Takes the encoding of one Reply, of those that together are the answer.
typedef int part_sink_fn(void *context, const struct buffer *part, struct failure *failure);

// For an answer of any length. Each frame renews the deadline by `patience_ms`, unless that is 0.
int client_stream(const struct client *client, const struct buffer *request, int64_t patience_ms,
                  part_sink_fn *sink, void *context, struct failure *failure);

// Sends an encoded Request. A reply means that its records and reports are committed. Returns NULL
// if there is none, if it is not SlurmUser's, or if it is a refusal.
Reply *client_ask(const struct client *client, struct arena *arena, const struct buffer *request,
                  struct failure *failure);

// The same as a spool_take_fn, whose context is the struct client.
int client_deliver(void *client, const struct buffer *requests, struct failure *failure);
