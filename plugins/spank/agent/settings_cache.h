// SPDX-License-Identifier: GPL-2.0-or-later
// Spares the agent from parsing jobeff.yaml for every step and every delivery.
#pragma once

#include "common/config/settings.h"

// As settings_load. A file that has nothing wrong with it is parsed again only once it has changed.
void settings_cache_load(struct settings *settings, const char *path, complain_fn *complain);
