// Package step holds what a planner can ask of a writer, as plain data. Most steps are a Call. The others are
// those that take more than one request or command, such as an edit of the .vmx file, an upload, or power.
//
// A name in a step is the user's text, unless it stands in one of govmomi's types: there it is escaped already.
package step

import "plumb.vmware/internal/core"

// The engine's names, as planners and writers use them beside the steps.
type (
	Ref  = core.Ref
	Step = core.Step
)
