package esxishell

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

const snapshotCreate = "vmsvc/snapshot.create"

func snapshotArgs(s step.TakeSnapshot) []string {
	flag := map[bool]string{false: "0", true: "1"}
	return []string{s.VM.Ref.Value, site.Escape(s.Name), s.Description, flag[s.Memory], flag[s.Quiesce]}
}

func snapshotFits(s step.TakeSnapshot) error {
	if excess := len(vimCommand(snapshotCreate, snapshotArgs(s)...)) - maxCommand + 1; excess > 0 {
		return fmt.Errorf("description is too long for a command: shorten it by %d bytes", excess)
	}
	return nil
}

// idLine matches a line of vmsvc/snapshot.get, or one of a description that looks like it.
var idLine = regexp.MustCompile(`(?m)^-+Snapshot Id *: ([0-9]+) *$`)

// takeSnapshot looks and takes under the VM's lock, so that two tasks never make two of a name.
func (w *Writer) takeSnapshot(ctx context.Context, s step.TakeSnapshot) error {
	known := []string{"none"}
	for _, snapshot := range s.Known {
		known = append(known, fmt.Sprint(snapshot.Id))
		for _, match := range idLine.FindAllStringSubmatch(snapshot.Description, -1) {
			known = append(known, match[1])
		}
	}
	t := &transaction{}
	t.lockVM(s.VM.Ref)
	t.require("another snapshot has been taken meanwhile",
		"! vim-cmd vmsvc/snapshot.get %s | grep -E %s | grep -qvE %s",
		s.VM.Ref.Value, strings.TrimPrefix(idLine.String(), "(?m)"), ": ("+strings.Join(known, "|")+") *$")
	t.vimCmd(snapshotCreate, snapshotArgs(s)...)
	return w.send(ctx, t)
}
