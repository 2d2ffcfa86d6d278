// SPDX-License-Identifier: GPL-2.0-or-later
// Whether a message's figures are within bounds that no arithmetic on them can overflow, and that
// keep the work on them bounded.
#pragma once

#include "common/base.h"
#include "common/model/messages.pb-c.h"

bool record_is_sound(const Record *record);
bool report_is_sound(const Report *report);
bool request_is_sound(const Request *request);
