// SPDX-License-Identifier: GPL-2.0-or-later
// The tokens of auth/slurm, which the Slurm daemon or sackd on this host makes and checks. A token
// says which user had some bytes signed. Anyone can read it, and show it again, for about a minute.
//
// jobeff speaks to the daemon itself, because libslurm's calls have no deadline.
#pragma once

#include "common/config/site.h"
#include "common/util/buffer.h"

#define TOKEN_MAX_BYTES (64 * KIB) // with use_client_ids it lists the user's groups

// Appends the token, with its closing NUL. Only `reader`, which may be (uid_t)-1 for all, can have
// it checked.
int sack_sign(const struct site *site, uid_t reader, const void *bytes, size_t size,
              int64_t deadline, struct buffer *token, struct failure *failure);

// Fails unless the token is good, and what it signs has that size.
int sack_check(const struct site *site, const char *token, int64_t deadline, uid_t *signer,
               void *bytes, size_t size, struct failure *failure);
