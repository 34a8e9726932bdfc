//go:build !linux || !cgo

package ui

const buildNote = " (TCP only: RDMA needs a Linux build with cgo)"
