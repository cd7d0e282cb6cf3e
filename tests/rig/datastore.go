package rig

import (
	"errors"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
)

// FileSize returns the size of a file on a datastore, or -1 if there is none. The path may hold ${VARS}.
func (r *Rig) FileSize(datastorePath string) int64 {
	r.T.Helper()
	var path object.DatastorePath
	require.True(r.T, path.FromString(r.Expand(datastorePath)), datastorePath)
	store := object.NewDatastore(r.Admin, Named[mo.Datastore](r, path.Datastore).Self)
	store.InventoryPath = path.Datastore
	info, err := store.Stat(r.T.Context(), path.Path)
	if errors.As(err, new(object.DatastoreNoSuchFileError)) ||
		errors.As(err, new(object.DatastoreNoSuchDirectoryError)) {
		return -1
	}
	require.NoError(r.T, err)
	return info.GetFileInfo().FileSize
}

// HasFile reports whether a file exists on a datastore.
func (r *Rig) HasFile(datastorePath string) bool { return r.FileSize(datastorePath) >= 0 }
