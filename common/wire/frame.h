// SPDX-License-Identifier: GPL-2.0-or-later
// Frames on a TCP connection to the collector. Each is one packet, signed and encrypted in the way
// that slurm.conf's AuthType allows: see munge.h and cipher.h.
#pragma once

#include "common/util/arena.h"
#include "common/wire/channel.h"
#include "common/wire/cipher.h"
#include "common/wire/messages.pb-c.h"

// MUNGE before 0.5.17 cannot decode a payload of more than about 767 KiB.
#define FRAME_BODY_MAX_BYTES (640 * KIB)

// Base64 adds a third, and MUNGE a few hundred bytes.
#define FRAME_PACKET_MAX_BYTES (FRAME_BODY_MAX_BYTES / 3 * 4 + 4 * KIB)

#define ANY_READER ((uid_t)-1)

struct link {
    struct channel channel;
    const struct site *site;
    bool is_greeted; // and so uses the cipher
    struct cipher cipher;
};

// What a caller does first on a new connection. With MUNGE that is nothing.
int link_open(struct link *link, struct failure *failure);

// The collector's half. A caller that says no hello uses MUNGE, as those of the first release do
// whatever the AuthType. link_greet does not wait for the caller, and only one thread may call it.
bool link_is_hello(const struct link *link, const struct buffer *packet);
int link_greet(struct link *link, struct failure *failure);

// Whether this host's munged, or with auth/slurm its Slurm daemon, will sign.
int link_check_signer(const struct site *site, int64_t deadline, struct failure *failure);

// Only `reader` can decode it.
int frame_send(struct link *link, uid_t reader, const Frame *frame, struct failure *failure);

Frame *frame_decode(struct link *link, struct arena *arena, const struct buffer *packet,
                    uid_t *sender, struct failure *failure);
Frame *frame_receive(struct link *link, struct arena *arena, uid_t *sender,
                     struct failure *failure);
