package image

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"plumb.vmware/internal/step"
)

// manifest holds checksums by the path from the top of the archive.
type manifest map[string]step.Checksum

var (
	manifestLine = regexp.MustCompile(`(?i)^SHA2?-?(1|256|512)\s*\((.+)\)\s*=\s*([0-9a-f]+)$`)
	digitsOfSHA  = map[string]int{"1": 40, "256": 64, "512": 128}
)

// parseManifest takes the entry of the only .ovf file for the descriptor's, which may have been renamed.
// Text with no entry is no manifest.
func parseManifest(text, descriptor string) (manifest, error) {
	var m manifest
	var descriptors []step.Checksum
	for i, line := range strings.Split(text, "\n") {
		line = strings.Trim(line, " \t\r\x00")
		if line == "" {
			continue
		}
		parts := manifestLine.FindStringSubmatch(line)
		if parts == nil || len(parts[3]) != digitsOfSHA[parts[1]] {
			return nil, fmt.Errorf("line %d of the manifest is no SHA1, "+
				"SHA256 or SHA512 checksum of the form SHA256(file)= digits. Download the image again, "+
				"or set ovf_skip_manifest", i+1)
		}
		if m == nil {
			m = manifest{}
		}
		sum := step.Checksum(strings.ToLower(parts[3]))
		for _, name := range []string{parts[2], step.Unescaped(parts[2])} {
			m[path.Join(path.Dir(descriptor), name)] = sum
		}
		if hasExtension(parts[2], ".ovf") {
			descriptors = append(descriptors, sum)
		}
	}
	if len(descriptors) == 1 {
		m[descriptor] = descriptors[0]
	}
	return m, nil
}
