package view

import "slices"

func each[T, U any](items []T, convert func(T) U) []U {
	out := make([]U, len(items))
	for n, item := range items {
		out[n] = convert(item)
	}
	return out
}

func only[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func indexes[T any](items []T) []int {
	all := make([]int, len(items))
	for n := range all {
		all[n] = n
	}
	return all
}
