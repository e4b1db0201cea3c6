/* Whether the clock is synchronised. */
#include <sys/timex.h>

#include "read/readers.h"

/* The kernel stops counting there. chronyd leaves STA_UNSYNC set unless it has `rtcsync`, so the
 * flag would fail a good clock; timedatectl goes by this error too. */
#define UNSYNCHRONISED_ERROR_US 16000000

static void read_clock(const struct reader *reader)
{
	struct timex clock = { 0 };
	struct facts part = { 0 };

	part.host.clock_synchronised = adjtimex(&clock) < 0
					       ? fact_unreadable()
					       : fact_of(clock.maxerror < UNSYNCHRONISED_ERROR_US);
	reader_send(reader, &part);
}

static void clock_missed(const struct reader *reader, const struct reader_trouble *trouble UNUSED)
{
	fact_missed(&reader->source->facts->host.clock_synchronised);
}

struct reader clock_reader(void)
{
	return (struct reader){
		.name = "clock", .read = read_clock, .missed = clock_missed, .from_no_file = true
	};
}
