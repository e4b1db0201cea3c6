#include "read/bmc.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/ipmi.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>

#include "read/attribute.h"

/* Busy, timed out, no response, updating, initialising, and the driver's "unspecified". */
static const uint8_t not_now[] = { 0xc0, 0xc3, 0xce, 0xd0, 0xd1, 0xd2, 0xff };

struct fact bmc_open(struct bmc *bmc, struct deadline deadline, struct error *err)
{
	*bmc = (struct bmc){ .fd = open(BMC_DEVICE, O_RDWR | O_CLOEXEC), .deadline = deadline };
	if (bmc->fd >= 0)
		return fact_of(true);

	/* A static /dev has the file, with or without a BMC. */
	const struct fact opened =
		errno == ENODEV || errno == ENXIO ? fact_absent() : attribute_failure();

	error_from_errno(err, "cannot open " BMC_DEVICE);
	return opened;
}

static int receive(const struct bmc *bmc, struct bmc_answer *answer, struct error *err)
{
	while (deadline_left(bmc->deadline)) {
		struct pollfd ready = { .fd = bmc->fd, .events = POLLIN };
		uint8_t bytes[1 + sizeof(answer->data)] = { 0 };
		struct ipmi_addr from;
		struct ipmi_recv got = { .addr = (unsigned char *)&from,
					 .addr_len = sizeof(from),
					 .msg = { .data = bytes, .data_len = sizeof(bytes) } };

		if (poll(&ready, 1, deadline_left(bmc->deadline)) <= 0)
			continue;
		if (ioctl(bmc->fd, IPMICTL_RECEIVE_MSG_TRUNC, &got) < 0 && errno != EMSGSIZE)
			return error_from_errno(err, "cannot read " BMC_DEVICE);
		if (got.recv_type != IPMI_RESPONSE_RECV_TYPE || got.msgid != bmc->sequence ||
		    !got.msg.data_len)
			continue;
		answer->code = bytes[0];
		answer->length = got.msg.data_len - 1U;
		memcpy(answer->data, bytes + 1, sizeof(answer->data));
		return 0;
	}
	return error_set(err, "the BMC gave no answer in time");
}

int bmc_ask(struct bmc *bmc, struct bmc_request request, struct bmc_answer *answer,
	    struct error *err)
{
	struct ipmi_system_interface_addr to = { .addr_type = IPMI_SYSTEM_INTERFACE_ADDR_TYPE,
						 .channel = IPMI_BMC_CHANNEL,
						 .lun = request.lun };
	struct ipmi_req message = { .addr = (unsigned char *)&to,
				    .addr_len = sizeof(to),
				    .msgid = ++bmc->sequence,
				    .msg = { .netfn = request.netfn,
					     .cmd = request.command,
					     .data = request.data,
					     .data_len = request.length } };

	*answer = (struct bmc_answer){ 0 };
	if (ioctl(bmc->fd, IPMICTL_SEND_COMMAND, &message) < 0)
		return error_from_errno(err, "cannot write to " BMC_DEVICE);
	if (receive(bmc, answer, err) < 0)
		return -1;
	if (memchr(not_now, answer->code, sizeof(not_now)))
		return error_set(err, "the BMC cannot answer now (code 0x%02x)", answer->code);
	return 0;
}
