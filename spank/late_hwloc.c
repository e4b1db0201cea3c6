/* hwloc, loaded when the worker first calls it. That happens about once a boot, and linking it
 * would cost every prolog more than /bin/true takes. */
#include <dlfcn.h>
#include <errno.h>
#include <hwloc.h>

#if HWLOC_API_VERSION >> 16 != 2
#error "the soname below is that of hwloc 2"
#endif
#define SONAME "libhwloc.so.15"

static void *library;

#define CALL(name, ...)                          \
	__typeof__(name) *real = NULL;           \
	*(void **)&real = dlsym(library, #name); \
	return real(__VA_ARGS__)

int hwloc_topology_init(hwloc_topology_t *topologyp)
{
	library = dlopen(SONAME, RTLD_NOW | RTLD_LOCAL);
	if (!library) {
		errno = ELIBACC;
		return -1;
	}
	CALL(hwloc_topology_init, topologyp);
}

int hwloc_topology_set_io_types_filter(hwloc_topology_t topology, enum hwloc_type_filter_e filter)
{
	CALL(hwloc_topology_set_io_types_filter, topology, filter);
}

int hwloc_topology_set_cache_types_filter(hwloc_topology_t topology,
					  enum hwloc_type_filter_e filter)
{
	CALL(hwloc_topology_set_cache_types_filter, topology, filter);
}

int hwloc_topology_set_type_filter(hwloc_topology_t topology, hwloc_obj_type_t type,
				   enum hwloc_type_filter_e filter)
{
	CALL(hwloc_topology_set_type_filter, topology, type, filter);
}

int hwloc_topology_set_flags(hwloc_topology_t topology, unsigned long flags)
{
	CALL(hwloc_topology_set_flags, topology, flags);
}

int hwloc_topology_load(hwloc_topology_t topology)
{
	CALL(hwloc_topology_load, topology);
}

int hwloc_get_type_depth(hwloc_topology_t topology, hwloc_obj_type_t type)
{
	CALL(hwloc_get_type_depth, topology, type);
}

hwloc_obj_t hwloc_get_obj_by_depth(hwloc_topology_t topology, int depth, unsigned idx)
{
	CALL(hwloc_get_obj_by_depth, topology, depth, idx);
}

int hwloc_bitmap_first(hwloc_const_bitmap_t bitmap)
{
	CALL(hwloc_bitmap_first, bitmap);
}

int hwloc_bitmap_weight(hwloc_const_bitmap_t bitmap)
{
	CALL(hwloc_bitmap_weight, bitmap);
}

int hwloc_bitmap_isequal(hwloc_const_bitmap_t bitmap1, hwloc_const_bitmap_t bitmap2)
{
	CALL(hwloc_bitmap_isequal, bitmap1, bitmap2);
}
