#include "model/tallies.h"

#include <search.h>
#include <string.h>

#include "base/list.h"
#include "base/text.h"

static size_t position(const struct tallies *tallies, const char *name)
{
	size_t i = 0;

	while (i < tallies->count &&
	       strncmp(tallies->items[i].name, name, TALLY_NAME_SIZE - 1) != 0)
		i++;
	return i;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Devices share their few names. That halves every record that holds tallies. */
static const char *intern(const char *name)
{
	static void *names;
	char clean[TALLY_NAME_SIZE];

	TEXT_COPY(clean, name);

	char *const *known = tfind(clean, &names, by_text);

	if (!known)
		known = must_allocate(tsearch(must_allocate(strdup(clean)), &names, by_text));
	return *known;
}

void tallies_set(struct tallies *tallies, const char *name, struct fact value)
{
	const size_t i = position(tallies, name);

	if (value.state == FACT_ABSENT || i == MOST_TALLIES)
		return;
	if (i == tallies->count)
		tallies->items[tallies->count++].name = intern(name);
	tallies->items[i].value = value;
}

void tallies_add(struct tallies *tallies, const char *name, struct fact part)
{
	const struct fact sum = tallies_get(tallies, name);

	if (sum.state == FACT_UNREADABLE)
		return;
	if (fact_measured(part) && __builtin_add_overflow(part.value, sum.value, &part.value))
		part = fact_unreadable();
	tallies_set(tallies, name, part);
}

struct fact tallies_get(const struct tallies *tallies, const char *name)
{
	const size_t i = position(tallies, name);

	return i < tallies->count ? tallies->items[i].value : fact_absent();
}
