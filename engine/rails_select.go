package engine

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"fabscope/verbs"
)

const (
	allDevices = "all"
	// maxRails bounds the ports that a --device value may name.
	maxRails = 64
)

var (
	// A selection is split at the commas that are not in brackets.
	selectionItem = regexp.MustCompile(`(?:\[[^\]]*\]|[^,\s])+`)
	numberList    = regexp.MustCompile(`\[([^\]]*)\]`)
	numberRange   = regexp.MustCompile(`^\s*(\d{1,4})(?:-(\d{1,4}))?\s*$`)
	devicePattern = regexp.MustCompile(`^[\w*?][\w.*?-]{0,63}(:\d{1,3})?$`)
)

// parseDevices takes a port, or a list or pattern of ports.
func parseDevices(text string) (string, error) {
	if word := strings.ToLower(text); word == allDevices || word == verbs.TCPDevice {
		return word, nil
	}
	if _, err := expandDevices(text); err != nil {
		return "", err
	}
	return strings.Join(selectionItem.FindAllString(text, -1), ","), nil
}

// expandDevices writes out the lists and ranges of a selection, and leaves its wildcards.
func expandDevices(selection string) ([]string, error) {
	wrong := fmt.Errorf("%q is not a port or a list of ports; write it like mlx5_0, mlx5_0:2, mlx5_[0-7], mlx5_*, all or tcp (`fabscope devices` lists them)", selection)
	tooMany := fmt.Errorf("%q names more than %d ports; name fewer, or use all", selection, maxRails)
	var names []string
	for pending := selectionItem.FindAllString(selection, -1); len(pending) > 0; {
		item := pending[0]
		if pending = pending[1:]; len(names)+len(pending) >= maxRails {
			return nil, tooMany
		}
		at := numberList.FindStringSubmatchIndex(item)
		switch word := strings.ToLower(item); {
		case word == verbs.TCPDevice || word == allDevices:
			return nil, fmt.Errorf("%s cannot be one of a list; give it alone", word)
		case at == nil && !devicePattern.MatchString(item), len(item) > 4*maxRails:
			return nil, wrong
		case at == nil:
			names = append(names, item)
			continue
		}
		var expanded []string
		for part := range strings.SplitSeq(item[at[2]:at[3]], ",") {
			ends := numberRange.FindStringSubmatch(part)
			if ends == nil {
				return nil, wrong
			}
			first, _ := strconv.Atoi(ends[1]) // digits
			last, _ := strconv.Atoi(cmp.Or(ends[2], ends[1]))
			if last < first {
				return nil, wrong
			}
			for n := first; n <= min(last, first+maxRails); n++ {
				expanded = append(expanded, fmt.Sprintf("%s%0*d%s", item[:at[0]], len(ends[1]), n, item[at[1]:]))
			}
		}
		pending = append(expanded, pending...)
	}
	if names == nil {
		return nil, wrong
	}
	return names, nil
}

// selectsSeveral reports whether a --device value is a list or a pattern.
func selectsSeveral(selection string) bool {
	return selection == allDevices || strings.ContainsAny(selection, ",[*?")
}

func (p Plan) namesRails() bool { return selectsSeveral(p.Device) || selectsSeveral(p.PeerDevice) }

// selectionNames returns the names and wildcards of a checked --device value. None means all.
func selectionNames(selection string) []string {
	if selection == "" || selection == allDevices {
		return []string{"*"}
	}
	names, _ := expandDevices(selection) // checked with the plan
	return names
}

func namesDevice(name, device string) bool {
	pattern, _, _ := strings.Cut(name, ":")
	matches, _ := path.Match(pattern, device) // it has no brackets to be unbalanced
	return matches
}

func namesPort(name string, port verbs.Port) bool {
	_, number, _ := strings.Cut(name, ":")
	return namesDevice(name, port.Device) && (number == "" || number == strconv.Itoa(port.Number))
}

// selectPorts returns the ports that a --device value means, dead ones too, in
// PCI order. The empty value means all.
func selectPorts(selection string, ports []verbs.Port) []verbs.Port {
	names := selectionNames(selection)
	selected := slices.DeleteFunc(slices.Clone(ports), func(port verbs.Port) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return namesPort(name, port) })
	})
	slices.SortStableFunc(selected, func(a, b verbs.Port) int {
		// The length puts mlx5_10 after mlx5_9.
		return cmp.Or(cmp.Compare(a.PCI, b.PCI), len(a.Device)-len(b.Device), cmp.Compare(a.Device, b.Device), a.Number-b.Number)
	})
	return selected[:min(len(selected), maxRails)]
}

// survey returns the selected ports in PCI order, dead ones too, and a finding
// for each that is dead, broken or absent. Those fail if the user made the selection.
func (s side) survey(selection string) ([]verbs.Port, []Finding) {
	severity := Fail
	if selection == "" {
		severity = Warn
	}
	var findings []Finding
	selected := selectPorts(selection, s.ports)
	for _, port := range selected {
		if why := unfit(port, s.node); why != nil {
			findings = append(findings, *why.as(severity))
		}
	}
	for _, name := range selectionNames(selection) {
		if slices.ContainsFunc(selected, func(port verbs.Port) bool { return namesPort(name, port) }) {
			continue // broken devices beside usable ones may be other containers'
		}
		missing := failure("port-missing", "see `fabscope devices`, `lspci` and `dmesg` there", "%s has no port %s", s.node, name).at(s.node, name)
		if broken := s.brokenAmong(name); broken != nil {
			missing = broken
		} else if len(s.ports) == 0 {
			missing = noDevice(s.node).at(s.node, "")
		}
		if !slices.Contains(findings, *missing) {
			findings = append(findings, *missing)
		}
	}
	return selected, findings
}
