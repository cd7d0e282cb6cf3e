package esxishell

import (
	"context"
	"fmt"
	"path"
	"strings"

	"plumb.vmware/internal/site"
)

const volumesRoot = "/vmfs/volumes"

type volume struct{ name, uuid string }

// hostPath turns "[datastore] file" into a path on the host. It names the datastore by its UUID, as
// the host does in a .vmx, so that equal places compare equal and renaming the datastore breaks nothing.
func (w *Writer) hostPath(ctx context.Context, datastorePath string) (string, error) {
	p, err := site.ParsePath(datastorePath)
	if err != nil {
		return "", err
	}
	volumes, err := w.mountedVolumes(ctx)
	if err != nil {
		return "", err
	}
	for _, v := range volumes {
		if v.name == p.Datastore || v.name == site.Unescape(p.Datastore) || site.Unescape(v.name) == p.Datastore ||
			strings.EqualFold(v.uuid, p.Datastore) {
			return path.Join(volumesRoot, v.uuid, p.File), nil
		}
	}
	return "", fmt.Errorf("datastore %q is not mounted on the host: check its storage", p.Datastore)
}

func (w *Writer) mountedVolumes(ctx context.Context) ([]volume, error) {
	w.volumesMu.Lock()
	defer w.volumesMu.Unlock()
	if w.volumes != nil {
		return w.volumes, nil
	}
	rows, err := w.esxcliList(ctx, "storage", "filesystem", "list")
	for _, row := range rows {
		if row["mountpoint"] != "" {
			w.volumes = append(w.volumes, volume{row["volumename"], path.Base(row["mountpoint"])})
		}
	}
	return w.volumes, err
}
