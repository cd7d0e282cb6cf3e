package cloudinit

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"slices"
	"strings"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/guest/hardware"
	"plumb.vmware/internal/secret"
	"plumb.vmware/internal/site"
)

const (
	encodingSuffix = ".encoding"
	contentLimit   = 16 << 20
)

// encode compresses only what would not fit otherwise.
func encode(content string) (value, encoding string) {
	if content == "" {
		return "", ""
	}
	if base64.StdEncoding.EncodedLen(len(content)) <= hardware.ValueLimit {
		return base64.StdEncoding.EncodeToString([]byte(content)), "base64"
	}
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	_, _ = io.WriteString(packer, content) // a Buffer cannot fail
	_ = packer.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes()), "gzip+base64"
}

// decode returns what a guest would read. A value that it could not read is returned as it is.
func decode(value, encoding string) string {
	zipped := encoding == "gzip+base64" || encoding == "gz+b64"
	if !zipped && encoding != "base64" && encoding != "b64" {
		return value
	}
	content, err := base64.StdEncoding.DecodeString(value)
	if err == nil && zipped {
		var unpacker *gzip.Reader
		unpacker, err = gzip.NewReader(bytes.NewReader(content))
		if err == nil {
			content, err = io.ReadAll(io.LimitReader(unpacker, contentLimit+1))
		}
	}
	if err != nil {
		return value
	}
	return string(content)
}

func contentOf(vm *site.VM, key string) string {
	return decode(vm.Setting(key), strings.TrimSpace(vm.Setting(key+encodingSuffix)))
}

// isBlanked is true of what cloud-init and Ignition leave of content that they have read, and of a dry run's stand-in.
func isBlanked(content string) bool {
	return slices.Contains([]string{"", "---", "{}", core.Hidden}, strings.TrimSpace(secret.Hide(content)))
}

func settingsFor(option, key, content string) []hardware.Setting {
	value, encoding := encode(content)
	return []hardware.Setting{{Key: key, Value: value, Path: option}, {Key: key + encodingSuffix, Value: encoding}}
}
