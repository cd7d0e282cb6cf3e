package appliance

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCheckValue(t *testing.T) {
	for _, c := range []struct{ propertyType, good, bad, problem string }{
		{"string", "a\tb\r\n", "a\fb", "control character"},
		{"string(2..)", "éé", "é", "at least 2 characters"},
		{"password(..2)", "éé", "abc", "at most 2 characters"},
		{`string["a", "b\"c"]`, `b"c`, "A", `one of "a"`},
		{"int", "18446744073709551615", "1.5", "whole number"},
		{"int(-5..5)", "-5", "-6", "at least -5"},
		{"real(-1.5..1.5)", "1.5", "1.6", "at most 1.5"},
		{"boolean", "True", "maybe", "true or false"},
		{"ip:VM Network", "fe80::1", "host", "IP address"},
	} {
		require.NoError(t, CheckValue(c.propertyType, ""), c.propertyType)
		require.NoError(t, CheckValue(c.propertyType, c.good), c.propertyType)
		require.ErrorContains(t, CheckValue(c.propertyType, c.bad), c.problem, c.propertyType)
	}
}
