//go:build linux

package ibverbs

// #include "library.h"
import "C"

import (
	"net"
	"net/netip"
	"unsafe"

	"fabscope/verbs"
	"fabscope/verbs/sysfs"
)

// A path can name only the first 256 GIDs.
const usableGIDs = 256

var gidTypes = map[C.uint32_t]string{
	C.IBV_GID_TYPE_IB: verbs.GIDInfiniBand, C.IBV_GID_TYPE_ROCE_V1: verbs.GIDRoCEv1, C.IBV_GID_TYPE_ROCE_V2: verbs.GIDRoCEv2,
}

func gidAddress(gid *C.union_ibv_gid) netip.Addr {
	return netip.AddrFrom16(*(*[16]byte)(unsafe.Pointer(gid))).Unmap()
}

// wholeGIDTable is a variable so that a test can do without it, as old libraries must.
var wholeGIDTable = queryGIDTable

func queryGIDs(context *C.struct_ibv_context, port verbs.Port, tableLength int) []verbs.GID {
	gids, ok := wholeGIDTable(context, port)
	if !ok {
		gids = queryEachGID(context, port, tableLength)
	}
	return gids
}

// queryGIDTable asks once. It gets the entries of every network namespace, whose
// interface numbers mean nothing here, so sysfs is the first to name them.
func queryGIDTable(context *C.struct_ibv_context, port verbs.Port) ([]verbs.GID, bool) {
	if C.library._ibv_query_gid_table == nil {
		return nil, false
	}
	entries := make([]C.struct_ibv_gid_entry, 4*usableGIDs)
	count := C._ibv_query_gid_table(context, &entries[0], C.size_t(len(entries)), 0, C.sizeof_struct_ibv_gid_entry)
	gids := []verbs.GID{}
	for _, entry := range entries[:max(count, 0)] {
		if int(entry.port_num) != port.Number || entry.gid_index >= usableGIDs {
			continue
		}
		gid := verbs.GID{Index: int(entry.gid_index), Address: gidAddress(&entry.gid), Type: gidTypes[entry.gid_type]}
		if _, gid.Interface = sysfs.System.GIDAttributes(port, gid.Index); gid.Interface == "" && entry.ndev_ifindex != 0 {
			if link, err := net.InterfaceByIndex(int(entry.ndev_ifindex)); err == nil {
				gid.Interface = link.Name
			}
		}
		gids = append(gids, gid)
	}
	return gids, count >= 0
}

// queryEachGID serves releases of libibverbs before 32.
func queryEachGID(context *C.struct_ibv_context, port verbs.Port, tableLength int) []verbs.GID {
	gids := []verbs.GID{}
	for index := range min(tableLength, usableGIDs) {
		var raw C.union_ibv_gid
		// A hole has no interface identifier, though on InfiniBand it keeps the prefix.
		if C.ibv_query_gid(context, C.uint8_t(port.Number), C.int(index), &raw) != 0 || [8]byte(raw[8:]) == [8]byte{} {
			continue
		}
		gid := verbs.GID{Index: index, Address: gidAddress(&raw)}
		gid.Type, gid.Interface = sysfs.System.GIDAttributes(port, index)
		gids = append(gids, gid)
	}
	return gids
}
