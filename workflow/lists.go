package workflow

import "slices"

// keep returns the elements that pass the test, in a new slice.
func keep[T any](all []T, test func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !test(v) })
}

// union adds the elements that the set lacks.
func union[T comparable](set []T, more ...T) []T {
	for _, v := range more {
		if !slices.Contains(set, v) {
			set = append(set, v)
		}
	}
	return set
}

// find returns the first element that passes the test, or nil.
func find[T any](all []*T, test func(*T) bool) *T {
	if at := slices.IndexFunc(all, test); at >= 0 {
		return all[at]
	}
	return nil
}

// appendLast appends an element, and keeps only the last few.
func appendLast[T any](all []T, v T, few int) []T {
	return append(all[max(0, len(all)+1-few):], v)
}
