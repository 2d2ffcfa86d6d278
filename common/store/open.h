// SPDX-License-Identifier: GPL-2.0-or-later
// The store as a file. store.h has the functions that open and close it.
#pragma once

#include "common/store/sql.h"

// Fails if store_mark_if_damaged has left its file beside the store.
void check_damage_mark(struct store *store);
