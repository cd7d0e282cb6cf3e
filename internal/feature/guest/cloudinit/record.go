package cloudinit

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

// RecordKey holds what outlasts a guest that blanks its data: "id=ID userdata=DIGEST ...", as docs/images.md describes.
const RecordKey = "plumb.seed"

const idField = "id"

type record map[string]string

func recordOf(vm *site.VM) record {
	r := record{}
	for entry := range strings.FieldsSeq(vm.Setting(RecordKey)) {
		name, value, _ := strings.Cut(entry, "=")
		r[name] = value
	}
	return r
}

func (r record) String() string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(r)) {
		if r[name] != "" {
			entries = append(entries, name+"="+r[name])
		}
	}
	return strings.Join(entries, " ")
}

// newID does not rest on the UUID alone, which a lone host may choose only at the first power-on.
func newID(vm *site.VM) string {
	config := vm.Config
	traits := fmt.Sprint([]any{
		vm.Ref, vm.Name, config.Uuid, config.InstanceUuid, config.Files.VmPathName,
		core.Copy(config.CreateDate).UnixMicro(), config.ChangeVersion,
	})
	return fmt.Sprintf("iid-%.12x", sha256.Sum256([]byte(traits)))
}

// digest is salted and slow, since the content may hold passwords and anyone who may see the VM can read the record.
func (o *Options) digest(salt, content string) string {
	if content == "" {
		return ""
	}
	known := [2]string{salt, content}
	if o.digests == nil {
		o.digests = map[[2]string]string{}
	}
	if o.digests[known] == "" {
		key, _ := pbkdf2.Key(sha256.New, content, []byte(salt), 100_000, 16)
		o.digests[known] = hex.EncodeToString(key)
	}
	return o.digests[known]
}
