// Package lfs keeps a repository's Git LFS objects, and reads the pointers that stand for them.
package lfs

import (
	"regexp"
	"strconv"
)

// MaxPointerBytes is the size of the largest blob that can be a pointer.
const MaxPointerBytes = 1023

// Pointer names an object by its content's SHA-256 and size.
type Pointer struct {
	OID  string `json:"oid"`
	Size int64  `json:"size"`
}

var (
	objectID    = regexp.MustCompile(`^[0-9a-f]{64}$`)
	pointerText = regexp.MustCompile(`^version https://git-lfs\.github\.com/spec/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\nsize (\d+)\n?$`)
)

// Valid reports whether an object could have this pointer.
func (p Pointer) Valid() bool { return objectID.MatchString(p.OID) && p.Size >= 0 }

// ParsePointer reads a blob, and reports whether it is a pointer.
func ParsePointer(blob []byte) (Pointer, bool) {
	match := pointerText.FindSubmatch(blob)
	if match == nil {
		return Pointer{}, false
	}
	size, err := strconv.ParseInt(string(match[2]), 10, 64)
	return Pointer{OID: string(match[1]), Size: size}, err == nil
}
