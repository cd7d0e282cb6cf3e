package core

// Or returns what p points at, or fallback if p is nil.
func Or[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}

// Given is nil for the zero value, which is how a string option says that it was omitted.
func Given[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// OrNull is nil for the zero value, which is how a change or a result says that there is none.
func OrNull[T comparable](value T) any {
	if Given(value) == nil {
		return nil
	}
	return value
}

// Copy returns a shallow copy of what p points at, or a zero value. Facts are shared, and never edited in place.
func Copy[T any](p *T) *T {
	if p == nil {
		return new(T)
	}
	return new(*p)
}
