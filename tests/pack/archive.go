package pack

import (
	"archive/tar"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"
)

// File is one file of a package.
type File struct{ Name, Content string }

// Manifest lists the files' SHA-256 checksums.
func Manifest(files ...File) File {
	manifest := File{Name: "image.mf"}
	for _, file := range files {
		manifest.Content += fmt.Sprintf("SHA256(%s)= %x\n", file.Name, sha256.Sum256([]byte(file.Content)))
	}
	return manifest
}

// Archive returns an OVA of just these files, in their order.
func Archive(files ...File) string {
	var archive strings.Builder
	entries := tar.NewWriter(&archive)
	for _, file := range files {
		header := &tar.Header{Name: file.Name, Mode: 0o644, Size: int64(len(file.Content))}
		_ = entries.WriteHeader(header) // a Builder cannot fail
		_, _ = io.WriteString(entries, file.Content)
	}
	_ = entries.Close()
	return archive.String()
}

// OVA returns a whole package of a descriptor, a manifest and one disk.
func OVA(descriptor string) string {
	described, disk := File{"image.ovf", descriptor}, File{"disk.vmdk", Disk("boot")}
	return Archive(described, Manifest(described, disk), disk)
}

// Chunks splits a file as ovf:chunkSize says.
func Chunks(file File, size int) (chunks []File) {
	for content := range slices.Chunk([]byte(file.Content), size) {
		chunks = append(chunks, File{fmt.Sprintf("%s.%09d", file.Name, len(chunks)), string(content)})
	}
	return chunks
}
