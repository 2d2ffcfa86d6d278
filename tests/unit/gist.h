// SPDX-License-Identifier: GPL-2.0-or-later
// The advice for a scene, in a form that is short to compare.
#pragma once

#include "common/analysis/advice/advice.h"
#include "common/config/settings.h"
#include "tests/unit/scene.h"

struct advice advice_of(const Run *run);

// The rules, a bar, and each change as OLD>NEW.
const char *gist(const Run *run);
#define assert_gist(run, expected) assert_string_equal(gist(run), expected)

// The changes of the roll-up's request.
const char *request_for(Run *const *runs);
#define REQUEST_FOR(...) request_for((Run *const[]){__VA_ARGS__, NULL})

// These change the first node, and return the run.
Run *with(Run *run, enum metric metric, double value);
Run *killed(Run *run);
Run *with_gpus(Run *run, double first, double second, double second_mib);
Run *with_threads(Run *run, uint32_t threads, uint32_t allowed);
