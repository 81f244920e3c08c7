/* The main() of each sp-NAME; the Makefile names its stage as PROGRAM. */
#include "stream/chain/chain.h"

#ifndef PROGRAM
#define PROGRAM sp_select /* for the linters */
#endif

extern const struct stage_type PROGRAM;

int main(int argc, char **argv)
{
	return run_program(&PROGRAM, argc, argv);
}
