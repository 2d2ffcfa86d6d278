// SPDX-License-Identifier: GPL-2.0-or-later
// A series of Slurm, such as 24.11, is a release's number without its patch level.
#pragma once

#include <stdint.h>

#define SERIES(year, month) ((uint32_t)(year) << 16 | (uint32_t)(month) << 8)
#define SERIES_OF(release) ((uint32_t)(release)&0xffff00)

// For "%u.%02u".
#define SERIES_PARTS(release) (uint32_t)(release) >> 16 & 0xff, (uint32_t)(release) >> 8 & 0xff

// The version of a series' messages. Since 23.11 there has been a series every half year.
#define SERIES_PROTOCOL(series)                                                                    \
    (((series) < SERIES(23, 2) ? 38                                                                \
      : (series) < SERIES(23, 11)                                                                  \
          ? 39                                                                                     \
          : 39 + 2 * (((series) >> 16) - 23) + (((series) >> 8 & 0xff) >= 11))                     \
     << 8)
