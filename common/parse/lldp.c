/* `lldpctl -f json`, where one item is an object and several are an array, and `-f json0`, where
 * everything is an array. */
#include "base/text.h"
#include "config/data_file.h"
#include "parse/json_text.h"

static json_t *first(json_t *value)
{
	return json_is_array(value) ? json_array_get(value, 0) : value;
}

static const char *value_of(json_t *object, const char *key)
{
	json_t *value = first(json_object_get(object, key));

	return json_is_string(value) ? json_string_value(value) : data_file_string(value, "value");
}

/* A chassis is keyed by its switch's name, if it has one. */
static const char *switch_name(json_t *chassis)
{
	if (value_of(chassis, "name"))
		return value_of(chassis, "name");
	if (json_object_get(chassis, "id"))
		return value_of(chassis, "id");
	return json_object_iter_key(json_object_iter(chassis));
}

static void read_neighbour(struct facts *facts, const char *name, json_t *neighbour)
{
	struct interface *interface = facts_add_interface(facts, name);
	json_t *port = first(json_object_get(neighbour, "port"));
	const char *chassis = switch_name(first(json_object_get(neighbour, "chassis")));
	const char *id_type = data_file_string(first(json_object_get(port, "id")), "type");
	const bool id_is_opaque = id_type && text_has_word("mac local", " ", id_type);
	const char *port_name =
		value_of(port, id_is_opaque && value_of(port, "descr") ? "descr" : "id");

	if (interface && chassis)
		TEXT_COPY(interface->switch_name, chassis);
	if (interface && port_name)
		TEXT_COPY(interface->switch_port, port_name);
}

static void read_interfaces(struct facts *facts, json_t *object)
{
	if (data_file_string(object, "name")) {
		read_neighbour(facts, data_file_string(object, "name"), object);
		return;
	}
	for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
		read_neighbour(facts, json_object_iter_key(at), json_object_iter_value(at));
}

bool lldp_read_json(struct facts *facts, json_t *document)
{
	json_t *lldp = json_object_get(document, "lldp");
	json_t *interfaces = json_object_get(first(lldp), "interface");

	read_interfaces(facts, interfaces);
	for (size_t i = 0; i < json_array_size(interfaces); i++)
		read_interfaces(facts, json_array_get(interfaces, i));
	return lldp != NULL;
}
