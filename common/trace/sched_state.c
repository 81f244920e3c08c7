#include "trace/sched_state.h"

enum {
	BIT_SLEEPING = 0x1,
	BIT_UNINTERRUPTIBLE = 0x2,
	BITS_STOPPED = 0xc,
	BITS_DEAD = 0x30,

	OLD_DEAD = 0x40,
	OLD_KILLABLE = 0x80,
	OLD_PARKED = 0x200,
	OLD_NO_LOAD = 0x400,

	NEW_PARKED = 0x40,
	NEW_IDLE = 0x80,
	NEW_PREEMPTED = 0x100,
};

enum state_layout state_layout_of_release(struct text release)
{
	uint64_t major, minor = 0;
	if (!parse_decimal(text_take_until(&release, '.'), &major) || !release.size)
		return LAYOUT_UNKNOWN;
	for (size_t i = 0; i < MIN(release.size, 3) && release.at[i] >= '0' && release.at[i] <= '9';
	     i++)
		minor = 10 * minor + (uint64_t)(release.at[i] - '0');
	if (major == 4 && minor == 14)
		return LAYOUT_UNKNOWN; /* some vendors kept the old one */
	return major > 4 || (major == 4 && minor > 14) ? LAYOUT_SINCE_4_14 : LAYOUT_BEFORE_4_14;
}

/* Newer kernels report one bit, and none above NEW_PREEMPTED. */
static enum state_layout layout_shown_by(uint64_t bits)
{
	if (bits > NEW_PREEMPTED || (bits & OLD_KILLABLE && bits != OLD_KILLABLE))
		return LAYOUT_BEFORE_4_14;
	return bits == NEW_IDLE || bits == NEW_PREEMPTED || bits & BITS_DEAD ? LAYOUT_SINCE_4_14
									     : LAYOUT_UNKNOWN;
}

enum sched_state sched_state_of_bits(uint64_t bits, enum state_layout *layout)
{
	if (!*layout)
		*layout = layout_shown_by(bits);
	/* While in doubt 0x40 is taken for an exit, which is far more common than parking. */
	bool is_new = *layout == LAYOUT_SINCE_4_14;
	if (bits & BITS_DEAD || (!is_new && bits & OLD_DEAD))
		return SCHED_DEAD;
	if (bits & BIT_UNINTERRUPTIBLE)
		return !is_new && bits & OLD_NO_LOAD ? SCHED_DORMANT : SCHED_UNINTERRUPTIBLE;
	if (bits & BITS_STOPPED)
		return SCHED_STOPPED;
	if (bits & (BIT_SLEEPING | (is_new ? NEW_PARKED : OLD_PARKED)))
		return SCHED_SLEEPING;
	return is_new && bits & NEW_IDLE ? SCHED_DORMANT : SCHED_PREEMPTED;
}

enum sched_state sched_state_of_letters(struct text letters)
{
	switch (letters.size ? letters.at[0] : 0) {
	case 'R':
		return SCHED_PREEMPTED;
	case 'S':
	case 'P':
		return SCHED_SLEEPING;
	case 'I':
	case 'W': /* libtraceevent 1.7 prints I so */
		return SCHED_DORMANT;
	case 'D':
		return memchr(letters.at, 'N', letters.size) ? SCHED_DORMANT
							     : SCHED_UNINTERRUPTIBLE;
	case 'T':
	case 't':
		return SCHED_STOPPED;
	case 'X':
	case 'Z':
	case 'x':
		return SCHED_DEAD;
	default:
		return SCHED_UNKNOWN;
	}
}
