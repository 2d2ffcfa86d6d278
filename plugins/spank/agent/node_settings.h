// SPDX-License-Identifier: GPL-2.0-or-later
// The settings as a node sees them: jobeff.yaml, overridden by the plugstack.conf line, then by
// JOBEFF_SUMMARY, then by the job's options. A change of the file counts at once.
#pragma once

#include "plugins/spank/agent/step_info.h"

// Takes the arguments of the plugstack.conf line, and logs what is wrong with the settings.
void node_settings_begin(int argc, char **argv);

// The file that the latest plugstack.conf line names, or "" for the usual one.
void node_settings_path(char path[PATH_MAX]);

// From that file, for work that is no step's.
void node_settings_load(struct settings *settings);

// Also points the log at that of the step's slurmd.
void node_settings_for_step(struct settings *settings, const struct step_info *step);
