package esxishell

import (
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"strings"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/step"
)

var (
	// A failure shows at the top of a stream, or after one line of progress. Further down is users' text.
	vimFailure = regexp.MustCompile(`\A(?:.*:[ \r]*\n)?(?:\((?:vim|vmodl)\.fault\.|` +
		`[A-Za-z ]+ failed|Failed to login|Insufficient arguments|<unset>)`)
	vimFaultName = regexp.MustCompile(`\((?:vim|vmodl)\.fault\.([\w.]+)\)`)
	vimFaultText = regexp.MustCompile(`(?m)^\s*msg = "(.+)",?\s*$`)

	faultKinds = map[string]error{
		"TaskInProgress": core.ErrBusy, "ConcurrentAccess": core.ErrStale, "DuplicateName": core.ErrStale,
		"AlreadyExists":     core.ErrStale,
		"FileAlreadyExists": core.ErrStale, "ManagedObjectNotFound": core.ErrStale, "NotFound": core.ErrStale,
		"InvalidPowerState": core.ErrStale,
		"ToolsUnavailable":  core.ErrStale,
	}
)

func vimCommand(verb string, args ...string) string {
	return words(step.VimCmd(verb, args...).Words()...)
}

// vimError finds a failure in either stream, since vim-cmd can exit 0 after one.
func vimError(verb string, out output) error {
	if out.status == 0 && !vimFailure.MatchString(out.stdout) && !vimFailure.MatchString(out.stderr) {
		return nil
	}
	tool, both := strings.TrimSpace("vim-cmd "+verb), out.stdout+"\n"+out.stderr
	name := vimFaultName.FindStringSubmatch(both)
	if name == nil {
		return fmt.Errorf("%s: %s", tool, out.text())
	}
	text := "the host gave no reason"
	if message := vimFaultText.FindStringSubmatch(both); message != nil {
		text = strings.TrimSuffix(message[1], ".")
	}
	err := fmt.Errorf("%s: %s (%s)", tool, text, name[1])
	if kind := faultKinds[name[1]]; kind != nil {
		return core.Mark(err, kind)
	}
	// The one argument that these can get wrong is the id of a snapshot that another task has removed.
	if name[1] == "InvalidArgument" && (verb == "vmsvc/snapshot.remove" || verb == "vmsvc/snapshot.revert") {
		return core.Mark(err, core.ErrStale)
	}
	return err
}

// vmkfstoolsError gives core.ErrStale for a target that exists.
func vmkfstoolsError(out output) error {
	if out.status == 0 {
		return nil
	}
	err := fmt.Errorf("vmkfstools: %s", out.text())
	switch both := out.stdout + out.stderr; {
	case strings.Contains(both, "already exists"):
		return core.Mark(err, core.ErrStale)
	case strings.Contains(both, "Failed to lock"):
		return fmt.Errorf("%w. A running VM or another task has the disk open", err)
	}
	return err
}

// esxcli runs a command of that tool. Write each option as --long=value: the short ones change their meaning.
func (c *connection) esxcli(ctx context.Context, args ...string) (string, error) {
	out, err := c.exec(ctx, "esxcli "+words(args...), nil)
	if err != nil {
		return "", err
	}
	return out.stdout, esxcliError(out)
}

var esxcliStale = regexp.MustCompile(`already exists|Not found|No such uplink`)

func esxcliError(out output) error {
	if out.status == 0 {
		return nil
	}
	err := fmt.Errorf("esxcli: %s", out.text())
	if esxcliStale.MatchString(out.text()) {
		return core.Mark(err, core.ErrStale)
	}
	return err
}

// esxcliList returns the rows of a list command, each by the lower-case names of its plain fields.
func (c *connection) esxcliList(ctx context.Context, args ...string) ([]map[string]string, error) {
	text, err := reread(ctx,
		func() (string, error) { return c.esxcli(ctx, append([]string{"--formatter=xml"}, args...)...) })
	if err != nil {
		return nil, err
	}
	var document struct {
		Rows []struct {
			Fields []struct {
				Name  string `xml:"name,attr"`
				Value string `xml:",any"`
			} `xml:"field"`
		} `xml:"root>list>structure"`
	}
	decoder := xml.NewDecoder(strings.NewReader(text))
	// The declared encoding follows the terminal, and the bytes are UTF-8 all the same.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	if err := decoder.Decode(&document); err != nil {
		return nil, fmt.Errorf("read the output of esxcli %s: %w", strings.Join(args, " "), err)
	}
	rows := make([]map[string]string, len(document.Rows))
	for i, row := range document.Rows {
		rows[i] = map[string]string{}
		for _, field := range row.Fields {
			rows[i][strings.ToLower(field.Name)] = field.Value
		}
	}
	return rows, nil
}
