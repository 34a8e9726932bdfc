/* The clock of a ping-pong. The cycle counter costs a third of clock_gettime, and that is part of every sample. */
#pragma once
#include "link.h"

#if defined(__x86_64__)
static inline uint64_t cycles(void) { return __builtin_ia32_rdtsc(); }
#elif defined(__aarch64__)
static inline uint64_t cycles(void)
{
	uint64_t count;
	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(count) : : "memory");
	return count;
}
#else
static inline uint64_t cycles(void) { return now(); }
#endif

static inline uint64_t ticks(uint64_t tick) { return tick ? cycles() : (uint64_t)now(); }

static inline uint64_t nanoseconds(uint64_t tick, uint64_t span) { return tick ? (unsigned __int128)span * tick >> 32 : span; }

struct instant {
	uint64_t cycles;
	int64_t ns;
};

/* Reads both clocks at once: the tightest of some tries, in case one is interrupted. */
static inline struct instant read_both_clocks(void)
{
	struct instant best = {0};
	int64_t tightest = INT64_MAX;
	for (int try = 0; try < 16; try++) {
		int64_t before = now();
		uint64_t count = cycles();
		int64_t gap = now() - before;
		if (gap < tightest)
			tightest = gap, best = (struct instant){count, before + gap / 2};
	}
	return best;
}
