// SPDX-License-Identifier: GPL-2.0-or-later
// The GPUs behind the stand-ins for NVIDIA's libraries. guest/fake-gpus makes their files.
//
// A GPU is named by its place on the PCI bus, which is also CUDA's order. Its device file and
// NVML's index each follow another. /run/gpus/N, or N-giG for a MIG slice, says what runs on it:
//   PERCENT MIB [pid=P] [from=UNIX_MS] [sm=PERCENT] [burst=BUSY_MS/PERIOD_MS] [mps]
// A line holds until the next of the same pid. A card draws 50 W, and 2 W more for each percent.
#pragma once

#define CARDS 4
#define MINOR_OF(card) ((const unsigned int[]){2, 0, 3, 1}[card])
#define ADDRESS_FORMAT "0000:%x1:00.0"
#define UUID_FORMAT "%08x-0000-0000-0000-%012x" // of the card and the GPU instance, or 0
