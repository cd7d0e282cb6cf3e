package esxishell

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/shell"

	"plumb.vmware/internal/core"
)

func TestVimCmdFailures(t *testing.T) {
	const fault = "(vim.fault.TaskInProgress) {\n   faultMessage = <unset>, \n   msg = \"Busy with \"41\".\"\n}\n"
	require.ErrorIs(t, vimError("x", output{stdout: fault}), core.ErrBusy)
	require.EqualError(t, vimError("x", output{stderr: fault, status: 1}), `vim-cmd x: Busy with "41" (TaskInProgress)`)
	for _, out := range []output{{stdout: "Powering on VM:\n", stderr: "Power on failed\n"},
		{stdout: "Reset VM:\nReset failed\n"}, {stdout: "<unset>\n"}, {status: 1}} {
		require.Error(t, vimError("x", out), out)
	}
	require.NoError(t,
		vimError("x", output{stdout: "Remove Snapshot:\n|-ROOT\n--Snapshot Desciption  : a\nupgrade failed\n" + fault}))
}

func TestCommandLimits(t *testing.T) {
	w := New(Config{}, nil)
	_, err := w.run(t.Context(), strings.Repeat("x", maxCommand))
	require.ErrorContains(t, err, "limit is 4096")
	_, err = w.run(t.Context(), words("a\x00"))
	require.ErrorContains(t, err, "NUL")
}

func FuzzQuote(f *testing.F) {
	for _, text := range []string{"", "a b", "it's", `"$(a)"`, "`a`", "a|b;c", "a\nb", "~", "a=b", "*", `\`, "é"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.ContainsAny(text, "\x00\r\ufffd") {
			t.Skip("the parser of this test changes these, or refuses them")
		}
		fields, err := shell.Fields(words("echo", text), func(string) string { return "expanded" })
		require.NoError(t, err)
		require.Equal(t, []string{"echo", text}, fields)
	})
}
