package esxishell

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

// observe reads some properties of an object through the API. One that is gone gives core.ErrStale.
func observe[T any](ctx context.Context, w *Writer, ref step.Ref, properties string) (*T, error) {
	object, err := ask(ctx, w, site.Object[T]{Ref: ref, Properties: properties})
	if err == nil && object == nil {
		err = core.Mark(fmt.Errorf("%s is gone", ref), core.ErrStale)
	}
	return object, err
}

// recentTasks returns a VM's tasks of the last minutes. One that is over may vanish at any time.
func (w *Writer) recentTasks(ctx context.Context, vm *mo.VirtualMachine) []types.TaskInfo {
	var queries []any
	for _, task := range vm.RecentTask {
		queries = append(queries, site.Object[mo.Task]{Ref: task, Properties: "info"})
	}
	var tasks []types.TaskInfo
	for _, answer := range w.reader.Answer(ctx, queries) {
		if task, _ := answer.Value.(*mo.Task); task != nil {
			tasks = append(tasks, task.Info)
		}
	}
	return tasks
}

// busyWith gives core.ErrBusy for a task that has not ended. An edit of a file would not meet the host's own refusal.
func busyWith(tasks []types.TaskInfo) error {
	for _, task := range tasks {
		if task.State == types.TaskInfoStateRunning || task.State == types.TaskInfoStateQueued {
			return core.Mark(fmt.Errorf("another task is in progress on it (%s)", task.DescriptionId), core.ErrBusy)
		}
	}
	return nil
}

// requireUnchanged is the API's own check of a spec's change version.
func (w *Writer) requireUnchanged(ctx context.Context, ref step.Ref, changeVersion string) error {
	vm, err := observe[mo.VirtualMachine](ctx, w, ref, "config.changeVersion recentTask")
	switch {
	case err != nil:
		return err
	case vm.Config == nil || vm.Config.ChangeVersion != changeVersion:
		return core.Mark(errors.New("the VM has changed since it was read"), core.ErrStale)
	}
	return busyWith(w.recentTasks(ctx, vm))
}

// isAt reports whether a datastore path is a file on the host.
func (w *Writer) isAt(ctx context.Context, datastorePath, file string) bool {
	mapped, err := w.hostPath(ctx, datastorePath)
	return err == nil && mapped == file
}

func (w *Writer) isRegistered(ctx context.Context, vmxFile string) (bool, error) {
	vms, err := ask(ctx, w, site.EveryVM{Properties: "summary.config.vmPathName"})
	for _, vm := range vms {
		if w.isAt(ctx, vm.Summary.Config.VmPathName, vmxFile) {
			return true, nil
		}
	}
	return false, err
}

func (w *Writer) isAttached(ctx context.Context, disk string) (bool, error) {
	vms, err := ask(ctx, w, site.EveryVM{Properties: "layoutEx.file"})
	for _, vm := range vms {
		for _, file := range core.Copy(vm.LayoutEx).File {
			if w.isAt(ctx, file.Name, disk) {
				return true, nil
			}
		}
	}
	return false, err
}

// defaultVersion is the hardware version that the API would give a new VM.
func (w *Writer) defaultVersion(ctx context.Context, poolRef step.Ref) (string, error) {
	pool, err := observe[mo.ResourcePool](ctx, w, poolRef, "owner")
	if err != nil {
		return "", err
	}
	owner, err := observe[mo.ComputeResource](ctx, w, pool.Owner, "environmentBrowser")
	if err != nil {
		return "", err
	}
	versions, err := ask(ctx, w, site.HardwareVersions{Browser: core.Or(owner.EnvironmentBrowser, step.Ref{})})
	if err != nil {
		return "", err
	}
	for _, version := range versions {
		if version.DefaultConfigOption {
			return version.Key, nil
		}
	}
	return "", errors.New("the host names no default hardware version: set hardware.version")
}

// LacksAdministratorRole reports whether the account is known not to have the one role that may use SSH.
func (w *Writer) LacksAdministratorRole(ctx context.Context) bool {
	const administrator = -1
	server, _ := ask(ctx, w, site.About{}) // costs no request
	root, err := observe[mo.Folder](ctx, w, server.Content.RootFolder, "effectiveRole")
	return err == nil && len(root.EffectiveRole) > 0 && !slices.Contains(root.EffectiveRole, administrator)
}
