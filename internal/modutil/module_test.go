package modutil_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/modutil"
)

type account struct {
	Host     string `arg:"host" env:"HOST" required:"true"`
	Port     *int   `arg:"port" env:"PORT"`
	CAFile   string `arg:"ca_file" kind:"path"`
	Password string `arg:"password" env:"PASSWORD" secret:"true"`
	UserData string `arg:"user_data" secret:"content"`
	PIN      *int   `arg:"pin" secret:"true"`
	Key      *key   `arg:"key" secret:"true"`
}

type object = map[string]any

func run(t *testing.T, m modutil.Module, args string, env map[string]string) (result object, progress string) {
	t.Helper()
	var stderr strings.Builder
	out, failed := m.Run(t.Context(), []byte(args), func(name string) string { return env[name] }, &stderr)
	require.NoError(t, json.Unmarshal(out, &result))
	require.Equal(t, failed, result["failed"] == true)
	return result, stderr.String()
}

func define[A any](body func(*modutil.Task, *A) (object, error)) modutil.Module {
	doc := modutil.Doc{Name: "test"}
	return modutil.Define(doc, func(_ context.Context, task *modutil.Task, args *A) (object, error) {
		return body(task, args)
	})
}

func accept[A any]() modutil.Module {
	return define(func(*modutil.Task, *A) (object, error) { return nil, nil })
}

func TestEnvironment(t *testing.T) {
	var got account
	m := define(func(_ *modutil.Task, args *account) (object, error) { got = *args; return nil, nil })

	run(t, m, `{"port": 1, "ca_file": "~/ca.pem"}`,
		map[string]string{"HOST": "h\r\n", "PORT": "2", "PASSWORD": " p ", "HOME": "/home/u"})
	assert.Equal(t, account{Host: "h", Port: new(1), CAFile: "/home/u/ca.pem", Password: " p "}, got)

	result, _ := run(t, m, `{}`, map[string]string{"PORT": "x"})
	assert.Equal(t, "invalid arguments: host: is required: set it, or the environment variable HOST; "+
		`port (from PORT): must be a whole number, got "x"`, result["msg"])
}

func TestInternalArguments(t *testing.T) {
	m := define(func(task *modutil.Task, _ *machine) (object, error) {
		task.Progress("two\nlines")
		task.Warn("once")
		var planned []string
		err := task.Internal("planned", &planned)
		return object{"check": task.Check, "diffs": task.Diff, "_plumb_planned": planned,
			"warnings": []string{"once", "more"}}, err
	})
	result, progress := run(t, m, `{"ANSIBLE_MODULE_ARGS": {"_ansible_check_mode": true, "_ansible_tmpdir": "/x",
		"_plumb_progress": true, "_plumb_planned": ["a"]}}`, nil)
	assert.Equal(t, object{"changed": false, "check": true, "diffs": false, "_plumb_planned": []any{"a"},
		"warnings": []any{"once", "more"}}, result)
	assert.Equal(t, "plumb-progress: two lines\n", progress)

	for _, quiet := range []string{`{}`, `{"_plumb_progress": true, "_ansible_no_log": true}`} {
		result, progress = run(t, m, quiet, nil)
		assert.NotContains(t, result, "_plumb_planned")
		assert.Empty(t, progress, quiet)
	}
}

func TestUnreadableRequestsNeverRunTheModule(t *testing.T) {
	m := define(func(*modutil.Task, *machine) (object, error) { return object{"changed": true}, nil })
	for args, want := range map[string]string{
		``:                               "no arguments",
		`name=web`:                       "not valid JSON: the fault is at byte",
		`{"name": "a`:                    "they end too early",
		`{} {}`:                          "there is more after byte 2",
		`[]`:                             "must be a JSON object, not a list",
		`{"_ansible_check_mode": "hmm"}`: "_ansible_check_mode: must be true or false",
		`{"ANSIBLE_MODULE_ARGS": {}, "_ansible_check_mode": true}`: "keys beside ANSIBLE_MODULE_ARGS",
	} {
		result, _ := run(t, m, args, nil)
		assert.Contains(t, result["msg"], want, args)
		assert.Equal(t, false, result["changed"], args)
	}
	result, _ := run(t, m, "\ufeff{}\r\n", nil)
	assert.Equal(t, object{"changed": true}, result)
}

