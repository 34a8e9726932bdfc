package sysfs

import (
	"encoding/binary"
	"net/netip"
	"syscall"

	"github.com/safchain/ethtool"
	"golang.org/x/sys/unix"
)

func ethernetCounters(name string) map[string]uint64 {
	counters, _ := ethtool.Stats(name) // none, if the driver keeps none
	return counters
}

func sourceRules() []sourceRule {
	dump, _ := syscall.NetlinkRIB(unix.RTM_GETRULE, unix.AF_UNSPEC) // no rules, if they cannot be read
	messages, _ := syscall.ParseNetlinkMessage(dump)
	var rules []sourceRule
	for _, message := range messages {
		if message.Header.Type == unix.RTM_NEWRULE && len(message.Data) >= unix.SizeofRtMsg {
			rules = append(rules, parseRule(message.Data))
		}
	}
	return rules
}

// parseRule reads a struct fib_rule_hdr, whose third byte is the length of the
// source prefix, and the attributes after it.
func parseRule(message []byte) (rule sourceRule) {
	for rest := message[unix.SizeofRtMsg:]; len(rest) >= unix.SizeofRtAttr; {
		length := int(binary.NativeEndian.Uint16(rest))
		if length < unix.SizeofRtAttr || length > len(rest) {
			break
		}
		switch value := rest[unix.SizeofRtAttr:length]; binary.NativeEndian.Uint16(rest[2:]) {
		case unix.FRA_SRC:
			address, _ := netip.AddrFromSlice(value) // an invalid prefix contains nothing
			rule.from = netip.PrefixFrom(address, int(message[2]))
		case unix.FRA_OIFNAME:
			rule.out = unix.ByteSliceToString(value)
		}
		rest = rest[min((length+3)&^3, len(rest)):]
	}
	return rule
}
