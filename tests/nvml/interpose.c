/* Puts the stand-in between the real library and libc. LD_PRELOAD would not do, as Slurm and the
 * plugin clear the environment; so the library's own table of imports is rewritten in memory. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "driver.h"

#define NVIDIA_MAJOR 195

/* The library was built with a glibc whose stat() had this form. */
static int old_stat(int version, const char *path, struct stat *status)
{
	const int minor = driver_minor(path);

	(void)version;
	if (minor < 0)
		return stat(path, status);
	*status = (struct stat){ .st_mode = S_IFCHR | 0666,
				 .st_rdev = makedev(NVIDIA_MAJOR, (unsigned int)minor) };
	return 0;
}

/* With these the module counts as loaded, and the library changes nothing under /dev. */
static FILE *open_stream(const char *path, const char *mode)
{
	static const char *const files[][2] = {
		{ "/proc/modules", "nvidia 56000000 0 - Live 0x0000000000000000 (POE)\n" },
		{ "/proc/driver/nvidia/params", "ModifyDeviceFiles: 0\n" },
	};

	for (size_t i = 0; i < sizeof(files) / sizeof(files[0]); i++)
		if (strcmp(path, files[i][0]) == 0)
			return fmemopen((char *)files[i][1], strlen(files[i][1]), "r");
	return fopen(path, mode);
}

/* The simulated node runs none of NVIDIA's daemons, and the machine's are not to be asked. */
static int refuse_connection(int fd, const struct sockaddr *address, socklen_t size)
{
	(void)fd, (void)address, (void)size;
	errno = ENOENT;
	return -1;
}

/* Nor is the machine's nvidia-modprobe to be run. */
static pid_t refuse_fork(void)
{
	errno = EPERM;
	return -1;
}

typedef void any_function(void);

static any_function *replacement(const char *name)
{
	static const struct {
		const char *name;
		any_function *function;
	} imports[] = {
		{ "open", (any_function *)driver_open },
		{ "open64", (any_function *)driver_open },
		{ "close", (any_function *)driver_close },
		{ "ioctl", (any_function *)driver_ioctl },
		{ "__xstat", (any_function *)old_stat },
		{ "__xstat64", (any_function *)old_stat },
		{ "fopen", (any_function *)open_stream },
		{ "connect", (any_function *)refuse_connection },
		{ "fork", (any_function *)refuse_fork },
	};

	for (size_t i = 0; i < sizeof(imports) / sizeof(imports[0]); i++)
		if (strcmp(name, imports[i].name) == 0)
			return imports[i].function;
	return NULL;
}

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF holds its addresses as numbers */
static void rewrite_imports(const struct link_map *library)
{
	ElfW(Xword) values[DT_JMPREL + 1] = { 0 };

	for (const ElfW(Dyn) *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag > 0 && entry->d_tag <= DT_JMPREL)
			values[entry->d_tag] = entry->d_un.d_val;

	const ElfW(Rela) *slots = (const void *)values[DT_JMPREL];
	const ElfW(Sym) *symbols = (const void *)values[DT_SYMTAB];
	const char *names = (const char *)values[DT_STRTAB];

	for (size_t i = 0; i < values[DT_PLTRELSZ] / sizeof(*slots); i++) {
		any_function *ours =
			replacement(names + symbols[ELF64_R_SYM(slots[i].r_info)].st_name);

		if (ours)
			*(any_function **)(library->l_addr + slots[i].r_offset) = ours;
	}
}
/* NOLINTEND(performance-no-int-to-ptr) */

__attribute__((constructor)) static void on_load(void)
{
	const struct link_map *library = dlopen(REAL_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);

	if (!library)
		abort();
	knobs_record("load");
	driver_find_cards();
	rewrite_imports(library);
}
