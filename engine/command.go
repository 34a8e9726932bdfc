package engine

import (
	"regexp"
	"strconv"
	"strings"

	"fabscope/peers"
)

// Command returns the shell command that runs the plan.
func (p Plan) Command() string {
	words := []string{"fabscope", "run", p.Benchmark}
	b, _ := Lookup(p.Benchmark) // an unknown one is repeated as it was typed
	if b.Kind > KindGroup {
		words = []string{"fabscope", p.Benchmark}
	}
	if b.Kind != KindPair {
		words = append(words, hostLists(p.Peers)...)
	} else if p.Peer != "" {
		words = append(words, ShortAddress(p.Peer))
	}
	for _, option := range options {
		switch value := option.Get(p); {
		case value == "":
		case option.IsSwitch():
			words = append(words, "--"+option.Name)
		default:
			words = append(words, "--"+option.Name, value)
		}
	}
	words = append(words, p.Access...)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w@%+:,./-]+$`)

// ShortAddress returns a peer's address as one would type it, without the default port.
func ShortAddress(address string) string {
	host, isDefault := strings.CutSuffix(address, ":"+strconv.Itoa(peers.DefaultPort))
	if !isDefault {
		return address
	}
	return strings.Trim(host, "[]")
}

func hostLists(addresses []string) []string {
	var words []string
	for _, address := range addresses {
		words = append(words, ShortAddress(address))
	}
	return words
}
