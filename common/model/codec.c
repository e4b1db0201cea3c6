#include "model/codec.h"

#include "base/list.h"
#include "base/pci_address.h"
#include "base/text.h"
#include "model/tallies.h"

static json_t *encode_fact(const struct fact *fact, const char *const *names)
{
	if (fact->state == FACT_ABSENT)
		return NULL;
	if (fact->state == FACT_UNREADABLE)
		return json_null();
	return names ? json_string(names[fact->value]) : json_integer(fact->value);
}

static json_t *encode_pci(const struct pci_address *address)
{
	return address->known ? json_string(pci_format(*address).text) : NULL;
}

static json_t *encode_pci_set(const struct pci_set *set)
{
	json_t *array = set->count ? must_allocate(json_array()) : NULL;

	for (size_t i = 0; i < set->count; i++)
		json_array_append_new(array, encode_pci(&set->members[i]));
	return array;
}

static json_t *encode_tallies(const struct tallies *tallies, const char *const *names)
{
	json_t *object = tallies->count ? must_allocate(json_object()) : NULL;

	for (size_t i = 0; i < tallies->count; i++)
		json_object_set_new(object, tallies->items[i].name,
				    encode_fact(&tallies->items[i].value, names));
	return object;
}

static json_t *encode_field(const struct field *field, const void *member)
{
	switch (field->type) {
	case FIELD_FACT:
		return encode_fact(member, field->names);
	case FIELD_INTEGER:
		return *(const int64_t *)member ? json_integer(*(const int64_t *)member) : NULL;
	case FIELD_BOOL:
		return *(const bool *)member ? json_true() : NULL;
	case FIELD_ENUM:
		return json_string(field->names[*(const unsigned int *)member]);
	case FIELD_TEXT:
		return *(const char *)member ? json_string(member) : NULL;
	case FIELD_PCI:
		return encode_pci(member);
	case FIELD_PCI_SET:
		return encode_pci_set(member);
	case FIELD_TALLIES:
		return encode_tallies(member, field->names);
	}
	return NULL;
}

json_t *codec_encode(json_t *object, const struct field *fields, const void *record)
{
	must_allocate(object);
	for (const struct field *field = fields; field->key; field++) {
		json_t *value = encode_field(field, (const char *)record + field->offset);

		if (value)
			json_object_set_new(object, field->key, value);
	}
	return object;
}

static int name_index(const json_t *value, const char *const *names)
{
	return json_is_string(value) ? text_index(names, json_string_value(value)) : -1;
}

static bool decode_fact(const json_t *value, const char *const *names, struct fact *fact)
{
	if (json_is_null(value))
		*fact = fact_unreadable();
	else if (names && name_index(value, names) >= 0)
		*fact = fact_of(name_index(value, names));
	else if (!names && json_is_integer(value))
		*fact = fact_of(json_integer_value(value));
	else
		return false;
	return true;
}

static bool decode_pci(const json_t *value, struct pci_address *address)
{
	return json_is_string(value) && pci_parse(json_string_value(value), address);
}

static bool decode_pci_set(const json_t *array, struct pci_set *set)
{
	set->count = 0;
	for (size_t i = 0; i < json_array_size(array); i++) {
		struct pci_address address;

		if (!decode_pci(json_array_get(array, i), &address) || !pci_set_add(set, address))
			return false;
	}
	return json_is_array(array);
}

static bool decode_tallies(const json_t *value, const char *const *names, struct tallies *tallies)
{
	json_t *object = (json_t *)value; /* jansson's iterators take no const */

	for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
		struct fact fact;

		if (!decode_fact(json_object_iter_value(at), names, &fact))
			return false;
		tallies_set(tallies, json_object_iter_key(at), fact);
	}
	return json_is_object(object);
}

static bool decode_field(const json_t *value, const struct field *field, void *member)
{
	switch (field->type) {
	case FIELD_FACT:
		return decode_fact(value, field->names, member);
	case FIELD_INTEGER:
		*(int64_t *)member = json_integer_value(value);
		return json_is_integer(value);
	case FIELD_BOOL:
		*(bool *)member = json_is_true(value);
		return json_is_boolean(value);
	case FIELD_ENUM:
		if (name_index(value, field->names) < 0)
			return false;
		*(unsigned int *)member = (unsigned int)name_index(value, field->names);
		return true;
	case FIELD_TEXT:
		if (json_is_string(value))
			text_copy(member, field->size, json_string_value(value));
		return json_is_string(value);
	case FIELD_PCI:
		return decode_pci(value, member);
	case FIELD_PCI_SET:
		return decode_pci_set(value, member);
	case FIELD_TALLIES:
		return decode_tallies(value, field->names, member);
	}
	return false;
}

static int refuse_value(const struct field *field, struct error *err)
{
	error_set(err, "bad value for \"%s\"", field->key);
	for (size_t i = 0; field->names && field->names[i]; i++)
		TEXT_APPEND(err->text, "%s%s", i ? ", " : "; expected one of ", field->names[i]);
	return -1;
}

int codec_decode(const json_t *object, const struct field *fields, void *record, struct error *err)
{
	if (!json_is_object(object))
		return error_set(err, "expected a JSON object");

	size_t unread = json_object_size(object);

	for (const struct field *field = fields; unread && field->key; field++) {
		const json_t *value = json_object_get(object, field->key);

		unread -= value != NULL;
		if (value && !decode_field(value, field, (char *)record + field->offset))
			return refuse_value(field, err);
	}
	return 0;
}

int codec_each(const json_t *object, const char *key,
	       int (*decode)(void *context, const json_t *item, struct error *err), void *context,
	       struct error *err)
{
	const json_t *array = json_object_get(object, key);

	if (array && !json_is_array(array))
		return error_set(err, "\"%s\" is not an array", key);
	for (size_t i = 0; i < json_array_size(array); i++)
		if (decode(context, json_array_get(array, i), err) < 0)
			return error_prefix(err, "%s[%zu]", key, i);
	return 0;
}

void codec_append(json_t *object, const char *key, json_t *item)
{
	if (!json_object_get(object, key))
		json_object_set_new(object, key, json_array());
	json_array_append_new(json_object_get(object, key), item);
}
