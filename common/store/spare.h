// SPDX-License-Identifier: GPL-2.0-or-later
// Keeps one reading handle between queries, as to open the store and parse its schema costs more
// than to answer about one job. Any thread may call these, always with the same path.
#pragma once

#include "common/store/store.h"

// As store_open with STORE_READ.
struct store *store_borrow(const char *path, struct failure *failure);

// In the place of store_close. The handle must have no query under way.
void store_give_back(struct store *store);

// A handle is kept only while the writer has the store open. Otherwise it would keep the log from
// being folded in, and hold on to the files beside a store that an admin is replacing.
void store_allow_spare(bool is_allowed);
