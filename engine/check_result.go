package engine

// An Examination is the part of a result that only a check has.
type Examination struct {
	Steps []Step `json:"steps,omitempty"`
}

// A Step is one layer of a check, added when it has ended.
type Step struct {
	Name string `json:"name"`
	// Node and Device say where; Peer and PeerDevice are set for a step of a link.
	Node       string  `json:"node,omitempty"`
	Device     string  `json:"device,omitempty"`
	Peer       string  `json:"peer,omitempty"`
	PeerDevice string  `json:"peer_device,omitempty"`
	Verdict    Verdict `json:"verdict"`
	// Detail is what was seen, or why it could not be checked.
	Detail string `json:"detail,omitempty"`
}
