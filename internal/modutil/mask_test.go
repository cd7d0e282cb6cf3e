package modutil_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/modutil"
)

func TestAPasswordIsScrubbedInEverySpelling(t *testing.T) {
	m := define(func(task *modutil.Task, args *account) (object, error) {
		var inXML strings.Builder
		_ = xml.EscapeText(&inXML, []byte(args.Password))
		text := fmt.Sprintf("%s %[1]q %+[1]q %s %s", args.Password, &inXML, url.QueryEscape(args.Password))
		task.Progress(text)
		task.Warn(text)
		return object{"deep": []any{object{"note": text}}}, errors.New(text)
	})
	const want = `******** "********" "********" ******** ********`
	result, progress := run(t, m, `{"host": "h", "_plumb_progress": true}`,
		map[string]string{"PASSWORD": `<mär&"k' er>`})
	assert.Equal(t, object{"changed": false, "failed": true, "msg": want, "warnings": []any{want},
		"deep": []any{object{"note": want}}}, result)
	assert.Equal(t, "plumb-progress: "+want+"\n", progress)
}

func TestWhatIsScrubbedWhere(t *testing.T) {
	const text = "web e hunter2 hunter22 ticket-1"
	m := define(func(task *modutil.Task, _ *account) (object, error) {
		task.Hide("ticket-1")
		return object{"name": text, "msg": text}, nil
	})
	for secrets, want := range map[string][2]string{
		`"password": "e"`: {
			"web ******** hunter2 hunter22 ********", "web ******** hunter2 hunter22 ********",
		},
		`"user_data": "hunter22"`: {
			"web e hunter2 hunter22 ********", "web e hunter2 ******** ********",
		},
		`"user_data": "web"`: {
			"web e hunter2 hunter22 ********", "web e hunter2 hunter22 ********",
		},
		`"password": "hunter2", "user_data": "hunter22"`: {
			"web e ******** ********2 ********", "web e ******** ******** ********",
		},
	} {
		result, _ := run(t, m, `{"host": "h", `+secrets+`}`, nil)
		assert.Equal(t, want[0], result["name"], secrets)
		assert.Equal(t, want[1], result["msg"], secrets)
	}
}

func TestProblemsDoNotShowSecrets(t *testing.T) {
	for _, args := range []string{
		`{"pin": "MARKER"}`,
		`{"key": "xMARKER"}`,
		`{"password": ["MARKER"]}`,
		`{"pasword": "MARKER"}`,
		`{"password:MARKER": null}`,
		`{"password": "ab", "MARKER": null}`,
		`{"password": "MARKER", "port": "MARKER"}`,
		`{"password": "MARKER`,
		`{"password": MARKER}`,
	} {
		result, _ := run(t, accept[account](), args, map[string]string{"HOST": "h"})
		assert.Equal(t, true, result["failed"], args)
		assert.NotContains(t, fmt.Sprint(result), "MARKER", args)
	}
}

func TestALongSecretIsScrubbedAfterAShortMessage(t *testing.T) {
	m := define(func(task *modutil.Task, args *account) (object, error) {
		task.Progress("a")
		task.Progress(args.UserData)
		return nil, nil
	})
	_, progress := run(t, m, `{"host": "h", "_plumb_progress": true, "user_data": "`+strings.Repeat("data", 100)+`"}`,
		nil)
	assert.Equal(t, "plumb-progress: a\nplumb-progress: ********\n", progress)
}

func TestSecretsThatNoTagDeclaresAreScrubbed(t *testing.T) {
	type pair struct {
		Key   string `arg:"key"`
		Value string `arg:"value"`
	}
	type options struct {
		Name     string `arg:"name"`
		Settings []pair `arg:"settings"`
	}
	m := define(func(task *modutil.Task, args *options) (object, error) {
		text := fmt.Sprintf("%q, %s", args.Name, args.Settings[0].Value)
		task.Progress(text + " at https://host/a?b=MARKER")
		task.Warn(text)
		return object{"name": "token=a", "url": "ftp://a:MARKER@host", "description": "a\ntoken=MARKER"}, nil
	})
	result, progress := run(t, m, `{"_plumb_progress": true, "name": "pwd=a MARKER",
		"settings": {"key": "db.password", "value": "MARKER-2"}}`, nil)
	assert.Equal(t, "plumb-progress: \"********\", ******** at https://host/a?(hidden secret)\n", progress)
	assert.Equal(t, object{
		"changed": false, "warnings": []any{`"********", ********`},
		"name": "token=a", "url": "ftp://(hidden secret)@host", "description": "a\ntoken=(hidden secret)",
	}, result)
}

func TestAPathTakesNoContent(t *testing.T) {
	var options struct {
		File string `arg:"file" kind:"path"`
	}
	assert.EqualError(t, modutil.Decode(object{"file": "user\nMARKER\n"}, &options), "invalid arguments: "+
		"file: wants the path of a file, and holds a file's content: save it, and give that file's path")

	odd := filepath.Join(t.TempDir(), "two\nlines")
	require.NoError(t, os.WriteFile(odd, nil, 0o600))
	require.NoError(t, modutil.Decode(object{"file": odd}, &options))
	assert.Equal(t, odd, options.File)
}
