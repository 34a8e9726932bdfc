/* Names of statuses, states and events. */
#include "device.h"

#define NAME(value, ...) \
	static const char *const names[] = {__VA_ARGS__}; \
	return (unsigned)(value) < sizeof names / sizeof *names ? names[value] : "unknown"

const char *ibv_wc_status_str(enum ibv_wc_status status)
{
	NAME(status, "success", "local length error", "local QP operation error", "local EE context operation error",
	     "local protection error", "work request flushed", "memory window bind error", "bad response",
	     "local access error", "remote invalid request error", "remote access error", "remote operation error",
	     "transport retry counter exceeded", "RNR retry counter exceeded");
}

const char *ibv_port_state_str(enum ibv_port_state state) { NAME(state, "no change", "down", "init", "armed", "active", "active defer"); }
const char *ibv_node_type_str(enum ibv_node_type type) { NAME(type, "unknown", "InfiniBand channel adapter"); }
const char *ibv_event_type_str(enum ibv_event_type event) { return "unknown"; }
