// Package saved puts results into files, as JSON or CSV, and reads them back.
package saved

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode"
	"unicode/utf16"

	"fabscope/engine"
)

// JSON encodes one document. Characters that a terminal would act on are
// escaped, which changes nothing for a program that reads it.
func JSON[Document any](document Document) ([]byte, error) {
	var plain, safe bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return nil, fmt.Errorf("cannot write JSON: %w", err)
	}
	for _, r := range plain.String() {
		if r == '\n' || unicode.IsGraphic(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	return safe.Bytes(), nil
}

// ResultJSON encodes a result, with [] for each list that is empty.
func ResultJSON(r engine.Result) ([]byte, error) {
	r.Nodes, r.Points, r.Findings = List(r.Nodes), List(r.Points), List(r.Findings)
	return JSON(r)
}

// List returns the items in a slice that is never nil, so never null in JSON.
func List[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
