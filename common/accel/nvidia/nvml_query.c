#include "accel/nvidia/nvml_query.h"

bool query_answered(struct query *query, unsigned int result)
{
	query->result = result;
	query->denied |= result == NV_ERROR_NO_PERMISSION;
	if (result == NV_ERROR_GPU_IS_LOST)
		query->health->access = fact_of(ACCESS_LOST);
	if (result == NV_ERROR_RESET_REQUIRED && fact_is(query->health->access, ACCESS_OK))
		query->health->access = fact_of(ACCESS_NEEDS_RESET);
	return result == NV_SUCCESS;
}

struct fact query_outcome(const struct query *query, int64_t value, int64_t least, int64_t most)
{
	switch (query->result) {
	case NV_SUCCESS:
		return value >= least && value <= most ? fact_of(value) : fact_unreadable();
	case NV_ERROR_INVALID_ARGUMENT:
	case NV_ERROR_NOT_SUPPORTED:
	case NV_ERROR_NO_PERMISSION:
	case NV_ERROR_NOT_FOUND:
	case NV_ERROR_FUNCTION_NOT_FOUND:
	case NV_ERROR_OPERATING_SYSTEM:
	case NV_ERROR_NO_DATA:
	case NV_ERROR_ARGUMENT_VERSION_MISMATCH:
	case NV_ERROR_DEPRECATED:
	/* These two are reported once, as the GPU's access. */
	case NV_ERROR_GPU_IS_LOST:
	case NV_ERROR_RESET_REQUIRED:
		return fact_absent();
	default:
		return fact_unreadable();
	}
}

struct fact query_flag(const struct query *query, unsigned int value)
{
	return query_outcome(query, value, 0, 1);
}

int64_t query_field_value(const nv_field *field)
{
	switch (field->type) {
	case NV_VALUE_TYPE_UNSIGNED_INT:
		return field->value.unsigned_int;
	case NV_VALUE_TYPE_UNSIGNED_LONG:
		return (int64_t)field->value.unsigned_long;
	case NV_VALUE_TYPE_UNSIGNED_LONG_LONG:
	case NV_VALUE_TYPE_SIGNED_LONG_LONG:
		return field->value.long_long;
	case NV_VALUE_TYPE_SIGNED_INT:
		return field->value.signed_int;
	case NV_VALUE_TYPE_UNSIGNED_SHORT:
		return field->value.unsigned_short;
	default:
		return INT64_MIN;
	}
}

struct fact query_field(struct query *query, nv_field field, int64_t least, int64_t most)
{
	field.result = NV_ERROR_NOT_SUPPORTED;
	if (ASK(query, nvmlDeviceGetFieldValues, 1, &field))
		query_answered(query, field.result);
	return query_outcome(query, query_field_value(&field), least, most);
}
