#include "base/pci_address.h"

#include <ctype.h>
#include <stdio.h>

static const char *parse_hex(const char *text, size_t fewest, size_t most, uint32_t *value)
{
	size_t digits = 0;

	for (*value = 0; isxdigit((unsigned char)text[digits]); digits++) {
		const int digit = tolower((unsigned char)text[digits]);

		if (digits == most)
			return NULL;
		*value = *value * 16 + (uint32_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
	}
	return digits < fewest ? NULL : text + digits;
}

const char *pci_parse_prefix(const char *text, struct pci_address *address)
{
	uint32_t domain = 0;
	uint32_t bus = 0;
	uint32_t device = 0;
	uint8_t function = 0;

	text = parse_hex(text, 4, 8, &domain);
	text = text && *text == ':' ? parse_hex(text + 1, 2, 2, &bus) : NULL;
	text = text && *text == ':' ? parse_hex(text + 1, 2, 2, &device) : NULL;
	if (!text || device > 0x1f)
		return NULL;
	if (text[0] == '.' && text[1] >= '0' && text[1] <= '7') {
		function = (uint8_t)(text[1] - '0');
		text += 2;
	}
	*address = (struct pci_address){ domain, (uint8_t)bus, (uint8_t)device, function, true };
	return text;
}

bool pci_parse(const char *text, struct pci_address *address)
{
	struct pci_address parsed;
	const char *rest = pci_parse_prefix(text, &parsed);

	if (!rest || *rest)
		return false;
	*address = parsed;
	return true;
}

struct pci_text pci_format(struct pci_address address)
{
	struct pci_text out = { "" };

	if (address.known)
		snprintf(out.text, sizeof(out.text), "%04x:%02x:%02x.%x", address.domain,
			 address.bus, address.device, address.function);
	return out;
}

static uint64_t rank(struct pci_address address)
{
	return (uint64_t)!address.known << 56 | (uint64_t)address.domain << 24 |
	       (uint64_t)address.bus << 16 | (uint64_t)address.device << 8 | address.function;
}

int pci_compare(struct pci_address a, struct pci_address b)
{
	return (rank(a) > rank(b)) - (rank(a) < rank(b));
}

bool pci_same(struct pci_address a, struct pci_address b)
{
	return a.known && rank(a) == rank(b);
}

bool pci_set_has(const struct pci_set *set, struct pci_address address)
{
	for (size_t i = 0; i < set->count; i++)
		if (pci_same(set->members[i], address))
			return true;
	return false;
}

bool pci_set_add(struct pci_set *set, struct pci_address address)
{
	if (!address.known || pci_set_has(set, address))
		return true;
	if (set->count == PCI_SET_CAPACITY)
		return false;
	set->members[set->count++] = address;
	return true;
}

void pci_set_remove(struct pci_set *set, struct pci_address address)
{
	size_t kept = 0;

	for (size_t i = 0; i < set->count; i++)
		if (!pci_same(set->members[i], address))
			set->members[kept++] = set->members[i];
	set->count = kept;
}
