package image

import (
	"os"
	"path/filepath"
	"strings"

	"plumb.vmware/internal/step"
	"plumb.vmware/internal/stream"
)

// StoredSizes returns the sizes of a local package's files by href, without reading them. It leaves out
// what it cannot find: Stream says what is wrong then.
func StoredSizes(at step.Location, descriptor string, files []step.PackedFile) map[string]int64 {
	sizes := map[string]int64{}
	if at.IsURL() {
		return sizes
	}
	sizeOf := localSizes(at)
	for _, file := range files {
		for _, name := range namesOf(descriptor, file) {
			total, found := sizeOf(name)
			if !found {
				continue
			}
			stem, more := strings.CutSuffix(name, chunkName("", 0))
			for number := 1; more && file.Chunked; number++ {
				var size int64
				size, more = sizeOf(chunkName(stem, number))
				total += size
			}
			sizes[file.Href] = total
			break
		}
	}
	return sizes
}

// localSizes returns a way to look a file up in an archive, or beside a bare descriptor.
func localSizes(at step.Location) func(name string) (size int64, found bool) {
	archived := map[string]int64{}
	inArchive := func(name string) (int64, bool) {
		size, found := archived[name]
		return size, found
	}
	file, size, err := stream.Open(string(at))
	if err != nil {
		return inArchive
	}
	defer file.Close()
	if isArchive, err := (&source{file, file, size, file}).isArchive(); err == nil && !isArchive {
		return func(name string) (int64, bool) {
			info, err := os.Stat(string(beside(at, name)))
			if err != nil || !filepath.IsLocal(name) {
				return 0, false
			}
			return info.Size(), true
		}
	}
	_ = newArchive(file).walk(func(stored *part) error { // what lies before any damage still counts
		archived[stored.name] = stored.size
		return nil
	})
	return inArchive
}
