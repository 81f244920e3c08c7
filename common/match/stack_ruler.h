/*
 * Gives the frames of a stack their classes. It works only on the frames that differ from the
 * thread's last stack, and on those whose rules relied on something that has changed.
 */
#pragma once

#include "match/rules.h"

/* As a `key`: the frames stay as they are, for a caller that wants only the deciding rule. */
#define NO_CLASS_KEY UINT32_MAX

/* Classes go into the frames' field `key`. The others are borrowed. */
struct stack_ruler *stack_ruler_create(struct dictionary *dictionary, const struct rules *rules,
				       key_id key);
void stack_ruler_destroy(struct stack_ruler *ruler);

/* Replaces the frames, until the next call. Returns the deciding rule, or NO_RULE. */
uint32_t rule_on_stack(struct stack_ruler *ruler, struct sample *sample);
