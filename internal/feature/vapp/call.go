package vapp

import (
	"fmt"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

// UpdateVAppConfig is govmomi's request of that name, with the zeros and empty texts that its types would leave out.
// It changes what is set, and leaves the rest. The fields are in the order of the schema.
type UpdateVAppConfig struct {
	This       site.Ref       `xml:"_this"`
	Properties []propertyEdit `xml:"spec>property"`
	Members    []startupEdit  `xml:"spec>entityConfig"`
	Annotation *string        `xml:"spec>annotation,omitempty"`
}

type propertyEdit struct {
	Operation        types.ArrayUpdateOperation `xml:"operation"`
	Key              int32                      `xml:"info>key"`
	ID               string                     `xml:"info>id"`
	Type             string                     `xml:"info>type,omitempty"`
	UserConfigurable bool                       `xml:"info>userConfigurable,omitempty"`
	Value            string                     `xml:"info>value"`
}

type startupEdit struct {
	Member       site.Ref `xml:"key"`
	Order        *int32   `xml:"startOrder,omitempty"`
	StartDelay   *int32   `xml:"startDelay,omitempty"`
	WaitForGuest *bool    `xml:"waitingForGuest,omitempty"`
	StartAction  *string  `xml:"startAction,omitempty"`
	StopDelay    *int32   `xml:"stopDelay,omitempty"`
	StopAction   *string  `xml:"stopAction,omitempty"`
}

func configureCall(purpose string, request UpdateVAppConfig) step.Call {
	return step.Call{Text: purpose, Detail: purpose, Request: request}
}

// startCall and stopCall act on the members in their order, and end when the last is done.
func startCall(app *node) step.Call {
	return step.Call{Text: fmt.Sprintf("start %q", app.Name), Request: types.PowerOnVApp_Task{This: app.Ref}}
}

func stopCall(app *node) step.Call {
	return step.Call{Text: fmt.Sprintf("stop %q", app.Name), Request: types.PowerOffVApp_Task{This: app.Ref}}
}

// deleteCall deletes a stopped vApp, and from disk every VM in it.
func deleteCall(app *node) step.Call {
	return step.Call{
		Text: fmt.Sprintf("delete %q", app.Name), Request: types.Destroy_Task{This: app.Ref}, Destructive: true,
	}
}
