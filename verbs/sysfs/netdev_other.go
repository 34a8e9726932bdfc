//go:build !linux

package sysfs

func ethernetCounters(string) map[string]uint64 { return nil }

func sourceRules() []sourceRule { return nil }
