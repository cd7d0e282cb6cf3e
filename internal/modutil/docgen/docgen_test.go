package docgen_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/modutil"
	"plumb.vmware/internal/modutil/docgen"
)

type login struct {
	Host     string `arg:"host" env:"HOST" required:"true" doc:"The server."`
	Password string `arg:"password" secret:"true" doc:"Its password."`
}

type potArgs struct {
	login
	Name  string `arg:"name" aliases:"label" required:"true" doc:"As in C(a|b), not <c>."`
	Lid   string `arg:"lid" choices:"on,off" default:"on" doc:"The lid."`
	Warm  bool   `arg:"warm" default:"false" doc:"Whether it is warm."`
	Gas   any    `arg:"gas" refuse:"it is electric"`
	Spout []struct {
		Width int `arg:"width" min:"1" max:"9" default:"2" doc:"In mm."`
	} `arg:"spouts" doc:"The spouts."`
}

type leaf struct {
	Kind   string    `json:"kind,omitempty" doc:"The kind."`
	Picked time.Time `json:"picked" doc:"When."`
	Twigs  []*leaf   `json:"twigs"`
}

type outcome struct {
	Changed bool  `json:"changed"`
	Planned []any `json:"_plumb_planned"`
}

type potResult struct {
	outcome
	Leaves []leaf `json:"leaves" doc:"What is in it."`
	Hidden int    `json:"-"`
}

func declare[A, R any](name, examples string) modutil.Module {
	doc := modutil.Doc{Name: name, Summary: "Manage a " + name, Examples: examples}
	return modutil.Define(doc, func(context.Context, *modutil.Task, *A) (result R, err error) { return result, nil })
}

func collection(modules ...modutil.Module) docgen.Collection {
	return docgen.Collection{Name: "tea.room", ActionGroup: "all", ActionPlugin: "serve", ConnectionOption: "host",
		Modules: modules}
}

func TestFiles(t *testing.T) {
	files, err := collection(declare[potArgs, *potResult]("pot", `- debug: {msg: '"""'}`)).Files()
	require.NoError(t, err)

	for path, parts := range map[string][]string{
		"meta/runtime.yml": {
			"  all:\n    - pot\n", "    pot:\n      action_plugin: tea.room.serve\n",
		},
		"plugins/doc_fragments/connection.py": {
			"Required, here or in the environment variable C(HOST).", "Kept out of all output.",
		},
		"plugins/action/pot.py":      {"from .serve import ActionModule"},
		"docs/modules/README.md":     {"| [pot](pot.md) | Manage a pot |"},
		"docs/modules/connection.md": {"`group/tea.room.all`", "| `password` | str |"},
		"plugins/modules/pot.py": {
			"extends_documentation_fragment: [tea.room.connection]", `choices: ["on", "off"]`, "default: false",
			"    suboptions:\n      width:\n", "  contains:\n    kind:\n", `launch("pot")`,
			`EXAMPLES = "\n- debug: {msg: '\"\"\"'}\n"`,
		},
		"docs/modules/pot.md": {
			"| `name` | str | **Required.** As in `a\\|b`, not \\<c>. Also called `label`. |",
			"| `spouts[].width` | int | In mm. Must be from 1 to 9. Default: `2`. |",
			"| `leaves` | list of dict | What is in it. Has `twigs`. |",
			"| `leaves[].picked` | str | When. |",
		},
	} {
		for _, part := range parts {
			assert.Contains(t, files[path], part, path)
		}
	}
	for _, absent := range []string{"password", "gas", "_plumb_planned", "changed:", "Hidden"} {
		assert.NotContains(t, files["plugins/modules/pot.py"], absent)
	}
}

func TestMissingDescriptionsAreListed(t *testing.T) {
	type args struct {
		Lid struct {
			Knob string `arg:"knob"`
		} `arg:"lid" doc:"The lid."`
	}
	type result struct {
		Cups int `json:"cups"`
	}
	_, err := collection(declare[args, result]("pot", "")).Files()
	assert.EqualError(t, err, "add a doc tag to: pot option lid.knob, pot result cups")
}

type cup struct {
	A int `arg:"a" doc:"Of a cup."`
	B int `arg:"b" doc:"Of a cup."`
	C int `arg:"c" doc:"Of a cup."`
	D int `arg:"d" doc:"Of a cup."`
	E int `arg:"e" doc:"Of a cup."`
	F int `arg:"f" doc:"Of a cup."`
	G int `arg:"g" doc:"Of a cup."`
	H int `arg:"h" doc:"Of a cup."`
	I int `arg:"i" doc:"Of a cup."`
	J int `arg:"j" doc:"Of a cup." required:"true"`
}

func TestAModuleInsideAnotherIsNotRepeated(t *testing.T) {
	type cupArgs struct {
		login
		cup
	}
	type trayArgs struct {
		login
		Cups     []cup `arg:"cups" doc:"The cups."`
		Defaults cup   `arg:"defaults" inherit:"partial" doc:"For each cup."`
	}
	files, err := collection(declare[cupArgs, outcome]("cup", ""), declare[trayArgs, outcome]("tray", "")).Files()
	require.NoError(t, err)
	assert.Equal(t, 2, strings.Count(files["plugins/modules/tray.py"], "M(tea.room.cup)"))
	assert.NotContains(t, files["plugins/modules/tray.py"], "Of a cup.")
}
