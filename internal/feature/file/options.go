// Package file plans one file or directory on a datastore.
package file

import (
	"strings"

	"plumb.vmware/internal/site"
)

const (
	regular   = "file"
	directory = "directory"
	absent    = "absent"
)

// Options is what a task wants.
type Options struct {
	Path       string `arg:"path" aliases:"dest" required:"true" doc:"The file or directory, as C([datastore] directory/file) in quotes, or as C(/vmfs/volumes/datastore/directory/file). Missing parent directories are made."`
	Src        string `arg:"src" kind:"path" doc:"A file to upload, on the machine that runs the task. On the controller a relative path is looked for as the C(copy) module does."`
	RemoteSrc  string `arg:"remote_src" doc:"A file on a datastore of the same server to copy, written as I(path) is."`
	Datacenter string `arg:"datacenter" doc:"The datacenter of the datastores. Needed only where two datastores have one name."`
	State      string `arg:"state" default:"file" choices:"file,directory,absent" doc:"C(file) gives the file the content of I(src) or I(remote_src); with neither, it only checks that the file is there. C(absent) deletes a file or an empty directory."`

	target, source site.Path
}

// Validate implements modutil's hook.
func (o *Options) Validate(bad func(option, problem string)) {
	var err error
	o.target, err = site.ParsePath(o.Path)
	ours := strings.HasSuffix(o.target.File, recordSuffix) || strings.HasSuffix(o.target.File, partSuffix)
	switch {
	case err != nil:
		bad("path", err.Error())
	case o.State == regular && (o.target.File == "" || strings.HasSuffix(strings.TrimSpace(o.Path), "/")):
		bad("path", "names a directory: add the file's name, or set state: directory")
	case o.State == absent && o.target.File == "":
		bad("path", "is the top of the datastore, which cannot be deleted")
	case o.State == regular && ours:
		bad("path", "ends like the files that this module keeps beside an upload: choose another name")
	case strings.ContainsFunc(o.target.File, func(r rune) bool { return r < ' ' }):
		bad("path", "holds a line break or another control character: take it out")
	}
	if o.RemoteSrc != "" {
		o.source, err = site.ParsePath(o.RemoteSrc)
		if err != nil {
			bad("remote_src", "is the file to copy, and takes the place of src. "+err.Error())
		} else if o.Src != "" {
			bad("remote_src", "cannot be given with src: a file has one source")
		}
	}
	if o.State == directory && o.Src+o.RemoteSrc != "" {
		bad("state", "must be file with src or remote_src: a task sends one file")
	}
	if lower := strings.ToLower(o.Src); strings.HasPrefix(lower, "http://") || strings.HasPrefix(lower, "https://") {
		bad("src", "is a URL: fetch it with get_url first, and give the local path")
	}
}

// Subject names the file in messages.
func (o *Options) Subject() string { return o.target.String() }
