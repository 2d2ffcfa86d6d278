// SPDX-License-Identifier: GPL-2.0-or-later
// Whether a message's figures are within bounds that no arithmetic on them can overflow, and that
// keep the work on them bounded.
#pragma once

#include "common/util/base.h"
#include "common/wire/messages.pb-c.h"

bool record_is_valid(const Record *record);
bool report_is_valid(const Report *report);
bool request_is_valid(const Request *request);
