// SPDX-License-Identifier: GPL-2.0-or-later
// What --where and --having mean. The store and jobeff-query's merging of clusters both use this.
#pragma once

#include "common/store/question.h"

// `text` is NULL for a number, which is NAN if unknown. An unknown number is neither less nor
// greater than any other, nor unequal to it.
bool condition_holds(const Condition *condition, const char *text, double number);

// Defines holds(INDEX, VALUE), for the filter's conditions followed by the query's `having`.
void conditions_define(struct question *question);
