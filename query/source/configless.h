// SPDX-License-Identifier: GPL-2.0-or-later
// A login host of a configless cluster may have none of Slurm's files.
#pragma once

#include "common/config/settings.h"

// If this is such a host, and the settings name no collector, it asks slurmctld for its own, and
// takes the collector to be on that host.
void configless_ask_controller(struct settings *settings);

// Whether slurm_conf_path() is now that answer.
bool configless_has_asked(void);
