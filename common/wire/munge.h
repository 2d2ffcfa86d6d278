// SPDX-License-Identifier: GPL-2.0-or-later
// With auth/munge, each packet is a MUNGE credential. That signs and encrypts it, names its sender,
// and can be decoded only once on a host. A build without MUNGE fails each call, and says why.
#pragma once

#include "common/config/site.h"
#include "common/util/buffer.h"

// Both append to their last buffer. Only `reader` can open what is sealed.
int munge_seal(const struct site *site, uid_t reader, const struct buffer *plain,
               struct buffer *packet, struct failure *failure);
int munge_open(const struct site *site, const struct buffer *packet, uid_t *sender,
               struct buffer *plain, struct failure *failure);
