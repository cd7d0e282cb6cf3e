package esxishell

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

func (w *Writer) upgrade(ctx context.Context, s step.Upgrade) error {
	t := &transaction{}
	t.lockVM(s.VM.Ref)
	t.requireOff(s.VM.Ref)
	t.vimCmd("vmsvc/upgrade", s.VM.Ref.Value, fmt.Sprintf("vmx-%02s", strings.TrimPrefix(s.Version, "vmx-")))
	return w.send(ctx, t)
}

func (w *Writer) markResume(ctx context.Context, s step.MarkResume) error {
	vmxPath, err := w.hostPath(ctx, s.VM.VMX)
	if err != nil {
		return err
	}
	file := path.Join(path.Dir(vmxPath), step.ResumeFile)
	command := script("rm -f %s", file)
	if s.Set {
		command = script("printf %s %s %s > %s", `%s\n`, step.ResumeValue, s.Owner, file)
	}
	_, err = w.run(ctx, command)
	return err
}

func (w *Writer) removeVM(ctx context.Context, s step.RemoveVM) error {
	vm, err := observe[mo.VirtualMachine](ctx, w, s.VM.Ref, "layoutEx.file")
	if err != nil {
		return err
	}
	t := &transaction{}
	t.lockVM(s.VM.Ref)
	if s.KeepFiles {
		t.takeOut("vmsvc/unregister", s.VM.Ref)
	} else {
		t.takeOut("vmsvc/destroy", s.VM.Ref)
	}
	t.commit()
	// An invalid VM has no known place, and an inaccessible one none that can be reached.
	if vmxPath, err := w.hostPath(ctx, s.VM.VMX); err == nil {
		dir := path.Dir(vmxPath)
		t.run("rm -f %s %s %s %s", path.Join(dir, step.ResumeFile), path.Join(dir, movingFile), vmxPath+stagedSuffix,
			vmxPath+oldSuffix)
		if !s.KeepFiles {
			w.sweep(ctx, t, dir, core.Copy(vm.LayoutEx).File)
		}
	}
	return w.send(ctx, t)
}

// takeOut runs a verb that takes a VM out of the inventory. Any one answer of vim-cmd may be false,
// so it looks as well.
func (t *transaction) takeOut(verb string, vm step.Ref) {
	t.run(`try %[1]s %[2]s; status=$?; said=$out; ! try vmsvc/power.getstate %[2]s && `+
		`case $status:$out in 0:*|*.fault.NotFound*) ;; *) false;; esac || `+
		`{ out=${said:-it had no effect}; fail; }`, verb, vm.Value)
}

// sweep removes those of the VM's directories that are left empty.
func (w *Writer) sweep(
	ctx context.Context, t *transaction, home string, files []types.VirtualMachineFileLayoutExFileInfo,
) {
	dirs := []string{home}
	for _, file := range files {
		mapped, err := w.hostPath(ctx, file.Name)
		dir := path.Dir(mapped)
		if err == nil && !slices.Contains(dirs, dir) && strings.HasPrefix(path.Base(dir), path.Base(home)) {
			dirs = append(dirs, dir)
		}
	}
	for _, dir := range slices.DeleteFunc(dirs, isVolumeTop) {
		t.run("rmdir %s 2>/dev/null || true", dir)
	}
}

// moveVM registers the VM again, as no command moves one. That drops its permissions and its autostart
// entry, which are given back, also if it has to return to the pool that it came from.
func (w *Writer) moveVM(ctx context.Context, s step.MoveVM) (step.Ref, error) {
	vmxPath, err := w.hostPath(ctx, s.VM.VMX)
	if err != nil {
		return step.Ref{}, err
	}
	vm, err := observe[mo.VirtualMachine](ctx, w, s.VM.Ref, "name resourcePool permission runtime.host")
	if err != nil {
		return step.Ref{}, err
	}
	restore, err := w.restoration(ctx, vm)
	if err != nil {
		return step.Ref{}, err
	}
	marker := path.Join(path.Dir(vmxPath), movingFile)
	asBefore := registration(vmxPath, vm.Name, *vm.ResourcePool)
	back := "try" + strings.TrimPrefix(vimCommand("solo/registervm", asBefore...), "vim-cmd")

	t := &transaction{}
	t.lockVM(s.VM.Ref)
	t.lock(vmxPath)
	t.lock(fileStem(vm.Name)) // while it is out of the inventory, another task would make it anew
	t.requireOff(s.VM.Ref)
	restore = append(restore, script("rm -f %s", marker))
	t.statements = append(t.statements, "restore() { "+strings.Join(restore, "; ")+"; }")
	t.onFailure("rm -f %s", marker)
	t.run("echo %s > %s", s.Pool.Value, marker)
	t.takeOut("vmsvc/unregister", s.VM.Ref)
	t.commit()
	t.statements = append(t.statements, "undo="+quote(back+" && id=$out && restore; "))
	t.register(vmxPath, vm.Name, s.Pool)
	t.commit()
	t.run(`lost=; restore; out=$lost; [ -z "$lost" ] || fail`)
	return w.sendRegistration(ctx, t)
}

// restoration returns the commands that give the VM with the id $id what this one has. Failures collect in $lost.
func (w *Writer) restoration(ctx context.Context, vm *mo.VirtualMachine) (commands []string, err error) {
	insist := func(what, args string) {
		loss := quote("it has lost " + what + ", which you must set again. ")
		commands = append(commands, "try "+args+" || try "+args+` || lost="$lost"`+loss)
	}
	server, err := ask(ctx, w, site.About{})
	if err != nil {
		return nil, err
	}
	manager, err := observe[mo.AuthorizationManager](ctx, w, *server.Content.AuthorizationManager, "roleList")
	if err != nil {
		return nil, err
	}
	for _, p := range vm.Permission {
		i := slices.IndexFunc(manager.RoleList, func(r types.AuthorizationRole) bool { return r.RoleId == p.RoleId })
		if i >= 0 {
			insist("the permission of "+p.Principal, "vimsvc/auth/entity_permission_add vim.VirtualMachine:$id "+
				words(p.Principal, strconv.FormatBool(p.Group), manager.RoleList[i].Name,
					strconv.FormatBool(p.Propagate)))
		}
	}
	host, err := observe[mo.HostSystem](ctx, w, core.Or(vm.Runtime.Host, step.Ref{}), "config.autoStart")
	if err != nil {
		return nil, err
	}
	for _, entry := range core.Copy(core.Copy(host.Config).AutoStart).PowerInfo {
		if entry.Key == vm.Self {
			insist("its autostart entry", autostartVerb+" -- $id "+words(autostartArgs(entry)...))
		}
	}
	return commands, nil
}
