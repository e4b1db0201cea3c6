#include "parse/gpu_metrics.h"

#include "base/bytes.h"
#include "base/macros.h"

#define XGMI_LINKS 8
#define LINK_DOWN 0U
#define LINK_UP 1U

/* Bits of the throttle status that mean the same on every chip. */
#define TEMPERATURE_BITS (0xfffULL << 32)
#define PROCHOT_BITS (0xfULL << 44)

/* Offsets; 0 where the revision lacks the field. */
static const struct layout {
	unsigned char content_revision;
	size_t throttle_status;
	size_t residencies; /* PROCHOT, power, and the socket's, regulator's and memory's heat */
	size_t link_status;
	size_t end;
} layouts[] = {
	{ 3, .throttle_status = 112, .end = 120 },
	{ 6, .residencies = 36, .end = 56 },
	{ 7, .residencies = 44, .link_status = 264, .end = 280 },
	{ 8, .residencies = 44, .link_status = 264, .end = 280 },
};

/* The driver fills what a chip does not report with ones. */
static struct fact residency(const unsigned char *first, size_t index)
{
	const uint64_t ticks = little_endian(first + 4 * index, 4);

	return ticks == UINT32_MAX ? fact_absent() : fact_of((int64_t)ticks);
}

static void count_link(uint64_t state, struct gpu_health *health)
{
	if (state == LINK_UP || state == LINK_DOWN)
		health->xgmi_links = fact_of(health->xgmi_links.value + (state == LINK_UP));
}

static void parse_layout(const unsigned char *bytes, const struct layout *layout,
			 struct gpu_health *health)
{
	const uint64_t status = little_endian(bytes + layout->throttle_status, 8);

	if (layout->throttle_status && status != UINT64_MAX)
		health->slowdown = fact_of((status & PROCHOT_BITS ? SLOWDOWN_HARDWARE : 0) |
					   (status & TEMPERATURE_BITS ? SLOWDOWN_WARM : 0));
	if (layout->residencies)
		tallies_set(&health->counters, "amd_prochot",
			    residency(bytes + layout->residencies, 0));
	for (size_t i = 2; layout->residencies && i < 5; i++)
		tallies_add(&health->counters, "amd_thermal",
			    residency(bytes + layout->residencies, i));
	for (size_t i = 0; layout->link_status && i < XGMI_LINKS; i++)
		count_link(little_endian(bytes + layout->link_status + 2 * i, 2), health);
}

static void take_attribute(uint64_t id, const unsigned char *values, size_t count, size_t width,
			   struct gpu_health *health)
{
	enum { PROCHOT = 10, FIRST_HEAT = 12, LAST_HEAT = 14, LINK_STATUS = 31 };

	if (id == PROCHOT && count && width == 4)
		tallies_set(&health->counters, "amd_prochot", residency(values, 0));
	if (id >= FIRST_HEAT && id <= LAST_HEAT && count && width == 4)
		tallies_add(&health->counters, "amd_thermal", residency(values, 0));
	for (size_t i = 0; id == LINK_STATUS && i < count; i++)
		count_link(little_endian(values + width * i, width), health);
}

/* Revision 9 describes itself. After the header and a count, each attribute is eight bytes that
 * give its number of values, its id and its type, and then those values, with no padding. Nothing
 * is taken from a table that is cut short, as its links would seem to be down. */
static bool parse_attributes(const unsigned char *bytes, size_t size, struct gpu_health *health)
{
	enum { FIRST = 8, LEAD = 8, LAST_TYPE = 7 };
	struct gpu_health found = *health;
	size_t at = FIRST;

	if (size < FIRST)
		return false;
	for (uint64_t left = little_endian(bytes + 4, 4); left; left--) {
		if (size - at < LEAD)
			return false;

		const uint64_t lead = little_endian(bytes + at, LEAD);
		const size_t count = lead & 0x3ff;
		const uint64_t type = lead >> 20 & 0xf;
		const size_t width = (size_t)1 << (type / 2);

		at += LEAD;
		if (type > LAST_TYPE || size - at < count * width)
			return false;
		take_attribute(lead >> 10 & 0x3ff, bytes + at, count, width, &found);
		at += count * width;
	}
	*health = found;
	return true;
}

bool gpu_metrics_parse(const unsigned char *bytes, size_t size, struct gpu_health *health)
{
	if (size >= 4 && bytes[2] == 1 && bytes[3] == 9)
		return parse_attributes(bytes, size, health);
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		if (size >= layouts[i].end && bytes[2] == 1 &&
		    bytes[3] == layouts[i].content_revision) {
			parse_layout(bytes, &layouts[i], health);
			return true;
		}
	}
	return false;
}
