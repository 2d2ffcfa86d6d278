// SPDX-License-Identifier: GPL-2.0-or-later
// The one setting that slurmctld needs. It is read apart from the rest, so that slurmctld does not
// load their code. The collector reads the whole file, and logs what is wrong with it.
#pragma once

#include "common/util/base.h"

#define SETTINGS_FILE SYSCONFDIR "/jobeff.yaml"
#define JOBCOMP_TYPE_BYTES 64

// Makes a type such as "jobcomp/filetxt" of what an admin typed, or "" of "none". Returns false,
// and changes nothing, if it is no name of another plugin.
bool also_jobcomp_parse(const char *text, void *type, size_t size);

// Gives "" unless the file names one.
void also_jobcomp_read(const char *path, char type[JOBCOMP_TYPE_BYTES]);
