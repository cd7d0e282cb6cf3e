package core

// Edit collects the changes that one step will make.
type Edit struct{ Changes []Change }

// Note records a change that the caller puts into the step itself.
func (e *Edit) Note(path string, before, after any) {
	e.Changes = append(e.Changes, Change{Path: path, Before: before, After: after})
}

// Set gives field the value that the task wants, if it wants one, and records the change.
func Set[T comparable](e *Edit, path string, field, want *T) bool {
	if want == nil || *field == *want {
		return false
	}
	e.Note(path, *field, *want)
	*field = *want
	return true
}

// SetOptional is Set for a field that the server may leave out, which then means fallback.
func SetOptional[T comparable](e *Edit, path string, field **T, fallback T, want *T) bool {
	value := Or(*field, fallback)
	if !Set(e, path, &value, want) {
		return false
	}
	*field = &value
	return true
}
