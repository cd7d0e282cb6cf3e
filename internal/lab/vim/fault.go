package vim

import (
	"errors"
	"fmt"

	"github.com/vmware/govmomi/vim25/types"
)

// Fault is a refusal by the server. Rules return nil for none.
type Fault = types.BaseMethodFault

// Because gives a fault its cause, in faultMessage, where a real server puts it.
func Because(f Fault, format string, args ...any) Fault {
	m := f.GetMethodFault()
	m.FaultMessage = append(m.FaultMessage, types.LocalizableMessage{
		Key: "msg." + TypeName(f), Message: fmt.Sprintf(format, args...),
	})
	return f
}

// NotFound is the fault for a reference that names nothing.
func NotFound(obj Ref) Fault { return &types.ManagedObjectNotFound{Obj: obj} }

// InvalidArgument is the fault for a bad value of a request's property.
func InvalidArgument(property string) Fault { return &types.InvalidArgument{InvalidProperty: property} }

// SystemError is the fault for an error that the API has no type for.
func SystemError(err error) Fault { return &types.SystemError{Reason: err.Error()} }

// FaultText is the one-line summary that accompanies a fault.
func FaultText(f Fault) string {
	switch f := f.(type) {
	case *types.InvalidLogin:
		return "Cannot complete login due to an incorrect user name or password."
	case *types.NotAuthenticated:
		return "The session is not authenticated."
	case *types.NoPermission:
		return "Permission to perform this operation was denied."
	case *types.RestrictedVersion:
		return "Current license or ESXi version prohibits execution of the requested operation."
	case *types.NotSupported:
		return "The operation is not supported on the object."
	case *types.ManagedObjectNotFound:
		return fmt.Sprintf("The object 'vim.%s' has already been deleted or has not been completely created", f.Obj)
	case *types.InvalidArgument:
		return "A specified parameter was not correct: " + f.InvalidProperty
	case *types.SystemError:
		return "A general system error occurred: " + f.Reason
	case *types.DuplicateName:
		return fmt.Sprintf("The name '%s' already exists.", f.Name)
	case *types.InvalidName:
		return fmt.Sprintf("'%s' is invalid or exceeds the maximum number of characters permitted.", f.Name)
	case *types.InvalidPowerState:
		return fmt.Sprintf("The attempted operation cannot be performed in the current state (%s).", f.ExistingState)
	case *types.TaskInProgress:
		return "Another task is already in progress."
	case *types.ConcurrentAccess:
		return "Cannot complete operation due to concurrent modification by another operation."
	case *types.FileNotFound:
		return fmt.Sprintf("File %s was not found", f.File)
	case *types.FileAlreadyExists:
		return fmt.Sprintf("Cannot complete the operation because the file or folder %s already exists", f.File)
	case *types.FileLocked:
		return fmt.Sprintf("Unable to access file %s since it is locked", f.File)
	case *types.NoDiskSpace:
		return fmt.Sprintf("Insufficient disk space on datastore '%s'.", f.Datastore)
	case *types.InvalidDeviceOperation:
		return fmt.Sprintf("Invalid operation for device '%d'.", f.DeviceIndex)
	case types.BaseInvalidDeviceSpec:
		return fmt.Sprintf("Invalid configuration for device '%d'.", f.GetInvalidDeviceSpec().DeviceIndex)
	}
	if causes := f.GetMethodFault().FaultMessage; len(causes) > 0 {
		return causes[0].Message
	}
	return "The operation failed: " + TypeName(f)
}

// AsError turns a fault into an error with its causes, and nil into nil.
func AsError(f Fault) error {
	if f == nil {
		return nil
	}
	text := TypeName(f) + ": " + FaultText(f)
	for _, cause := range f.GetMethodFault().FaultMessage {
		text += " " + cause.Message
	}
	return errors.New(text)
}

// HostNotConnected is the fault for whatever needs a disconnected host.
func HostNotConnected() Fault {
	return Because(&types.HostNotConnected{}, "Unable to communicate with the remote host, since it is disconnected.")
}

// Localize pairs a fault with its text, as results and tasks hold it.
func Localize(f Fault) types.LocalizedMethodFault {
	return types.LocalizedMethodFault{Fault: f, LocalizedMessage: FaultText(f)}
}

// AlreadyExists is the fault for a name or key that is taken.
func AlreadyExists(name string) Fault {
	return Because(&types.AlreadyExists{Name: name}, "The specified key, name, or identifier '%s' already exists.",
		name)
}

// MissingItem is the fault for something missing that is no managed object.
func MissingItem(kind string, name any) Fault {
	return Because(&types.NotFound{}, "The object or item referred to could not be found: %s %v.", kind, name)
}

// ResourceInUse is the fault for something that cannot go or change while it has users.
func ResourceInUse(name string) Fault {
	return Because(&types.ResourceInUse{Name: name}, "The resource '%s' is in use.", name)
}
