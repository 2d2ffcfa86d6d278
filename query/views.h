// SPDX-License-Identifier: GPL-2.0-or-later
// Each view prints to standard output.
#pragma once

#include "common/report/format.h"
#include "common/settings.h"
#include "query/found.h"
#include "query/options.h"

void view_text(const struct found *found, const struct options *options,
               const struct settings *settings);
void view_json(const struct found *found, const struct options *options);

// Local time. ISO 8601 with the offset, or as people read it.
struct text format_iso_time(double time);
struct text format_local_time(double time);
