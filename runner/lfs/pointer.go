// Package lfs is Git LFS as far as Sluice needs it: pointers, a store of objects, the filter that
// swaps one for the other, and the batch API.
//
// The git-lfs program is not used outside the sandbox, because it obeys a repository's .lfsconfig.
package lfs

import (
	"fmt"
	"regexp"
	"strconv"
)

// MaxPointer is the size that no pointer reaches.
const MaxPointer = 1024

// Pointer stands for a large file in a commit.
type Pointer struct {
	OID  string `json:"oid"` // the SHA-256 of the content
	Size int64  `json:"size"`
}

var pointerText = regexp.MustCompile(`^version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n` +
	`oid sha256:([0-9a-f]{64})\r?\nsize (\d{1,18})\s*$`)

// ParsePointer reports false for any other content.
func ParsePointer(content []byte) (Pointer, bool) {
	match := pointerText.FindSubmatch(content)
	if match == nil || len(content) >= MaxPointer {
		return Pointer{}, false
	}
	size, _ := strconv.ParseInt(string(match[2]), 10, 64) // 18 digits always fit
	return Pointer{string(match[1]), size}, true
}

// String is the pointer's file.
func (p Pointer) String() string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", p.OID, p.Size)
}
