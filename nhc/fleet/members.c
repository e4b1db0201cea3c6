#include <string.h>

#include "base/host_fold.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "fleet.h"

struct member *fleet_member(struct fleet *fleet, const char *name)
{
	char clean[HOST_NAME_SIZE];

	TEXT_COPY(clean, name);
	if (!fleet->places)
		fleet->places = must_allocate(json_object());

	const json_t *place = json_object_get(fleet->places, clean);

	if (place)
		return &fleet->members.items[json_integer_value(place)];
	if (fleet->members.count == MOST_MEMBERS)
		return NULL;
	json_object_set_new(fleet->places, clean, json_integer((json_int_t)fleet->members.count));

	struct member *member = LIST_APPEND(&fleet->members);

	TEXT_COPY(member->name, clean);
	return member;
}

static bool add_host(void *fleet, const char *name)
{
	return strlen(name) < HOST_NAME_SIZE && fleet_member(fleet, name);
}

int fleet_add_hosts(struct fleet *fleet, char *const *lists, struct error *err)
{
	for (; *lists; lists++) {
		if (hostlist_validate(*lists, err) < 0)
			return -1;
		if (!hostlist_each(*lists, add_host, fleet))
			return error_set(err, "'%.80s' has more than %d nodes, or too long a name",
					 *lists, MOST_MEMBERS);
	}
	return 0;
}

char *fleet_hosts(const struct fleet *fleet,
		  bool (*chosen)(const struct member *member, const void *context),
		  const void *context)
{
	struct words names = { 0 };

	LIST_EACH (member, &fleet->members)
		if (chosen(member, context))
			words_add(&names, "%s", member->name);

	char *hosts = hosts_fold(&names);

	words_free(&names);
	return hosts;
}

void fleet_free(struct fleet *fleet)
{
	LIST_EACH (member, &fleet->members) {
		words_free(&member->partitions);
		LIST_FREE(&member->findings);
		LIST_FREE(&member->rails);
		json_decref(member->settings);
		json_decref(member->probes);
	}
	LIST_EACH (remark, &fleet->remarks)
		words_free(&remark->nodes);
	LIST_FREE(&fleet->members);
	LIST_FREE(&fleet->remarks);
	json_decref(fleet->places);
	json_decref(fleet->cluster);
	json_decref(fleet->degraded);
}
