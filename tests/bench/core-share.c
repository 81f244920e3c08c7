/*
 * Prints how many additions the core does in a cycle, when it is offered four. A core whose other
 * hardware thread is busy, as with another virtual machine, does about half as many as a whole one.
 */
#include <stdio.h>
#include <time.h>

enum { TURNS = 1000000, ADDITIONS = 16 };

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* The compiler must keep each addition, in a register. */
#define DOUBLE(sum)     \
	(sum) += (sum); \
	__asm__ volatile("" : "+r"(sum))

int main(void)
{
	unsigned long a = 1, b = 1, c = 1, d = 1;
	double start = now();
	for (int turn = 0; turn < TURNS; turn++) {
#pragma GCC unroll 16
		for (int i = 0; i < ADDITIONS; i++) {
			DOUBLE(a); /* each waits a cycle for the last */
		}
	}
	double cycle = now() - start;
	start = now();
	for (int turn = 0; turn < TURNS; turn++) {
#pragma GCC unroll 16
		for (int i = 0; i < ADDITIONS; i++) {
			DOUBLE(a);
			DOUBLE(b);
			DOUBLE(c);
			DOUBLE(d);
		}
	}
	printf("%.2f\n", 4 * cycle / (now() - start));
	return 0;
}
