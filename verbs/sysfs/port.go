package sysfs

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"fabscope/verbs"
)

var (
	rateSyntax     = regexp.MustCompile(`^(\d{1,6}(?:\.\d+)?) Gb/sec \((.*)\)$`)
	states         = map[int]string{1: verbs.StateDown, 2: verbs.StateInit, 3: verbs.StateArmed, 4: verbs.StateActive, 5: verbs.StateActive}
	physicalStates = map[int]string{1: "sleep", 2: "polling", 3: "disabled", 4: "training", 5: "link-up", 6: "recovering", 7: "testing"}
)

// PhysicalState names one of the kernel's physical states of a port.
func PhysicalState(code int) string { return physicalStates[code] }

// Describe adds what the kernel says to a port that has its name, number and GIDs.
func (r Root) Describe(port *verbs.Port) {
	r.describeLink(port)
	r.describeAdapter(port)
	r.describeNetdev(port)
}

// describeLink overrules libibverbs, whose old query cannot express the newest speeds.
func (r Root) describeLink(port *verbs.Port) {
	port.State = cmp.Or(states[leadingCode(r.port(*port, "state"))], port.State)
	port.PhysicalState = cmp.Or(physicalStates[leadingCode(r.port(*port, "phys_state"))], port.PhysicalState)
	port.LinkLayer = cmp.Or(port.LinkLayer, readText(r.port(*port, "link_layer")))
	if parts := rateSyntax.FindStringSubmatch(readText(r.port(*port, "rate"))); parts != nil {
		port.RateGbps, _ = strconv.ParseFloat(parts[1], 64)
		port.Speed = parts[2]
	}
	if lid, known := readCount(r.port(*port, "sm_lid")); known && port.LinkLayer == verbs.InfiniBand {
		port.SMLID = uint16(lid)
	}
}

// leadingCode reads the 4 of "4: ACTIVE".
func leadingCode(path string) int {
	text, _, _ := strings.Cut(readText(path), ":")
	code, _ := strconv.Atoi(text) // 0 is no state
	return code
}

func (r Root) describeAdapter(port *verbs.Port) {
	port.BoardID = readText(r.device(port.Device, "board_id"))
	port.LocalCPUs = readText(r.device(port.Device, "device/local_cpulist"))
	if node := r.NUMANode(port.Device); node >= 0 {
		port.NUMANode = &node
	}
	if port.Driver = linkName(r.device(port.Device, "device/driver")); linkName(r.device(port.Device, "device/subsystem")) == "pci" {
		port.PCI, port.PCIe = linkName(r.device(port.Device, "device")), readPCIe(r.device(port.Device, "device"))
	}
	port.NoRC = port.NoRC || port.Driver == "efa"
	switch description := readText(r.device(port.Device, "node_desc")); {
	case port.Device == "null0" && port.PCI == "":
		port.Emulation, port.Driver = verbs.Null, "null"
	case strings.HasPrefix(description, "Software iWARP") || strings.HasPrefix(port.Device, "siw"):
		port.Emulation, port.Driver = verbs.Software, "siw"
	case description == "rxe" || strings.HasPrefix(port.Device, "rxe") || r.parent(*port) != "":
		port.Emulation, port.Driver = verbs.Software, "rxe"
	}
}

// parent is the network interface under a Soft-RoCE device.
func (r Root) parent(port verbs.Port) string { return readText(r.device(port.Device, "parent")) }

// GIDAttributes returns the type and the network interface of a GID.
func (r Root) GIDAttributes(port verbs.Port, index int) (gidType, link string) {
	if port.LinkLayer != verbs.Ethernet {
		return verbs.GIDInfiniBand, ""
	}
	if gidType = verbs.GIDRoCEv1; readText(r.port(port, "gid_attrs/types", strconv.Itoa(index))) == verbs.GIDRoCEv2 {
		gidType = verbs.GIDRoCEv2
	}
	return gidType, readText(r.port(port, "gid_attrs/ndevs", strconv.Itoa(index)))
}

// NUMANode returns the node that a device belongs to, or -1.
func (r Root) NUMANode(device string) int {
	node, err := strconv.Atoi(readText(r.device(device, "device/numa_node")))
	if err != nil {
		return -1
	}
	return node
}
