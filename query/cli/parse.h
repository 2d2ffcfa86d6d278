// SPDX-License-Identifier: GPL-2.0-or-later
// Reads the command line.
#pragma once

#include "query/source/options.h"

// Fills in all of *options, with the defaults. Exits after --help, --version and a usage error.
void options_parse(struct options *options, struct arena *arena, int argc, char **argv);

// The same for a program that is called seff.
void options_parse_as_seff(struct options *options, struct arena *arena, int argc, char **argv);
