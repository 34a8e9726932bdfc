//go:build linux && cgo

package ui

const buildNote = ""
