package sysfs

import (
	"math"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"fabscope/verbs"
)

func (r Root) netdev(name string, parts ...string) string {
	return r.path(append([]string{"sys/class/net", name}, parts...)...)
}

func (r Root) describeNetdev(port *verbs.Port) {
	names := r.interfaces(*port)
	if len(names) == 0 {
		return
	}
	mtu, _ := readCount(r.netdev(names[0], "mtu"))
	megabits, _ := strconv.ParseInt(readText(r.netdev(names[0], "speed")), 10, 32) // -1 or unreadable, if unknown
	if megabits == math.MaxInt32 {                                                 // -1 as old kernels print it
		megabits = 0
	}
	port.Netdev = verbs.Netdev{Name: names[0], MTU: int(mtu), RateGbps: float64(max(megabits, 0)) / 1000, Bond: r.bondMembers(names[0])}
	rules := sourceRules()
	for _, name := range names {
		inVRF := strings.Contains(readText(r.netdev(name, "master/uevent")), "DEVTYPE=vrf")
		for _, prefix := range interfacePrefixes(name) {
			if !port.IP.IsValid() && prefix.Addr().IsGlobalUnicast() {
				port.IP = prefix.Addr()
			}
			ruled := inVRF || slices.ContainsFunc(rules, func(rule sourceRule) bool { return rule.ties(prefix, name) })
			for i, gid := range port.GIDs {
				if gid.Interface == name && gid.Address == prefix.Addr() {
					port.GIDs[i].PrefixLength, port.GIDs[i].SourceRule = prefix.Bits(), ruled
				}
			}
		}
	}
}

// interfaces names the network interfaces of a port: those of its GIDs, then its own.
func (r Root) interfaces(port verbs.Port) []string {
	var all, names []string
	for _, gid := range port.GIDs {
		all = append(all, gid.Interface)
	}
	for _, name := range append(append(all, r.parent(port)), r.ownInterfaces(port)...) {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// ownInterfaces are the adapter's Ethernet or IPoIB interfaces on that port.
func (r Root) ownInterfaces(port verbs.Port) []string {
	return slices.DeleteFunc(entryNames(r.device(port.Device, "device/net")), func(name string) bool {
		return readText(r.device(port.Device, "device/net", name, "dev_port")) != strconv.Itoa(port.Number-1)
	})
}

// bondMembers looks one level down too, for a VLAN on a bond.
func (r Root) bondMembers(name string) []string {
	folders := []string{""}
	for _, entry := range entryNames(r.netdev(name)) {
		if strings.HasPrefix(entry, "lower_") {
			folders = append(folders, entry)
		}
	}
	for _, folder := range folders {
		if members := readText(r.netdev(name, folder, "bonding/slaves")); members != "" {
			return strings.Fields(members)
		}
	}
	return nil
}

func interfacePrefixes(name string) []netip.Prefix {
	link, err := net.InterfaceByName(name)
	if err != nil {
		return nil
	}
	addresses, _ := link.Addrs() // none, if they cannot be read
	var prefixes []netip.Prefix
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes
}

// A sourceRule is a routing rule that goes by source address or outgoing interface.
type sourceRule struct {
	from netip.Prefix
	out  string
}

// ties reports whether the rule tells an address from the others of its subnet.
func (rule sourceRule) ties(address netip.Prefix, link string) bool {
	return rule.out == link || rule.from.Contains(address.Addr()) && rule.from.Bits() > address.Bits()
}
