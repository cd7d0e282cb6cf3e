package vsphere

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func listed(name string) string {
	return `<objects><obj type="VirtualMachine">vm-1</obj><propSet><name>name</name><val xsi:type="xsd:string">` +
		name + `</val></propSet></objects>`
}

func TestNameFilterDropsOnlyWhatIsPlainlyAnotherName(t *testing.T) {
	const head, foot = `<returnval><token>1</token>`, `</returnval>`
	wanted := map[string]bool{"web": true, "a>b": true}
	for _, object := range []string{
		listed("web"), listed("a>b"), listed("w&#101;b"), listed("a%2fb"), listed("<![CDATA[web]]>"), listed("a\rb"),
		strings.ReplaceAll(listed("db"), "><", ">\n<"),
		`<objects><obj type="VirtualMachine">vm-1</obj><missingSet><path>name</path></missingSet></objects>`,
	} {
		reply := head + listed("db") + object + listed("web2") + foot
		assert.Equal(t, head+object+foot, string(dropOtherNames([]byte(reply), wanted)))
	}
}

func FuzzNameFilterKeepsAWantedName(f *testing.F) {
	f.Add("web", "db")
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;").Replace
	f.Fuzz(func(t *testing.T, name, other string) {
		reply := listed(escape(other)) + listed(escape(name))
		assert.Contains(t, string(dropOtherNames([]byte(reply), map[string]bool{name: true})), listed(escape(name)))
	})
}
