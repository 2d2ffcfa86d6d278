// SPDX-License-Identifier: GPL-2.0-or-later
// With auth/slurm, whose tokens neither hide nor protect from replay, each connection has keys of
// its own, from libsodium's key exchange:
//
//   caller:    a fixed hello, which no MUNGE credential is
//   collector: a random challenge, and a token that signs the collector's public key
//   caller:    a token that signs a new public key and the challenge, and then the sealed request
//   collector: the sealed answers, whose nonces count up
#pragma once

#include "common/config/site.h"
#include "common/util/buffer.h"

#define CIPHER_KEY_BYTES 32
#define CHALLENGE_BYTES 32

// Zeroed at first.
struct cipher {
    uint8_t challenge[CHALLENGE_BYTES];
    uint8_t public_key[CIPHER_KEY_BYTES]; // the caller's
    uint8_t receiving_key[CIPHER_KEY_BYTES], sending_key[CIPHER_KEY_BYTES];
    uint64_t received, sent;
    bool is_caller, has_keys;
    uid_t peer;
};

// Makes the collector's first packet. Only one thread may call this. It takes a second at most.
int cipher_greet(struct cipher *cipher, const struct site *site, struct buffer *greeting,
                 struct failure *failure);

int cipher_take_greeting(struct cipher *cipher, const struct site *site,
                         const struct buffer *greeting, int64_t deadline, struct failure *failure);

// Both append to their last buffer.
int cipher_seal(struct cipher *cipher, const struct site *site, const struct buffer *plain,
                int64_t deadline, struct buffer *packet, struct failure *failure);
int cipher_open(struct cipher *cipher, const struct site *site, const struct buffer *packet,
                int64_t deadline, struct buffer *plain, struct failure *failure);
