package rig

import (
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

// Local writes a file into the directory ${LOCAL} on this machine, and returns its path.
func (r *Rig) Local(name, content string) string {
	r.T.Helper()
	if r.Vars["LOCAL"] == "" {
		r.Vars["LOCAL"] = r.T.TempDir()
	}
	path := filepath.Join(r.Vars["LOCAL"], name)
	require.NoError(r.T, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Entries lists the names in a directory such as "[${DATASTORE}] iso". It is nil for one that is missing.
func (r *Rig) Entries(directory string) []string {
	r.T.Helper()
	store, _ := r.datastoreOf(directory)
	task, err := object.NewHostDatastoreBrowser(r.Admin, store.Browser).SearchDatastore(r.T.Context(),
		r.Expand(directory), &types.HostDatastoreBrowserSearchSpec{})
	require.NoError(r.T, err)
	info, err := task.WaitForResult(r.T.Context())
	if fault.Is(err, &types.FileNotFound{}) {
		return nil
	}
	require.NoError(r.T, err)
	names := []string{}
	for _, entry := range info.Result.(types.HostDatastoreBrowserSearchResults).File {
		names = append(names, entry.GetFileInfo().Path)
	}
	slices.Sort(names)
	return names
}

// Content returns what a file on a datastore of the first datacenter holds.
func (r *Rig) Content(path string) string {
	r.T.Helper()
	store, file := r.datastoreOf(path)
	address := r.Admin.URL()
	address.Path = "/folder/" + file
	address.RawQuery = url.Values{"dsName": {store.Name}, "dcPath": {All[mo.Datacenter](r)[0].Name}}.Encode()
	body, _, err := r.Admin.Download(r.T.Context(), address, &soap.DefaultDownload)
	require.NoError(r.T, err)
	defer body.Close()
	content, err := io.ReadAll(body)
	require.NoError(r.T, err)
	return string(content)
}

func (r *Rig) datastoreOf(path string) (store *mo.Datastore, file string) {
	r.T.Helper()
	name, file, _ := strings.Cut(strings.TrimPrefix(r.Expand(path), "["), "]")
	store = Named[mo.Datastore](r, name)
	require.NotNil(r.T, store, "there is no datastore %q", name)
	return store, strings.TrimSpace(file)
}
