#include "base/elf_symbol.h"

#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

#define LONGEST_NAME 64
#define MOST_SYMBOLS 100000

struct object {
	int fd;
	ElfW(Ehdr) header;
};

static bool read_at(const struct object *object, uint64_t offset, void *to, size_t size)
{
	return offset <= INT64_MAX && pread(object->fd, to, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(const struct object *object, size_t index, ElfW(Shdr) * section)
{
	return index < object->header.e_shnum &&
	       read_at(object, object->header.e_shoff + index * sizeof(*section), section,
		       sizeof(*section));
}

static bool find_symbol(const struct object *object, const ElfW(Shdr) * table, const char *name,
			ElfW(Sym) * symbol)
{
	const size_t size = strlen(name) + 1;
	char found[LONGEST_NAME];
	ElfW(Shdr) names;

	if (size > sizeof(found) || !read_section(object, table->sh_link, &names))
		return false;
	for (size_t i = 0; i < table->sh_size / sizeof(*symbol) && i < MOST_SYMBOLS; i++)
		if (read_at(object, table->sh_offset + i * sizeof(*symbol), symbol,
			    sizeof(*symbol)) &&
		    read_at(object, names.sh_offset + symbol->st_name, found, size) &&
		    memcmp(found, name, size) == 0)
			return true;
	return false;
}

static bool read_constant(struct object *object, const char *name, uint32_t *value)
{
	ElfW(Shdr) section;
	ElfW(Sym) symbol;

	if (!read_at(object, 0, &object->header, sizeof(object->header)) ||
	    memcmp(object->header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    object->header.e_shentsize != sizeof(section))
		return false;
	for (size_t i = 0; read_section(object, i, &section); i++)
		if (section.sh_type == SHT_DYNSYM)
			return find_symbol(object, &section, name, &symbol) &&
			       symbol.st_size == sizeof(*value) &&
			       read_section(object, symbol.st_shndx, &section) &&
			       read_at(object,
				       section.sh_offset + symbol.st_value - section.sh_addr, value,
				       sizeof(*value));
	return false;
}

int elf_read_constant(const char *path, const char *name, uint32_t *value, struct error *err)
{
	struct object object = { .fd = file_open_regular(path, err) };

	if (object.fd < 0)
		return -1;

	const bool found = read_constant(&object, name, value);

	close(object.fd);
	return found ? 0 : error_set(err, "%s is not a shared object that has %s", path, name);
}
