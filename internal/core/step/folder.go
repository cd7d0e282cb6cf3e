package step

// CreateFolder makes a folder of its parent's type.
type CreateFolder struct {
	Parent Ref
	Name   string
	Path   string // for messages
}

func (s CreateFolder) String() string { return "create " + s.Path }

// DeleteFolder deletes a folder that was seen to be empty.
type DeleteFolder struct {
	Folder Ref
	ForVMs bool
}

func (DeleteFolder) String() string { return "delete" }
