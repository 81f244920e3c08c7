/* Tells from the code whether a word on a stack can be the return address of a function. */
#pragma once

#include "symbols/unwind/unwind.h"

enum call_match {
	CALL_NONE,	/* no call precedes it */
	CALL_ELSEWHERE, /* of another function, which may have ended in a tail call */
	CALL_FITS,	/* of this function, of a stub, or through a pointer */
};

/* `address` lies in the function, within `callee`; `return_address` lies in `caller`. */
enum call_match match_call(const struct unwind_mapping *caller, uint64_t return_address,
			   const struct unwind_mapping *callee, uint64_t address);
