// Package lists holds the few functions on slices that the standard library lacks.
package lists

import "slices"

// Keep returns the elements that pass the test, in a new slice.
func Keep[T any](all []T, test func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !test(v) })
}

// Union adds the elements that the set lacks.
func Union[T comparable](set []T, more ...T) []T {
	for _, v := range more {
		if !slices.Contains(set, v) {
			set = append(set, v)
		}
	}
	return set
}

// Find returns the first element that passes the test, or nil.
func Find[T any](all []*T, test func(*T) bool) *T {
	if at := slices.IndexFunc(all, test); at >= 0 {
		return all[at]
	}
	return nil
}

// AppendLast appends an element, and keeps only the last few.
func AppendLast[T any](all []T, v T, few int) []T {
	return append(all[max(0, len(all)+1-few):], v)
}

// Map returns what convert makes of each element.
func Map[T, U any](all []T, convert func(T) U) (converted []U) {
	for _, v := range all {
		converted = append(converted, convert(v))
	}
	return converted
}

// First returns at most the first few elements.
func First[T any](all []T, few int) []T { return all[:min(len(all), few)] }

// Without returns the elements that are not among the unwanted, in a new slice.
func Without[T comparable](all []T, unwanted ...T) []T {
	return Keep(all, func(v T) bool { return !slices.Contains(unwanted, v) })
}
