// SPDX-License-Identifier: GPL-2.0-or-later
// Asking the collector.
#pragma once

#include "common/buffer.h"
#include "common/link/frame.h"
#include "common/settings.h"
#include "common/site.h"

struct client {
    const struct address *collector;
    const struct site *site;
    int64_t deadline; // name look-ups and MUNGE may overrun it; a plugin calls from an errand
};

// Sends an encoded Request. A reply means that its records and reports are committed. Returns NULL
// if there is none, if it is not SlurmUser's, or if it is a refusal.
Reply *client_ask(const struct client *client, struct arena *arena, const struct buffer *request,
                  struct failure *failure);
