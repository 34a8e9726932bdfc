package engine

// CheckSettings are the part of a plan that only a check takes.
type CheckSettings struct{}

var checkRow = Benchmark{Name: "check", Kind: KindCheck, Summary: "A verdict on this node and its links, with causes and remedies"}

var checkOptions []Option

func validateCheck(Plan) error { return nil }
