/* The main() of sp, which holds every program. The Makefile lists them in programs.inc. */
#include "stream/chain/chain.h"

#define PROGRAM(type) extern const struct stage_type type;
#include "programs.inc"
#undef PROGRAM

int main(int argc, char **argv)
{
	static const struct stage_type *const programs[] = {
#define PROGRAM(type) &(type),
#include "programs.inc"
		NULL
	};
	return run_sp(programs, argc, argv);
}
