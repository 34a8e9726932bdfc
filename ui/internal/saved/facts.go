package saved

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"fabscope/engine"
	"fabscope/peers"
)

// A Fact is something that holds for a whole run, as printable text.
type Fact struct {
	// Name is an option ("--mtu"), a fact of one end ("peer_firmware") or of the run.
	Name, Value string
	// Incidental is set where two runs of the same experiment may differ.
	Incidental bool
}

// Facts lists the circumstances and settings of a run. Every result gives the
// same names in the same order.
func Facts(r engine.Result) []Fact {
	var facts []Fact
	add := func(name, value string) { facts = append(facts, Fact{name, peers.Printable(value), false}) }
	incidental := func(name, value string) { facts = append(facts, Fact{name, peers.Printable(value), true}) }

	add("transport", r.Transport)
	add("emulated", strconv.FormatBool(r.Emulated))
	add("method", r.Method)
	add("version", r.Version)
	add("nodes", strconv.Itoa(len(r.Nodes)))
	incidental("started", startTime(r))
	incidental("complete", strconv.FormatBool(r.Complete))
	incidental("outcome", string(r.Outcome))
	incidental("findings", findingIDs(r))
	incidental("outages", strconv.Itoa(len(r.Outages)))
	incidental("command", r.Command)

	for i, end := range []string{"near_", "peer_"} {
		var node engine.NodeReport
		if i < len(r.Nodes) {
			node = r.Nodes[i]
		}
		add(end+"name", node.Name)
		incidental(end+"address", node.Address)
		add(end+"kernel", node.Kernel)
		add(end+"device", node.Device)
		add(end+"port", unlessZero(node.Port))
		add(end+"fabric", node.Fabric)
		add(end+"emulation", node.Emulation)
		add(end+"driver", node.Driver)
		add(end+"firmware", node.Firmware)
		add(end+"board_id", node.BoardID)
		add(end+"guid", node.GUID)
		add(end+"pci_address", node.PCI)
		add(end+"rate_gbps", unlessZero(node.RateGbps))
		add(end+"mtu", unlessZero(node.MTU))
		add(end+"gid_index", optional(node.GIDIndex))
		add(end+"inline", number(node.Inline))
		add(end+"read_depth", unlessZero(node.ReadDepth))
		add(end+"relaxed_ordering", strconv.FormatBool(node.RelaxedOrdering))
		add(end+"waiting", node.Waiting)
		add(end+"priority", optional(node.Priority))
	}

	for _, option := range engine.Options() {
		if !slices.ContainsFunc(engine.Catalogue(), option.Applies) {
			continue
		}
		value := option.Get(r.Settings)
		if option.IsSwitch() && value == "" {
			value = "false"
		}
		facts = append(facts, Fact{"--" + option.Name, peers.Printable(value), option.Name == "seed"})
	}
	return facts
}

func startTime(r engine.Result) string {
	if r.Started.IsZero() {
		return ""
	}
	return r.Started.Format(time.RFC3339)
}

func findingIDs(r engine.Result) string {
	var ids []string
	for _, finding := range r.Findings {
		ids = append(ids, finding.ID)
	}
	return strings.Join(ids, " ")
}

type numeric interface{ int | uint64 | float64 }

// number writes every digit, and no exponent.
func number[T numeric](value T) string {
	switch value := any(value).(type) {
	case int:
		return strconv.Itoa(value)
	case uint64:
		return strconv.FormatUint(value, 10)
	}
	return strconv.FormatFloat(float64(value), 'f', -1, 64)
}

func unlessZero[T numeric](value T) string {
	if value == 0 {
		return ""
	}
	return number(value)
}

func optional[T numeric](value *T) string {
	if value == nil {
		return ""
	}
	return number(*value)
}
