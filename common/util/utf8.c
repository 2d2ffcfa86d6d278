// SPDX-License-Identifier: GPL-2.0-or-later
// Not mbrtowc: the result must not depend on the locale of the daemon that loaded the plugin.
#include "common/util/utf8.h"

#include <stdio.h>
#include <string.h>

size_t utf8_decode(const char *text, uint32_t *character)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    uint32_t code = bytes[0] & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return 0;
    *character = code;
    return length;
}

const char *utf8_repair(struct arena *arena, const char *text)
{
    if (!text || !*text)
        return NULL;
    size_t size = strlen(text) * strlen("\\xE9") + 1, used = 0;
    char *repaired = arena_array(arena, size, 1);

    while (repaired && *text) {
        uint32_t character;
        size_t length = utf8_decode(text, &character);
        memcpy(repaired + used, text, length);
        used +=
            length ? length : (size_t)snprintf(repaired + used, size - used, "\\x%02X", character);
        text += MAX(length, 1);
    }
    return repaired;
}
