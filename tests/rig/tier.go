package rig

import (
	"testing"

	"plumb.vmware/internal/lab"
)

// Slow leaves a test out of the quick tier, which is go test -short.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("it is slow, and runs in make test-full")
	}
}

// Sample returns how many random cases a test draws in this tier.
func Sample(quick, full int) int {
	if testing.Short() {
		return quick
	}
	return full
}

// SampleModes returns the kinds of server for the nth case of a list: all of those given, or for nil all there are.
// In the quick tier the cases take them in turns.
func SampleModes(n int, modes []lab.Mode) []lab.Mode {
	if modes == nil {
		modes = Modes
	}
	if testing.Short() {
		return []lab.Mode{modes[n%len(modes)]}
	}
	return modes
}
