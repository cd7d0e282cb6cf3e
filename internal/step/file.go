package step

// File is a path on a datastore, as "[name] directory/file". vCenter needs the datacenter as well.
type File struct {
	Datacenter Ref
	Path       string
}

// Format is how a disk's space is allocated.
type Format string

// The formats, by their names in a task.
const (
	Thin  Format = "thin"
	Lazy  Format = "thick"
	Eager Format = "eagerzeroedthick"
)

// MakeDirectory makes a directory with its parents. One that exists is no error.
type MakeDirectory struct{ File }

func (s MakeDirectory) String() string { return "make directory " + s.Path }

// ID implements core.Step.
func (s MakeDirectory) ID() string { return s.Path }

// CopyFile copies a file that is no disk, over any file at To.
type CopyFile struct{ From, To File }

func (s CopyFile) String() string { return "copy " + s.From.Path + " to " + s.To.Path }

// ID implements core.Step.
func (s CopyFile) ID() string { return s.To.Path }

// CreateDisk makes an empty disk.
type CreateDisk struct {
	File
	SizeKB int64
	Format Format
}

func (s CreateDisk) String() string { return "create " + s.Path }

// ID implements core.Step.
func (s CreateDisk) ID() string { return s.Path }

// CopyDisk copies a disk's current contents into one flat disk. vCenter cannot be told a format.
// With Replace, what an earlier copy has left at To is no obstacle.
type CopyDisk struct {
	From, To File
	Format   Format
	Replace  bool
}

func (s CopyDisk) String() string { return "copy " + s.From.Path + " to " + s.To.Path }

// ID implements core.Step.
func (s CopyDisk) ID() string { return s.To.Path }

// GrowDisk enlarges a disk that no running VM has open.
type GrowDisk struct {
	File
	SizeKB    int64
	EagerZero bool
}

func (s GrowDisk) String() string { return "grow " + s.Path }

// ID implements core.Step.
func (s GrowDisk) ID() string { return s.Path }

// ZeroDisk makes a thin or lazy disk eager-zeroed, and keeps its data. The VM that has it, if any, is
// off, and is made to read its disks again.
type ZeroDisk struct {
	File
	From Format
	VM   Ref
}

func (s ZeroDisk) String() string { return "eager-zero " + s.Path }

// ID implements core.Step.
func (s ZeroDisk) ID() string { return s.Path }

// DeleteDisk deletes a disk that no VM has attached.
type DeleteDisk struct{ File }

func (s DeleteDisk) String() string { return "delete " + s.Path }

// ID implements core.Step.
func (s DeleteDisk) ID() string { return s.Path }

// Destroys is for core.Destroys.
func (DeleteDisk) Destroys() bool { return true }
