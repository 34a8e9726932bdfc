package tcp_test

import (
	"testing"

	"fabscope/verbs/internal/conformance"
)

func TestConformance(t *testing.T) {
	conformance.Run(t, conformance.Provider{Open: conformance.TCPPair, SRQ: true, ExactDepths: true})
}