func TestLimits(t *testing.T) {
	nested := func(levels int) string {
		return `{"extra": ` + strings.Repeat("[", levels-1) + `"[[\"{{"` + strings.Repeat("]", levels-1) + "}"
	}
	wrapped := func(args string) string { return `{"ANSIBLE_MODULE_ARGS": ` + args + "}" }
	sized := func(bytes int) string { return `{"name":"` + strings.Repeat("a", bytes-len(`{"name":""}`)) + `"}` }
	for _, limit := range []struct{ at, over, want string }{
		{nested(32), nested(33), "limit of 32 levels"},
		{wrapped(nested(32)), wrapped(nested(33)), "limit of 32 levels"},
		{sized(32 << 20), sized(32<<20 + 1), "limit of 32 MiB"},
		{`{"tags": [1, 2, 3]}`, `{"tags": [1, 2, 3, 4]}`, "at most 3"},
	} {
		result, _ := run(t, accept[machine](), limit.at, nil)
		assert.Nil(t, result["msg"], limit.want)
		result, _ = run(t, accept[machine](), limit.over, nil)
		assert.Contains(t, result["msg"], limit.want)
	}
}

func TestAFailureKeepsWhatWasChanged(t *testing.T) {
	m := define(func(*modutil.Task, *machine) (object, error) {
		return object{"changed": true}, errors.New("half way")
	})
	result, _ := run(t, m, `{}`, nil)
	assert.Equal(t, object{"changed": true, "failed": true, "msg": "half way"}, result)
}

func TestAResultThatIsNotJSONFailsTheTask(t *testing.T) {
	m := define(func(*modutil.Task, *machine) (object, error) { return object{"f": func() {}}, nil })
	result, _ := run(t, m, `{}`, nil)
	assert.Contains(t, result["msg"], "encode the result")
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"name": 1, "hardware": {"cpus": "4.0"}, "networks": ["a", {"name": "b", "slot": 1e0}], "tags": "a,b"}`)
	f.Add(`{"ANSIBLE_MODULE_ARGS": {"settings": {"": null}, "extra": [{}], "address": "::1", "_ansible_diff": "y"}}`)
	f.Add(`{"stat": "\ud800", "bus": "-1", "switch": true}`)
	m := define(func(_ *modutil.Task, args *machine) (object, error) { return modutil.Encode(args), nil })
	f.Fuzz(func(t *testing.T, args string) {
		first, _ := run(t, m, args, nil)
		require.Nil(t, first["exception"])
		if first["failed"] == true {
			return
		}
		delete(first, "changed")
		again, err := json.Marshal(first)
		require.NoError(t, err)
		second, _ := run(t, m, string(again), nil)
		require.Nil(t, second["msg"], "what was accepted is refused once encoded")
	})
}

func BenchmarkTenThousandGuests(b *testing.B) {
	type guest struct {
		machine
		UserData string `arg:"user_data" secret:"content"`
		Password string `arg:"password" secret:"true"`
	}
	type fleet struct {
		Guests []guest `arg:"guests" max:"10000"`
	}
	guests := make([]string, 10000)
	for i := range guests {
		guests[i] = fmt.Sprintf(`{"name": "vm%d", "state": "PoweredOn",
			"hardware": {"num_cpus": "2", "memory_mb": 2048}, "password": "pw-%[1]d",
			"networks": [{"name": "a"}, {"name": "b", "model": "e1000"}],
			"user_data": "#cloud-config\nhostname: vm%[1]d\n%s"}`,
			i, strings.Repeat(`runcmd: [\"a & b\"]\n`, 50))
	}
	args := []byte(`{"guests": [` + strings.Join(guests, ",") + "]}")
	m := define(func(_ *modutil.Task, args *fleet) (object, error) {
		return object{"msg": "done", "guests": modutil.Encode(args)}, nil
	})
	b.ReportAllocs()
	for b.Loop() {
		_, failed := m.Run(b.Context(), args, nil, nil)
		require.False(b, failed)
	}
}
